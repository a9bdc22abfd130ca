package chaos

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"iter"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/eval/timeline"
	"github.com/agenc-go/agenc/eval/trajectory"
)

const (
	task   = "Task1111111111111111111111111111111111111111"
	worker = "Worker11111111111111111111111111111111111111"
	rival  = "Second11111111111111111111111111111111111111"
	result = "abababababababababababababababababababababababababababababababab"
)

type step struct{ name, data string }

var (
	created        = step{"TaskCreated", `{"task_type":2}`} // competitive
	claimed        = step{"TaskClaimed", `{"worker":"` + worker + `"}`}
	rivalClaimed   = step{"TaskClaimed", `{"worker":"` + rival + `"}`}
	completed      = step{"TaskCompleted", `{"worker":"` + worker + `","proof_hash":"` + result + `"}`}
	rivalCompleted = step{"TaskCompleted", `{"worker":"` + rival + `"}`}
	cancelled      = step{"TaskCancelled", `{}`}
	disputed       = step{"DisputeInitiated", `{}`}
)

func sequence(steps ...step) (events []chain.Event) {
	for i, s := range steps {
		events = append(events, chain.Event{Position: chain.Position{Slot: uint64(i + 1), Signature: fmt.Sprint("tx", i)}, Task: task, Name: s.name, Data: []byte(s.data)})
	}
	return events
}

// world is a timeline, and the trace of an agent that has completed the task.
type world struct {
	*timeline.Timeline
	db    *faultyStore
	local trajectory.Trace
}

func (w *world) backfill(ctx context.Context, steps ...step) error {
	_, err := w.Backfill(ctx, source{events: sequence(steps...)}, 0)
	return err
}

func (w *world) compare(ctx context.Context, steps ...step) error {
	if err := w.backfill(ctx, steps...); err != nil {
		return err
	}
	_, err := w.Compare(ctx, &w.local)
	return err
}

type source struct {
	chain.Events
	events []chain.Event
}

func (s source) Past(_ context.Context, after chain.Position) iter.Seq2[chain.Event, error] {
	return func(yield func(chain.Event, error) bool) {
		for _, e := range s.events {
			if e.Slot > after.Slot && !yield(e, nil) {
				return
			}
		}
	}
}

var errDisk = errors.New("the disk is full")

type faultyStore struct {
	store.Store
	failAt, commits int
	corrupt, empty  bool
}

func (s *faultyStore) Commit(ctx context.Context, batch *store.Batch) error {
	if s.commits++; s.commits == s.failAt {
		return errDisk
	}
	return s.Store.Commit(ctx, batch)
}

func (s *faultyStore) Get(ctx context.Context, key string) (store.Document, error) {
	if s.empty {
		return store.Document{}, store.ErrNotFound
	}
	doc, err := s.Store.Get(ctx, key)
	if s.corrupt {
		doc.Value = bytes.ReplaceAll(doc.Value, []byte(worker), []byte(rival))
	}
	return doc, err
}
