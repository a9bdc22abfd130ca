package kernel

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/agenc-go/agenc/core/hook"
	"github.com/agenc-go/agenc/core/module"
)

// Replace stops the named module of a running agent, if it has one, and starts
// next instead, unless that is nil. Neither may provide a token or guard an
// event, so no other module notices. If next fails to start, health names it.
func Replace(agent module.Host, name string, next module.Module) error {
	h, ok := agent.(*host)
	if !ok {
		return errors.New("the host is not a kernel's")
	}
	k, done := h.kernel, make(chan error, 1)
	stopping := errors.New("the agent is stopping")
	if k.alive.Err() != nil {
		return stopping
	}
	// Not on the caller's goroutine: Stop holds the lock while it waits for that.
	k.background.Go(func() {
		k.transition.Lock()
		defer k.transition.Unlock()
		if k.alive.Err() == nil {
			done <- k.replace(name, next)
		}
	})
	select {
	case err := <-done:
		return err
	case <-k.alive.Done():
		return stopping
	}
}

func (k *Kernel) replace(name string, next module.Module) error {
	var old, fresh []*node // of one or none
	at := slices.IndexFunc(k.nodes, func(n *node) bool { return n.name() == name })
	if at >= 0 {
		old = []*node{k.nodes[at]}
	} else {
		at = len(k.nodes)
	}
	if next != nil {
		fresh = []*node{newNode(next)}
	}
	for _, n := range slices.Concat(old, fresh) {
		if err := replaceable(n.manifest, name); err != nil {
			return err
		}
	}
	ctx, cancel := context.WithTimeout(k.alive, cleanUpTimeout)
	defer cancel()
	for _, n := range old {
		if n.isActive() {
			n.set(module.Stopping, nil)
			k.cleanUp(n)
		}
	}
	k.roster.Lock()
	k.nodes = slices.Replace(k.nodes, at, at+len(old), fresh...)
	k.roster.Unlock()
	for _, n := range fresh {
		if k.startLate(ctx, n) != nil {
			k.retryIfFailed(n)
		}
	}
	return nil
}

func replaceable(m module.Manifest, name string) error {
	switch {
	case m.Name != name:
		return fmt.Errorf("module %q cannot take the place of %q", m.Name, name)
	case len(m.Provides)+len(m.Guards) > 0:
		return fmt.Errorf("others depend on module %q, so changing it takes a restart", name)
	}
	return errors.Join(Check([]module.Manifest{m})...)
}

// startLate starts a latecomer, and tells it what the others heard when the agent started.
func (k *Kernel) startLate(ctx context.Context, n *node) error {
	if err := k.start(ctx, n); err != nil {
		return err
	}
	c, _ := k.hooks.chain(module.Booted.Name())
	own := slices.DeleteFunc(slices.Clone(c.handlers), func(h ownedHandler) bool { return h.owner != n })
	_ = k.hooks.call(ctx, own, module.Booted.Name(), hook.Observing, &k.agent) // an observer's error is only logged
	return nil
}
