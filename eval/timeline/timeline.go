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
	// Raise, if set, is told of each anomaly and must not block. The module sets it if it has an [AlertConfig].
	Raise func(Anomaly)

	db                                  store.Store
	entries, tasks, unplaced, incidents store.Space
	progress                            string
}

// Open returns the timeline in a part of db.
func Open(db store.Store, space store.Space) *Timeline {
	return &Timeline{
		db: db, entries: space.Sub("entries"), tasks: space.Sub("tasks"),
		unplaced: space.Sub("unplaced"), incidents: space.Sub("incidents"), progress: space.Key("progress"),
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
	err := t.write(ctx, func(w *writing) error {
		seen := map[chain.Position]bool{}
		for _, event := range events {
			if seen[event.Position] {
				w.counts.Duplicate++
			} else if err := w.put(ctx, project(event)); err != nil {
				return err
			}
			seen[event.Position] = true
		}
		counts = w.counts
		return nil
	})
	return counts, err
}

func (t *Timeline) decode(doc store.Document) (Entry, error) {
	e, err := stored.Decode[Entry](doc.Key, doc.Value)
	if err != nil || e.sum() != e.Hash {
		err = errors.Join(fmt.Errorf("%w at %s", ErrCorrupt, doc.Key), err)
		t.raise(Anomaly{Code: CorruptEntry, Message: err.Error(), Signature: e.Signature})
	}
	return e, err
}
