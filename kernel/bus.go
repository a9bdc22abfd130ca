package kernel

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/agenc-go/agenc/core/hook"
	"github.com/agenc-go/agenc/kernel/internal/panics"
)

// bus dispatches hooks. Dispatch is on the hot path and takes no lock: each
// change publishes a new table.
type bus struct {
	log   *slog.Logger
	mu    sync.Mutex
	table atomic.Pointer[map[string]chain]
}

// chain is what stands on one event.
type chain struct {
	handlers []ownedHandler // by priority
	guards   []*node        // the event is refused unless these are all active
}

type ownedHandler struct {
	hook.Handler
	owner *node
}

func (b *bus) chain(event string) (chain, bool) {
	table := b.table.Load()
	if table == nil {
		return chain{}, false
	}
	c, ok := (*table)[event]
	return c, ok
}

// edit publishes the table as change leaves it, unless change fails.
func (b *bus) edit(change func(table map[string]chain) error) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	table := map[string]chain{}
	if old := b.table.Load(); old != nil {
		maps.Copy(table, *old)
	}
	if err := change(table); err != nil {
		return err
	}
	b.table.Store(&table)
	return nil
}

func (b *bus) add(owner *node, handlers []hook.Handler) error {
	return b.edit(func(table map[string]chain) error {
		for _, h := range handlers {
			c := table[h.Event]
			if h.Event == "" || h.Name == "" || h.Func == nil {
				return fmt.Errorf("hook %q on %q is incomplete: make it with an event's Rewrite, Gate or Observe, and name it", h.Name, h.Event)
			}
			if slices.ContainsFunc(c.handlers, func(other ownedHandler) bool { return other.Name == h.Name }) {
				return fmt.Errorf("two hooks on %s are named %q: rename one", h.Event, h.Name)
			}
			c.handlers = append(slices.Clone(c.handlers), ownedHandler{h, owner})
			slices.SortStableFunc(c.handlers, func(x, y ownedHandler) int { return cmp.Compare(x.Priority, y.Priority) })
			table[h.Event] = c
		}
		return nil
	})
}

func (b *bus) remove(owner *node) {
	_ = b.edit(func(table map[string]chain) error { // this change cannot fail
		for event, c := range table {
			c.handlers = slices.DeleteFunc(slices.Clone(c.handlers), func(h ownedHandler) bool { return h.owner == owner })
			table[event] = c
		}
		return nil
	})
}

func (b *bus) guard(owner *node, events ...string) {
	_ = b.edit(func(table map[string]chain) error { // this change cannot fail
		for _, event := range events {
			if c := table[event]; !slices.Contains(c.guards, owner) {
				c.guards = append(slices.Clone(c.guards), owner)
				table[event] = c
			}
		}
		return nil
	})
}

func (b *bus) Handles(event string) bool {
	_, ok := b.chain(event)
	return ok
}

func (b *bus) Intercepts(event string) bool {
	c, _ := b.chain(event)
	return len(c.guards) > 0 || slices.ContainsFunc(c.handlers, func(h ownedHandler) bool { return h.Stage != hook.Observing })
}

func (b *bus) Dispatch(ctx context.Context, event string, stage hook.Stage, payload any) error {
	c, _ := b.chain(event)
	if stage == hook.Gating {
		if err := c.checkGuards(event); err != nil {
			return err
		}
		c, _ = b.chain(event) // a guard that has only just become active added its gates first
	}
	return b.call(ctx, c.handlers, event, stage, payload)
}

func (b *bus) call(ctx context.Context, handlers []ownedHandler, event string, stage hook.Stage, payload any) error {
	var holds []error
	for _, h := range handlers {
		if h.Stage != stage {
			continue
		}
		err := panics.Contain(func() error { return h.Func(ctx, payload) })
		if err == nil {
			continue
		}
		if stack := panics.Stack(err); stack != "" || stage == hook.Observing {
			b.log.ErrorContext(ctx, "hook failed", "event", event, "hook", h.Name, "error", err, "stack", stack)
		}
		switch refusal := (&hook.Refusal{Event: event, Handler: h.Name, Err: err}); {
		case stage == hook.Observing:
		case stage == hook.Rewriting || !errors.Is(err, hook.ErrHold):
			return refusal
		default:
			holds = append(holds, refusal)
		}
	}
	return errors.Join(holds...)
}

// checkGuards refuses the event if a module that guards it is not active.
func (c chain) checkGuards(event string) error {
	for _, n := range c.guards {
		if !n.isActive() {
			state, _ := n.state()
			return &hook.Refusal{Event: event, Handler: n.name(), Err: fmt.Errorf("the module that guards %s is %s", event, state)}
		}
	}
	return nil
}
