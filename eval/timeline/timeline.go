package timeline

import (
	"context"
	"errors"
	"fmt"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/store/stored"
)

// ErrCorrupt is wrapped for an entry that is not as it was stored.
var ErrCorrupt = errors.New("the timeline is damaged")

// Timeline is kept in a Store. Live intake and backfills may overlap, in any number of processes.
type Timeline struct {
	// Raise, if set, is told of each anomaly and must not block: see [Alerts].
	Raise func(Anomaly)

	db                                store.Store
	entries, byTask, tasks, incidents store.Space
	progress                          string
}

// Open returns the timeline in a part of db.
func Open(db store.Store, space store.Space) *Timeline {
	return &Timeline{
		db: db, entries: space.Sub("entries"), byTask: space.Sub("by-task"), tasks: space.Sub("tasks"),
		incidents: space.Sub("incidents"), progress: space.Key("progress"),
	}
}

// Counts say what was read. Unknown and Malformed events are among the new or duplicate ones too.
type Counts struct {
	New       int `json:"new"`
	Duplicate int `json:"duplicate"`
	Unknown   int `json:"unknown"`
	Malformed int `json:"malformed"`
	Anomalies int `json:"anomalies"`
}

func (c Counts) plus(d Counts) Counts {
	return Counts{c.New + d.New, c.Duplicate + d.Duplicate, c.Unknown + d.Unknown, c.Malformed + d.Malformed, c.Anomalies + d.Anomalies}
}

func (t *Timeline) raise(a Anomaly) {
	if t.Raise != nil {
		t.Raise(a)
	}
}

// Ingest stores events in any order, once each. Their steps are checked when a backfill reaches them.
func (t *Timeline) Ingest(ctx context.Context, events ...chain.Event) (counts Counts, _ error) {
	err := t.update(ctx, func(batch *store.Batch) error {
		counts = Counts{}
		seen := map[chain.Position]bool{}
		for _, event := range events {
			if seen[event.Position] {
				counts.Duplicate++
			} else if err := t.put(ctx, batch, Project(event), &counts); err != nil {
				return err
			}
			seen[event.Position] = true
		}
		return nil
	})
	return counts, err
}

func (t *Timeline) update(ctx context.Context, fill func(*store.Batch) error) error {
	err := stored.Update(ctx, t.db, fill)
	if err != nil && ctx.Err() == nil && !errors.Is(err, errOvertaken) {
		t.raise(Anomaly{Code: WriteFailed, Message: err.Error()})
		return fmt.Errorf("writing the timeline: %w", err)
	}
	return err
}

// put leaves an entry that is there alone, unless it now has an anomaly or is damaged.
func (t *Timeline) put(ctx context.Context, batch *store.Batch, e Entry, counts *Counts) error {
	key := t.entries.Key(id(e.Position))
	old, err := t.db.Get(ctx, key)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return err
	}
	switch e.Type {
	case Unknown:
		counts.Unknown++
	case Malformed:
		counts.Malformed++
	}
	if old.Version == store.Absent {
		counts.New++
	} else if counts.Duplicate++; e.Anomaly == nil {
		if _, damaged := t.decode(old); damaged == nil {
			return nil
		}
	}
	if e.Hash = e.sum(); e.Task != "" {
		batch.Put(t.byTask.Key(string(e.Task), id(e.Position)), store.AnyVersion, []byte(key))
	}
	return stored.Doc[Entry]{Key: key, Value: e, Version: old.Version}.Put(batch)
}

func (t *Timeline) decode(doc store.Document) (Entry, error) {
	e, err := stored.Decode[Entry](doc.Key, doc.Value)
	if err != nil || e.sum() != e.Hash {
		err = errors.Join(fmt.Errorf("%w at %s", ErrCorrupt, doc.Key), err)
		t.raise(Anomaly{Code: CorruptEntry, Message: err.Error(), Signature: e.Signature})
	}
	return e, err
}
