package skills

import (
	"cmp"
	"context"
	"strings"
	"sync"
	"time"

	"github.com/agenc-go/agenc/core/channel"
	"github.com/agenc-go/agenc/core/hook"
	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/module"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/core/tool"
)

var (
	// Installed is fired with the name of a skill that a module has put in a folder, which is then read again.
	Installed = hook.New[string]("skill:installed")
	// Loading is fired before a skill's text goes to the model. A gate may withhold it.
	Loading = hook.New[Use]("skill:load")
)

// Use is a skill that a run is about to read.
type Use struct {
	identity.Scope
	Skill string
}

// New returns the module that lists skills to the model, and gives it the tool load_skill.
func New(cfg Config) module.Module {
	cfg.Tokens, cfg.Refresh = cmp.Or(cfg.Tokens, 4000), cmp.Or(cfg.Refresh, time.Minute)
	return &library{cfg: cfg}
}

type library struct {
	cfg   Config
	hooks hook.Bus

	mu     sync.Mutex
	cached *Catalogue
	read   time.Time
}

func (l *library) Manifest() module.Manifest {
	return module.Manifest{Name: "skills", Ring: module.Service, Config: l.cfg, Requires: []module.Key{tool.RegistryToken}}
}

func (l *library) Register(_ context.Context, host module.Host) error {
	tools, err := tool.RegistryToken.Resolve(host)
	if err != nil {
		return err
	}
	l.hooks, l.cfg.hasTool = host.Hooks(), func(name string) bool {
		_, found := tools.Lookup(name)
		return found
	}
	l.cfg.hasChannel = func(name string) bool {
		_, found := channel.Channels.Of(host).Find(name)
		return found
	}
	load := tool.New(loadTool, "Get the instructions of a skill, or one of its files.", l.load).ReadOnly().Essential()
	return cmp.Or(tool.Offer(host, load), l.serve(host), host.On(run.Preparing.Observe("skills", l.brief), Installed.Observe("skills", l.forget)))
}

func (l *library) forget(context.Context, string) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.cached = nil
	return nil
}

// Check warns of the user's own skills that the model does not get.
func (l *library) Check(context.Context) (warnings []string, _ error) {
	c := l.catalogue()
	for _, err := range c.Broken {
		warnings = append(warnings, "a skill is skipped: "+err.Error())
	}
	for _, e := range c.Entries {
		if e.File != "" && !e.Disabled && len(e.Unmet) > 0 {
			warnings = append(warnings, "the skill "+e.Name+" is unavailable: "+strings.Join(e.Unmet, "; "))
		}
	}
	return warnings, nil
}

func (l *library) catalogue() *Catalogue {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.cached == nil || time.Since(l.read) >= l.cfg.Refresh {
		l.cached, l.read = Discover(l.cfg), time.Now()
	}
	return l.cached
}
