//go:build unix

package clitest

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestARunningDaemonIsBackedUpAndRestoredOnceStopped(t *testing.T) {
	t.Parallel()
	u := newUser(t, echoing("model"))
	assert.Contains(t, u.agenc("backup", "none.db").exits(failed).stderr, "no such file")
	u.configure("gateway: {port: 0}\n")
	daemon := u.foreground()
	say := func(text string) string { return u.agenc("run", "--session", "s", text).says() }
	require.Equal(t, "model|one", say("one"))
	u.agenc("backup", "saved.db").says()
	require.Equal(t, "model|one|two", say("two"))

	assert.Contains(t, u.agenc("restore", "saved.db").exits(failed).stderr, "is in use")
	daemon.signal(os.Interrupt).exits(done)
	assert.Contains(t, u.agenc("restore", "saved.db").exits(done).stderr, "agenc.db.before-")
	assert.Equal(t, "model|one|three", say("three"))
}
