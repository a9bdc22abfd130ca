package policy_test

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/agenc-go/agenc/core/store"
)

// meteredStore counts commits, which take time and can be made to fail.
type meteredStore struct {
	store.Store
	commits   atomic.Int64
	full      atomic.Bool
	latency   time.Duration
	networked bool
}

var errFull = errors.New("the disk is full")

func (s *meteredStore) Commit(ctx context.Context, batch *store.Batch) error {
	s.commits.Add(1)
	if time.Sleep(s.latency); s.full.Load() {
		return errFull
	}
	return s.Store.Commit(ctx, batch)
}

func (s *meteredStore) Guarantees() store.Guarantees {
	return store.Guarantees{Durable: true, Networked: s.networked}
}
