package scheduler_test

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/core/module"
	"github.com/agenc-go/agenc/core/schedule"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/store/memstore"
	"github.com/agenc-go/agenc/kernel"
	"github.com/agenc-go/agenc/kernel/scheduler"
)

type storeModule struct{ store.Store }

func (storeModule) Manifest() module.Manifest {
	return module.Manifest{Name: "store", Provides: []module.Key{store.Token}}
}

func (m storeModule) Register(_ context.Context, host module.Host) error {
	return store.Token.Provide(host, m.Store)
}

// worker is one process's scheduler, with a log of the jobs that it finished.
type worker struct {
	schedule.Scheduler
	t     *testing.T
	store store.Store
	began time.Time

	mu   sync.Mutex
	done []string
}

// newWorker handles each job with work, and deletes it if that succeeds.
func newWorker(t *testing.T, db store.Store, cfg scheduler.Config, work func(context.Context) error) *worker {
	k := kernel.New(kernel.Options{Agent: "test"}, []module.Module{storeModule{db}, scheduler.New(cfg)})
	require.NoError(t, k.Start(t.Context()))
	t.Cleanup(func() { assert.NoError(t, k.Stop(context.Background())) })
	s, err := kernel.Resolve(k, schedule.Token)
	require.NoError(t, err)
	w := &worker{Scheduler: s, t: t, store: db, began: time.Now()}
	s.Handle("chore", func(ctx context.Context, claim *schedule.Claim) error {
		if err := work(ctx); err != nil {
			return err
		}
		batch := store.Batch{Fence: claim.Lease}
		s.Delete(&batch, claim.Job)
		if err := db.Commit(context.WithoutCancel(ctx), &batch); err != nil {
			return err
		}
		w.mu.Lock()
		defer w.mu.Unlock()
		w.done = append(w.done, fmt.Sprint(claim.Job.ID, "@", time.Since(w.began)))
		return nil
	})
	return w
}

func (w *worker) put(job schedule.Job) schedule.Job {
	job.Kind = "chore"
	var batch store.Batch
	w.Put(&batch, job)
	require.NoError(w.t, w.store.Commit(w.t.Context(), &batch))
	return job
}

func (w *worker) after(d time.Duration) []string {
	time.Sleep(d)
	synctest.Wait()
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.done
}

func takes(d time.Duration) func(context.Context) error {
	return func(ctx context.Context) error {
		select {
		case <-time.After(d):
			return nil
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

func TestDispatchedSweptAndTimedJobs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorker(t, memstore.New(), scheduler.Config{Host: "here"}, takes(0))
		w.put(schedule.Job{ID: "timed", At: time.Now().Add(time.Hour - time.Millisecond)})
		w.put(schedule.Job{ID: "swept", Host: "here"})
		w.Dispatch(w.put(schedule.Job{ID: "pinned", Host: "elsewhere"}), nil)
		w.Dispatch(w.put(schedule.Job{ID: "dispatched"}), nil)
		assert.Equal(t, []string{"dispatched@0s", "swept@1s", "timed@1h0m0s"}, w.after(2*time.Hour))
	})
}

func TestWithoutSweepsOnlyDispatchedJobsRunAndWaitTheirTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorker(t, memstore.New(), scheduler.Config{NoSweep: true, Workers: 1}, takes(100*time.Millisecond))
		w.put(schedule.Job{ID: "ignored"})
		for _, id := range []string{"a", "b", "c"} {
			w.Dispatch(w.put(schedule.Job{ID: id}), nil)
		}
		assert.Equal(t, []string{"a@100ms", "b@200ms", "c@300ms"}, w.after(time.Minute))
	})
}

func TestALongJobKeepsItsLease(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db := memstore.New()
		holder := newWorker(t, db, scheduler.Config{}, takes(time.Minute+time.Millisecond))
		rival := newWorker(t, db, scheduler.Config{}, takes(0))
		holder.Dispatch(holder.put(schedule.Job{ID: "long"}), nil)
		assert.Empty(t, rival.after(2*time.Minute))
		assert.Len(t, holder.after(0), 1)
	})
}

// unreachable is a Store whose renewals are lost until a given time.
type unreachable struct {
	store.Store
	until time.Time
}

func (u unreachable) Renew(ctx context.Context, ttl time.Duration, leases ...store.Lease) ([]store.Lease, error) {
	if time.Now().Before(u.until) {
		return nil, errors.New("partitioned")
	}
	return u.Store.Renew(ctx, ttl, leases...)
}

func TestALapsedLeaseIsTakenWithinFifteenSecondsAndItsHolderIsStopped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db := memstore.New()
		stopped := make(chan error, 1)
		silent := newWorker(t, unreachable{db, time.Now().Add(30 * time.Second)}, scheduler.Config{}, func(ctx context.Context) error {
			stopped <- takes(time.Hour)(ctx)
			return nil // and tries to write all the same
		})
		rival := newWorker(t, db, scheduler.Config{}, takes(0))
		silent.Dispatch(silent.put(schedule.Job{ID: "job"}), nil)
		assert.Len(t, rival.after(15*time.Second), 1)
		assert.Empty(t, silent.after(time.Minute))
		assert.ErrorIs(t, <-stopped, store.ErrFenced)
	})
}

func TestAFailingJobBacksOffAndAPanicHarmsNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		attempts := 0
		w := newWorker(t, memstore.New(), scheduler.Config{}, func(context.Context) error {
			if attempts++; attempts < 5 {
				panic("not yet")
			}
			return nil
		})
		w.Dispatch(w.put(schedule.Job{ID: "job"}), nil)
		assert.Equal(t, []string{"job@15s"}, w.after(time.Minute)) // after 1, 2, 4 and 8 seconds
	})
}

func TestAClaimWhoseReplyWasLostIsReportedAndMadeAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db := coretest.NewFaultyStore(memstore.New(), coretest.Fault{Write: 2, After: true})
		w := newWorker(t, db, scheduler.Config{NoSweep: true}, takes(0))
		told := make(chan error, 1)
		w.Dispatch(w.put(schedule.Job{ID: "job"}), func(err error) { told <- err })
		assert.ErrorIs(t, <-told, coretest.ErrInjected)
		assert.Equal(t, []string{"job@1s"}, w.after(time.Minute))
	})
}
