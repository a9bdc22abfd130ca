// Package anystore runs a test on each of the three Stores.
package anystore

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/store/memstore"
	"github.com/agenc-go/agenc/memory/redis"
	"github.com/agenc-go/agenc/memory/redis/redistest"
	"github.com/agenc-go/agenc/memory/sqlite"
)

// Each calls test with an empty Store of each kind.
func Each(t *testing.T, test func(t *testing.T, s store.Store)) {
	t.Run("in process", func(t *testing.T) { test(t, memstore.New()) })
	t.Run("sqlite", func(t *testing.T) { test(t, Open(t, sqlite.File(filepath.Join(t.TempDir(), "test.db")))) })
	t.Run("redis", func(t *testing.T) { test(t, Open(t, redis.URL(redistest.Start(t).URL))) })
}

// Open returns a Store that is closed when the test ends.
func Open(t *testing.T, opener store.Opener) store.Store {
	t.Helper()
	s, err := opener.Open(t.Context())
	require.NoError(t, err)
	t.Cleanup(func() { _ = s.Close() }) // the test may have closed it
	return s
}
