package protocol

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/agenc-go/agenc/core/action"
	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/module"
	"github.com/agenc-go/agenc/core/schedule"
	"github.com/agenc-go/agenc/core/secret"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/tool"
	"github.com/agenc-go/agenc/protocol/client"
	"github.com/agenc-go/agenc/protocol/internal/surface"
	"github.com/agenc-go/agenc/protocol/program"
	"github.com/agenc-go/agenc/protocol/send"
	"github.com/agenc-go/agenc/protocol/wallet"
)

// name is that of the module, and the kind of its job.
const name = "chain"

const (
	checkTime = 3 * time.Second
	// overdue is longer than any write that someone is still waiting for.
	overdue = 5 * time.Minute
)

// Module gives one agent the chain: its tools, its commands, and the contracts of package chain.
type Module struct {
	cfg       Config
	on        *Chain
	store     store.Store
	scheduler schedule.Scheduler
}

var _ module.Checker = (*Module)(nil)

// New returns the module. What is wrong with cfg is reported when the agent is built.
func New(cfg Config) *Module { return &Module{cfg: cfg} }

// Chain returns nil until the agent is built. What is written through it passes the agent's policy.
func (m *Module) Chain() *Chain { return m.on }

// Manifest implements [module.Module].
func (m *Module) Manifest() module.Manifest {
	return module.Manifest{
		Name: name,
		Ring: module.Service,
		Provides: []module.Key{
			chain.WalletToken, chain.AgentsToken, chain.TasksToken, chain.BidsToken, chain.SkillsToken,
			chain.FeedToken, chain.ClockToken, chain.EventsToken, chain.ContentToken, chain.ListingsToken, chain.ChequesToken, chain.HistoryToken,
		},
		Requires: []module.Key{store.Token, schedule.Token, tool.RegistryToken},
		Uses:     []module.Key{action.Token, chain.ExecutorToken},
		Config:   m.cfg,
	}
}

// Register implements [module.Module].
func (m *Module) Register(_ context.Context, host module.Host) error {
	if m.on != nil {
		return errors.New("this chain module has served an agent already: make one for each")
	}
	p, err := m.cfg.parse()
	if err := errors.Join(err, store.Token.Into(host, &m.store), schedule.Token.Into(host, &m.scheduler)); err != nil {
		return err
	}
	host.Secrets().Add(m.cfg.Secrets()...)
	for _, signer := range []wallet.Signer{p.signer, p.moderator} {
		if holder, ok := signer.(secret.Holder); ok {
			host.Secrets().Add(holder.Secrets()...)
		}
	}
	m.on = p.connect(send.Config{
		Store: m.store, Space: store.SpaceOf(host), Limits: m.cfg.Limits, Hooks: host.Hooks(),
		Gate: func() (action.Gate, error) { return action.Token.Resolve(host) },
	}, host.Logger())
	return errors.Join(
		schedule.Serve(host, name, m.settle),
		chain.WalletToken.Provide(host, m.on.Wallet),
		chain.AgentsToken.Provide(host, m.on.Market),
		chain.TasksToken.Provide(host, m.on.Market),
		chain.BidsToken.Provide(host, m.on.Market),
		chain.ListingsToken.Provide(host, m.on.Market),
		chain.ChequesToken.Provide(host, m.on.Cheques),
		chain.SkillsToken.Provide(host, m.on.Market),
		chain.FeedToken.Provide(host, m.on.Market),
		chain.ClockToken.Provide(host, m.on.Market),
		chain.EventsToken.Provide(host, m.on.Events),
		chain.HistoryToken.Provide(host, m.on.History),
		chain.ContentToken.Provide(host, m.on.Content),
		surface.Chain{Wallet: m.on.Wallet, Market: m.on.Market, Rules: m.rules, Host: host, Store: m.store}.Offer(!m.cfg.NoTools),
	)
}

func (m *Module) rules(ctx context.Context) (*program.ProtocolConfig, error) {
	return client.Get[program.ProtocolConfig](ctx, m.on.Client, m.on.Client.Program().ProtocolConfig())
}

// Start leaves a job for the writes that a crash caught in flight. It contacts no node, so an outage stops no boot.
func (m *Module) Start(ctx context.Context) error {
	pending, err := m.on.Sender.Pending(ctx)
	if err != nil || len(pending) == 0 {
		return err
	}
	var batch store.Batch
	m.scheduler.Put(&batch, schedule.Job{Kind: name, ID: "settle"})
	return m.store.Commit(ctx, &batch)
}

// settle finds what became of the writes in flight, so that caps and budgets count them rightly. It signs nothing.
func (m *Module) settle(ctx context.Context, _ string) (again time.Time, _ error) {
	pending, err := m.on.Sender.Pending(ctx)
	for _, write := range pending {
		if _, unknown := m.on.Sender.Settle(ctx, write); errors.Is(unknown, chain.ErrOutcomeUnknown) {
			err = errors.Join(err, unknown)
		}
	}
	return again, err
}

// Check asks a node for the program's settings. An outage is a warning, since the rest of the agent still works.
func (m *Module) Check(ctx context.Context) (warnings []string, _ error) {
	warn := func(format string, args ...any) { warnings = append(warnings, fmt.Sprintf(format, args...)) }
	if m.on.Wallet.Address() != "" && !m.store.Guarantees().Durable {
		warn("the Store is in memory, so a write that is asked for again after a restart is made twice")
	}
	pending, err := m.on.Sender.Pending(ctx)
	for _, write := range pending {
		if time.Since(write.Signed) > overdue {
			warn("the outcome of the %s %s is unknown", write.Name, write.Signature)
		}
	}
	asking, cancel := context.WithTimeout(ctx, checkTime)
	defer cancel()
	switch rules, err := m.rules(asking); {
	case err != nil:
		warn("the program's settings cannot be read: %v", err)
	case rules.SurfaceRevision != program.Revision:
		warn("the program is at revision %d, and only %d is written to", rules.SurfaceRevision, program.Revision)
	case rules.ProtocolPaused:
		warn("the program is paused, and takes no new work")
	}
	return warnings, err
}
