// Package tools is the registry of an agent's tools. It compiles their schemas
// and runs nothing. The built-in tools are in the packages below it.
//
// An agent has the registry by itself, and takes tools from its builder:
//
//	builder.Use(files.Module(dir)).Tools(shell.Bash(dir)).Tools(web.Tools()...)
//
// [Module] is for a host of your own, such as a test's.
package tools

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/agenc-go/agenc/core/module"
	"github.com/agenc-go/agenc/core/tool"
)

// Config is the registry's settings. The zero Config has the defaults.
type Config struct {
	// MaxDepth is how deeply a call's arguments may nest. The default is 128.
	MaxDepth int `json:"maxDepth,omitempty" validate:"gte=0,lte=10000"`
}

// Module returns the module that provides [tool.RegistryToken], with the default settings.
func Module(initial ...tool.Tool) module.Module { return Config{}.Module(initial...) }

// Module returns the module that provides [tool.RegistryToken]. Problems with
// the initial tools are reported with those of the agent's configuration.
func (c Config) Module(initial ...tool.Tool) module.Module {
	initial = slices.Clone(initial)
	compiler := &compiler{maxDepth: cmp.Or(c.MaxDepth, 128)}
	return &registryModule{c, compiler, sync.OnceValues(func() (*catalog, error) {
		return new(catalog).with(compiler.entries(initial))
	})}
}

type registryModule struct {
	config   Config
	compiler *compiler
	initial  func() (*catalog, error)
}

func (m *registryModule) Manifest() module.Manifest {
	return module.Manifest{
		Name:     "tools",
		Ring:     module.Service,
		Provides: []module.Key{tool.RegistryToken},
		Config:   settings{m.config, m.initial},
	}
}

func (m *registryModule) Register(_ context.Context, host module.Host) error {
	initial, err := m.initial()
	if err != nil {
		return err
	}
	r := &registry{compiler: m.compiler}
	r.current.Store(initial)
	return tool.RegistryToken.Provide(host, r)
}

// settings adds the initial tools to what is checked before anything starts.
type settings struct {
	Config
	initial func() (*catalog, error)
}

// Validate reports every problem with the initial tools.
func (s settings) Validate() error {
	_, err := s.initial()
	return err
}
