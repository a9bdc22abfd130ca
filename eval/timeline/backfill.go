package timeline

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/store/stored"
)

const pageSize = 100

// ErrStalled means that the source gave an event that is not after the one before.
var ErrStalled = errors.New("the backfill's cursor does not advance")

var errOvertaken = errors.New("another backfill has moved the cursor")

// Progress is how far the backfills have come, and what they have read in all.
type Progress struct {
	Cursor chain.Position `json:"cursor"`
	Order  int            `json:"order"`
	Counts Counts         `json:"counts"`
}

// Progress returns it.
func (t *Timeline) Progress(ctx context.Context) (Progress, error) {
	doc, err := stored.Get[Progress](ctx, t.db, t.progress)
	return doc.Value, err
}

// Backfill reads on from the cursor up to a slot, or to the end if that is 0, and checks
// each step. A page is stored together with the cursor, so a crash loses and repeats nothing.
func (t *Timeline) Backfill(ctx context.Context, source chain.Events, toSlot uint64) (Counts, error) {
	b := backfill{Timeline: t}
	for {
		if err := b.read(ctx, source, toSlot); !errors.Is(err, errOvertaken) {
			return b.counts, err
		}
	}
}

type backfill struct {
	*Timeline
	at     Progress
	page   []chain.Event
	counts Counts
}

func (b *backfill) read(ctx context.Context, source chain.Events, toSlot uint64) (err error) {
	if b.at, err = b.Progress(ctx); err != nil {
		return err
	}
	b.page = nil
	last := chain.Event{Position: b.at.Cursor, Order: b.at.Order}
	for event, err := range source.Past(ctx, b.at.Cursor) {
		if err == nil && last.Signature != "" && compare(event, last) <= 0 {
			err = fmt.Errorf("%w: after slot %d came %s", ErrStalled, last.Slot, id(event.Position))
		}
		if err != nil && ctx.Err() == nil {
			b.raise(Anomaly{Code: Stalled, Message: err.Error(), Signature: last.Signature})
		}
		if err != nil {
			return errors.Join(b.commit(ctx), err)
		}
		if toSlot > 0 && event.Slot > toSlot {
			break
		}
		if last, b.page = event, append(b.page, event); len(b.page) == pageSize {
			if err := b.commit(ctx); err != nil {
				return err
			}
		}
	}
	return b.commit(ctx)
}

func (b *backfill) commit(ctx context.Context) error {
	if len(b.page) == 0 {
		return nil
	}
	var counts Counts
	var found []Anomaly
	last := b.page[len(b.page)-1]
	next := Progress{Cursor: last.Position, Order: last.Order}
	err := b.write(ctx, func(w *writing) error {
		progress, err := stored.Get[Progress](ctx, b.db, b.progress)
		if err == nil && progress.Value.Cursor != b.at.Cursor {
			err = errOvertaken
		}
		if err == nil {
			found, err = w.check(ctx, b.page)
		}
		if err != nil {
			return err
		}
		counts = w.counts
		next.Counts = progress.Value.Counts.plus(counts)
		progress.Value = next
		return progress.Put(w.batch)
	})
	if err != nil {
		return err
	}
	for _, anomaly := range found {
		b.raise(anomaly)
	}
	b.at, b.page, b.counts = next, b.page[:0], b.counts.plus(counts)
	return nil
}

// check puts events that are in order, with what they do to each task.
func (w *writing) check(ctx context.Context, page []chain.Event) (found []Anomaly, _ error) {
	for _, event := range page {
		e := project(event)
		if _, moving := moves[e.Name]; moving && e.Task != "" && e.Type != Malformed {
			t, err := w.task(ctx, e.Task)
			if err != nil {
				return nil, err
			}
			if why := t.apply(e); why != "" && !w.hasUnplacedStep(ctx, e.Facts.TaskID) {
				e.Anomaly = new(e.anomaly(TransitionInvalid, e.Name+" came, but "+why))
				found, w.counts.Anomalies = append(found, *e.Anomaly), w.counts.Anomalies+1
			}
		}
		if e.Type == Malformed && e.Facts.TaskID != "" {
			w.batch.Put(w.unplaced.Key(e.Facts.TaskID), store.AnyVersion, []byte("{}"))
		}
		if err := w.put(ctx, e); err != nil {
			return nil, err
		}
	}
	return found, nil
}

// hasUnplacedStep reports whether a task with this id took a step whose address is unknown, after which its state is too.
func (w *writing) hasUnplacedStep(ctx context.Context, id string) bool {
	key := w.unplaced.Key(id)
	_, err := w.db.Get(ctx, key)
	return id != "" && (err == nil || slices.ContainsFunc(w.batch.Ops, func(op store.Op) bool { return op.Key == key }))
}
