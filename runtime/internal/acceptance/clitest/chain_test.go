//go:build unix

package clitest

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/protocol/ledger"
	"github.com/agenc-go/agenc/protocol/wallet"
)

func (u *user) chain(args ...string) *process { return u.agenc(append([]string{"chain"}, args...)...) }

func (p *process) says() string { return strings.TrimSpace(p.exits(done).stdout) }

func (u *user) configureChain(section string) {
	require.NoError(u.t, os.MkdirAll(u.home, 0o700))
	require.NoError(u.t, os.WriteFile(filepath.Join(u.home, "config.yaml"), []byte(section), 0o600))
}

func TestTwoPeopleTradeOnTheDevLedger(t *testing.T) {
	t.Parallel()
	buyer, seller := newUser(t, coretest.Script()).withoutModel(), newUser(t, coretest.Script()).withoutModel()
	assert.Contains(t, buyer.chain("tasks").exits(wrongUsage).stderr, `no section "chain"`)

	dev := buyer.chain("dev", "--port", "0")
	require.Eventually(t, func() bool { return strings.Contains(dev.stdout.String(), "moderator.json") }, time.Minute, 10*time.Millisecond)
	section := dev.stdout.String()
	buyer.configureChain(section)
	sellersWallet := seller.chain("keygen", filepath.Join(seller.home, "id.json")).says()
	cluster, _, _ := strings.Cut(section, "keyFile")
	seller.configureChain(cluster + "keyFile: id.json\n")

	pay := []string{"transfer", "1.5", sellersWallet, "--key", "start-up"}
	assert.Contains(t, buyer.chain(append(pay, "--dry-run")...).exits(done).stderr, "would take 1.500005 SOL")
	assert.Equal(t, buyer.chain(pay...).says(), buyer.chain(pay...).says())
	assert.Equal(t, sellersWallet+" holds 1.5 SOL", seller.chain("balance").says())
	assert.Contains(t, buyer.chain("transfer", "1,5", sellersWallet).exits(wrongUsage).stderr, "invalid amount")

	buyer.chain("register", "https://buyer.example.com").says()
	worker := seller.chain("register", "https://seller.example.com", "--capabilities", "compute,inference").says()
	buyer.write("job.json", "\ufeff{\r\n  \"description\": \"Grüße\"\r\n}\r\n")
	task := buyer.chain("post", "0.5", "--spec", "job.json", "--review", "1h").says()
	seller.chain("claim", task).says()
	seller.chain("deliver", task, "Danke").says()
	buyer.chain("accept", task, worker).says()

	var shown struct {
		Status chain.TaskStatus
		Spec   json.RawMessage
		Answer string
	}
	require.NoError(t, json.Unmarshal([]byte(seller.chain("task", task).says()), &shown))
	assert.Equal(t, []string{"completed", `{"description":"Grüße"}`, "Danke"}, []string{string(shown.Status), string(shown.Spec), shown.Answer})
	assert.Contains(t, seller.chain("events", task).says(), `"reward_paid":"475000000"`)

	assert.Contains(t, seller.eval("backfill").says(), `"anomalies":0`)
	assert.Contains(t, seller.eval("query", "taskPda="+task, "eventType=completed").says(), `"reward_paid":"475000000"`)
	assert.Contains(t, seller.eval("query", "task="+task).exits(wrongUsage).stderr, `no key "task"`)
	seller.eval("incident", "taskPda="+task, "--status", "investigating").says()
	seller.eval("evidence", "export", "pack", "--query", "taskPda="+task, "--seal").says()
	assert.Contains(t, seller.read("pack/incident-case.jsonl"), `"status":"investigating"`)
	assert.NotContains(t, seller.read("pack/events.jsonl"), worker)

	assert.Contains(t, seller.mcp(mcpCall("agenc_get_agent", `{}`)).Content[0].Text, `"earned":"475000000"`)
	held := buyer.mcp(mcpCall("wallet_transfer", `{"to":"`+sellersWallet+`","amount":"1"}`))
	assert.Len(t, held.StructuredContent.Approvals, 1, "a write over MCP passes the gate too")
	buyer.mcp(mcpCall("wallet_transfer", `{"to":"`+sellersWallet+`","amount":"10"}`), "--allow", "wallet_transfer")
	assert.Contains(t, seller.chain("balance").says(), "holds 11.")
	dev.signal(os.Interrupt).exits(done)
}

func TestATransferThatIsKilledAndGivenAgainPaysOnce(t *testing.T) {
	t.Parallel()
	u, cluster, key, to := newUser(t, coretest.Script()).withoutModel(), ledger.New(ledger.Config{}), wallet.NewKey(), wallet.NewKey()
	landed, killed := make(chan struct{}), make(chan struct{})
	hold := sync.OnceFunc(func() {
		close(landed)
		<-killed
	})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if cluster.ServeHTTP(w, r); cluster.Count("transfer") > 0 {
			hold() // the reply is not flushed until this returns
		}
	}))
	t.Cleanup(server.Close)
	cluster.Fund(key.PublicKey(), 10*chain.SOL)
	u.configureChain("chain: {keyFile: id.json, rpc: {urls: ['" + server.URL + "']}}")
	require.NoError(t, key.Save(filepath.Join(u.home, "id.json")))

	first := u.chain("transfer", "1", to.String())
	await(t, landed, "the transfer")
	first.signal(os.Kill).wait()
	close(killed)

	assert.Contains(t, u.chain("transfer", "1", to.String(), "--json").exits(done).stderr, "did not finish earlier")
	assert.Equal(t, chain.SOL, cluster.Balance(to.PublicKey()))
	u.chain("transfer", "1", to.String()).says()
	assert.Equal(t, 2*chain.SOL, cluster.Balance(to.PublicKey()))
}
