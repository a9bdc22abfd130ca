// Package kv is a typed key-value view on a Store.
//
//	stock := kv.Open[int](db, store.SpaceOf(host).Sub("stock"))
//
// [Map.Set] replaces a value, and may give it a time to live. Where replicas race,
// as for a counter, pass the version from [Map.Get] to [Map.CompareAndSet].
package kv

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/store/stored"
	"github.com/agenc-go/agenc/memory/internal/keys"
)

// Map holds values of type T as JSON. It is safe for concurrent use, and what
// it returns are copies. A key is any text, and is not encrypted.
type Map[T any] struct {
	store store.Store
	space store.Space
}

// Open returns the Map in space, which it must have to itself.
func Open[T any](s store.Store, space store.Space) Map[T] { return Map[T]{s, space} }

// Get returns a value and its version, or [store.ErrNotFound] with [store.Absent].
func (m Map[T]) Get(ctx context.Context, key string) (value T, version int64, err error) {
	doc, err := stored.Get[T](ctx, m.store, m.space.Key(key))
	if err == nil && !doc.Exists() {
		err = fmt.Errorf("key %q: %w", key, store.ErrNotFound)
	}
	return doc.Value, doc.Version, err
}

// Has reports whether key has a value.
func (m Map[T]) Has(ctx context.Context, key string) (bool, error) {
	_, err := m.store.Get(ctx, m.space.Key(key))
	if errors.Is(err, store.ErrNotFound) {
		return false, nil
	}
	return err == nil, err
}

// Set writes a value that is gone after ttl, or never if ttl is 0.
func (m Map[T]) Set(ctx context.Context, key string, value T, ttl time.Duration) error {
	return m.CompareAndSet(ctx, key, store.AnyVersion, value, ttl)
}

// CompareAndSet is Set for a key that is still at the version that [Map.Get]
// returned. Otherwise it returns [store.ErrConflict].
func (m Map[T]) CompareAndSet(ctx context.Context, key string, version int64, value T, ttl time.Duration) error {
	data, err := stored.Encode(value)
	if err != nil {
		return fmt.Errorf("key %q: %w", key, err)
	}
	var batch store.Batch
	batch.PutFor(m.space.Key(key), version, data, ttl)
	return m.store.Commit(ctx, &batch)
}

// Delete removes a key, if it is there.
func (m Map[T]) Delete(ctx context.Context, key string) error {
	var batch store.Batch
	batch.Delete(m.space.Key(key), store.AnyVersion)
	return m.store.Commit(ctx, &batch)
}

// Keys returns the keys that begin with prefix, taken literally, in order.
func (m Map[T]) Keys(ctx context.Context, prefix string) ([]string, error) {
	names, err := keys.Names(ctx, m.store, m.space, prefix)
	slices.Sort(names)
	return names, err
}

// Clear removes every key of this Map, and nothing else.
func (m Map[T]) Clear(ctx context.Context) error { return keys.Clear(ctx, m.store, m.space.All()) }
