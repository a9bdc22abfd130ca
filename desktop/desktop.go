// Package desktop gives each conversation a Linux desktop in a container, which
// the agent drives with the desktop_ tools and its owner can watch.
//
//	builder.Use(docker.New(docker.Config{}), desktop.New(desktop.Config{}))
//
// A conversation's first call makes its desktop. Desktops outlive the agent,
// which takes them up again when it starts. Nothing ever runs on the host instead.
package desktop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/agenc-go/agenc/core/command"
	"github.com/agenc-go/agenc/core/container"
	"github.com/agenc-go/agenc/core/gateway"
	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/module"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/core/schedule"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/tool"
	"github.com/agenc-go/agenc/desktop/internal/site"
)

const name = "desktop"

// ErrExhausted means that the pool stayed full.
var ErrExhausted = errors.New("every desktop is in use")

// State is where a desktop is in its life.
type State string

// The states. The last two are final.
const (
	Creating  State = "creating"
	Starting  State = "starting"
	Ready     State = "ready"
	Unhealthy State = "unhealthy"
	Stopping  State = "stopping"
	Stopped   State = "stopped"
	Failed    State = "failed"
)

// Desktop describes one.
type Desktop struct {
	ID     string `json:"id"`
	Tenant string `json:"tenant"`
	Owner  string `json:"owner,omitempty"` // the caller who first used it
	// Sessions are the conversations whose calls go to it.
	Sessions []string `json:"sessions"`
	State    State    `json:"state"`
	Reason   string   `json:"reason,omitempty"`
	Size
	Created time.Time `json:"created"`
	Used    time.Time `json:"used"`
}

func (d Desktop) serves(scope identity.Scope) bool {
	return d.Tenant == scope.Tenant && slices.Contains(d.Sessions, site.Conversation(scope))
}

func (d Desktop) belongsTo(scope identity.Scope) bool {
	return d.Tenant == scope.Tenant && d.Owner == scope.Caller.ID
}

// Desktops is the module. Its methods work while its agent runs, for the
// tenant, session and caller of the scope that they are given.
type Desktops struct {
	cfg  Config
	live module.Live[manager]
}

// New returns the module.
func New(cfg Config) *Desktops { return &Desktops{cfg: cfg.withDefaults()} }

// Manifest implements [module.Module].
func (d *Desktops) Manifest() module.Manifest {
	return module.Manifest{
		Name: name, Config: d.cfg,
		Requires: []module.Key{store.Token, schedule.Token, tool.RegistryToken},
		Uses:     []module.Key{container.Token, run.Token},
	}
}

// Register implements [module.Module].
func (d *Desktops) Register(ctx context.Context, host module.Host) (err error) {
	m := newManager(d.cfg, host)
	var scheduler schedule.Scheduler
	if err := errors.Join(store.Token.Into(host, &m.db), schedule.Token.Into(host, &scheduler), d.live.Begin(host, m)); err != nil {
		return err
	}
	// Each machine has its own engine, and so its own pool.
	m.key = store.SpaceOf(host).Key("pool", cmp.Or(scheduler.Host(), "local"))
	if m.group, err = site.Group(ctx, host, m.db); err != nil {
		return err
	}
	m.group += scheduler.Host()
	if m.cfg.Workspace, err = site.Folder(m.cfg.Workspace); err != nil {
		return err
	}
	if g := m.cfg.Guest; g != nil {
		host.Secrets().Add(g.Token)
	}
	host.Defer(m.close)
	return errors.Join(
		tool.Offer(host, m.tools()...),
		command.Commands.Add(host, d.command()),
		gateway.Frames.Add(host, d.frames()...),
		gateway.Panels.Add(host, d.panel()),
		host.On(run.Forgetting.Gate(name, m.forget), module.Booted.Observe(name, func(context.Context, string) error {
			host.Go("the watchdog", m.watch)
			return nil
		})),
	)
}

// Open returns the conversation's desktop, which it makes if there is none. What size leaves at zero is as configured.
func (d *Desktops) Open(ctx context.Context, scope identity.Scope, size Size) (Desktop, error) {
	m, err := d.live.Get(name)
	if err != nil {
		return Desktop{}, err
	}
	r, err := m.ensure(ctx, scope, size)
	return r.Desktop, err
}

// List returns the caller's desktops, and then the last few of them that have ended.
func (d *Desktops) List(ctx context.Context, scope identity.Scope) ([]Desktop, error) {
	m, err := d.live.Get(name)
	if err != nil {
		return nil, err
	}
	p, err := m.read(ctx)
	list := []Desktop{}
	for _, r := range p.Live {
		list = append(list, r.Desktop)
	}
	return slices.DeleteFunc(append(list, p.Ended...), func(d Desktop) bool { return !d.belongsTo(scope) }), err
}

// own finds a live desktop of the caller's: the conversation's if id is empty. Another's is not found.
func (d *Desktops) own(ctx context.Context, scope identity.Scope, id string) (*manager, record, error) {
	m, err := d.live.Get(name)
	if err != nil {
		return nil, record{}, err
	}
	p, err := m.read(ctx)
	for _, r := range p.Live {
		if r.belongsTo(scope) && (r.ID == id || id == "" && r.serves(scope)) {
			return m, r, nil
		}
	}
	return nil, record{}, cmp.Or(err, errNone)
}

// Close destroys a desktop, or the conversation's if id is empty. One that is not there is no error.
func (d *Desktops) Close(ctx context.Context, scope identity.Scope, id string) error {
	m, r, err := d.own(ctx, scope, id)
	if errors.Is(err, errNone) {
		return nil
	} else if err != nil {
		return err
	}
	return m.destroy(ctx, r.ID, Stopped, "its owner stopped it")
}

// Attach sends the conversation's calls to another of the caller's desktops.
func (d *Desktops) Attach(ctx context.Context, scope identity.Scope, id string) error {
	m, to, err := d.own(ctx, scope, id)
	if err != nil {
		return err
	}
	var refused error
	err = m.change(ctx, func(p *pool) {
		switch r, now := p.byID(to.ID), p.serving(scope); {
		case r == nil:
			refused = errNone
		case now != nil && !now.belongsTo(scope):
			refused = fmt.Errorf("%w: this conversation uses somebody else's desktop", gateway.ErrForbidden)
		default:
			p.detach(scope.Tenant, site.Conversation(scope))
			r.Sessions, refused = append(r.Sessions, site.Conversation(scope)), nil
		}
	})
	return cmp.Or(err, refused)
}

// View returns a link that shows a desktop in a browser, and lets whoever has it take over. It opens for an hour.
func (d *Desktops) View(ctx context.Context, scope identity.Scope, id string) (string, error) {
	m, r, err := d.own(ctx, scope, id)
	if err != nil {
		return "", err
	}
	return m.viewLink(ctx, r)
}
