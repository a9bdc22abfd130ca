package cron

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/agenc-go/agenc/core/channel"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/core/schedule"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/store/stored"
	"github.com/agenc-go/agenc/kernel/internal/vet"
)

// Entry is a job and how it stands.
type Entry struct {
	Job
	// Configured jobs come from the Config, and go when it no longer has them.
	Configured bool `json:"configured,omitempty"`
	// Enabled begins as the job has it, and stays as it is set until that is changed.
	Enabled bool      `json:"enabled"`
	Next    time.Time `json:"next,omitzero"`
	Last    Firing    `json:"last,omitzero"`
	// Skipped counts the times that it was due while its last run had not ended.
	Skipped int `json:"skipped,omitempty"`
}

// Firing is one time that a job ran.
type Firing struct {
	// ID is the run's request id, by which a crash cannot make two of it.
	ID         string             `json:"id"`
	At         time.Time          `json:"at"`
	Status     run.Status         `json:"status"`
	Run        string             `json:"run,omitempty"`
	Session    string             `json:"session,omitempty"`
	Error      string             `json:"error,omitempty"`
	Deliveries []channel.Delivery `json:"deliveries,omitempty"`
}

func (f Firing) isUnderWay() bool { return f.Status == run.Open || f.Status == run.Waiting }

// String says how it went.
func (f Firing) String() string {
	switch f.Status {
	case run.Open:
		return "running"
	case run.Waiting:
		return "waiting for a decision"
	case run.Stopped:
		return "failed: " + f.Error
	}
	return cmp.Or(string(f.Status), "never run")
}

type record = stored.Doc[Entry]

func (e Entry) timer() schedule.Job { return schedule.Job{Kind: timerKind, ID: e.Name, At: e.Next} }

// change commits what f does to the named job, which need not exist.
func (t *table) change(ctx context.Context, job string, f func(*store.Batch, *record) error) (entry Entry, _ error) {
	err := stored.Update(ctx, t.store, func(batch *store.Batch) error {
		doc, err := stored.Get[Entry](ctx, t.store, t.jobs.Key(job))
		if err == nil {
			err = f(batch, &doc)
		}
		entry = doc.Value
		return err
	})
	return entry, err
}

// plan writes a job with its one timer, set for the first time after the given one.
func (t *table) plan(batch *store.Batch, doc *record, after time.Time) (err error) {
	e := &doc.Value
	t.dropTimer(batch, e)
	if e.Enabled {
		if e.Next, err = e.next(after); err != nil {
			return fmt.Errorf("the job %q: %w", e.Name, err)
		}
		t.scheduler.Put(batch, e.timer())
	}
	return doc.Put(batch)
}

func (t *table) dropTimer(batch *store.Batch, e *Entry) {
	if !e.Next.IsZero() {
		t.scheduler.Delete(batch, e.timer())
		e.Next = time.Time{}
	}
}

// planAnew is plan for a job that has been changed. A clock that was set back must not bring its last firing again.
func (t *table) planAnew(batch *store.Batch, doc *record) error {
	return t.plan(batch, doc, later(time.Now(), doc.Value.Last.At))
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// configure makes the Store's configured jobs those of cfg.
func (t *table) configure(ctx context.Context, cfg Config) error {
	docs, err := stored.List[Entry](ctx, t.store, t.jobs)
	errs := []error{err}
	for _, job := range cfg.Jobs {
		job.TimeZone = cmp.Or(job.TimeZone, cfg.TimeZone)
		_, err := t.change(ctx, job.Name, func(batch *store.Batch, doc *record) error {
			e := &doc.Value
			if e.Configured && same(e.Job, job) {
				return nil
			}
			e.Job, e.Configured, e.Enabled = job, true, !job.Disabled
			return t.planAnew(batch, doc)
		})
		errs = append(errs, err)
	}
	for _, listed := range docs {
		if e := listed.Value; e.Configured && !slices.ContainsFunc(cfg.Jobs, func(job Job) bool { return job.Name == e.Name }) {
			_, err := t.change(ctx, e.Name, func(batch *store.Batch, doc *record) error {
				if doc.Value.Configured {
					t.remove(batch, doc)
				}
				return nil
			})
			errs = append(errs, err)
		}
	}
	return errors.Join(errs...)
}

func same(a, b Job) bool {
	first, _ := json.Marshal(a) // both have been checked
	second, _ := json.Marshal(b)
	return bytes.Equal(first, second)
}

func (t *table) remove(batch *store.Batch, doc *record) {
	t.dropTimer(batch, &doc.Value)
	doc.Delete(batch)
}

// List returns the jobs, by name.
func (c *Cron) List(ctx context.Context) ([]Entry, error) {
	t, err := c.running.Get(name)
	if err != nil {
		return nil, err
	}
	docs, err := stored.List[Entry](ctx, t.store, t.jobs)
	entries := make([]Entry, len(docs))
	for i, doc := range docs {
		entries[i] = doc.Value
	}
	return entries, err
}

// Add adds a job, which lasts until it is removed.
func (c *Cron) Add(ctx context.Context, job Job) (Entry, error) {
	cfg := c.cfg.Load()
	job.TimeZone = cmp.Or(job.TimeZone, cfg.TimeZone)
	if err := vet.Check(name, Config{Jobs: []Job{job}}); err != nil {
		return Entry{}, run.Invalidf("%w", err)
	}
	t, stopped := c.running.Get(name)
	all, err := c.List(ctx)
	if err := cmp.Or(stopped, err); err != nil {
		return Entry{}, err
	}
	if limit := cmp.Or(cfg.MaxJobs, 1000); len(all)-len(cfg.Jobs) >= limit {
		return Entry{}, run.Invalidf("%d jobs have been added, which is the limit: remove one", limit)
	}
	return t.change(ctx, job.Name, func(batch *store.Batch, doc *record) error {
		if doc.Exists() {
			return fmt.Errorf("the job %q %w", job.Name, run.ErrExists)
		}
		doc.Value = Entry{Job: job, Enabled: !job.Disabled}
		return t.planAnew(batch, doc)
	})
}

// existing is change for a job that must exist.
func (c *Cron) existing(ctx context.Context, job string, f func(*table, *store.Batch, *record) error) (Entry, error) {
	t, err := c.running.Get(name)
	if err != nil {
		return Entry{}, err
	}
	return t.change(ctx, job, func(batch *store.Batch, doc *record) error {
		if !doc.Exists() {
			return fmt.Errorf("the job %.64q: %w", job, run.ErrNotFound)
		}
		return f(t, batch, doc)
	})
}

// Remove removes a job that was added, and returns how it stood. A run that is under way goes on, and posts nothing.
func (c *Cron) Remove(ctx context.Context, job string) (Entry, error) {
	return c.existing(ctx, job, func(t *table, batch *store.Batch, doc *record) error {
		if doc.Value.Configured {
			return run.Invalidf("the job %q is in the config: take it out there, or disable it", job)
		}
		t.remove(batch, doc)
		return nil
	})
}

// Enable has a job fire from its next time on.
func (c *Cron) Enable(ctx context.Context, job string) (Entry, error) {
	return c.setEnabled(ctx, job, true)
}

// Disable keeps a job from firing, also after a restart.
func (c *Cron) Disable(ctx context.Context, job string) (Entry, error) {
	return c.setEnabled(ctx, job, false)
}

func (c *Cron) setEnabled(ctx context.Context, job string, enabled bool) (Entry, error) {
	return c.existing(ctx, job, func(t *table, batch *store.Batch, doc *record) error {
		if doc.Value.Enabled == enabled {
			return nil
		}
		doc.Value.Enabled = enabled
		return t.planAnew(batch, doc)
	})
}

// Run fires a job now, even a disabled one, and returns without waiting for it.
func (c *Cron) Run(ctx context.Context, job string) (Entry, error) {
	var on *table
	entry, err := c.existing(ctx, job, func(t *table, batch *store.Batch, doc *record) error {
		if doc.Value.Last.isUnderWay() {
			return fmt.Errorf("the job %q is %s: %w", job, doc.Value.Last, run.ErrBusy)
		}
		on = t
		t.begin(batch, &doc.Value, time.Now().UTC())
		return doc.Put(batch)
	})
	if err == nil {
		on.scheduler.Dispatch(entry.work(), nil)
	}
	return entry, err
}
