package module

import (
	"errors"
	"fmt"
)

var (
	// ErrUnavailable is returned for a token that no active module provides.
	ErrUnavailable = errors.New("service unavailable")
	// ErrNotProvided comes with ErrUnavailable when the agent has no such module
	// at all, as opposed to one that has failed.
	ErrNotProvided = errors.New("no module provides")
)

// Key is a [Token] of any type, as a [Manifest] lists it.
type Key interface {
	Name() string
}

// Token names a service of type T.
type Token[T any] struct {
	name string
}

// NewToken declares a token. Tokens of one name are the same token.
func NewToken[T any](name string) Token[T] { return Token[T]{name} }

// Name returns the token's name.
func (t Token[T]) Name() string { return t.name }

// Provide offers service to other modules. The manifest must list t in Provides.
func (t Token[T]) Provide(host Host, service T) error { return host.Provide(t, service) }

// Resolve returns the service. The manifest must list t in Requires or Uses.
func (t Token[T]) Resolve(host Host) (T, error) {
	var none T
	found, err := host.Resolve(t)
	if err != nil {
		return none, err
	}
	service, ok := found.(T)
	if !ok {
		return none, fmt.Errorf("token %q is declared with two types, and holds a %T: rename one of them", t.name, found)
	}
	return service, nil
}

// Into is Resolve for a line of [errors.Join].
func (t Token[T]) Into(host Host, service *T) (err error) {
	*service, err = t.Resolve(host)
	return err
}
