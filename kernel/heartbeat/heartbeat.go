// Package heartbeat has an agent look around at intervals, and speak up if there is something to say.
//
//	agent, err := builder.Use(hub, spaces, heartbeat.New(heartbeat.Config{})).Build(ctx)
//
// The next beat is kept in the Store, so each happens once however many
// replicas share it. Modules add actions through core's heartbeat.Actions.
package heartbeat

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/agenc-go/agenc/core/channel"
	"github.com/agenc-go/agenc/core/heartbeat"
	"github.com/agenc-go/agenc/core/module"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/core/schedule"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/tool"
	"github.com/agenc-go/agenc/kernel/internal/live"
	"github.com/agenc-go/agenc/kernel/internal/vet"
	"github.com/agenc-go/agenc/kernel/workspace"
)

// name is that of the module, and the kind of its job.
const name = "heartbeat"

// Heartbeat is a module for one agent at a time.
type Heartbeat struct {
	cfg     atomic.Pointer[Config]
	running module.Live[heart]
}

var (
	_ module.Starter = (*Heartbeat)(nil)
	_ module.Checker = (*Heartbeat)(nil)
)

// heart is a [Heartbeat] while its agent runs.
type heart struct {
	cfg       *atomic.Pointer[Config]
	host      module.Host
	engine    run.Engine
	store     store.Store
	scheduler schedule.Scheduler
	space     store.Space
	last      atomic.Pointer[heartbeat.Report] // of this process
}

// New returns the module. What is wrong with cfg is reported when the agent is built.
func New(cfg Config) *Heartbeat {
	h := &Heartbeat{}
	h.cfg.Store(&cfg)
	return h
}

// Reload replaces the settings. A new interval counts from now.
func (h *Heartbeat) Reload(cfg Config) error {
	if err := vet.Check(name, cfg); err != nil {
		return err
	}
	h.cfg.Store(&cfg)
	if s, _ := h.running.Get(name); s != nil {
		ctx, cancel := context.WithTimeout(context.Background(), live.ReloadTime)
		defer cancel()
		return s.keepPace(ctx)
	}
	return nil
}

// Manifest implements [module.Module].
func (h *Heartbeat) Manifest() module.Manifest {
	return module.Manifest{
		Name:     name,
		Ring:     module.Foundation,
		Requires: []module.Key{run.Token, store.Token, schedule.Token, tool.RegistryToken},
		Uses:     []module.Key{channel.HubToken, workspace.Token},
		Config:   *h.cfg.Load(),
	}
}

// Register implements [module.Module].
func (h *Heartbeat) Register(_ context.Context, host module.Host) error {
	s := &heart{cfg: &h.cfg, host: host, space: store.SpaceOf(host)}
	err := errors.Join(
		run.Token.Into(host, &s.engine),
		store.Token.Into(host, &s.store),
		schedule.Token.Into(host, &s.scheduler),
	)
	if err != nil {
		return err
	}
	return errors.Join(
		h.running.Begin(host, s),
		tool.Offer(host, s.pollTool()),
		live.OnBoot(host, func() { host.Defer(s.scheduler.Handle(name, s.beat)) }),
	)
}

// Start implements [module.Starter].
func (h *Heartbeat) Start(ctx context.Context) error {
	s, err := h.running.Get(name)
	if err != nil {
		return err
	}
	return s.keepPace(ctx)
}

// Check warns of the actions that failed in this process's last beat.
func (h *Heartbeat) Check(context.Context) (warnings []string, _ error) {
	s, err := h.running.Get(name)
	if err != nil {
		return nil, err
	}
	if last := s.last.Load(); last != nil {
		for _, o := range last.Outcomes {
			if o.Err != nil {
				warnings = append(warnings, s.host.Secrets().Redact("the action "+o.Action+" failed: "+o.Err.Error()))
			}
		}
	}
	return warnings, nil
}
