package coretest

import (
	"context"
	"encoding/json"
	"errors"
	"sync"
	"time"

	"github.com/agenc-go/agenc/core/schedule"
	"github.com/agenc-go/agenc/core/store"
)

// Sweep works once on each job that is due, without a lease, and returns the handlers' errors.
func (h *Host) Sweep(ctx context.Context) (failures error) {
	for kind, handler := range h.jobs.handlers.Range {
		jobs, err := h.jobs.Due(ctx, kind.(string))
		for _, job := range jobs {
			err = errors.Join(err, handler.(schedule.Handler)(ctx, &schedule.Claim{Job: job}))
		}
		failures = errors.Join(failures, err)
	}
	return failures
}

// scheduler keeps the jobs of a [Host] in its Store.
type scheduler struct {
	host     *Host
	handlers sync.Map
}

func jobsOf(kind string) string { return "jobs/" + kind + "/" }

func jobKey(job schedule.Job) string {
	return jobsOf(job.Kind) + job.At.UTC().Format(time.RFC3339Nano) + "/" + job.ID
}

func (s *scheduler) Handle(kind string, h schedule.Handler) func() {
	s.handlers.Store(kind, h)
	return func() { s.handlers.Delete(kind) }
}

func (*scheduler) Put(batch *store.Batch, job schedule.Job) {
	value, _ := json.Marshal(job) // plain data
	batch.Put(jobKey(job), store.AnyVersion, value)
}

func (*scheduler) Delete(batch *store.Batch, job schedule.Job) {
	batch.Delete(jobKey(job), store.AnyVersion)
}

func (*scheduler) Dispatch(schedule.Job, func(error)) {}
func (*scheduler) Host() string                       { return "" }

func (s *scheduler) Due(ctx context.Context, kind string) (due []schedule.Job, _ error) {
	db, err := store.Token.Resolve(s.host)
	if err != nil {
		return nil, err
	}
	docs, err := db.Scan(ctx, store.Range{Prefix: jobsOf(kind)})
	for _, doc := range docs {
		var job schedule.Job
		if err = errors.Join(err, json.Unmarshal(doc.Value, &job)); !job.At.After(time.Now()) {
			due = append(due, job)
		}
	}
	return due, err
}
