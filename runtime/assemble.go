package agenc

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agenc-go/agenc/core/hook"
	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/core/module"
	"github.com/agenc-go/agenc/engine"
	"github.com/agenc-go/agenc/kernel"
	"github.com/agenc-go/agenc/kernel/scheduler"
	"github.com/agenc-go/agenc/memory"
	"github.com/agenc-go/agenc/providers"
	"github.com/agenc-go/agenc/runtime/internal/graph"
	"github.com/agenc-go/agenc/tools"
)

// ConfigError lists everything that is wrong with an agent's description.
type ConfigError struct {
	Agent    string
	Problems []error
}

func (e *ConfigError) Error() string {
	if len(e.Problems) == 1 {
		return fmt.Sprintf("agent %q: %v", e.Agent, e.Problems[0])
	}
	var text strings.Builder
	fmt.Fprintf(&text, "agent %q has %d problems:", e.Agent, len(e.Problems))
	for _, problem := range e.Problems {
		fmt.Fprintf(&text, "\n  - %v", problem)
	}
	return text.String()
}

func (e *ConfigError) Unwrap() []error { return e.Problems }

// assemble checks and orders the modules. It starts none of them.
func (b *AgentBuilder) assemble() (*Agent, error) {
	var problems []error
	if strings.TrimSpace(b.name) == "" {
		problems = append(problems, errors.New("it has no name: pass one to NewAgentBuilder"))
	}
	var modules []module.Module
	var manifests []module.Manifest
	for _, m := range append(b.ownModules(), b.modules...) {
		manifest, err := manifestOf(m)
		if err != nil {
			problems = append(problems, err)
			continue
		}
		modules, manifests = append(modules, m), append(manifests, manifest)
	}
	order, unordered := graph.Order(manifests)
	if problems = slices.Concat(problems, kernel.Check(manifests), unordered); len(problems) > 0 {
		return nil, &ConfigError{b.name, problems}
	}
	ordered := make([]module.Module, len(order))
	for place, i := range order {
		ordered[place] = modules[i]
	}
	opts := kernel.Options{Agent: b.name, Logger: b.logger, Secrets: b.secrets}
	return &Agent{name: b.name, kernel: kernel.New(opts, ordered)}, nil
}

type namedModel struct {
	name  string
	model Model
}

func (b *AgentBuilder) ownModules() []module.Module {
	cfg, workers, m := b.engine, b.workers, b.model
	cfg.Allow = slices.Clone(cfg.Allow)
	offered, models := slices.Clone(b.tools), slices.Clone(b.models)
	for _, s := range b.specialists {
		cfg.Specialists = append(cfg.Specialists, s.enlist(b.tools, &offered, &models))
	}
	if b.place != "" {
		cfg.Pinned, workers.Host = true, b.place
	}
	workers.NoSweep = workers.NoSweep || cfg.Work == OwnRuns || cfg.Work == NoRuns
	if m == nil && cfg.Work == NoRuns {
		m = model.Func(func(context.Context, *model.Request, func(model.Delta)) (*model.Response, error) {
			return nil, errors.New("this process works on no runs, and has no model")
		})
	}
	scheduling := []module.Module{scheduler.New(workers)}
	if b.scheduler != nil {
		scheduling = []module.Module{scheduler.Workers(workers), b.scheduler}
	}
	modules := slices.Concat([]module.Module{memory.Module(b.store)}, scheduling, []module.Module{providers.Module(m, b.retry)})
	for _, named := range models {
		cfg.Models = append(cfg.Models, named.name)
		modules = append(modules, providers.NamedModule(named.name, named.model, b.retry))
	}
	registry := tools.Config{MaxDepth: cfg.Limits.ArgumentDepth}.Module(offered...)
	return append(modules, registry, builderHooks(slices.Clone(b.hooks)), engine.New(cfg))
}

func manifestOf(m module.Module) (manifest module.Manifest, err error) {
	defer func() {
		if value := recover(); value != nil {
			err = fmt.Errorf("a module passed to Use (%T) is nil, or its Manifest panics: %v", m, value)
		}
	}()
	return m.Manifest(), nil
}

// builderHooks is the module that owns the handlers given to [AgentBuilder.Hooks].
type builderHooks []hook.Handler

func (builderHooks) Manifest() module.Manifest {
	return module.Manifest{Name: "hooks", Ring: module.Foundation}
}

func (h builderHooks) Register(_ context.Context, host module.Host) error { return host.On(h...) }
