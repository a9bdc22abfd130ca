package coretest

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/agenc-go/agenc/core/hook"
)

// bus is the hooks of a [Host]. It contains no panic, so that a test shows it.
type bus struct {
	mu       sync.Mutex
	handlers []hook.Handler               // by priority
	failed   func(name string, err error) // is told of an observer's error
}

func (b *bus) add(handlers []hook.Handler) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.handlers = append(b.handlers, handlers...)
	slices.SortStableFunc(b.handlers, func(x, y hook.Handler) int { return cmp.Compare(x.Priority, y.Priority) })
	return nil
}

func (b *bus) on(event string) []hook.Handler {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(b.handlers), func(h hook.Handler) bool { return h.Event != event })
}

func (b *bus) Handles(event string) bool { return len(b.on(event)) > 0 }

func (b *bus) Intercepts(event string) bool {
	return slices.ContainsFunc(b.on(event), func(h hook.Handler) bool { return h.Stage != hook.Observing })
}

func (b *bus) Dispatch(ctx context.Context, event string, stage hook.Stage, payload any) (holds error) {
	for _, h := range b.on(event) {
		if h.Stage != stage {
			continue
		}
		if err := h.Func(ctx, payload); err != nil && stage == hook.Observing {
			b.failed(h.Name, err)
		} else if err != nil {
			refusal := &hook.Refusal{Event: event, Handler: h.Name, Err: err}
			if stage == hook.Rewriting || !errors.Is(err, hook.ErrHold) {
				return refusal
			}
			holds = errors.Join(holds, refusal)
		}
	}
	return holds
}
