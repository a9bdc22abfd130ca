package kernel

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"

	"github.com/agenc-go/agenc/core/hook"
	"github.com/agenc-go/agenc/core/module"
	"github.com/agenc-go/agenc/core/secret"
	"github.com/agenc-go/agenc/kernel/internal/panics"
)

// host is the [module.Host] for one attempt at running a module.
type host struct {
	kernel     *Kernel
	node       *node
	log        *slog.Logger
	registered bool // Register succeeded, so Stop is owed

	running    context.Context
	stop       context.CancelFunc
	goroutines sync.WaitGroup

	mu       sync.RWMutex
	services map[string]any
	deferred []func()
}

func newHost(k *Kernel, n *node) *host {
	h := &host{kernel: k, node: n, log: k.log.With("module", n.name()), services: map[string]any{}}
	h.running, h.stop = context.WithCancel(context.Background())
	return h
}

func (h *host) Agent() string        { return h.kernel.agent }
func (h *host) Module() string       { return h.node.name() }
func (h *host) Logger() *slog.Logger { return h.log }
func (h *host) Secrets() *secret.Set { return &h.kernel.secrets }
func (h *host) Hooks() hook.Bus      { return &h.kernel.hooks }

func (h *host) Health(ctx context.Context) module.Health { return h.kernel.Health(ctx) }

func (h *host) On(handlers ...hook.Handler) error {
	// A gate that vanished with its module would let everything through, so
	// the event is guarded from now on, even if adding the gate fails.
	for _, handler := range handlers {
		if handler.Stage == hook.Gating {
			h.kernel.hooks.guard(h.node, handler.Event)
		}
	}
	if err := h.kernel.hooks.add(h.node, handlers); err != nil {
		return err
	}
	h.Defer(func() { h.kernel.hooks.remove(h.node) })
	return nil
}

func (h *host) Go(name string, f func(context.Context) error) {
	h.mu.RLock()
	defer h.mu.RUnlock()
	if h.running.Err() != nil {
		return
	}
	h.goroutines.Go(func() {
		if err := panics.Contain(func() error { return f(h.running) }); err != nil && h.running.Err() == nil {
			h.kernel.crashed(h, fmt.Errorf("%s: %w", name, err))
		}
	})
}

func (h *host) stopGoroutines(ctx context.Context) error {
	h.mu.Lock()
	h.stop()
	h.mu.Unlock()
	done := make(chan struct{})
	go func() {
		h.goroutines.Wait()
		close(done)
	}()
	select {
	case <-done:
		return nil
	case <-ctx.Done():
		return errors.New("one of its goroutines did not return when its context ended")
	}
}

func (h *host) Defer(f func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.deferred = append(h.deferred, f)
}

func (h *host) runDeferred() error {
	h.mu.Lock()
	deferred := h.deferred
	h.deferred = nil
	h.mu.Unlock()
	var errs []error
	for _, f := range slices.Backward(deferred) {
		errs = append(errs, panics.Contain(func() error { f(); return nil }))
	}
	return errors.Join(errs...)
}

func (h *host) Provide(key module.Key, service any) error {
	if !lists(h.node.manifest.Provides, key) {
		return fmt.Errorf("token %q is not declared: add it to the manifest's Provides", key.Name())
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.services[key.Name()] = service
	return nil
}

func (h *host) checkProvided() error {
	for _, key := range h.node.manifest.Provides {
		if h.service(key) == nil {
			return fmt.Errorf("its manifest provides %q, but its Register did not", key.Name())
		}
	}
	return nil
}

func (h *host) service(key module.Key) any {
	h.mu.RLock()
	defer h.mu.RUnlock()
	return h.services[key.Name()]
}

func (h *host) Resolve(key module.Key) (any, error) {
	if m := h.node.manifest; !lists(m.Requires, key) && !lists(m.Uses, key) {
		return nil, fmt.Errorf("token %q is not declared: add it to the manifest's Requires or Uses", key.Name())
	}
	provider := h.kernel.providers[key.Name()]
	if provider == nil {
		return nil, fmt.Errorf("%w: %w %q", module.ErrUnavailable, module.ErrNotProvided, key.Name())
	}
	serving := provider.serving.Load()
	if serving == nil {
		return nil, fmt.Errorf("%w: module %q, which provides %q, is not active", module.ErrUnavailable, provider.name(), key.Name())
	}
	return serving.service(key), nil
}

func lists(keys []module.Key, key module.Key) bool {
	return slices.ContainsFunc(keys, func(k module.Key) bool { return k.Name() == key.Name() })
}
