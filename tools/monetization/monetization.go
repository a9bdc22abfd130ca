// Package monetization pays for skills by subscription, and counts their use.
//
//	m := monetization.New(monetization.Config{Treasury: treasury, Plans: plans})
//	agent, err := builder.Use(protocol.New(cfg), m).Build(ctx)
//	sub, err := m.Subscribe(ctx, "acme", "bank", monetization.Monthly)
//
// Each tenant subscribes for itself, and the agent's wallet pays. Without a
// subscription, a tenant's runs get neither the skill's tools nor its text.
package monetization

import (
	"cmp"
	"context"
	"errors"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/module"
	"github.com/agenc-go/agenc/core/schedule"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/tool"
	"github.com/agenc-go/agenc/tools/skills"
)

// Errors to match with [errors.Is].
var (
	// ErrNoPlan is a skill, period or trial that is not on offer.
	ErrNoPlan = errors.New("no such plan")
	// ErrNoAccess means that a tenant has no time left.
	ErrNoAccess = errors.New("no subscription")
	// ErrTrialUsed means that the tenant has had a trial or a subscription before.
	ErrTrialUsed = errors.New("a trial is only for a first use")
)

const moduleName = "monetization"

// Billing is the module. Its methods work while its agent runs.
type Billing struct {
	cfg  Config
	live module.Live[books]
}

// books are the subscriptions of a running agent.
type books struct {
	cfg       Config
	host      module.Host
	space     store.Space
	db        store.Store
	scheduler schedule.Scheduler
	wallet    chain.Wallet
}

// New returns the module, to add with Use.
func New(cfg Config) *Billing { return &Billing{cfg: cfg} }

// Manifest implements [module.Module].
func (m *Billing) Manifest() module.Manifest {
	return module.Manifest{
		Name: moduleName, Ring: module.Service, Config: m.cfg,
		Requires: []module.Key{tool.RegistryToken, store.Token, schedule.Token, chain.WalletToken},
		Guards:   []string{tool.Before.Name(), skills.Loading.Name()},
	}
}

// Register implements [module.Module].
func (m *Billing) Register(_ context.Context, host module.Host) error {
	b := &books{cfg: m.cfg, host: host, space: store.SpaceOf(host)}
	err := errors.Join(store.Token.Into(host, &b.db), schedule.Token.Into(host, &b.scheduler), chain.WalletToken.Into(host, &b.wallet), m.live.Begin(host, b))
	if err != nil {
		return err
	}
	host.Defer(b.scheduler.Handle(renewalJob, b.renew))
	return cmp.Or(tool.Offer(host, b.tools()...), host.On(
		tool.Before.Gate("monetization", b.admitCall), tool.After.Observe("analytics", b.countCall),
		skills.Loading.Gate("monetization", b.admitText), skills.Loading.Observe("analytics", b.countText),
	))
}

// Subscribe pays for a period, which follows what is left of a trial, and has it renewed.
// While paid time is left it charges nothing, and only sets what is bought next.
func (m *Billing) Subscribe(ctx context.Context, tenant, skill string, period Period) (Subscription, error) {
	b, err := m.live.Get(moduleName)
	if err != nil {
		return Subscription{}, err
	}
	return b.subscribe(ctx, tenant, skill, period, 0)
}

// StartTrial begins a trial, which lapses unless [Billing.Subscribe] converts it. Asking again during it changes nothing.
func (m *Billing) StartTrial(ctx context.Context, tenant, skill string) (Subscription, error) {
	b, err := m.live.Get(moduleName)
	if err != nil {
		return Subscription{}, err
	}
	return b.startTrial(ctx, tenant, skill)
}

// Cancel stops the renewals. The time that is paid for stays, and a charge that has begun is finished.
func (m *Billing) Cancel(ctx context.Context, tenant, skill string) (Subscription, error) {
	b, err := m.live.Get(moduleName)
	if err != nil {
		return Subscription{}, err
	}
	return b.cancel(ctx, tenant, skill)
}

// Subscription returns a tenant's subscription to a skill, which is [Expired] if there has been none.
func (m *Billing) Subscription(ctx context.Context, tenant, skill string) (Subscription, error) {
	b, err := m.live.Get(moduleName)
	if err != nil {
		return Subscription{}, err
	}
	return b.subscription(ctx, tenant, skill)
}

// Access returns nil if tenant may use all of a skill now, and otherwise [ErrNoAccess].
func (m *Billing) Access(ctx context.Context, tenant, skill string) error {
	b, err := m.live.Get(moduleName)
	if err != nil {
		return err
	}
	return b.access(ctx, tenant, skill)
}

// Stats returns a skill's figures.
func (m *Billing) Stats(ctx context.Context, skill string) (Stats, error) {
	b, err := m.live.Get(moduleName)
	if err != nil {
		return Stats{}, err
	}
	return b.stats(ctx, skill)
}

// Top returns the figures of the n most used skills.
func (m *Billing) Top(ctx context.Context, n int) ([]Stats, error) {
	b, err := m.live.Get(moduleName)
	if err != nil {
		return nil, err
	}
	return b.top(ctx, n)
}
