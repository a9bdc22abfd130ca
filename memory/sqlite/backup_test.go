//go:build cgo

package sqlite_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/memory/sqlite"
)

func TestABackupOfABusyStoreIsOfOneMoment(t *testing.T) {
	dir := t.TempDir()
	path, backup := filepath.Join(dir, "live.db"), filepath.Join(dir, "it's a", "backup?.db")
	db, err := sqlite.File(path).Open(t.Context())
	require.NoError(t, err)
	commit := func(n int64) error {
		var batch store.Batch
		batch.Append("log", n-1, []byte("x"))
		batch.Put("count", store.AnyVersion, fmt.Append(nil, n))
		return db.Commit(t.Context(), &batch)
	}
	require.NoError(t, commit(1))
	busy, rest := context.WithCancel(t.Context())
	var writing sync.WaitGroup
	writing.Go(func() {
		for n := int64(2); busy.Err() == nil; n++ {
			assert.NoError(t, commit(n))
		}
	})
	require.NoError(t, sqlite.Backup(t.Context(), path, backup))
	require.ErrorContains(t, sqlite.Backup(t.Context(), path, backup), "never replaces")
	rest()
	writing.Wait()

	_, err = sqlite.Restore(t.Context(), backup, path)
	require.ErrorContains(t, err, "is in use")
	require.NoError(t, db.Close())
	whole, err := os.ReadFile(backup)
	require.NoError(t, err)
	for _, bad := range [][]byte{nil, []byte("not a database, though long enough to be taken for one"), whole[:len(whole)-4096]} {
		require.NoError(t, os.WriteFile(backup+".bad", bad, 0o600))
		_, err = sqlite.Restore(t.Context(), backup+".bad", path)
		require.Error(t, err)
	}
	left, _ := filepath.Glob(path + "*")
	require.Equal(t, []string{path}, left, "a refusal leaves all as it was")

	require.NoError(t, os.WriteFile(path, []byte("damaged beyond any hope of reading"), 0o600))
	kept, err := sqlite.Restore(t.Context(), backup, path)
	require.NoError(t, err)
	assert.FileExists(t, kept)
	db, err = sqlite.File(path).Open(t.Context())
	require.NoError(t, err)
	defer db.Close()
	records, err := db.Read(t.Context(), "log", store.Span{})
	require.NoError(t, err)
	count, err := db.Get(t.Context(), "count")
	require.NoError(t, err)
	assert.Equal(t, fmt.Sprint(len(records)), string(count.Value))
	warnings, err := db.Check(t.Context())
	require.NoError(t, err)
	assert.Empty(t, warnings, "it is its owner's alone")
}
