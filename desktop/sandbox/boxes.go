package sandbox

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/agenc-go/agenc/core/container"
	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/module"
	"github.com/agenc-go/agenc/desktop/internal/clip"
	"github.com/agenc-go/agenc/desktop/internal/site"
)

// readyMark is written once the setup has succeeded. It holds the hash of the config.
const readyMark = "/tmp/.agenc-ready"

// boxes keeps no record: a container's name follows from whose it is, and the engine knows the rest.
type boxes struct {
	cfg    Config
	host   module.Host
	group  string
	engine func() (container.Engine, error)

	mu    sync.Mutex
	known map[string]*box // by name
}

type box struct {
	name     string
	users    int // with used, under the mu of boxes
	used     time.Time
	starting sync.Mutex
}

func (b *boxes) nameFor(scope identity.Scope) string {
	whose := []string{scope.Tenant, site.Conversation(scope)}
	switch b.cfg.Per {
	case "agent":
		whose = whose[:1]
	case "shared":
		whose = nil
	}
	return fmt.Sprintf("%s-%.10x", b.group, sha256.Sum256(fmt.Appendf(nil, "%q", whose)))
}

func (b *boxes) take(scope identity.Scope) (_ *box, release func()) {
	name := b.nameFor(scope)
	b.mu.Lock()
	defer b.mu.Unlock()
	x := cmp.Or(b.known[name], &box{name: name})
	b.known[name] = x
	x.users++
	return x, func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		x.users, x.used = x.users-1, time.Now()
	}
}

// prepare keeps a container that was set up under this config, and replaces any other.
func (b *boxes) prepare(ctx context.Context, engine container.Engine, x *box) error {
	x.starting.Lock()
	defer x.starting.Unlock()
	c := b.cfg
	spec := container.Spec{
		Name: x.name, Group: b.group, Image: c.Image, Program: container.Idle(), Env: []string{"HOME=/tmp"},
		MemoryMiB: c.MemoryMiB, CPUs: c.CPUs, Network: c.Network, Root: c.Root, Workspace: c.Workspace, ReadOnly: c.ReadOnly,
	}
	version := fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%#v%q", spec, c.Setup)))
	exit, err := engine.Exec(ctx, x.name, container.Command{Args: []string{"sh", "-c", `read -r v <"$0" && [ "$v" = "$1" ]`, readyMark, version}})
	if err == nil && exit == 0 || err != nil && !errors.Is(err, container.ErrGone) {
		return err
	}
	if err := b.makeRoom(ctx, engine, x); err != nil {
		return err
	}
	if err := engine.Start(ctx, spec); err != nil {
		return err
	}
	var said clip.Buffer
	setup := []string{"sh", "-c", `sh -ec "$2" 2>&1 && echo "$1" 2>&1 >"$0"`, readyMark, version, c.Setup}
	if exit, err = engine.Exec(ctx, x.name, container.Command{Args: setup, Stdout: &said}); err == nil && exit != 0 {
		err = fmt.Errorf("its setup exited with code %d: %.2000s", exit, said.String())
	}
	return err
}

func (b *boxes) makeRoom(ctx context.Context, engine container.Engine, x *box) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	all, err := engine.List(ctx, b.group)
	for name, other := range b.known {
		if other.users > 0 {
			all[name] = true // perhaps not yet started
		} else if _, there := all[name]; !there {
			delete(b.known, name)
		}
	}
	for delete(all, x.name); err == nil && len(all) >= b.cfg.Max; {
		var oldest *box
		for name := range all {
			if other := cmp.Or(b.known[name], &box{name: name}); other.users == 0 && (oldest == nil || other.used.Before(oldest.used)) {
				oldest = other
			}
		}
		if oldest == nil {
			return fmt.Errorf("all %d containers are running commands: try again, or raise %s.max", b.cfg.Max, name)
		}
		delete(all, oldest.name)
		err = engine.Remove(ctx, oldest.name)
	}
	return err
}

// forget does not keep a session for want of an engine: its container then goes when room is made.
func (b *boxes) forget(ctx context.Context, scope identity.Scope) error {
	if cmp.Or(b.cfg.Per, "conversation") != "conversation" || site.Conversation(scope) != scope.Session {
		return nil
	}
	engine, err := b.engine()
	if err == nil {
		err = engine.Remove(ctx, b.nameFor(scope))
	}
	if errors.Is(err, container.ErrNoEngine) {
		return nil
	}
	return err
}

func (b *boxes) removeAll() {
	ctx, cancel := context.WithTimeout(context.Background(), 30*time.Second)
	defer cancel()
	b.mu.Lock()
	defer b.mu.Unlock()
	for name := range b.known {
		engine, err := b.engine()
		if err == nil {
			err = engine.Remove(ctx, name)
		}
		if err != nil && !errors.Is(err, container.ErrNoEngine) {
			b.host.Logger().WarnContext(ctx, "a container may be left running", "name", name, "error", err)
		}
	}
}
