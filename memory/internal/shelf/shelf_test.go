package shelf

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/store/memstore"
	"github.com/agenc-go/agenc/memory/internal/anystore"
)

func put(t *testing.T, c *Shelves, s Shelf, key, text string) {
	require.NoError(t, c.Edit(t.Context(), s, func(e *Edit) error { return e.Put(Item{Key: key, Text: text}) }))
}

func texts(t *testing.T, c *Shelves, s Shelf) (list []string) {
	require.NoError(t, c.Read(t.Context(), s, func(x *Index) {
		for item := range x.Backward() {
			list = append(list, item.Text)
		}
	}))
	return list
}

func TestACacheFollowsOtherReplicas(t *testing.T) {
	anystore.Each(t, func(t *testing.T, db store.Store) {
		const s = Shelf("s/")
		r, want := rand.New(rand.NewPCG(3, 4)), map[string]string{}
		replicas := []*Shelves{New(db, "", 1<<20), New(db, "", 1<<20), New(db, "", 1<<20)}
		for step := range 400 {
			c, folder := replicas[r.IntN(3)], fmt.Sprint(r.IntN(2))
			switch r.IntN(4) {
			case 0:
				require.NoError(t, c.Remove(t.Context(), s, s.Folder(folder), nil))
				maps.DeleteFunc(want, func(key, _ string) bool { return strings.HasPrefix(key, s.Folder(folder).Prefix) })
			case 1:
				require.ElementsMatch(t, slices.Collect(maps.Values(want)), texts(t, c, s), "step %d", step)
			default:
				key := s.Key(folder, fmt.Sprint(r.IntN(3)))
				want[key] = fmt.Sprint(step)
				put(t, c, s, key, want[key])
			}
		}
	})
}

func TestACacheThatFellBehindTheKeptChangesReloads(t *testing.T) {
	const s = Shelf("s/")
	db := memstore.New()
	reader, writer := New(db, "", 1<<20), New(db, "", 1<<20)
	put(t, writer, s, s.Key("f", "first"), "x")
	require.Len(t, texts(t, reader, s), 1)
	for i := range 2 * keptChanges {
		put(t, writer, s, s.Key("f", fmt.Sprint(i)), "x")
	}
	assert.Len(t, texts(t, reader, s), 2*keptChanges+1)
	records, err := db.Read(t.Context(), s.changes(), store.Span{})
	require.NoError(t, err)
	assert.Less(t, len(records), keptChanges+10)
}

func TestTheCacheIsBounded(t *testing.T) {
	c := New(memstore.New(), "", 10_000)
	for range 2 {
		for i := range 100 {
			s := Shelf(fmt.Sprint(i, "/"))
			put(t, c, s, s.Key("f", "k"), string(s))
			require.Equal(t, []string{string(s)}, texts(t, c, s))
			require.LessOrEqual(t, c.Bytes(), 10_000)
		}
	}
	assert.Less(t, len(c.open), 10)
}
