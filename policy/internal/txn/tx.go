package txn

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/agenc-go/agenc/core/store"
)

const (
	format       = 1
	readsAtATime = 16
)

// envelope is how every document is stored. It is not that of package stored: the
// value is under "data", which is part of the stored format, and a [Tx] keeps bytes.
type envelope[T any] struct {
	Format int `json:"v"`
	Data   T   `json:"data"`
}

// Encode returns value as a stored document. It must be of a type that always marshals.
func Encode[T any](value T) []byte {
	data, err := json.Marshal(envelope[T]{format, value})
	if err != nil {
		panic(err)
	}
	return data
}

// Decode reads a stored document.
func Decode[T any](doc store.Document) (T, error) {
	var stored envelope[T]
	err := json.Unmarshal(doc.Value, &stored)
	if err == nil && stored.Format != format {
		err = fmt.Errorf("it has format %d, and this release reads %d", stored.Format, format)
	}
	if err != nil {
		err = fmt.Errorf("the stored document %s cannot be read: %w", doc.Key, err)
	}
	return stored.Data, err
}

// Source is where documents are read from: a Store or a [Tx].
type Source interface {
	Get(ctx context.Context, key string) (store.Document, error)
}

// Get reads a document. One that does not exist is the zero T.
func Get[T any](ctx context.Context, from Source, key string) (value T, found bool, err error) {
	doc, err := from.Get(ctx, key)
	switch {
	case errors.Is(err, store.ErrNotFound):
		return value, false, nil
	case err != nil:
		return value, false, fmt.Errorf("reading %s: %w", key, err)
	}
	value, err = Decode[T](doc)
	return value, err == nil, err
}

// Tx is one attempt at a batch. A document that is read and then written is
// written only if nobody else has changed it.
type Tx struct {
	// Batch takes writes other than those to the documents of Put and Delete.
	Batch store.Batch

	store   store.Store
	read    map[string]store.Document // with Version 0 if absent
	written map[string]write          // by the changes that have succeeded
	pending map[string]write          // by the change in hand
}

type write struct {
	value []byte // nil deletes
	ttl   time.Duration
}

func newTx(s store.Store) *Tx {
	return &Tx{store: s, read: map[string]store.Document{}, written: map[string]write{}, pending: map[string]write{}}
}

// Get implements [Source]. It sees the writes before it.
func (tx *Tx) Get(ctx context.Context, key string) (store.Document, error) {
	w, ok := tx.pending[key]
	if !ok {
		w, ok = tx.written[key]
	}
	if !ok {
		if _, known := tx.read[key]; !known {
			doc, err := tx.store.Get(ctx, key)
			if err != nil && !errors.Is(err, store.ErrNotFound) {
				return doc, err
			}
			tx.read[key] = doc
		}
		w.value = tx.read[key].Value
	}
	if w.value == nil && (ok || tx.read[key].Version == store.Absent) {
		return store.Document{}, store.ErrNotFound
	}
	return store.Document{Key: key, Value: w.value}, nil
}

// Put writes a document that is gone after ttl, unless that is 0.
func Put[T any](tx *Tx, key string, value T, ttl time.Duration) {
	tx.pending[key] = write{Encode(value), ttl}
}

// Delete removes a document. For one that was read as absent, it makes sure that it still is.
func (tx *Tx) Delete(key string) { tx.pending[key] = write{} }

// prefetch reads keys side by side. What fails is read again by whoever needs it.
func (tx *Tx) prefetch(ctx context.Context, keys []string) {
	var mu sync.Mutex
	for chunk := range slices.Chunk(keys, readsAtATime) {
		var reads sync.WaitGroup
		for _, key := range chunk {
			reads.Go(func() {
				if doc, err := tx.store.Get(ctx, key); err == nil || errors.Is(err, store.ErrNotFound) {
					mu.Lock()
					defer mu.Unlock()
					tx.read[key] = doc
				}
			})
		}
		reads.Wait()
	}
}

// apply runs change, and keeps its writes only if it succeeds.
func (tx *Tx) apply(ctx context.Context, change Change) (err error) {
	ops := len(tx.Batch.Ops)
	defer func() {
		if value := recover(); value != nil { // the goroutine is some other caller's
			err = fmt.Errorf("panic: %v", value)
		}
		if err == nil {
			maps.Copy(tx.written, tx.pending)
		} else {
			tx.Batch.Ops = tx.Batch.Ops[:ops]
		}
		clear(tx.pending)
	}()
	return change(ctx, tx)
}

func (tx *Tx) commit(ctx context.Context) error {
	for key, w := range tx.written {
		version := store.AnyVersion
		if doc, ok := tx.read[key]; ok {
			version = doc.Version
		}
		if w.value == nil {
			tx.Batch.Delete(key, version)
		} else {
			tx.Batch.PutFor(key, version, w.value, w.ttl)
		}
	}
	if len(tx.Batch.Ops) == 0 {
		return nil
	}
	return tx.store.Commit(ctx, &tx.Batch)
}

func (tx *Tx) readTheSameAs(other *Tx) bool {
	return other != nil && maps.EqualFunc(tx.read, other.read, func(a, b store.Document) bool { return a.Version == b.Version })
}
