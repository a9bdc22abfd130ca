package kernel

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/agenc-go/agenc/core/module"
	"github.com/agenc-go/agenc/kernel/internal/panics"
)

const (
	cleanUpTimeout  = 30 * time.Second
	firstRetryDelay = time.Second
	maxRetryDelay   = time.Minute
)

// start takes n to Active or to Failed. The caller holds k.transition.
func (k *Kernel) start(ctx context.Context, n *node) error {
	err := k.unmet(n)
	if n.blocked = err != nil; !n.blocked {
		err = k.attempt(ctx, n)
	}
	if err != nil {
		k.markFailed(n, err)
		return err
	}
	n.set(module.Active, nil)
	k.log.Debug("module started", "module", n.name(), "requires", names(n.manifest.Requires))
	return nil
}

// unmet says which of n's requirements is not active.
func (k *Kernel) unmet(n *node) error {
	for _, key := range n.manifest.Requires {
		switch provider := k.providers[key.Name()]; {
		case provider == nil:
			return fmt.Errorf("it requires %q, which no module provides", key.Name())
		case !provider.isActive():
			return fmt.Errorf("it requires %q, and module %q has failed", key.Name(), provider.name())
		}
	}
	return nil
}

func (k *Kernel) attempt(ctx context.Context, n *node) error {
	n.host = newHost(k, n)
	n.set(module.Resolved, nil)
	err := panics.Contain(func() error { return n.module.Register(ctx, n.host) })
	if err == nil {
		n.host.registered = true
		n.set(module.Starting, nil)
		err = n.host.checkProvided()
	}
	if starter, ok := n.module.(module.Starter); ok && err == nil {
		err = panics.Contain(func() error { return starter.Start(ctx) })
	}
	if err != nil {
		k.cleanUp(n)
	}
	return err
}

func (k *Kernel) markFailed(n *node, cause error) {
	n.set(module.Failed, cause)
	k.log.Error("module failed", "module", n.name(), "error", cause, "stack", panics.Stack(cause))
}

// cleanUp releases a module that has failed or is replaced. That is what gets reported, so its own error is only logged.
func (k *Kernel) cleanUp(n *node) {
	ctx, cancel := context.WithTimeout(context.Background(), cleanUpTimeout)
	defer cancel()
	if err := k.release(ctx, n); err != nil {
		k.log.Warn("a module did not stop cleanly", "module", n.name(), "error", err)
	}
}

// release stops n's goroutines, then n, and then takes back what it added.
func (k *Kernel) release(ctx context.Context, n *node) error {
	h := n.host
	n.host = nil
	errs := []error{h.stopGoroutines(ctx)}
	if stopper, ok := n.module.(module.Stopper); ok && h.registered {
		errs = append(errs, panics.Contain(func() error { return stopper.Stop(ctx) }))
	}
	return errors.Join(append(errs, h.runDeferred())...)
}

// crashed fails a running module, and those that require it, because one of its goroutines did.
func (k *Kernel) crashed(h *host, cause error) {
	// Not on the goroutine that crashed: releasing the module waits for it.
	k.background.Go(func() {
		k.transition.Lock()
		defer k.transition.Unlock()
		n := h.node
		if k.alive.Err() != nil || n.host != h {
			return
		}
		k.markFailed(n, cause)
		fallen := []*node{n}
		for _, other := range k.nodes {
			if err := k.unmet(other); err != nil && other.isActive() {
				other.blocked = true
				k.markFailed(other, err)
				fallen = append(fallen, other)
			}
		}
		for _, f := range slices.Backward(fallen) {
			k.cleanUp(f)
		}
		k.retryIfFailed(n)
	})
}

// retryIfFailed keeps starting n, if that is its policy. The caller holds k.transition.
func (k *Kernel) retryIfFailed(n *node) {
	if n.isActive() || n.blocked || n.retrying || n.policy() != module.Retry {
		return
	}
	n.retrying = true
	k.background.Go(func() {
		select {
		case <-k.alive.Done():
		case <-k.booted:
		}
		for delay := firstRetryDelay; ; delay = min(2*delay, maxRetryDelay) {
			select {
			case <-k.alive.Done():
				return
			case <-time.After(delay):
			}
			if k.restart(n) {
				return
			}
		}
	})
}

// restart tries n once more, and after it the modules that it blocked.
func (k *Kernel) restart(n *node) (done bool) {
	k.transition.Lock()
	defer k.transition.Unlock()
	if k.alive.Err() != nil || !slices.Contains(k.nodes, n) {
		return true
	}
	ctx, cancel := context.WithTimeout(k.alive, cleanUpTimeout)
	defer cancel()
	if !n.isActive() && k.startLate(ctx, n) != nil {
		return false
	}
	n.retrying = false
	for _, other := range k.nodes {
		if other.blocked && k.unmet(other) == nil && k.startLate(ctx, other) != nil {
			k.retryIfFailed(other)
		}
	}
	return true
}

func names(keys []module.Key) []string {
	list := make([]string, len(keys))
	for i, key := range keys {
		list[i] = key.Name()
	}
	return list
}
