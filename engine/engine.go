// Package engine is the one agent loop and the one gate, working from the journal.
//
// Nothing about a run lives only in memory. Start appends a message to the
// session's journal together with a job; a worker claims the job, reads from the
// journal what is to be done next, does it, and appends what happened. Recovery
// is therefore no separate path: it is a worker claiming a job.
package engine

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/agenc-go/agenc/core/hook"
	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/core/module"
	"github.com/agenc-go/agenc/core/outbox"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/core/schedule"
	"github.com/agenc-go/agenc/core/secret"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/tool"
)

// New returns the module that provides [run.Token].
func New(cfg Config) module.Module { return &engine{cfg: cfg} }

type engine struct {
	cfg Config

	host      module.Host
	log       *slog.Logger
	hooks     hook.Bus
	secrets   *secret.Set
	store     store.Store
	scheduler schedule.Scheduler
	models    map[string]*backend // by name, and the agent's own under "" too
	ownModel  *backend
	tools     tool.Registry

	own        map[string]*ownTool
	ownInOrder []*ownTool
	volatile   bool // the Store dies with the process
	keys       keys
	outbox     outbox.Outbox
	tracer     atomic.Pointer[run.Tracer]
	sessions   sessions
	salvage    salvage

	closing atomic.Bool // no new work is taken
	halted  atomic.Bool // nor is any continued
	// draining is closed when closing is set.
	draining chan struct{}
}

var (
	_ module.Drainer = (*engine)(nil)
	_ module.Stopper = (*engine)(nil)
	_ module.Checker = (*engine)(nil)
)

func (e *engine) Manifest() module.Manifest {
	requires := []module.Key{store.Token, schedule.Token, tool.RegistryToken, model.Token}
	for _, name := range e.cfg.Models {
		requires = append(requires, model.TokenFor(name))
	}
	return module.Manifest{
		Name:     "engine",
		Ring:     module.Service,
		Provides: []module.Key{run.Token},
		Requires: requires,
		Uses:     []module.Key{tool.EgressToken, run.TracerToken},
		Config:   e.cfg,
	}
}

func (e *engine) Register(_ context.Context, host module.Host) error {
	var errs [4]error
	e.store, errs[0] = store.Token.Resolve(host)
	e.scheduler, errs[1] = schedule.Token.Resolve(host)
	e.models, errs[2] = resolveModels(host, e.cfg.Models)
	e.tools, errs[3] = tool.RegistryToken.Resolve(host)
	if err := errors.Join(errs[:]...); err != nil {
		return err
	}
	e.host, e.log, e.hooks, e.secrets = host, host.Logger(), host.Hooks(), host.Secrets()
	e.ownModel, e.volatile = e.models[""], !e.store.Guarantees().Durable
	e.cfg.Limits = e.cfg.Limits.withDefaults(!e.volatile)
	e.keys = newKeys(store.SpaceOf(host))
	e.outbox, e.draining = outbox.Of(host, e.scheduler), make(chan struct{})
	e.sessions.init(e)
	e.cfg.Instructions = e.clean(e.cfg.Instructions)
	return errors.Join(
		e.makeOwnTools(),
		run.Token.Provide(host, e),
		host.On(module.Booted.Observe("engine", func(context.Context, string) error {
			if tracer, err := run.TracerToken.Resolve(host); err == nil {
				e.tracer.Store(&tracer)
			}
			if e.cfg.Work != NoRuns {
				host.Defer(e.scheduler.Handle(jobKind, e.work))
			}
			host.Go("following other workers", e.followOthers)
			return nil
		})),
	)
}

// Check warns of allowed tools that do not exist, which is usually a misspelling.
func (e *engine) Check(context.Context) (warnings []string, err error) {
	for _, name := range e.cfg.Allow {
		if _, ok := e.tools.Lookup(name); !ok {
			warnings = append(warnings, fmt.Sprintf("the allowed tool %q does not exist", name))
		}
	}
	return warnings, nil
}

func (e *engine) refuseNewWork() {
	if !e.closing.Swap(true) {
		close(e.draining)
	}
}

// Drain waits for the runs in hand, and suspends those that take too long.
func (e *engine) Drain(ctx context.Context) error {
	e.refuseNewWork()
	for _, s := range e.sessions.pinAll() {
		s.reviewLocked() // those who wait for a sleeping run are let go
		s.unpin()
	}
	patience, cancel := context.WithTimeout(ctx, e.cfg.Limits.DrainTime)
	defer cancel()
	if e.cfg.Work != NoRuns && e.sessions.awaitIdle(patience) {
		return nil
	}
	return e.Stop(context.WithoutCancel(ctx))
}

// Stop suspends every run: each is left in the journal as recovery expects it.
func (e *engine) Stop(ctx context.Context) error {
	e.refuseNewWork()
	e.halted.Store(true)
	for _, s := range e.sessions.pinAll() {
		s.suspend(run.ErrClosed)
		s.unpin()
	}
	ctx, cancel := context.WithTimeout(ctx, abandonAfter+saveTimeout+time.Second)
	defer cancel()
	if !e.sessions.awaitIdle(ctx) {
		return errors.New("a run did not stop: a model or a hook ignores its context")
	}
	return nil
}
