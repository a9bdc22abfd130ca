//go:build cgo

package sqlite

import (
	"context"
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/memory/storetest"
)

func tempPath(t testing.TB) string { return filepath.Join(t.TempDir(), "agent.db") }

func open(t testing.TB, path string, opts ...Option) *database {
	t.Helper()
	s, err := File(path, opts...).Open(t.Context())
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, s.Close()) })
	return s.(*database)
}

// outside opens the file as another program would.
func outside(t testing.TB, path string, statements ...string) *sql.DB {
	t.Helper()
	db, err := sql.Open("sqlite3", path)
	require.NoError(t, err)
	t.Cleanup(func() { db.Close() })
	db.SetMaxOpenConns(1)
	for _, statement := range statements {
		_, err := db.Exec(statement)
		require.NoError(t, err)
	}
	return db
}

func appendTo(ctx context.Context, s store.Store, stream string, expect int64, size int) error {
	var batch store.Batch
	batch.Append(stream, expect, make([]byte, size))
	return s.Commit(ctx, &batch)
}

func count(t testing.TB, s store.Store, stream string) int {
	t.Helper()
	records, err := s.Read(t.Context(), stream, store.Span{})
	require.NoError(t, err)
	return len(records)
}

func TestConformance(t *testing.T) {
	storetest.TestStore(t, func(t *testing.T) store.Opener { return File(tempPath(t)) })
}

func TestCommitsAreFullySynced(t *testing.T) {
	level, err := open(t, tempPath(t)).writer.number("PRAGMA synchronous")
	require.NoError(t, err)
	assert.EqualValues(t, 2, level)
}

func TestALockedDatabaseStillReadsAndSaysWhyItCannotWrite(t *testing.T) {
	path := tempPath(t)
	lease, err := open(t, path).Acquire(t.Context(), "x", "me", time.Hour)
	require.NoError(t, err)
	locker := outside(t, path, "BEGIN IMMEDIATE")
	impatient, patient := open(t, path, BusyTimeout(20*time.Millisecond)), open(t, path, BusyTimeout(time.Hour))

	assert.ErrorContains(t, appendTo(t.Context(), impatient, "s", 0, 1), "locked for 20ms: end its transaction")
	_, err = patient.Acquire(t.Context(), "x", "you", time.Hour)
	assert.Equal(t, &store.HeldError{Lease: lease}, err)

	waiter := make(chan error)
	go func() { waiter <- appendTo(t.Context(), patient, "s", 0, 1) }()
	for range 2 { // as the leader or behind it
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
		assert.ErrorIs(t, appendTo(ctx, patient, "s", 0, 1), context.DeadlineExceeded)
		cancel()
	}
	require.NoError(t, locker.Close())
	assert.NoError(t, <-waiter)
}

func TestEachBatchOfAGroupSucceedsOrFailsAlone(t *testing.T) {
	for name, tooLarge := range map[string]bool{"one transaction": false, "one batch fills the disk": true} {
		t.Run(name, func(t *testing.T) {
			db := open(t, tempPath(t), MaxSize(1<<20))
			batches := make([]store.Batch, 20)
			for i := range batches {
				batches[i].Append("s", store.AnyVersion, nil)
			}
			batches[3].Append("t", 7, nil)
			batches[4].Fence.Name = "lost"
			if tooLarge {
				batches[5].Put("k", 0, make([]byte, 2<<20))
			}
			framesBefore := walSize(t, db)

			errs := make([]error, len(batches))
			var group sync.WaitGroup
			db.mu.Lock()
			for i := range batches {
				group.Go(func() { errs[i] = db.Commit(t.Context(), &batches[i]) })
			}
			assert.Eventually(t, func() bool {
				db.queue.mu.Lock()
				defer db.queue.mu.Unlock()
				return len(db.queue.waiting) == len(batches)-1
			}, 10*time.Second, time.Millisecond)
			db.mu.Unlock()
			group.Wait()

			assert.ErrorIs(t, errs[3], store.ErrConflict)
			assert.ErrorIs(t, errs[4], store.ErrFenced)
			failed := 2
			if tooLarge {
				assert.ErrorContains(t, errs[5], "the disk is full, or the database has reached its limit")
				failed++
			} else {
				assert.Less(t, walSize(t, db)-framesBefore, int64(4*4096), "the pages were logged once")
			}
			for _, err := range append(errs[:3], errs[3+failed:]...) {
				assert.NoError(t, err)
			}
			assert.Equal(t, len(batches)-failed, count(t, db, "s"))
		})
	}
}

func walSize(t *testing.T, db *database) int64 {
	info, err := os.Stat(db.Path + "-wal")
	require.NoError(t, err)
	return info.Size()
}

func TestAFullDatabaseWorksAgainOnceThereIsRoom(t *testing.T) {
	db := open(t, tempPath(t), MaxSize(1<<20))
	require.NoError(t, appendTo(t.Context(), db, "old", 0, 700<<10))
	require.ErrorContains(t, appendTo(t.Context(), db, "new", 0, 700<<10), "free some space")
	var batch store.Batch
	batch.DeleteStream("old", 1)
	require.NoError(t, db.Commit(t.Context(), &batch))
	assert.NoError(t, appendTo(t.Context(), db, "new", 0, 700<<10))
}

func TestAWriteThatSQLiteForbidsNamesTheMend(t *testing.T) {
	db := open(t, tempPath(t))
	require.NoError(t, db.writer.exec("PRAGMA query_only = ON"))
	assert.ErrorIs(t, appendTo(t.Context(), db, "s", 0, 1), errReadOnly)
}

func TestLaterWritesDeleteExpiredDocuments(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db := open(t, tempPath(t))
		var batch store.Batch
		for i := range sweepSize + 10 {
			batch.PutFor(fmt.Sprint(i), 0, nil, time.Hour)
		}
		batch.PutFor("later", 0, nil, 2*time.Hour)
		require.NoError(t, db.Commit(t.Context(), &batch))
		time.Sleep(time.Hour)
		for i := range int64(2) {
			require.NoError(t, appendTo(t.Context(), db, "s", i, 1))
		}
		left, err := db.writer.number("SELECT count(*) FROM documents")
		require.NoError(t, err)
		assert.EqualValues(t, 1, left)
	})
}

func TestPollsOnlyWhileWatchedAndWakesOnlyTheConcerned(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path := tempPath(t)
		db, other := open(t, path), open(t, path)
		var calls atomic.Int64
		for round := range int64(2) {
			stop, stopQuiet := db.Watch("s", func(int64) { calls.Add(1) }), db.Watch("quiet", func(int64) { calls.Add(100) })
			require.NoError(t, appendTo(t.Context(), other, "s", round, 1))
			time.Sleep(pollInterval + 1)
			assert.Equal(t, round+1, calls.Load())
			require.NoError(t, appendTo(t.Context(), other, "unwatched", round, 1))
			time.Sleep(time.Second)
			assert.Equal(t, round+1, calls.Load())
			stop()
			stopQuiet()
			time.Sleep(time.Second)
			db.poller.mu.Lock()
			assert.Nil(t, db.poller.timer)
			db.poller.mu.Unlock()
		}
	})
}

func TestCloseAmidUseLosesNoAcknowledgedWrite(t *testing.T) {
	path := tempPath(t)
	db := open(t, path)
	var acknowledged atomic.Int64
	var group sync.WaitGroup
	for range 16 {
		group.Go(func() {
			var err error
			for err == nil {
				if err = appendTo(t.Context(), db, "s", store.AnyVersion, 1); err == nil {
					acknowledged.Add(1)
					_, err = db.Read(t.Context(), "s", store.Span{Limit: 1})
				}
			}
			assert.ErrorIs(t, err, store.ErrClosed)
		})
	}
	assert.Eventually(t, func() bool { return acknowledged.Load() > 100 }, 30*time.Second, time.Millisecond)
	require.NoError(t, db.Close())
	group.Wait()
	assert.NoFileExists(t, path+"-wal")
	assert.EqualValues(t, acknowledged.Load(), count(t, open(t, path), "s"))
}

func TestCheckNoticesWhatHappensToTheFile(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no modes, and removes no open file")
	}
	db := open(t, tempPath(t))
	warnings, err := db.Check(t.Context())
	require.NoError(t, err)
	assert.Empty(t, warnings)

	require.NoError(t, os.Chmod(db.Path, 0o644))
	warnings, _ = db.Check(t.Context())
	assert.Contains(t, fmt.Sprint(warnings), "chmod it to 600")

	require.NoError(t, os.Remove(db.Path))
	_, err = db.Check(t.Context())
	assert.ErrorContains(t, err, "removed or replaced")
}
