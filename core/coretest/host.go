package coretest

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"

	"github.com/agenc-go/agenc/core/hook"
	"github.com/agenc-go/agenc/core/module"
	"github.com/agenc-go/agenc/core/schedule"
	"github.com/agenc-go/agenc/core/secret"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/store/memstore"
	"github.com/agenc-go/agenc/core/tool"
)

// Host runs modules by themselves, for tests that import nothing but core. It
// has hooks, slots, a Store in memory, a tool registry that checks no schema,
// and a Scheduler that works only at [Host.Sweep]. It has no engine, so no gate.
//
// Provide a token before [Host.Boot] to add a service or to replace one of those.
// For a restart, close the Host and give the next one the same Store.
type Host struct {
	*agent
	manifest *module.Manifest // nil in the test's own hands, which may reach anything
}

// agent is what the Hosts of a test's modules share.
type agent struct {
	bus     bus
	jobs    scheduler
	secrets secret.Set
	running context.Context
	stop    context.CancelFunc
	workers sync.WaitGroup

	mu       sync.Mutex
	services map[string]any
	slots    map[string][]module.Contribution
	booted   []module.Module
	deferred []func()
	failures error
}

var _ module.Host = (*Host)(nil)

// NewHost returns a Host without modules. Close it.
func NewHost() *Host {
	a := &agent{slots: map[string][]module.Contribution{}}
	h := &Host{agent: a}
	a.jobs.host, a.bus.failed = h, a.fail
	a.running, a.stop = context.WithCancel(context.Background())
	a.services = map[string]any{store.Token.Name(): memstore.New(), tool.RegistryToken.Name(): &registry{}, schedule.Token.Name(): &a.jobs}
	return h
}

// Boot registers and starts modules in the order given, and fires [module.Booted].
// Of a module's Config it calls Validate, and does not check the tags.
func (h *Host) Boot(ctx context.Context, modules ...module.Module) error {
	for _, m := range modules {
		manifest := m.Manifest()
		if err := (&Host{h.agent, &manifest}).boot(ctx, m); err != nil {
			return fmt.Errorf("module %q: %w", manifest.Name, err)
		}
	}
	module.Booted.Notify(ctx, h.Hooks(), h.Agent())
	return nil
}

func (h *Host) boot(ctx context.Context, m module.Module) error {
	if config, ok := h.manifest.Config.(interface{ Validate() error }); ok {
		if err := config.Validate(); err != nil {
			return err
		}
	}
	if err := m.Register(ctx, h); err != nil {
		return err
	}
	h.locked(func() { h.booted = append(h.booted, m) })
	if starter, ok := m.(module.Starter); ok {
		return starter.Start(ctx)
	}
	return nil
}

// Close stops the modules. It returns their errors, and those of goroutines and observers that failed before.
func (h *Host) Close() (err error) {
	var modules []module.Module
	h.locked(func() { modules, h.booted = h.booted, nil })
	for _, m := range slices.Backward(modules) {
		if drainer, ok := m.(module.Drainer); ok {
			err = errors.Join(err, drainer.Drain(context.Background()))
		}
	}
	h.locked(h.stop)
	h.workers.Wait()
	for _, m := range slices.Backward(modules) {
		if stopper, ok := m.(module.Stopper); ok {
			err = errors.Join(err, stopper.Stop(context.Background()))
		}
	}
	var deferred []func()
	h.locked(func() { deferred, h.deferred = h.deferred, nil })
	for _, f := range slices.Backward(deferred) {
		f()
	}
	h.locked(func() { err, h.failures = errors.Join(h.failures, err), nil })
	return err
}

func (a *agent) fail(name string, err error) {
	a.locked(func() { a.failures = errors.Join(a.failures, fmt.Errorf("%s: %w", name, err)) })
}

func (a *agent) locked(f func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	f()
}

// Agent returns "test".
func (*Host) Agent() string { return "test" }

// Module implements [module.Host].
func (h *Host) Module() string {
	if h.manifest == nil {
		return "test"
	}
	return h.manifest.Name
}

// Logger returns a logger that writes nothing.
func (*Host) Logger() *slog.Logger { return slog.New(slog.DiscardHandler) }

// Secrets implements [module.Host].
func (h *Host) Secrets() *secret.Set { return &h.secrets }

// Health returns nothing: call a module's Check yourself.
func (*Host) Health(context.Context) module.Health { return nil }

// Hooks implements [module.Host].
func (h *Host) Hooks() hook.Bus { return &h.bus }

// On implements [module.Host].
func (h *Host) On(handlers ...hook.Handler) error { return h.bus.add(handlers) }

// Defer implements [module.Host].
func (h *Host) Defer(f func()) { h.locked(func() { h.deferred = append(h.deferred, f) }) }

// Go implements [module.Host].
func (h *Host) Go(name string, f func(context.Context) error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.running.Err() != nil {
		return
	}
	h.workers.Go(func() {
		if err := f(h.running); err != nil && !errors.Is(err, h.running.Err()) {
			h.fail(name, err)
		}
	})
}

// Provide implements [module.Host].
func (h *Host) Provide(key module.Key, service any) error {
	if h.manifest != nil && !lists(h.manifest.Provides, key) {
		return fmt.Errorf("token %q is not declared: add it to the manifest's Provides", key.Name())
	}
	h.locked(func() { h.services[key.Name()] = service })
	return nil
}

// Resolve implements [module.Host].
func (h *Host) Resolve(key module.Key) (service any, _ error) {
	if h.manifest != nil && !lists(h.manifest.Requires, key) && !lists(h.manifest.Uses, key) {
		return nil, fmt.Errorf("token %q is not declared: add it to the manifest's Requires or Uses", key.Name())
	}
	if h.locked(func() { service = h.services[key.Name()] }); service == nil {
		return nil, fmt.Errorf("%w: %w %q", module.ErrUnavailable, module.ErrNotProvided, key.Name())
	}
	return service, nil
}

func lists(keys []module.Key, key module.Key) bool {
	return slices.ContainsFunc(keys, func(k module.Key) bool { return k.Name() == key.Name() })
}

// Contribute implements [module.Host].
func (h *Host) Contribute(slot, key string, item any) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if slices.ContainsFunc(h.slots[slot], func(c module.Contribution) bool { return c.Key == key }) {
		return fmt.Errorf("%q has been added already", key)
	}
	h.slots[slot] = append(slices.Clip(h.slots[slot]), module.Contribution{Module: h.Module(), Key: key, Item: item})
	return nil
}

// Contributions implements [module.Host].
func (h *Host) Contributions(slot string) (list []module.Contribution) {
	h.locked(func() { list = h.slots[slot] })
	return list
}
