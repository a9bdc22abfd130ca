// Package chaintest tests the chain's module, tools and executor through the
// facade. They run on the test ledger, which is our model and not the real program.
package chaintest

import (
	"context"
	"crypto/rand"
	"fmt"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gagliardetto/solana-go"
	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/core/store/memstore"
	"github.com/agenc-go/agenc/protocol"
	"github.com/agenc-go/agenc/protocol/content"
	"github.com/agenc-go/agenc/protocol/jobspec"
	"github.com/agenc-go/agenc/protocol/ledger"
	"github.com/agenc-go/agenc/protocol/node"
	"github.com/agenc-go/agenc/protocol/program"
	"github.com/agenc-go/agenc/protocol/wallet"
	agenc "github.com/agenc-go/agenc/runtime"
)

// world is a ledger, a content store, and someone who posts tasks.
type world struct {
	*ledger.Ledger
	t        *testing.T
	ctx      context.Context
	texts    chain.Content
	employer *protocol.Chain
}

// inWorld runs a test on a fake clock.
func inWorld(t *testing.T, test func(t *testing.T, w *world)) {
	t.Helper()
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		w := &world{t: t, ctx: t.Context(), texts: content.Memory(), Ledger: ledger.New(ledger.Config{
			Protocol: func(p *program.ProtocolConfig) { p.TaskCreationCooldown = 0 },
		})}
		w.employer, _ = w.newAgent()
		test(t, w)
	})
}

func (w *world) config(signer wallet.Signer) protocol.Config {
	return protocol.Config{
		RPC:    node.Config{URLs: []string{"http://ledger.test"}, HTTPClient: w.HTTPClient()},
		Signer: signer, Moderator: w.Moderator(), Content: protocol.ContentConfig{Own: w.texts},
	}
}

func (w *world) newKey() *wallet.Key {
	key := wallet.NewKey()
	w.Fund(key.PublicKey(), 100*chain.SOL)
	return key
}

// newAgent registers a wallet.
func (w *world) newAgent() (*protocol.Chain, *wallet.Key) {
	key := w.newKey()
	on, err := protocol.Open(memstore.New(), w.config(key))
	require.NoError(w.t, err)
	w.ok(on.Register(w.ctx, fresh(), chain.Registration{Capabilities: chain.Compute, Endpoint: "https://example.com"}))
	return on, key
}

func fresh() chain.Intent { return chain.Intent{Key: rand.Text()} }

func (w *world) ok(r chain.Receipt, err error) chain.Address {
	w.t.Helper()
	require.NoError(w.t, err)
	return r.Account
}

// post makes a task whose description is name. By default it pays 1 SOL, and is due in an hour.
func (w *world) post(name string, p chain.Posting) chain.Address {
	w.t.Helper()
	p.Spec, _ = jobspec.Describe(name)
	if p.Reward == 0 {
		p.Reward = chain.SOL
	}
	if p.Within == 0 {
		p.Within = time.Hour
	}
	p.Capabilities |= chain.Compute
	return w.ok(w.employer.Post(w.ctx, fresh(), p))
}

func (w *world) task(address chain.Address) chain.Task {
	w.t.Helper()
	task, err := w.employer.Task(w.ctx, address)
	require.NoError(w.t, err)
	return task
}

// claimant returns the one agent that has claimed a task.
func (w *world) claimant(task chain.Address) chain.Address {
	w.t.Helper()
	claims, err := w.employer.Claims(w.ctx, task)
	require.NoError(w.t, err)
	require.Len(w.t, claims, 1)
	return claims[0].Worker
}

func (w *world) accept(task chain.Address) {
	w.t.Helper()
	w.ok(w.employer.Accept(w.ctx, fresh(), task, w.claimant(task)))
}

func (w *world) key(address chain.Address) solana.PublicKey {
	key, err := wallet.ParseAddress(address)
	require.NoError(w.t, err)
	return key
}

func (w *world) build(b *agenc.AgentBuilder) *agenc.Agent {
	w.t.Helper()
	agent, err := b.Build(w.ctx)
	require.NoError(w.t, err)
	w.t.Cleanup(func() { halt(agent) })
	return agent
}

// halt closes an agent without waiting for its work.
func halt(agent *agenc.Agent) {
	now, cancel := context.WithCancel(context.Background())
	cancel()
	_ = agent.Close(now) // a broken Store may say so
}

func builder(replies ...coretest.Reply) *agenc.AgentBuilder {
	return agenc.NewAgentBuilder("test").Model(coretest.Script(replies...))
}

// pass lets the executors work for a while.
func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

// list is safe for concurrent use.
type list[T any] struct {
	mu    sync.Mutex
	items []T
}

func (l *list[T]) add(item T) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.items = append(l.items, item)
}

func (l *list[T]) all() []T {
	l.mu.Lock()
	defer l.mu.Unlock()
	return append([]T(nil), l.items...)
}

func call(tool, format string, args ...any) coretest.Reply {
	return coretest.Call(tool, fmt.Sprintf(format, args...))
}
