package kv_test

import (
	"encoding/json"
	"errors"
	"math"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/memory/internal/anystore"
	"github.com/agenc-go/agenc/memory/kv"
)

func TestMap(t *testing.T) {
	anystore.Each(t, func(t *testing.T, s store.Store) {
		ctx := t.Context()
		t.Run("prefixes are literal, and Clear keeps to its space", func(t *testing.T) {
			m, neighbour := kv.Open[bool](s, "a/"), kv.Open[bool](s, "ab/")
			require.NoError(t, neighbour.Set(ctx, "x", true, 0))
			all := []string{"", "%", "%x", "*", "*x", "_", "_x", "x", "x/y", "é"}
			for _, key := range all {
				require.NoError(t, m.Set(ctx, key, true, 0))
			}
			for prefix, want := range map[string][]string{"": all, "%": all[1:3], "*": all[3:5], "_": all[5:7], "x/": {"x/y"}} {
				keys, err := m.Keys(ctx, prefix)
				require.NoError(t, err)
				assert.Equal(t, want, keys)
			}
			require.NoError(t, m.Clear(ctx))
			left, err := s.Scan(ctx, store.Range{Prefix: "a"})
			require.NoError(t, err)
			require.Len(t, left, 1)
			assert.Equal(t, "ab/x", left[0].Key)
		})
		t.Run("integers keep their bits, and deleted or expired keys are gone", func(t *testing.T) {
			m := kv.Open[any](s, "b/")
			require.NoError(t, m.Set(ctx, "big", uint64(math.MaxUint64), time.Hour))
			value, _, err := m.Get(ctx, "big")
			require.NoError(t, err)
			assert.Equal(t, json.Number("18446744073709551615"), value)
			require.NoError(t, m.Delete(ctx, "big"))
			_, _, err = m.Get(ctx, "big")
			assert.ErrorIs(t, err, store.ErrNotFound)

			require.NoError(t, m.Set(ctx, "brief", 1, time.Millisecond))
			assert.Eventually(t, func() bool { has, err := m.Has(ctx, "brief"); return err == nil && !has }, 10*time.Second, time.Millisecond)
		})
		t.Run("concurrent counters lose nothing", func(t *testing.T) {
			m := kv.Open[int](s, "c/")
			var group sync.WaitGroup
			for range 8 {
				group.Go(func() {
					for done := 0; done < 5; {
						n, version, _ := m.Get(ctx, "n")
						if err := m.CompareAndSet(ctx, "n", version, n+1, 0); !errors.Is(err, store.ErrConflict) {
							assert.NoError(t, err)
							done++
						}
					}
				})
			}
			group.Wait()
			n, _, err := m.Get(ctx, "n")
			require.NoError(t, err)
			assert.Equal(t, 40, n)
		})
		t.Run("a newer release's value is refused", func(t *testing.T) {
			var batch store.Batch
			batch.Put("d/k", store.Absent, []byte(`{"v":2,"value":"x"}`))
			require.NoError(t, s.Commit(ctx, &batch))
			_, _, err := kv.Open[int](s, "d/").Get(ctx, "k")
			assert.ErrorContains(t, err, "upgrade")
		})
		require.NoError(t, s.Close())
		_, err := kv.Open[int](s, "c/").Has(ctx, "n")
		assert.ErrorIs(t, err, store.ErrClosed)
	})
}
