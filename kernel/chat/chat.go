// Package chat is the hub between channels and the engine. It finds a message's
// sender, workspace and session, carries out its command or starts its run, and delivers the reply.
//
//	hub := chat.New(chat.Config{Session: sessions.Config{Scope: sessions.PerPeer}})
//	agent, err := builder.Use(hub, someChannel).Build(ctx)
package chat

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/agenc-go/agenc/core/channel"
	"github.com/agenc-go/agenc/core/command"
	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/core/module"
	"github.com/agenc-go/agenc/core/outbox"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/core/schedule"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/kernel/chat/identities"
	"github.com/agenc-go/agenc/kernel/internal/live"
	"github.com/agenc-go/agenc/kernel/internal/vet"
	"github.com/agenc-go/agenc/kernel/workspace"
)

const name = "chat"

// Hub is the module that provides [channel.HubToken], for one agent at a time.
type Hub struct {
	settings atomic.Pointer[settings]
	running  module.Live[hub]
}

var (
	_ channel.Hub    = (*Hub)(nil)
	_ module.Checker = (*Hub)(nil)
)

type settings struct {
	Config
	routes routes
}

// hub is a [Hub] while its agent runs.
type hub struct {
	settings  *atomic.Pointer[settings]
	host      module.Host
	engine    run.Engine
	store     store.Store
	scheduler schedule.Scheduler
	model     model.Model
	outbox    outbox.Outbox
	space     store.Space
	// resetting keeps one message from resetting a session in which another has just begun a run.
	resetting [64]sync.Mutex
	lost      atomic.Int64 // replies that were given up
}

// New returns a hub. What is wrong with cfg is reported when the agent is built.
func New(cfg Config) *Hub {
	h := &Hub{}
	h.set(cfg)
	return h
}

func (h *Hub) set(cfg Config) {
	routes, _ := compile(cfg.Routing) // Validate reports the error
	h.settings.Store(&settings{cfg, routes})
}

// Reload replaces the settings from the next message on. After an error the old ones stand.
func (h *Hub) Reload(cfg Config) error {
	if err := vet.Check(name, cfg); err != nil {
		return err
	}
	h.set(cfg)
	return nil
}

// Manifest implements [module.Module].
func (h *Hub) Manifest() module.Manifest {
	return module.Manifest{
		Name:     name,
		Ring:     module.Foundation,
		Provides: []module.Key{channel.HubToken},
		Requires: []module.Key{run.Token, store.Token, schedule.Token, model.Token},
		Uses:     []module.Key{workspace.Token},
		Config:   h.settings.Load().Config,
	}
}

// Register implements [module.Module].
func (h *Hub) Register(_ context.Context, host module.Host) error {
	s := &hub{settings: &h.settings, host: host, space: store.SpaceOf(host)}
	err := errors.Join(
		run.Token.Into(host, &s.engine),
		store.Token.Into(host, &s.store),
		schedule.Token.Into(host, &s.scheduler),
		model.Token.Into(host, &s.model),
	)
	if err != nil {
		return err
	}
	s.outbox = outbox.Of(host, s.scheduler)
	return errors.Join(
		h.running.Begin(host, s),
		channel.HubToken.Provide(host, h),
		command.Commands.Add(host, s.commands()...),
		host.On(run.Preparing.Observe("progress", s.recallProgress).At(progressPriority), run.Forgetting.Observe(name, s.forget)),
		host.On(run.Inbound.Rewrite("chat files", sortFiles).At(filesPriority)),
		live.OnBoot(host, func() { host.Defer(s.scheduler.Handle(outbox.JobKind, s.deliver)) }),
	)
}

// Check warns of rules that lead nowhere, and of replies that were given up.
func (h *Hub) Check(context.Context) (warnings []string, err error) {
	s, err := h.running.Get(name)
	if err != nil {
		return nil, err
	}
	for _, r := range h.settings.Load().routes {
		if _, err := workspace.Of(s.host, r.Workspace); err != nil {
			warnings = append(warnings, fmt.Sprintf("the routing rule %q: %v", r.Name, err))
		}
	}
	if lost := s.lost.Load(); lost > 0 {
		warnings = append(warnings, fmt.Sprintf("%d replies may not have been delivered: the log says why", lost))
	}
	return warnings, nil
}

// Receive implements [channel.Hub].
func (h *Hub) Receive(ctx context.Context, in channel.Inbound) (channel.Receipt, error) {
	s, err := h.running.Get(name)
	if err != nil {
		return channel.Receipt{}, err
	}
	return s.receive(ctx, in)
}

// Identities returns a tenant's linked accounts, with their wallets and preferences.
func (h *Hub) Identities(tenant string) (identities.Directory, error) {
	s, err := h.running.Get(name)
	if err != nil {
		return identities.Directory{}, err
	}
	return s.identities(cmp.Or(tenant, identity.DefaultTenant)), nil
}

func (h *hub) identities(tenant string) identities.Directory {
	return identities.In(h.store, h.space.Sub("identities", tenant), h.settings.Load().Linking)
}
