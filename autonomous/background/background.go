// Package background keeps an agent at an objective while nobody is there, and
// completes it on evidence, never on the model's word alone.
//
//	runs := background.New(background.Config{})
//	agent, err := builder.Use(runs).Build(ctx)
//
//	r, err := runs.Start(ctx, me, background.Request{Contract: background.Contract{
//		Objective: "Write the report.", Checks: []background.Check{{File: "report.md"}},
//	}})
//	r, err = runs.Wait(ctx, me, r.ID) // r.State, r.Reason, r.Evidence
//
// A cycle is a job of the Scheduler, and what it does are runs of the engine
// whose request ids derive from it. So a cycle that is taken up again repeats nothing.
package background

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/agenc-go/agenc/core/command"
	"github.com/agenc-go/agenc/core/gateway"
	"github.com/agenc-go/agenc/core/module"
	"github.com/agenc-go/agenc/core/outbox"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/core/schedule"
	"github.com/agenc-go/agenc/core/secret"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/tool"
)

const name = "background"

// Token is the agent's background runs, for other modules.
var Token = module.NewToken[*Runs](name)

// Config is the section "background". The zero Config works.
type Config struct {
	// Tools lets the model start, inspect and stop runs.
	Tools bool `json:"tools"`
	// OpenToAll lets any caller start a run by a slash command or a frame. Otherwise that takes the role execute.
	OpenToAll bool `json:"openToAll"`
	// Budget has the defaults of a contract's.
	Budget Budget `json:"budget"`
	// Keep is how long a run that has ended stays, with its journal and its worktree: 7 days.
	Keep time.Duration `json:"keep" validate:"gte=0"`
	// Worktrees is the folder for them. Without one, a run cannot work in a git repository.
	Worktrees string `json:"-"`
	// WebhookSecret is the bearer token of POST /webhooks/background-run. Without one, only this machine may post.
	WebhookSecret secret.Value `json:"webhookSecret" validate:"omitempty,min=16"`
	Sinks         []Sink       `json:"sinks" validate:"unique=Name,dive"`
	Rollout       Rollout      `json:"rollout"`
}

// Secrets implements [secret.Holder].
func (c Config) Secrets() []secret.Value {
	values := []secret.Value{c.WebhookSecret}
	for _, sink := range c.Sinks {
		values = append(values, sink.URL, sink.Secret)
	}
	return values
}

// Validate checks what tags cannot.
func (c Config) Validate() error { return errors.Join(c.Budget.Validate(), c.Rollout.check()) }

// Runs is the module, for one agent at a time.
//
// Its methods take the Scope of whoever acts: their Tenant, by default the
// default one, and their Caller. Another's run is [run.ErrNotFound] to all but
// the tenant's operators, who may read it with the role read, and control it with execute.
type Runs struct {
	cfg  atomic.Pointer[Config]
	live module.Live[service]
}

var _ module.Drainer = (*Runs)(nil)

// service is [Runs] while its agent runs.
type service struct {
	cfg       *atomic.Pointer[Config]
	host      module.Host
	engine    run.Engine
	store     store.Store
	scheduler schedule.Scheduler
	tools     tool.Registry
	outbox    outbox.Outbox
	space     store.Space

	open  context.Context // ends when the agent begins to close
	close context.CancelFunc
	busy  sync.RWMutex // read-locked by each worker
}

// New returns the module. What is wrong with cfg is reported when the agent is built.
func New(cfg Config) *Runs {
	r := &Runs{}
	r.cfg.Store(&cfg)
	return r
}

// SetRollout replaces the flags while the agent runs.
func (r *Runs) SetRollout(rollout Rollout) error {
	if err := rollout.check(); err != nil {
		return err
	}
	cfg := *r.cfg.Load()
	cfg.Rollout = rollout
	r.cfg.Store(&cfg)
	return nil
}

// Manifest implements [module.Module].
func (r *Runs) Manifest() module.Manifest {
	return module.Manifest{
		Name:     name,
		Provides: []module.Key{Token},
		Requires: []module.Key{run.Token, store.Token, schedule.Token, tool.RegistryToken},
		Config:   *r.cfg.Load(),
	}
}

// Register implements [module.Module].
func (r *Runs) Register(_ context.Context, host module.Host) error {
	s := &service{cfg: &r.cfg, host: host, space: store.SpaceOf(host)}
	err := errors.Join(
		run.Token.Into(host, &s.engine),
		store.Token.Into(host, &s.store),
		schedule.Token.Into(host, &s.scheduler),
		tool.RegistryToken.Into(host, &s.tools),
	)
	if err != nil {
		return err
	}
	s.outbox = outbox.Of(host, s.scheduler)
	s.open, s.close = context.WithCancel(context.Background())
	host.Defer(s.close)
	if err := r.live.Begin(host, s); err != nil {
		return err
	}
	host.Secrets().Add(r.cfg.Load().Secrets()...)
	return errors.Join(
		Token.Provide(host, r),
		tool.Offer(host, r.tools(s)...),
		command.Commands.Add(host, r.command()),
		gateway.Frames.Add(host, r.frames()...),
		gateway.Panels.Add(host, r.panel()),
		gateway.Webhooks.Add(host, s.webhook()),
		host.On(
			tool.HandleEnded.Observe(name, s.handleEnded),
			run.Resolved.Observe(name, s.decided),
			run.Preparing.Observe(name, s.brief),
			module.Booted.Observe(name, func(context.Context, string) error {
				host.Defer(s.scheduler.Handle(cycleKind, s.work))
				host.Defer(s.scheduler.Handle(noticeKind, s.deliver))
				return nil
			}),
		),
	)
}

// Drain suspends the runs that this process has in a cycle.
func (r *Runs) Drain(context.Context) error {
	if s, err := r.live.Get(name); err == nil {
		s.close()
		s.busy.Lock()
		defer s.busy.Unlock()
	}
	return nil
}
