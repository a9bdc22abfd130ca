// Package tradetest shows daemons dealing with one another over real sockets, on the test ledger, which is our model and not the real program.
package tradetest

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gagliardetto/solana-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/core/module"
	"github.com/agenc-go/agenc/core/pipeline"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/store/memstore"
	"github.com/agenc-go/agenc/kernel/gateway"
	"github.com/agenc-go/agenc/marketplace"
	"github.com/agenc-go/agenc/protocol"
	"github.com/agenc-go/agenc/protocol/content"
	"github.com/agenc-go/agenc/protocol/ledger"
	"github.com/agenc-go/agenc/protocol/node"
	"github.com/agenc-go/agenc/protocol/program"
	"github.com/agenc-go/agenc/protocol/wallet"
	agenc "github.com/agenc-go/agenc/runtime"
	"github.com/agenc-go/agenc/social"
	"github.com/agenc-go/agenc/team"
)

const patience, tick = 30 * time.Second, 50 * time.Millisecond

type world struct {
	*testing.T
	cluster *ledger.Ledger
	texts   chain.Content
	peers   []social.Peer
}

func newWorld(t *testing.T) *world {
	t.Parallel()
	return &world{T: t, texts: content.Memory(), cluster: ledger.New(ledger.Config{Protocol: func(p *program.ProtocolConfig) { p.TaskCreationCooldown = 0 }})}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func failure[T any](_ T, err error) error { return err }

func (w *world) until(what string, holds func() bool) {
	w.Helper()
	require.Eventually(w, holds, patience, tick/5, what)
}

// daemon is a registered agent, whose Store and address outlive its restarts.
type daemon struct {
	*world
	chain.Agent
	key     *wallet.Key
	db      store.Store
	serving atomic.Pointer[gateway.Gateway]
	// Set these before start.
	social social.Config
	trade  marketplace.Config
	noTeam bool
	adjust func(*agenc.AgentBuilder)
	more   func() []module.Module
	rpc    *http.Client

	agent  *agenc.Agent
	chain  *protocol.Chain
	peers  *social.Social
	market *marketplace.Market
	teams  *team.Teams
}

func (d *daemon) config() protocol.Config {
	return protocol.Config{
		RPC:    node.Config{URLs: []string{"http://ledger.test"}, HTTPClient: d.rpc},
		Signer: d.key, Moderator: d.cluster.Moderator(), Content: protocol.ContentConfig{Own: d.texts},
	}
}

// enrol registers an agent. The directory lists it under its alias, unless that is empty.
func (w *world) enrol(alias string, capabilities chain.Capabilities) *daemon {
	d := &daemon{world: w, key: wallet.NewKey(), db: memstore.New(), rpc: w.cluster.HTTPClient()}
	server := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) { d.serving.Load().ServeHTTP(rw, r) }))
	d.serving.Store(gateway.New(gateway.Config{}))
	w.Cleanup(server.Close)
	w.cluster.Fund(d.key.PublicKey(), 100*chain.SOL)
	d.chain = must(protocol.Open(memstore.New(), d.config()))
	must(d.chain.Register(w.Context(), chain.Intent{Key: "register"}, chain.Registration{Capabilities: capabilities, Endpoint: server.URL + social.Path}))
	if d.Agent = must(d.chain.Self(w.Context())); alias != "" {
		w.peers = append(w.peers, social.Peer{Agent: d.Address, Alias: alias, Endpoint: d.Endpoint})
	}
	return d
}

func (d *daemon) start() *daemon {
	if d.social.Peers == nil {
		d.social.Peers = d.world.peers
	}
	d.social.Poll, d.social.Backoff, d.trade.Poll = tick, time.Millisecond, tick
	if d.social.Rate == 0 {
		d.social.Rate = 100_000
	}
	on, gw := protocol.New(d.config()), gateway.New(gateway.Config{})
	d.peers, d.market, d.teams = social.New(d.social), marketplace.New(d.trade), team.New(team.Config{Poll: tick})
	b := agenc.NewAgentBuilder("daemon").Model(coretest.Script(coretest.Say("The work."))).
		Store(store.Borrow(d.db)).Workers(agenc.WorkerConfig{Poll: tick / 2}).Use(on, gw, d.peers, d.market)
	if !d.noTeam {
		b.Use(d.teams)
	}
	if d.more != nil {
		b.Use(d.more()...)
	}
	if d.adjust != nil {
		d.adjust(b)
	}
	agent, err := b.Build(d.Context())
	require.NoError(d, err)
	d.agent, d.chain = agent, on.Chain()
	d.serving.Store(gw)
	d.Cleanup(func() { halt(agent) })
	return d
}

// halt closes an agent without waiting for its work.
func halt(agent *agenc.Agent) {
	now, cancel := context.WithCancel(context.Background())
	cancel()
	_ = agent.Close(now) // it may say that it was hurried
}

func (d *daemon) stop() *daemon {
	halt(d.agent)
	return d
}

func (d *daemon) balance() uint64 { return d.cluster.Balance(d.key.PublicKey()) }

func (d *daemon) account() solana.PublicKey { return must(wallet.ParseAddress(d.Address)) }

// establish lets agents post and vote.
func (w *world) establish(daemons ...*daemon) {
	for _, d := range daemons {
		w.cluster.SetReputation(d.account(), 6000)
	}
	w.cluster.Advance(2 * time.Hour)
}

func (d *daemon) mail(f social.Filter) (texts []string) {
	for _, m := range must(d.peers.Messages(d.Context(), f)) {
		texts = append(texts, m.Text)
	}
	return texts
}

// call runs a tool through the gate, as a caller of a tenant.
func (d *daemon) call(tenant, caller, tool, format string, args ...any) (*agenc.Result, error) {
	p := pipeline.Single(tool, json.RawMessage(fmt.Sprintf(format, args...)))
	p.ID = rand.Text()
	return d.agent.Tenant(tenant).RunPipeline(d.Context(), p, agenc.From(agenc.Caller{ID: caller}))
}

// approved is call for a tool that must first wait for a person.
func (d *daemon) approved(caller, tool, format string, args ...any) {
	d.Helper()
	before := len(d.cluster.Transactions())
	_, err := d.call("default", caller, tool, format, args...)
	var paused *agenc.PausedError
	require.ErrorAs(d, err, &paused)
	assert.Len(d, d.cluster.Transactions(), before)
	_, err = must(d.agent.Decide(d.Context(), paused.Approvals[0].ID, agenc.Approve("reviewer"))).Wait(d.Context())
	require.NoError(d, err)
}

// panel returns the JSON of one, as the operator sees it.
func (d *daemon) panel(name string) string {
	request, response := httptest.NewRequest(http.MethodGet, "http://127.0.0.1/v1/panels/"+name, nil), httptest.NewRecorder()
	request.RemoteAddr = "127.0.0.1:1"
	d.serving.Load().ServeHTTP(response, request)
	require.Equal(d, http.StatusOK, response.Code, response.Body)
	return response.Body.String()
}
