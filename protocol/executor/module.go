// Package executor finds tasks on the chain, claims them, has a worker answer them, and delivers.
//
//	work := executor.New(executor.Config{}, chain.Worker{Name: "answers"})
//	agent, err := builder.Use(protocol.New(cfg), tasks.New(tasks.Config{}), work).Build(ctx)
//
// Each stage is recorded in the Store, so a restart repeats none that has
// finished. Of the replicas that share the Store, one at a time does the work.
package executor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/agenc-go/agenc/core/action"
	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/module"
	"github.com/agenc-go/agenc/core/schedule"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/task"
)

// name is that of the module, and the kind of its one job.
const name = "executor"

// Executor is a module for one agent. It is a [chain.Executor] while that agent runs.
type Executor struct {
	cfg     Config
	workers []chain.Worker
	live    module.Live[service]
}

type service struct {
	cfg       Config
	host      module.Host
	scheduler schedule.Scheduler
	book      book
	tasks     chain.Tasks
	agents    chain.Agents
	clock     chain.Clock
	content   chain.Content
	events    chain.Events

	onDuty  atomic.Pointer[shift]
	closing atomic.Bool
}

var (
	_ chain.Executor = (*Executor)(nil)
	_ module.Drainer = (*Executor)(nil)
	_ module.Checker = (*Executor)(nil)
)

// New returns the module. Other modules may add workers through [chain.Workers].
func New(cfg Config, workers ...chain.Worker) *Executor {
	return &Executor{cfg: cfg.withDefaults(), workers: workers}
}

// Manifest implements [module.Module].
func (e *Executor) Manifest() module.Manifest {
	m := module.Manifest{
		Name:     name,
		Ring:     module.Service,
		Provides: []module.Key{chain.ExecutorToken},
		Requires: []module.Key{store.Token, schedule.Token, chain.TasksToken, chain.AgentsToken, chain.ClockToken, chain.ContentToken, chain.EventsToken},
		Uses:     []module.Key{action.Token},
		Config:   e.cfg,
	}
	if slices.ContainsFunc(e.workers, func(w chain.Worker) bool { return w.Do == nil }) {
		m.Requires = append(m.Requires, task.ExecutorToken) // so that its lack shows before any task is claimed
	} else {
		m.Uses = append(m.Uses, task.ExecutorToken)
	}
	return m
}

// Register implements [module.Module].
func (e *Executor) Register(_ context.Context, host module.Host) error {
	s := &service{cfg: e.cfg, host: host, book: book{space: store.SpaceOf(host)}}
	if err := errors.Join(
		store.Token.Into(host, &s.book.store), schedule.Token.Into(host, &s.scheduler),
		chain.TasksToken.Into(host, &s.tasks), chain.AgentsToken.Into(host, &s.agents), chain.ClockToken.Into(host, &s.clock),
		chain.ContentToken.Into(host, &s.content), chain.EventsToken.Into(host, &s.events),
		e.live.Begin(host, s),
	); err != nil {
		return err
	}
	return errors.Join(
		chain.Workers.Add(host, e.workers...),
		chain.ExecutorToken.Provide(host, e),
		host.On(module.Booted.Observe(name, s.standForDuty)),
	)
}

// standForDuty leaves the job to a sweep, so that a one-shot command never takes it.
func (e *service) standForDuty(ctx context.Context, _ string) error {
	for range chain.Workers.Of(e.host).All {
		e.host.Defer(e.scheduler.Handle(name, e.serve))
		var batch store.Batch
		e.scheduler.Put(&batch, schedule.Job{Kind: name, ID: "shift"})
		return e.book.store.Commit(ctx, &batch)
	}
	return nil
}

// Drain takes no more tasks, and waits a while for those in hand.
func (e *Executor) Drain(ctx context.Context) error {
	running, err := e.live.Get(name)
	if err != nil {
		return err
	}
	running.closing.Store(true)
	if s := running.onDuty.Load(); s != nil {
		s.wake()
		select {
		case <-s.over:
		case <-time.After(e.cfg.Drain):
		case <-ctx.Done():
		}
		s.end()
	}
	return nil
}

// Check warns of a chain that cannot be read, and of dead letters.
func (e *Executor) Check(ctx context.Context) (warnings []string, _ error) {
	running, err := e.live.Get(name)
	if err != nil {
		return nil, err
	}
	if s := running.onDuty.Load(); s != nil {
		if trouble := s.trouble.Load(); trouble != nil {
			warnings = append(warnings, running.host.Secrets().Redact(*trouble))
		}
	}
	letters, err := e.DeadLetters(ctx)
	if len(letters) > 0 {
		warnings = append(warnings, fmt.Sprintf("%d tasks have failed, the last in %s: %s", len(letters), letters[len(letters)-1].Stage, letters[len(letters)-1].Error))
	}
	return warnings, err
}

// Tally implements [chain.Executor]. Only the replica that is on duty knows how many wait.
func (e *Executor) Tally(ctx context.Context) (chain.Tally, error) {
	running, err := e.live.Get(name)
	if err != nil {
		return chain.Tally{}, err
	}
	tally, err := running.book.tally(ctx)
	if s := running.onDuty.Load(); s != nil {
		tally.Waiting = int(s.waiting.Load())
	}
	return tally, err
}

// DeadLetters implements [chain.Executor].
func (e *Executor) DeadLetters(ctx context.Context) ([]chain.DeadLetter, error) {
	running, err := e.live.Get(name)
	if err != nil {
		return nil, err
	}
	graves, err := running.book.graves(ctx)
	letters := make([]chain.DeadLetter, len(graves))
	for i, g := range graves {
		letters[i] = g.Value.Letter
	}
	return letters, err
}

// Retry implements [chain.Executor].
func (e *Executor) Retry(ctx context.Context, task chain.Address) error {
	running, err := e.live.Get(name)
	if err != nil {
		return err
	}
	err = running.book.revive(ctx, task)
	if s := running.onDuty.Load(); s != nil {
		s.wake()
	}
	return err
}
