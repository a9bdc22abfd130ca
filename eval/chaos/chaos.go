// Package chaos puts twelve faults into the timeline's real code, and checks that each is noticed.
//
// [Run] needs no chain and no agent. Its report is for [gate.Mutation].
package chaos

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agenc-go/agenc/core/store/memstore"
	"github.com/agenc-go/agenc/core/trace"
	"github.com/agenc-go/agenc/eval"
	"github.com/agenc-go/agenc/eval/gate"
	"github.com/agenc-go/agenc/eval/timeline"
	"github.com/agenc-go/agenc/eval/trajectory"
)

// Report has the measurement "chaos.failures".
type Report struct {
	eval.Stamp
	Cases []Result `json:"cases"`
}

// Result is one fault. It passes if the expected code was raised, and no other.
type Result struct {
	Name     string          `json:"name"`
	Expected timeline.Code   `json:"expected"`
	Raised   []timeline.Code `json:"raised"`
	Passed   bool            `json:"passed"`
	Error    string          `json:"error,omitempty"`
}

type fault struct {
	name     string
	expected timeline.Code
	inject   func(ctx context.Context, w *world) error
}

var faults = []fault{
	{"comparison.wrong_hash", timeline.HashMismatch, func(ctx context.Context, w *world) error {
		w.local.Events[3].Payload.ResultHash = strings.Repeat("ff", 32)
		return w.compare(ctx, created, claimed, completed)
	}},
	{"comparison.missing_event", timeline.MissingEvent, func(ctx context.Context, w *world) error { return w.compare(ctx, created, claimed) }},
	{"comparison.extra_event", timeline.UnexpectedEvent, func(ctx context.Context, w *world) error {
		w.local.Events = w.local.Events[:3]
		return w.compare(ctx, created, claimed, completed)
	}},
	{"comparison.changed_type", timeline.TypeMismatch, func(ctx context.Context, w *world) error { return w.compare(ctx, created, claimed, cancelled) }},
	{"store.failed_write", timeline.WriteFailed, func(ctx context.Context, w *world) error {
		w.db.failAt = 1
		return expect(errDisk, w.backfill(ctx, created))
	}},
	{"store.corrupt_read", timeline.CorruptEntry, func(ctx context.Context, w *world) error {
		w.db.corrupt = true
		return expect(timeline.ErrCorrupt, w.compare(ctx, created, claimed, completed))
	}},
	{"store.empty_read", timeline.MissingEvent, func(ctx context.Context, w *world) error {
		err := w.backfill(ctx, created, claimed, completed)
		w.db.empty = true
		return errors.Join(err, w.compare(ctx))
	}},
	{"transition.open_to_completed", timeline.TransitionInvalid, func(ctx context.Context, w *world) error { return w.backfill(ctx, created, completed) }},
	{"transition.competitive_completed_twice", timeline.TransitionInvalid, func(ctx context.Context, w *world) error {
		return w.backfill(ctx, created, claimed, rivalClaimed, completed, rivalCompleted)
	}},
	{"transition.dispute_on_cancelled", timeline.TransitionInvalid, func(ctx context.Context, w *world) error { return w.backfill(ctx, created, cancelled, disputed) }},
	{"backfill.stuck_cursor", timeline.Stalled, func(ctx context.Context, w *world) error {
		events := sequence(created, claimed)
		_, err := w.Backfill(ctx, source{events: append(events, events[1])}, 0)
		return expect(timeline.ErrStalled, err)
	}},
	{"backfill.resume_after_crash", timeline.WriteFailed, resume},
}

// resume loses the second page as it is written.
func resume(ctx context.Context, w *world) error {
	const events = 250
	steps := append([]step{created}, slices.Repeat([]step{claimed}, events-1)...)
	if w.db.failAt = 2; !errors.Is(w.backfill(ctx, steps...), errDisk) {
		return errors.New("the backfill outlived its Store")
	}
	counts, err := w.Backfill(ctx, source{events: sequence(steps...)}, 0)
	kept := 0
	for _, damaged := range w.Query(ctx, timeline.Query{}) {
		kept, err = kept+1, errors.Join(err, damaged)
	}
	if kept != events || counts != (timeline.Counts{New: events - 100}) {
		err = errors.Join(err, fmt.Errorf("the second backfill read %+v, and %d of %d events are kept", counts, kept, events))
	}
	return err
}

func expect(want, got error) error {
	if errors.Is(got, want) {
		return nil
	}
	return errors.Join(fmt.Errorf("the caller was not told that %w", want), got)
}

// Run tries every fault, each on a timeline of its own in memory.
func Run(ctx context.Context) Report {
	r := Report{Stamp: eval.Stamp{Format: "agenc-chaos", Version: eval.ReportVersion, Measurements: gate.Measurements{"chaos.failures": 0}}}
	for _, f := range faults {
		result := f.try(ctx)
		if r.Cases = append(r.Cases, result); !result.Passed {
			r.Measurements["chaos.failures"]++
		}
	}
	return r
}

func (f fault) try(ctx context.Context) Result {
	r := Result{Name: f.name, Expected: f.expected}
	w := &world{db: &faultyStore{Store: memstore.New()}}
	defer w.db.Close()
	w.Timeline = timeline.Open(w.db, "chaos/")
	w.Raise = func(a timeline.Anomaly) { r.Raised = slices.Compact(append(r.Raised, a.Code)) }
	for _, kind := range []trace.Type{trace.Discovered, trace.Claimed, trace.Executed, trace.Completed} {
		w.local.Add(trajectory.Event{Type: kind, Task: task, Payload: trajectory.Payload{Actor: worker, ResultHash: result}})
	}
	if err := f.inject(ctx, w); err != nil {
		r.Error = err.Error()
	}
	r.Passed = r.Error == "" && slices.Equal(r.Raised, []timeline.Code{f.expected})
	return r
}
