package tooltest

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/core/hook"
	"github.com/agenc-go/agenc/core/module"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/tool"
)

// Agent is one module on a [coretest.Host], and the tools that it offers.
// For a restart, close it and boot another on the same Store.
type Agent struct {
	*Set
	Host *coretest.Host
}

// Boot registers and starts m, with the test's own handlers beside it. The test's end closes it.
func Boot(t testing.TB, db store.Store, m module.Module, handlers ...hook.Handler) *Agent {
	t.Helper()
	return BootWith(t, Services{store.Token: db}, m, handlers...)
}

// Services are what other modules would provide.
type Services map[module.Key]any

// BootWith is [Boot] for a module that needs more than a Store.
func BootWith(t testing.TB, services Services, m module.Module, handlers ...hook.Handler) *Agent {
	t.Helper()
	a := &Agent{New(t), coretest.NewHost()}
	a.Call.Tenant, a.Call.Session = "default", "main"
	t.Cleanup(a.Close)
	for key, service := range services {
		require.NoError(t, a.Host.Provide(key, service))
	}
	require.NoError(t, a.Host.On(handlers...))
	require.NoError(t, a.Host.Boot(t.Context(), m))
	offered, err := tool.RegistryToken.Resolve(a.Host)
	require.NoError(t, err)
	for _, def := range offered.Definitions() {
		entry, _ := offered.Lookup(def.Name)
		a.shape(entry.Spec)
		a.Tools[def.Name] = entry.Tool
	}
	return a
}

// Hooks returns the bus on which the test can fire events at the module.
func (a *Agent) Hooks() hook.Bus { return a.Host.Hooks() }

// Close stops the module, which must not have failed.
func (a *Agent) Close() { assert.NoError(a.t, a.Host.Close()) }
