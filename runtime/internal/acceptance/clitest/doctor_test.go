//go:build unix

package clitest

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/protocol/wallet"
)

func TestDoctorFindsAnOpenWalletAndPlainAddresses(t *testing.T) {
	t.Parallel()
	u := newUser(t, coretest.Script())
	u.configure("chain: {rpc: {urls: [http://node.invalid:8899]}, keyFile: id.json}\nbackground: {sinks: [{name: ops, url: http://hooks.invalid/a}]}\n")
	key := filepath.Join(u.home, "id.json")
	require.NoError(t, wallet.NewKey().Save(key))
	require.NoError(t, os.Chmod(key, 0o644))

	said := u.agenc("doctor", "security").exits(failed).stdout
	for _, want := range []string{"other users can reach " + key, "chain.rpc.urls reaches node.invalid:8899", "background.sinks reaches hooks.invalid"} {
		assert.Contains(t, said, want)
	}
	assert.Contains(t, u.agenc("doctor", "security", "--fix").exits(failed).stdout, "fixed: only you can read "+key)
}
