package handles

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/store/stored"
	"github.com/agenc-go/agenc/core/tool"
)

// saveTime limits a write that goes on after its call was cancelled.
const saveTime = 10 * time.Second

// record is a handle in the Store, under its session. Two indexes hold its key:
// one by id, and one of the live handles that are watched.
type record struct {
	Header
	Owner    identity.Scope  `json:"owner"`
	Machine  string          `json:"machine,omitempty"`
	Origin   string          `json:"origin"` // the digest of the key that started it
	Work     string          `json:"work"`   // the digest of what was asked for
	Launched bool            `json:"launched"`
	Data     json.RawMessage `json:"data"`

	key       string
	doc       store.Document // as last read or written
	justEnded bool
}

func (k *Keeper) session(scope identity.Scope) store.Space {
	return k.space.Sub("sessions", scope.Tenant, scope.Session)
}

func (k *Keeper) byID() store.Space     { return k.space.Sub("ids") }
func (k *Keeper) watching() store.Space { return k.space.Sub("watched", "@"+k.machine) }

func recordOf(doc store.Document) (*record, error) {
	r, err := stored.Decode[record](doc.Key, doc.Value)
	r.key, r.doc = doc.Key, doc
	return &r, err
}

func (k *Keeper) load(ctx context.Context, key string) (*record, error) {
	doc, err := k.db.Get(ctx, key)
	if errors.Is(err, store.ErrNotFound) {
		k.watched.Delete(key)
		return nil, Errorf(NotFound, "the handle has been deleted")
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", tool.ErrTransient, err)
	}
	r, err := recordOf(doc)
	if err == nil && !r.State.Live() {
		k.watched.Delete(key)
	}
	return r, err
}

// list returns a session's handles, oldest first.
func (k *Keeper) list(ctx context.Context, scope identity.Scope) (all []*record, err error) {
	for doc, err := range store.Documents(ctx, k.db, k.session(scope).All()) {
		if err != nil {
			return nil, fmt.Errorf("%w: %w", tool.ErrTransient, err)
		}
		r, err := recordOf(doc)
		if err != nil {
			return nil, err
		}
		all = append(all, r)
	}
	slices.SortStableFunc(all, func(a, b *record) int { return a.Created.Compare(b.Created) })
	return all, nil
}

// find returns the calling session's handle with an id, or else its newest with that label.
func (k *Keeper) find(ctx context.Context, name string) (*record, error) {
	all, err := k.list(ctx, tool.CallFrom(ctx).Lasting())
	if err != nil {
		return nil, err
	}
	name = strings.TrimSpace(name)
	var labelled *record
	for _, r := range all {
		if r.ID == name {
			return r, nil
		}
		if r.Label == name && name != "" {
			labelled = r
		}
	}
	if labelled == nil {
		return nil, Errorf(NotFound, "this session has no handle %.80q: handle_status without an id lists those it has", name)
	}
	return labelled, nil
}

// save writes r if it has changed. What was done to the work is stored even if ctx has ended.
func (k *Keeper) save(ctx context.Context, r *record) error {
	ending := !r.State.Live() && r.Ended.IsZero()
	if ending {
		r.Ended = time.Now().UTC()
	}
	value, err := stored.Encode(r)
	if err != nil || bytes.Equal(value, r.doc.Value) {
		return err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), saveTime)
	defer cancel()
	var batch store.Batch
	batch.Put(r.key, cmp.Or(r.doc.Version, store.Absent), value)
	watched := k.kinds[r.Family].Watched && r.State.Live()
	if r.doc.Version == 0 {
		err = stored.Unread(k.byID().Key(r.ID), r.key).Put(&batch)
		if watched {
			err = cmp.Or(err, stored.Unread(k.watching().Key(r.ID), watchEntry{r.key, r.Family}).Put(&batch))
		}
	}
	if ending {
		batch.Delete(k.watching().Key(r.ID), store.AnyVersion)
	}
	if err == nil {
		err = k.db.Commit(ctx, &batch)
	}
	if err != nil {
		return fmt.Errorf("saving the handle: %w", err)
	}
	if r.justEnded = r.justEnded || ending; watched {
		k.watched.Store(r.key, r.Family)
	} else {
		k.watched.Delete(r.key)
	}
	// If another process has written since, the old version stays, and the next save conflicts.
	if doc, err := k.db.Get(ctx, r.key); err == nil && bytes.Equal(doc.Value, value) {
		r.doc = doc
	}
	r.doc.Value = value
	return nil
}

func (k *Keeper) delete(ctx context.Context, r *record) error {
	var batch store.Batch
	for _, key := range []string{r.key, k.byID().Key(r.ID), k.watching().Key(r.ID)} {
		batch.Delete(key, store.AnyVersion)
	}
	k.watched.Delete(r.key)
	return k.db.Commit(ctx, &batch)
}
