package timeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/store/stored"
)

// writing is one batch, with the tasks that it touches.
type writing struct {
	*Timeline
	batch   *store.Batch
	touched map[chain.Address]*stored.Doc[task]
	counts  Counts
}

// write calls fill again after a conflict.
func (t *Timeline) write(ctx context.Context, fill func(*writing) error) error {
	err := stored.Update(ctx, t.db, func(batch *store.Batch) error {
		w := &writing{Timeline: t, batch: batch, touched: map[chain.Address]*stored.Doc[task]{}}
		err := fill(w)
		for _, doc := range w.touched {
			if len(doc.Value.Entries) == 0 {
				doc.Delete(batch)
			} else {
				err = cmp.Or(err, doc.Put(batch))
			}
		}
		return err
	})
	if err != nil && ctx.Err() == nil && !errors.Is(err, errOvertaken) {
		t.raise(Anomaly{Code: WriteFailed, Message: err.Error()})
		return fmt.Errorf("writing the timeline: %w", err)
	}
	return err
}

func (w *writing) task(ctx context.Context, address chain.Address) (*task, error) {
	if w.touched[address] == nil {
		doc, err := stored.Get[task](ctx, w.db, w.tasks.Key(string(address)))
		if err != nil {
			return nil, err
		}
		w.touched[address] = &doc
	}
	return &w.touched[address].Value, nil
}

// put leaves an entry that is there alone, unless it now has an anomaly or is damaged.
func (w *writing) put(ctx context.Context, e Entry) error {
	own := id(e.Position)
	old, err := w.db.Get(ctx, w.entries.Key(own))
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return err
	}
	switch e.Type {
	case Unknown:
		w.counts.Unknown++
	case Malformed:
		w.counts.Malformed++
	}
	if old.Version == store.Absent {
		w.counts.New++
	} else if w.counts.Duplicate++; e.Anomaly == nil {
		if _, damaged := w.decode(old); damaged == nil {
			return nil
		}
	}
	if e.Hash = e.sum(); e.Task != "" {
		t, err := w.task(ctx, e.Task)
		if err != nil {
			return err
		}
		if at, listed := slices.BinarySearch(t.Entries, own); !listed {
			t.Entries = slices.Insert(t.Entries, at, own)
		}
	}
	return stored.Doc[Entry]{Key: w.entries.Key(own), Value: e, Version: old.Version}.Put(w.batch)
}

func (w *writing) remove(ctx context.Context, e Entry) error {
	own := id(e.Position)
	if w.batch.Delete(w.entries.Key(own), store.AnyVersion); e.Task == "" {
		return nil
	}
	t, err := w.task(ctx, e.Task)
	if err == nil {
		t.Entries = slices.DeleteFunc(t.Entries, func(listed string) bool { return listed == own })
	}
	return err
}
