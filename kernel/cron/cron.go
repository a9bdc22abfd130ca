// Package cron runs prompts and tools on a schedule.
//
//	jobs := cron.New(cron.Config{Jobs: []cron.Job{
//		{Name: "digest", Schedule: "30 9 * * 1-5", Prompt: "What is new in the tracker?", Post: true},
//	}})
//	agent, err := builder.Use(jobs).Build(ctx)
//
// Jobs are kept in the Store, so each fires once however many replicas share it.
package cron

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/agenc-go/agenc/core/channel"
	"github.com/agenc-go/agenc/core/gateway"
	"github.com/agenc-go/agenc/core/module"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/core/schedule"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/kernel/internal/live"
	"github.com/agenc-go/agenc/kernel/internal/vet"
	"github.com/agenc-go/agenc/kernel/workspace"
)

const name = "cron"

// Cron is a module for one agent at a time. Its methods check no role: that is for whoever serves them.
type Cron struct {
	cfg     atomic.Pointer[Config]
	running module.Live[table]
}

var (
	_ module.Starter = (*Cron)(nil)
	_ module.Checker = (*Cron)(nil)
)

// table is a [Cron] while its agent runs.
type table struct {
	host      module.Host
	engine    run.Engine
	store     store.Store
	scheduler schedule.Scheduler
	jobs      store.Space
}

// New returns the module. What is wrong with cfg is reported when the agent is built.
func New(cfg Config) *Cron {
	c := &Cron{}
	c.cfg.Store(&cfg)
	return c
}

// Reload replaces the configured jobs. One that has not changed keeps its state.
func (c *Cron) Reload(cfg Config) error {
	if err := vet.Check(name, cfg); err != nil {
		return err
	}
	c.cfg.Store(&cfg)
	if t, _ := c.running.Get(name); t != nil {
		ctx, cancel := context.WithTimeout(context.Background(), live.ReloadTime)
		defer cancel()
		return t.configure(ctx, cfg)
	}
	return nil
}

// Manifest implements [module.Module].
func (c *Cron) Manifest() module.Manifest {
	return module.Manifest{
		Name:     name,
		Ring:     module.Foundation,
		Requires: []module.Key{run.Token, store.Token, schedule.Token},
		Uses:     []module.Key{channel.HubToken, workspace.Token},
		Config:   *c.cfg.Load(),
	}
}

// Register implements [module.Module].
func (c *Cron) Register(_ context.Context, host module.Host) error {
	t := &table{host: host, jobs: store.SpaceOf(host).Sub("jobs")}
	err := errors.Join(
		run.Token.Into(host, &t.engine),
		store.Token.Into(host, &t.store),
		schedule.Token.Into(host, &t.scheduler),
	)
	if err != nil {
		return err
	}
	return errors.Join(
		c.running.Begin(host, t),
		gateway.Frames.Add(host, c.frames()...),
		gateway.Panels.Add(host, c.panel()),
		live.OnBoot(host, func() {
			host.Defer(t.scheduler.Handle(timerKind, t.fire))
			host.Defer(t.scheduler.Handle(firingKind, t.carryOut))
		}),
	)
}

// Start implements [module.Starter].
func (c *Cron) Start(ctx context.Context) error {
	t, err := c.running.Get(name)
	if err != nil {
		return err
	}
	return t.configure(ctx, *c.cfg.Load())
}

// Check warns of the enabled jobs whose last run went wrong.
func (c *Cron) Check(ctx context.Context) (warnings []string, _ error) {
	jobs, err := c.List(ctx)
	for _, job := range jobs {
		if last := job.Last; job.Enabled && (last.Status == run.Stopped || last.Status == run.Waiting) {
			warnings = append(warnings, "the job "+job.Name+": "+last.String())
		}
	}
	return warnings, err
}
