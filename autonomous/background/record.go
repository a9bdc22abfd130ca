package background

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/agenc-go/agenc/autonomous/background/internal/worktree"
	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/core/schedule"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/store/stored"
	"github.com/agenc-go/agenc/core/trace"
)

const (
	cycleKind   = "background"
	eventsKept  = 1000
	damagedKept = 3 * 24 * time.Hour
)

// record is all that is stored of a run, apart from its log and its journal.
type record struct {
	Run
	// InCycle means that cycle number Used.Cycles has begun and is not saved. It has the first Taken wakes.
	InCycle bool `json:"inCycle,omitempty"`
	Taken   int  `json:"taken,omitempty"`
	// Revision counts edits, so that evidence for an earlier contract counts for nothing.
	Revision int  `json:"revision,omitempty"`
	Compact  bool `json:"compact,omitempty"`

	Errors int           `json:"errors,omitempty"` // cycles in a row
	Wait   time.Duration `json:"wait,omitempty"`   // after the last cycle
	Digest string        `json:"digest,omitempty"` // of what it saw
	// Succeeded names the tools of which a call has, and Recent has the last calls, both from the journal.
	Succeeded []string `json:"succeeded,omitempty"`
	Recent    []string `json:"recent,omitempty"`

	Tree   *worktree.Tree `json:"tree,omitempty"`
	Events int64          `json:"events"`
}

// ref names a run.
type ref struct{ tenant, id string }

func (r *record) ref() ref { return ref{r.Owner.Tenant, r.ID} }

// job is the run's one job, if it has a Next.
func (r *record) job() schedule.Job {
	return schedule.Job{Kind: cycleKind, ID: store.Space("").Key(r.Owner.Tenant, r.ID), At: r.Next, Host: r.Host}
}

func refOf(job schedule.Job) ref {
	tenant, id, _ := strings.Cut(job.ID, "/")
	tenant, _ = url.PathUnescape(tenant) // job has escaped it
	return ref{tenant, id}
}

func (s *service) key(r ref) string { return s.space.Key("runs", r.tenant, r.id) }
func (s *service) log(r ref) string { return s.space.Key("events", r.tenant, r.id) }

func notFound(id string) error {
	return fmt.Errorf("the background run %.64q was %w", id, run.ErrNotFound)
}

func (s *service) load(ctx context.Context, r ref) (stored.Doc[record], error) {
	doc, err := stored.Get[record](ctx, s.store, s.key(r))
	if err == nil && !doc.Exists() {
		err = notFound(r.id)
	}
	return doc, err
}

// edit is a change to a run. The record, its job, its events and their notices are written in one batch.
type edit struct {
	*record
	batch  *store.Batch
	now    time.Time
	events []Event
	jobs   []schedule.Job // to dispatch afterwards
}

// errUnchanged leaves a run as it is.
var errUnchanged = errors.New("unchanged")

// change edits a run. A worker gives its lease as the fence, and anyone else none.
func (s *service) change(ctx context.Context, r ref, fence store.Lease, f func(*edit) error) (*record, error) {
	return s.write(ctx, func(e *edit) (stored.Doc[record], error) {
		doc, err := s.load(ctx, r)
		if err != nil {
			return doc, err
		}
		if e.record, e.batch.Fence = &doc.Value, fence; !e.Next.IsZero() {
			s.scheduler.Delete(e.batch, e.job())
		}
		err = f(e)
		return doc, err
	})
}

func (s *service) write(ctx context.Context, fill func(*edit) (stored.Doc[record], error)) (*record, error) {
	var e *edit
	err := stored.Update(ctx, s.store, func(batch *store.Batch) error {
		e = &edit{batch: batch, now: time.Now().UTC()}
		doc, err := fill(e)
		if err != nil {
			return err
		}
		if !e.Next.IsZero() {
			s.scheduler.Put(batch, e.job())
			if !e.Next.After(e.now) && batch.Fence.Name == "" { // a worker goes on by itself
				e.jobs = append(e.jobs, e.job())
			}
		}
		e.Reason = s.host.Secrets().Redact(e.Reason)
		if err := s.stageEvents(e); err != nil {
			return err
		}
		doc.Value = *e.record
		return doc.Put(batch)
	})
	switch {
	case errors.Is(err, errUnchanged):
		return e.record, nil
	case err != nil:
		return nil, err
	}
	for _, job := range e.jobs {
		s.scheduler.Dispatch(job, nil)
	}
	for _, event := range e.events {
		scope := identity.Scope{Tenant: e.Owner.Tenant, Session: e.Session().Name}
		trace.Noted.Notify(ctx, s.host.Hooks(), trace.Note{Scope: scope, Type: trace.Background, Detail: fmt.Sprintf("%s: %s", event.Type, event.State)})
	}
	return e.record, nil
}

func (s *service) stageEvents(e *edit) error {
	for _, event := range e.events {
		event.Seq, event.Text = e.Events+1, s.host.Secrets().Redact(event.Text)
		data, err := stored.Encode(event)
		if err != nil {
			return err
		}
		e.batch.Append(s.log(e.ref()), e.Events, data)
		if e.Events++; e.Events > eventsKept {
			e.batch.Trim(s.log(e.ref()), e.Events-eventsKept+1)
		}
		if err := s.stageNotices(e, event); err != nil {
			return err
		}
	}
	return nil
}

func (e *edit) note(t EventType, by, text string) {
	e.events = append(e.events, Event{Time: e.now, Type: t, State: e.State, Text: text, By: by})
}

var announced = map[State]EventType{Blocked: RunBlocked, Completed: RunCompleted, Failed: RunFailed, Cancelled: RunCancelled}

// become changes the state. A run that is held has no job, and any other has one that is due.
func (e *edit) become(state State, reason string) {
	e.State, e.Reason, e.Approvals, e.Next = state, clip(reason, 2000), nil, e.now
	if state == Blocked || state == Paused {
		e.Next = time.Time{}
	}
	if state.Ended() && e.Request.Dir == "" {
		e.Host = "" // the one that it was moved to may be gone
	}
	if t, ok := announced[state]; ok {
		e.note(t, "", e.Reason)
	} else {
		e.note(StateChanged, "", e.Reason)
	}
}

// revive lets a run go on that was held. The time in which it was held is not idleness.
func (e *edit) revive(reason string) {
	e.Errors, e.LastNews = 0, e.now
	e.become(Working, reason)
}

// setAside keeps a damaged record for a while, out of the workers' way. One from a newer release is not damaged.
func (s *service) setAside(ctx context.Context, claim *schedule.Claim, cause error) error {
	r := refOf(claim.Job)
	doc, err := s.store.Get(ctx, s.key(r))
	if err != nil {
		return cause
	}
	var head struct {
		V int `json:"v"`
	}
	if _, err := stored.Decode[record](doc.Key, doc.Value); err == nil || json.Unmarshal(doc.Value, &head) == nil && head.V > 1 {
		return cause
	}
	s.host.Logger().ErrorContext(ctx, "a damaged background run is set aside", "run", r.id, "error", cause)
	batch := store.Batch{Fence: claim.Lease}
	batch.PutFor(s.space.Key("damaged", r.tenant, r.id), store.AnyVersion, doc.Value, damagedKept)
	batch.Delete(doc.Key, doc.Version)
	batch.DeleteStream(s.log(r), store.AnyVersion)
	s.scheduler.Delete(&batch, claim.Job)
	return s.store.Commit(ctx, &batch)
}

// until returns a run as soon as holds is true of it.
func (s *service) until(ctx context.Context, r ref, holds func(*record) bool) (*record, error) {
	changed := make(chan struct{}, 1)
	defer s.store.Watch(s.log(r), func(int64) {
		select {
		case changed <- struct{}{}:
		default:
		}
	})()
	for {
		doc, err := s.load(ctx, r)
		if err != nil || holds(&doc.Value) {
			return &doc.Value, err
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}
