package handles

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/agenc-go/agenc/core/store/stored"
)

// Book is the handles of one family. Its methods find a handle by id or label
// in the session of the call in ctx, unless they say otherwise.
type Book[D any] struct {
	keeper *Keeper
	family string
}

// kind is a Kind without its type.
type kind struct {
	Local, Watched                bool
	Poll                          time.Duration
	refresh, resume, stop, remove step
	logs                          func(ctx context.Context, r *record, bytes int) (string, error)
	describe                      func(r *record) (any, error)
}

// Keep has k serve the handles of a family. Call it only in [Family.Open].
func Keep[D any](k *Keeper, of Kind[D]) *Book[D] {
	b := &Book[D]{k, of.Name}
	k.kinds[of.Name] = kind{
		Local: of.Local, Watched: of.Watched, Poll: cmp.Or(of.Poll, 250*time.Millisecond),
		refresh: b.step(of.Refresh), resume: b.step(of.Resume), stop: b.step(of.Stop), remove: b.step(of.Remove),
		logs: func(ctx context.Context, r *record, bytes int) (string, error) {
			h, err := b.handle(r)
			if err != nil || of.Logs == nil {
				return "", err
			}
			return of.Logs(ctx, h, bytes)
		},
		describe: func(r *record) (any, error) {
			h, err := b.handle(r)
			if err != nil || of.Describe == nil {
				return nil, err
			}
			return of.Describe(h), nil
		},
	}
	return b
}

func (b *Book[D]) handle(r *record) (*Handle[D], error) {
	if r.Family != b.family {
		return nil, Errorf(Invalid, "%s is a handle of the family %s, not %s", r.ID, r.Family, b.family)
	}
	h := &Handle[D]{Header: r.Header, Owner: r.Owner, save: func(context.Context) error {
		return errors.New("this handle is a copy: change it in Book.Update")
	}}
	if err := json.Unmarshal(r.Data, &h.Data); err != nil {
		return nil, fmt.Errorf("reading the handle %s: %w", r.ID, err)
	}
	return h, nil
}

func (b *Book[D]) step(f func(context.Context, *Handle[D]) error) step {
	return func(ctx context.Context, r *record) error {
		h, err := b.handle(r)
		if err != nil || f == nil {
			return err
		}
		keep := func() (err error) {
			if r.Ended.IsZero() {
				r.State, r.Reason = h.State, h.Reason
			}
			r.Data, err = json.Marshal(h.Data)
			return err
		}
		h.save = func(ctx context.Context) error {
			if err := keep(); err != nil {
				return err
			}
			return b.keeper.save(ctx, r)
		}
		return errors.Join(f(ctx, h), keep())
	}
}

// Get returns a copy of a handle as it is stored.
func (b *Book[D]) Get(ctx context.Context, name string) (*Handle[D], error) {
	r, err := b.keeper.find(ctx, name)
	if err != nil {
		return nil, err
	}
	return b.handle(r)
}

// Update refreshes a handle, refuses one that has ended, and stores what change
// does to it, even if change fails. If another process writes the handle
// meanwhile, change is called again. It must not call the Book for the same handle.
func (b *Book[D]) Update(ctx context.Context, name string, change func(context.Context, *Handle[D]) error) (Status, error) {
	k := b.keeper
	r, err := k.find(ctx, name)
	if err != nil {
		return Status{}, err
	}
	return k.status(k.change(ctx, r.key, k.reach, k.refresh, refuseEnded, b.step(change)))
}

func refuseEnded(_ context.Context, r *record) error {
	if !r.State.Live() {
		return Errorf(Ended, "%s has ended as %s: start another", r.ID, r.State)
	}
	return nil
}

// Deliver is Update for news from outside a call. It finds the handle by id in
// any session, and does not refresh it. change also gets one that has ended, whose state stays.
func (b *Book[D]) Deliver(ctx context.Context, id string, change func(context.Context, *Handle[D]) error) error {
	k := b.keeper
	key, err := stored.Get[string](ctx, k.db, k.byID().Key(id))
	if err == nil && !key.Exists() {
		err = Errorf(NotFound, "there is no handle %.80q", id)
	}
	if err == nil {
		_, err = k.change(ctx, key.Value, b.step(change))
	}
	return err
}

// Await refreshes a handle until it has left the state from, or limit has passed.
func (b *Book[D]) Await(ctx context.Context, name string, from State, limit time.Duration) (Status, error) {
	k := b.keeper
	r, err := k.find(ctx, name)
	if err != nil {
		return Status{}, err
	}
	return k.status(k.await(ctx, r.key, limit, func(now State) bool { return now != from }))
}

// Watching counts the family's live handles on this machine, in all sessions, if it is watched.
func (b *Book[D]) Watching() (n int) {
	for _, family := range b.keeper.watched.Range {
		if family == b.family {
			n++
		}
	}
	return n
}
