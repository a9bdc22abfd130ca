// Package workspace gives an agent its prompt and settings from folders of files.
//
//	spaces := workspace.New(workspace.Config{Dir: "workspaces", Personality: "default"})
//	agent, err := builder.Use(spaces).InstructionsFunc(spaces.Instructions).Build(ctx)
//
// The files are read for each turn, so an edit applies to the next.
package workspace

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/core/module"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/core/tool"
	"github.com/agenc-go/agenc/kernel/internal/live"
	"github.com/agenc-go/agenc/kernel/internal/vet"
)

// Default is the workspace of whatever names none. It alone needs no folder.
const Default = "default"

const (
	name      = "workspace"
	bootsKept = 7 * 24 * time.Hour
)

// Token is the agent's Workspaces.
var Token = module.NewToken[*Workspaces]("workspaces")

// Workspaces is a module for one agent at a time. Load, List and Create need no agent.
type Workspaces struct {
	cfg     atomic.Pointer[Config]
	running module.Live[agent]
}

var _ module.Checker = (*Workspaces)(nil)

// agent is what a prompt says of the agent that it is for.
type agent struct {
	tools tool.Registry
	model model.Model
}

// New returns the module. What is wrong with cfg is reported when the agent is built.
func New(cfg Config) *Workspaces {
	w := &Workspaces{}
	w.cfg.Store(&cfg)
	return w
}

// Reload replaces the settings from the next turn on. After an error the old ones stand.
func (w *Workspaces) Reload(cfg Config) error {
	if err := vet.Check(name, cfg); err != nil {
		return err
	}
	w.cfg.Store(&cfg)
	return nil
}

// Manifest implements [module.Module].
func (w *Workspaces) Manifest() module.Manifest {
	return module.Manifest{
		Name:     name,
		Ring:     module.Foundation,
		Provides: []module.Key{Token},
		Requires: []module.Key{run.Token, tool.RegistryToken, model.Token},
		Config:   *w.cfg.Load(),
	}
}

// Register implements [module.Module].
func (w *Workspaces) Register(_ context.Context, host module.Host) error {
	var a agent
	var engine run.Engine
	err := errors.Join(
		run.Token.Into(host, &engine),
		tool.RegistryToken.Into(host, &a.tools),
		model.Token.Into(host, &a.model),
	)
	if err != nil {
		return err
	}
	return errors.Join(w.running.Begin(host, &a), Token.Provide(host, w), live.OnBoot(host, func() {
		if !w.cfg.Load().SkipBoot {
			host.Go("running "+BootFile, func(ctx context.Context) error {
				if err := w.each(func(space *Workspace) error { return boot(ctx, engine, space) }); err != nil && ctx.Err() == nil {
					host.Logger().WarnContext(ctx, BootFile+" was not run", "error", err)
				}
				return nil
			})
		}
	}))
}

// boot starts a run, whose end is on record like any other's.
func boot(ctx context.Context, engine run.Engine, space *Workspace) error {
	in := run.Input{
		Session: run.Session{Tenant: identity.DefaultTenant}, Text: space.Task(BootFile),
		Caller: identity.Caller{ID: "boot", Channel: "boot"}, Options: run.Options{KeepFor: bootsKept},
	}
	if in.Text == "" {
		return nil
	}
	_, err := engine.Start(ctx, space.Apply(in))
	return err
}

// Check warns of the workspaces that cannot be used.
func (w *Workspaces) Check(context.Context) (warnings []string, _ error) {
	if err := w.each(func(*Workspace) error { return nil }); err != nil {
		warnings = append(warnings, err.Error())
	}
	return warnings, nil
}

// each goes on past a workspace that is broken.
func (w *Workspaces) each(f func(*Workspace) error) error {
	ids, err := w.List()
	errs := []error{err}
	for _, id := range ids {
		space, err := w.Load(id)
		if err == nil {
			if err = f(space); err != nil {
				err = fmt.Errorf("workspace %s: %w", id, err)
			}
		}
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

// Instructions writes the default workspace's prompt. Pass it to the builder's
// InstructionsFunc, for the runs that do not come through the hub.
func (w *Workspaces) Instructions(context.Context, identity.Scope) (string, error) {
	space, err := w.Load(Default)
	if err != nil {
		return "", err
	}
	return space.prompt(""), nil
}

// Of loads a workspace for a module that uses [Token]. An agent without
// the module has only the default workspace, which changes nothing.
func Of(host module.Host, id string) (*Workspace, error) {
	spaces, err := Token.Resolve(host)
	switch absent := errors.Is(err, module.ErrNotProvided); {
	case absent && id == Default:
		return &Workspace{ID: id, cfg: &Config{}}, nil
	case absent:
		return nil, run.Invalidf("there is no workspace %s, since the agent lacks the workspace module", id)
	case err != nil:
		return nil, err
	}
	return spaces.Load(id)
}
