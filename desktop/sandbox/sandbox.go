// Package sandbox runs the agent's shell commands in containers.
//
//	builder.Use(docker.New(docker.Config{}), sandbox.New(sandbox.Config{Mode: sandbox.NonMain}))
//
// Where its mode applies, the bash tool passes the gate as ever, and then runs
// in a container. Without one, the command is refused.
package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/agenc-go/agenc/core/container"
	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/module"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/tool"
	"github.com/agenc-go/agenc/desktop/internal/site"
)

const (
	name      = "commandSandbox"
	shellTool = "bash"
)

// Mode says whose commands run in a container.
type Mode string

// The modes.
const (
	Off     Mode = "off"
	NonMain Mode = "non-main" // those of groups, and of the sub-agents that work for them
	All     Mode = "all"
)

// Config tunes the module. A zero field takes its default.
type Config struct {
	Mode Mode `json:"mode" validate:"omitempty,oneof=off non-main all"` // Off
	// Per says who shares a container: a "conversation", the default; a tenant's conversations with this "agent"; or all, if "shared".
	Per string `json:"per" validate:"omitempty,oneof=conversation agent shared"`
	// Image needs sh, sleep and a /tmp that anyone may write: debian:stable-slim.
	Image string `json:"image"`
	// Setup is a script for each new container.
	Setup string `json:"setup"`

	MemoryMiB int           `json:"memoryMiB" validate:"gte=0"` // 512
	CPUs      float64       `json:"cpus" validate:"gte=0"`      // 1
	Timeout   time.Duration `json:"timeout" validate:"gte=0"`   // 120 s for a command
	// Max bounds the containers, 16, by removing the one that has gone unused the longest.
	Max int `json:"max" validate:"gte=0"`

	Network bool `json:"network"`
	// Root lets the setup and the commands install packages.
	Root bool `json:"root"`
	// Workspace is a folder that every container has at /workspace. By default there is none.
	Workspace string `json:"workspace"`
	ReadOnly  bool   `json:"readOnly"`
}

// New returns the module. If it cannot start, neither does the agent.
func New(cfg Config) module.Module {
	cfg.Image, cfg.Timeout, cfg.Max = cmp.Or(cfg.Image, "debian:stable-slim"), cmp.Or(cfg.Timeout, 2*time.Minute), cmp.Or(cfg.Max, 16)
	return sandbox{cfg}
}

type sandbox struct{ cfg Config }

func (s sandbox) Manifest() module.Manifest {
	return module.Manifest{
		Name: name, Config: s.cfg, OnFailure: module.Abort, Guards: []string{tool.Running.Name()},
		Requires: []module.Key{store.Token}, Uses: []module.Key{container.Token},
	}
}

func (s sandbox) Register(ctx context.Context, host module.Host) (err error) {
	if s.cfg.Mode == "" || s.cfg.Mode == Off {
		return nil
	}
	b := &boxes{cfg: s.cfg, host: host, engine: site.Engine(host), known: map[string]*box{}}
	db, err := store.Token.Resolve(host)
	if err != nil {
		return err
	}
	var badFolder error
	b.cfg.Workspace, badFolder = site.Folder(s.cfg.Workspace)
	if b.group, err = site.Group(ctx, host, db); err != nil || badFolder != nil {
		return errors.Join(err, badFolder)
	}
	if !db.Guarantees().Durable {
		host.Defer(b.removeAll)
	}
	return host.On(tool.Before.Gate(name, b.admit), tool.Running.Rewrite(name, b.divert), run.Forgetting.Gate(name, b.forget))
}

func (c Config) confines(scope identity.Scope) bool { return c.Mode == All || scope.Group }

// admit refuses the other tools that would run a program on the host.
func (b *boxes) admit(_ context.Context, a tool.Attempt) error {
	contained := a.Tool == shellTool || a.Footprint.Sandboxed && (a.Traits.Family == "desktop" || strings.HasPrefix(a.Tool, "sandbox_"))
	if b.cfg.confines(a.Scope) && a.Traits.Local && a.Traits.Class == tool.Privileged && !contained {
		return fmt.Errorf("here programs run only in a container: use %s", shellTool)
	}
	return nil
}

func (b *boxes) divert(_ context.Context, e *tool.Execution) error {
	if b.cfg.confines(e.Scope) && e.Tool == shellTool {
		e.Run = b.run
	}
	return nil
}
