//go:build unix

package clitest

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/protocol/ledger"
	"github.com/agenc-go/agenc/protocol/wallet"
	"github.com/agenc-go/agenc/team"
)

const teamTemplate = `title: "Grüße"
payout: fixed
roles:
  - {id: Writer, share: 10000, needs: compute}
checkpoints:
  - {id: draft, label: Write, role: writer}
`

func TestATeamIsPaidFromTheCommandLineUnderThePolicy(t *testing.T) {
	t.Parallel()
	u, cluster, key, member := newUser(t, coretest.Script()).withoutModel(), ledger.New(ledger.Config{}), wallet.NewKey(), wallet.NewKey()
	teams := func(args ...string) *process { return u.agenc(append([]string{"team"}, args...)...) }
	assert.Contains(t, teams("list").exits(wrongUsage).stderr, `needs the config's section "team"`)

	cluster.Fund(key.PublicKey(), chain.SOL)
	u.configureChain(fmt.Sprintf("chain: {rpc: {urls: [%q]}, keyFile: id.json}\nteam: {noTools: true}\npolicy: {approvals: {rules: [{tools: [team_settle]}]}}\n", ledger.Serve(t, cluster)))
	require.NoError(t, key.Save(filepath.Join(u.home, "id.json")))
	u.write("bad.yaml", strings.Replace(teamTemplate, "share", "shares", 1))
	assert.Contains(t, teams("create", "job", "bad.yaml").exits(wrongUsage).stderr, `line 4: roles[0]: unknown key "shares"`)
	u.write("team.yaml", "\ufeff"+strings.ReplaceAll(teamTemplate, "\n", "\r\n"))
	teams("create", "job", "team.yaml").says()
	assert.Contains(t, teams("join", "job", "--member", "me", "--roles", "writer").exits(failed).stderr, "needs compute")
	teams("join", "job", "--member", "me", "--roles", "writer", "--capabilities", "compute", "--wallet", member.String()).says()
	teams("start", "job").says()
	teams("complete", "job", "draft").says()
	assert.Contains(t, teams("finalize", "job", "0.5").exits(wrongUsage).stderr, "total")
	teams("finalize", "job", "500_000_000").says()

	assert.Contains(t, teams("settle", "job", "500000000").exits(paused).stderr, "give this command again")
	assert.Zero(t, cluster.Balance(member.PublicKey()))
	u.agenc("approve", u.onlyApproval().ID).exits(done)
	assert.Contains(t, teams("settle", "job", "500000000").says(), `"settled": true`)
	assert.EqualValues(t, 500_000_000, cluster.Balance(member.PublicKey()))

	var trail []team.Event
	require.NoError(t, json.Unmarshal([]byte(teams("audit", "job").says()), &trail))
	assert.Equal(t, []string{"Grüße", "payout_settled"}, []string{trail[0].Detail, string(trail[len(trail)-1].Type)})
}

func TestAMarketWithNoChainFromTheCommandLine(t *testing.T) {
	t.Parallel()
	u := newUser(t, coretest.Script()).withoutModel()
	market := func(args ...string) *process { return u.agenc(append([]string{"marketplace"}, args...)...) }
	u.configureChain("marketplace: {escrow: true}")
	assert.Contains(t, market("list-services").exits(wrongUsage).stderr, "needs the section chain")
	u.configureChain("marketplace: {}")
	assert.Contains(t, market("create-service", "A logo", "compute", "500", "--deliverables", "An SVG, in colour").says(), "nothing has been paid")
	assert.Contains(t, market("list-services", "--status", "open").says(), `"An SVG, in colour"`)

	market("open-book", "--id", "job", "--policy", "weighted_score", "--weights", "price=2500", "--weights", "eta=7500").says()
	for _, bid := range [][]string{{"18446744073709551615", "60"}, {"5", "90"}} {
		market("bid-on-service", "job", bid[0], bid[1], "--expires", "2100-01-01T00:00:00Z", "--metadata", "note=a=b").says()
	}
	assert.Contains(t, market("accept-bid", "job", "--version", "2").exits(failed).stderr, "at version 3")
	won := market("accept-bid", "job").says()
	assert.Contains(t, won, `"price": "18446744073709551615"`)
	assert.Contains(t, won, `"note": "a=b"`)
}
