// Package onchain has other agents work through a graph of paid tasks.
//
//	graphs := onchain.New(onchain.Config{})
//	agent, err := builder.Use(protocol.New(cfg), graphs).Build(ctx)
//	_, err = graphs.Submit(ctx, chain.Intent{}, chain.Graph{ID: "report-7", Nodes: nodes, Links: links})
//	progress, err := graphs.Wait(ctx, "", "report-7")
//
// A graph is a record in the Store and a job of the Scheduler. Each task is
// posted under a key of its own, so no crash funds one twice.
package onchain

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/agenc-go/agenc/core/action"
	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/command"
	"github.com/agenc-go/agenc/core/gateway"
	"github.com/agenc-go/agenc/core/hook"
	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/module"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/core/schedule"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/tool"
	"github.com/agenc-go/agenc/workflow/goal"
)

// The module's name, and the kinds of its jobs.
const (
	moduleName = "graphs"
	graphJob   = "graph"
	watchJob   = "graph-events"
)

// Changed tells observers of each change of state, once it is stored.
var Changed = hook.New[Change]("graph:change")

// Change is a new state of a graph, or of its Node.
type Change struct {
	identity.Scope // of whoever submitted it
	ID, Node       string
	State          chain.State
}

// Config tunes the module. A zero field takes its default.
type Config struct {
	// Poll is how often tasks are read when no event prompts it: 10 s.
	Poll time.Duration `json:"poll" validate:"omitempty,gte=10ms"`
	// A posting that fails for no known reason gets so many Retries (3), after a Backoff (1 s) that doubles.
	Retries int           `json:"retries" validate:"gte=0,lte=20"`
	Backoff time.Duration `json:"backoff" validate:"gte=0"`
	// Planner drafts graphs from objectives. By default the agent's model does.
	Planner goal.Planner `json:"-" validate:"-"`
	// NoTools keeps graphs from the model.
	NoTools bool `json:"noTools"`
}

// Graphs is a module for one agent. Its methods work while that agent runs, and take "" for the default tenant.
type Graphs struct {
	cfg  Config
	live module.Live[service]
}

var _ chain.Graphs = (*Graphs)(nil)

// service is a [Graphs] while its agent runs.
type service struct {
	cfg       Config
	host      module.Host
	space     store.Space
	store     store.Store
	scheduler schedule.Scheduler
	tasks     chain.Tasks
	wallet    chain.Wallet
	clock     chain.Clock
	events    chain.Events
}

// New returns the module.
func New(cfg Config) *Graphs {
	cfg.Poll, cfg.Retries, cfg.Backoff = cmp.Or(cfg.Poll, 10*time.Second), cmp.Or(cfg.Retries, 3), cmp.Or(cfg.Backoff, time.Second)
	return &Graphs{cfg: cfg}
}

// Manifest implements [module.Module].
func (g *Graphs) Manifest() module.Manifest {
	return module.Manifest{
		Name:     moduleName,
		Provides: []module.Key{chain.GraphsToken},
		Requires: []module.Key{store.Token, schedule.Token, tool.RegistryToken, chain.TasksToken, chain.WalletToken, chain.ClockToken, chain.EventsToken},
		Uses:     []module.Key{action.Token, run.Token},
		Config:   g.cfg,
	}
}

// Register implements [module.Module].
func (g *Graphs) Register(_ context.Context, host module.Host) error {
	s := &service{cfg: g.cfg, host: host, space: store.SpaceOf(host)}
	err := errors.Join(
		store.Token.Into(host, &s.store),
		schedule.Token.Into(host, &s.scheduler),
		chain.TasksToken.Into(host, &s.tasks),
		chain.WalletToken.Into(host, &s.wallet),
		chain.ClockToken.Into(host, &s.clock),
		chain.EventsToken.Into(host, &s.events),
	)
	if err != nil {
		return err
	}
	if err := g.live.Begin(host, s); err != nil {
		return err
	}
	return errors.Join(
		chain.GraphsToken.Provide(host, g),
		tool.Offer(host, g.tools(s)...),
		command.Commands.Add(host, g.command()),
		gateway.Panels.Add(host, g.panel()),
		// Not before, since the policy and the guard may not be there yet.
		host.On(module.Booted.Observe(moduleName, func(context.Context, string) error {
			host.Defer(s.scheduler.Handle(graphJob, s.advance))
			host.Defer(s.scheduler.Handle(watchJob, s.watch))
			return nil
		})),
	)
}

// permit asks the policy, if there is one, what it would say of a.
func (s *service) permit(ctx context.Context, a action.Action) error {
	gate, err := action.Token.Resolve(s.host)
	if errors.Is(err, module.ErrNotProvided) {
		return nil
	} else if err != nil {
		return err
	}
	decision, err := gate.Check(ctx, a)
	if err == nil && !decision.Allowed {
		err = &action.Denial{Decision: decision}
	}
	return err
}
