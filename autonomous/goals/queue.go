// Package goals keeps a queue of things for the agent to do unattended, one at a time.
//
//	queue := goals.New(goals.Config{})
//	agent, err := builder.Use(queue).Build(ctx)
//	goal, err := queue.Add(ctx, goals.Goal{Text: "Tidy the changelog.", Priority: goals.High})
//
// An attempt is one run of the engine, and its own word says whether it
// succeeded. For work that must be checked, or that takes days, see package background.
package goals

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/agenc-go/agenc/core/action"
	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/channel"
	"github.com/agenc-go/agenc/core/command"
	"github.com/agenc-go/agenc/core/hook"
	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/module"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/core/schedule"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/store/stored"
	"github.com/agenc-go/agenc/core/task"
	"github.com/agenc-go/agenc/core/tool"
)

// The module's name, and the kinds of its jobs.
const (
	name      = "goals"
	sourceJob = "goal-source"
)

// Ended tells observers of a goal that has completed or failed.
var Ended = hook.New[Goal]("goal:end")

// Config bounds the queue of each tenant. A zero field takes its default.
type Config struct {
	Live         int           `json:"live" validate:"gte=0"`         // 10
	Past         int           `json:"past" validate:"gte=0"`         // that are kept: 50
	Attempts     int           `json:"attempts" validate:"gte=0"`     // 2
	RepeatWindow time.Duration `json:"repeatWindow" validate:"gte=0"` // 1 hour
	DesktopSteps int           `json:"desktopSteps" validate:"gte=0"` // 20
	Sources
}

// Queue is a module for one agent. Its methods work while that agent runs, and take "" for the default tenant.
type Queue struct {
	cfg  Config
	live module.Live[service]
}

// service is a [Queue] while its agent runs.
type service struct {
	cfg       Config
	host      module.Host
	space     store.Space
	store     store.Store
	scheduler schedule.Scheduler
	engine    run.Engine
	tools     tool.Registry
}

// New returns the module.
func New(cfg Config) *Queue {
	cfg.Live, cfg.Past, cfg.Attempts = cmp.Or(cfg.Live, 10), cmp.Or(cfg.Past, 50), cmp.Or(cfg.Attempts, 2)
	cfg.RepeatWindow, cfg.DesktopSteps = cmp.Or(cfg.RepeatWindow, time.Hour), cmp.Or(cfg.DesktopSteps, 20)
	return &Queue{cfg: cfg}
}

// Manifest implements [module.Module].
func (q *Queue) Manifest() module.Manifest {
	return module.Manifest{
		Name:     name,
		Requires: []module.Key{store.Token, schedule.Token, run.Token, tool.RegistryToken},
		Uses:     []module.Key{action.Token, channel.HubToken, task.MemoryToken, chain.TasksToken, chain.AgentsToken, chain.ClockToken},
		Config:   q.cfg,
	}
}

// Register implements [module.Module].
func (q *Queue) Register(_ context.Context, host module.Host) error {
	s := &service{cfg: q.cfg, host: host, space: store.SpaceOf(host)}
	err := errors.Join(
		store.Token.Into(host, &s.store),
		schedule.Token.Into(host, &s.scheduler),
		run.Token.Into(host, &s.engine),
		tool.RegistryToken.Into(host, &s.tools),
	)
	if err != nil {
		return err
	}
	if err := q.live.Begin(host, s); err != nil {
		return err
	}
	return errors.Join(
		command.Commands.Add(host, q.command()),
		host.On(module.Booted.Observe(name, func(ctx context.Context, _ string) error {
			host.Defer(s.scheduler.Handle(name, s.work))
			host.Defer(s.scheduler.Handle(sourceJob, s.consult))
			return s.scheduleSources(ctx)
		})),
	)
}

func tenantOr(tenant string) string { return cmp.Or(tenant, identity.DefaultTenant) }

func (s *service) board(ctx context.Context, tenant string) (stored.Doc[board], error) {
	return stored.Get[board](ctx, s.store, s.space.Key("boards", tenantOr(tenant)))
}

// change updates a tenant's board, together with what edit adds to the batch.
func (s *service) change(ctx context.Context, tenant string, edit func(*board, *store.Batch) error) error {
	return stored.Update(ctx, s.store, func(batch *store.Batch) error {
		doc, err := s.board(ctx, tenant)
		if err == nil {
			err = edit(&doc.Value, batch)
		}
		doc.Value = doc.Value.tidy(s.cfg.Past)
		return errors.Join(err, doc.Put(batch))
	})
}

// Add queues a goal, and returns it as it is stored.
func (q *Queue) Add(ctx context.Context, g Goal) (Goal, error) {
	s, err := q.live.Get(name)
	if err != nil {
		return Goal{}, err
	}
	return s.add(ctx, g)
}

func (s *service) add(ctx context.Context, asked Goal) (Goal, error) {
	g := Goal{
		Text: strings.TrimSpace(asked.Text), Priority: cmp.Or(asked.Priority, Medium), Tools: slices.Clone(asked.Tools), Desktop: asked.Desktop,
		Scope: identity.Scope{Tenant: tenantOr(asked.Scope.Tenant), Project: asked.Scope.Project, Caller: asked.Scope.Caller, Group: asked.Scope.Group},
		ID:    strings.ToLower(rand.Text()[:10]), State: Pending, Added: time.Now(),
	}
	switch {
	case g.Text == "" || len(g.Text) > longestGoal:
		return Goal{}, run.Invalidf("a goal has 1 to %d bytes of text, and this has %d", longestGoal, len(g.Text))
	case g.Priority.rank() < 0:
		return Goal{}, run.Invalidf("the priority is %q: give critical, high, medium or low", g.Priority)
	case g.Desktop && len(s.desktopTools()) == 0:
		return Goal{}, run.Invalidf("the agent has no desktop")
	}
	job := schedule.Job{Kind: name, ID: g.Scope.Tenant}
	if err := s.change(ctx, g.Scope.Tenant, func(b *board, batch *store.Batch) error {
		err := b.admits(g, s.cfg)
		*b = append(*b, g)
		s.scheduler.Put(batch, job)
		return err
	}); err != nil {
		return Goal{}, err
	}
	s.scheduler.Dispatch(job, nil)
	return g, nil
}

// List returns a tenant's live goals in their order, and then the past ones, newest first.
func (q *Queue) List(ctx context.Context, tenant string) ([]Goal, error) {
	s, err := q.live.Get(name)
	if err != nil {
		return nil, err
	}
	doc, err := s.board(ctx, tenant)
	return doc.Value, err
}

// Cancel ends a goal, and its run if it has one. It does nothing to one that has ended.
func (q *Queue) Cancel(ctx context.Context, tenant, id string) error {
	s, err := q.live.Get(name)
	if err != nil {
		return err
	}
	var goal Goal
	if err := s.change(ctx, tenant, func(b *board, _ *store.Batch) error {
		g := b.find(id)
		if g == nil {
			return fmt.Errorf("the goal %q: %w", id, run.ErrNotFound)
		}
		if g.live() {
			g.end(Cancelled, "")
		}
		goal = *g
		return nil
	}); err != nil || goal.State != Cancelled {
		return err
	}
	return s.stop(ctx, goal.Session())
}

func (s *service) stop(ctx context.Context, session run.Session) error {
	runs, err := s.engine.Resume(ctx, session)
	for _, r := range runs {
		err = errors.Join(err, r.Cancel(ctx))
	}
	return err
}
