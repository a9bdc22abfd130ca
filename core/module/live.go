package module

import (
	"errors"
	"fmt"
	"sync/atomic"
)

// Live holds what a module's methods work with while its agent runs. The zero Live holds nothing.
type Live[T any] struct{ state atomic.Pointer[T] }

// Begin makes state current until host's module stops.
func (l *Live[T]) Begin(host Host, state *T) error {
	if !l.state.CompareAndSwap(nil, state) {
		return errors.New("the module already serves a running agent: make one for each")
	}
	host.Defer(func() { l.state.Store(nil) })
	return nil
}

// Get returns the state, or [ErrUnavailable] with the module's name.
func (l *Live[T]) Get(name string) (*T, error) {
	if state := l.state.Load(); state != nil {
		return state, nil
	}
	return nil, fmt.Errorf("%w: the %s module is not part of a running agent: pass it to the builder's Use", ErrUnavailable, name)
}
