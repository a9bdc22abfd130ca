package recall

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"

	"github.com/agenc-go/agenc/core/module"
)

var errQueueFull = errors.New("the memory's queue is full, so this is not remembered: raise its Queue setting")

// job must be safe to run again after it was cancelled.
type job func(context.Context) error

// queue runs jobs in order, off the path of a reply.
type queue struct {
	jobs        chan job
	log         *slog.Logger
	lost        atomic.Int64
	interrupted job // what work was doing when it was stopped
	finished    chan struct{}
}

func newQueue(size int, log *slog.Logger) *queue {
	return &queue{jobs: make(chan job, size), log: log, finished: make(chan struct{})}
}

// add never waits.
func (q *queue) add(j job) error {
	select {
	case q.jobs <- j:
		return nil
	default:
		q.lost.Add(1)
		return errQueueFull
	}
}

func (q *queue) work(ctx context.Context) error {
	for {
		select {
		case <-ctx.Done():
			return nil
		case j := <-q.jobs:
			err := j(ctx)
			if err != nil && ctx.Err() != nil {
				q.interrupted = j
				return nil
			}
			q.report(ctx, err)
		}
	}
}

func (q *queue) report(ctx context.Context, err error) {
	if err != nil {
		q.lost.Add(1)
		q.log.WarnContext(ctx, "something was not remembered", "error", err)
	}
}

// flush waits for the jobs that have been added so far.
func (q *queue) flush(ctx context.Context) error {
	reached := make(chan struct{})
	for jobs := q.jobs; ; {
		select {
		case jobs <- func(context.Context) error { close(reached); return nil }:
			jobs = nil
		case <-reached:
			return nil
		case <-q.finished:
			return fmt.Errorf("%w: the memory has stopped", module.ErrUnavailable)
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// finish runs what is left once work has returned.
func (q *queue) finish(ctx context.Context) error {
	defer close(q.finished)
	before := q.lost.Load()
	if q.interrupted != nil {
		q.report(ctx, q.interrupted(ctx))
	}
	for range len(q.jobs) {
		q.report(ctx, (<-q.jobs)(ctx))
	}
	if lost := q.lost.Load() - before; lost > 0 {
		return fmt.Errorf("%d turns or summaries were not remembered: the log says why", lost)
	}
	return nil
}
