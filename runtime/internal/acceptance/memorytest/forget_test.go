package memorytest

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/store/memstore"
	"github.com/agenc-go/agenc/memory/embed"
	"github.com/agenc-go/agenc/memory/graph"
	"github.com/agenc-go/agenc/memory/recall"
	agenc "github.com/agenc-go/agenc/runtime"
)

// documents returns the keys and values that the memory has in db.
func documents(t *testing.T, db store.Store) string {
	var all strings.Builder
	for doc, err := range store.Documents(t.Context(), db, store.Range{Prefix: "test/memory/"}) {
		require.NoError(t, err)
		all.WriteString(doc.Key + " " + string(doc.Value) + "\n")
	}
	return all.String()
}

func TestForgettingASessionTakesItsMemoriesVectorsFactsAndLogs(t *testing.T) {
	onDurableStores(t, func(t *testing.T, opener store.Opener) {
		ctx, dir := t.Context(), t.TempDir()
		db, err := opener.Open(ctx)
		require.NoError(t, err)
		t.Cleanup(func() { require.NoError(t, db.Close()) })
		mem := recall.New(recall.Config{Workspace: dir, DailyLogs: true, Embedder: embed.OpenAICompatible(startEmbedder(t).url, "", "animals")})
		a := listen(t, builder().Store(store.Borrow(db)).Use(mem))
		a.prompt(a.Session("kept"), "My kayak is red.", from("ann"))
		require.NoError(t, mem.Flush(ctx))
		stored, logged := documents(t, db), files(t, dir)
		require.Contains(t, stored, `"vector"`)

		a.prompt(a.Session("doomed"), fact, from("ann"))
		_, err = mem.Condense(ctx, "", "doomed")
		require.NoError(t, err)
		require.NoError(t, mem.Flush(ctx))
		require.Contains(t, files(t, dir), fact)
		require.Contains(t, documents(t, db), string(graph.Materialization))

		require.NoError(t, a.Session("doomed").Forget(ctx))
		assert.Equal(t, stored, documents(t, db))
		assert.Equal(t, logged, files(t, dir))
		prompt := a.prompt(a.Session("new"), "My beagle and my kayak?", from("ann"))
		assert.NotContains(t, prompt, "Pretzel")
		assert.Contains(t, prompt, "is red")
	})
}

func TestForgettingAPersonLeavesTheOthers(t *testing.T) {
	ctx, dir, db := t.Context(), t.TempDir(), memstore.New()
	mem := recall.New(recall.Config{Workspace: dir, DailyLogs: true})
	a := listen(t, builder().Store(store.Borrow(db)).Use(mem))
	a.prompt(a.Session("private"), fact, from("annika"))
	a.prompt(a.Session("team"), "Pretzel ate my report.", from("annika"), agenc.InGroup())
	a.prompt(a.Session("team"), "My kayak is red.", from("bob"), agenc.InGroup())
	require.NoError(t, mem.Flush(ctx))
	require.Contains(t, documents(t, db), "Pretzel")

	require.NoError(t, mem.ForgetPerson(ctx, "", "annika"))
	for _, left := range []string{documents(t, db), files(t, dir)} {
		assert.NotContains(t, left, "Pretzel")
		assert.NotContains(t, left, "annika")
		assert.Contains(t, left, "My kayak is red.")
	}
	history, err := a.Session("private").History(ctx)
	require.NoError(t, err)
	assert.Empty(t, history)
}

func TestAOneOffLeavesNothingInAStoreInMemory(t *testing.T) {
	db, mem := memstore.New(), recall.New(recall.Config{})
	a := listen(t, builder().Store(store.Borrow(db)).Use(mem))
	for range 20 {
		_, err := a.Run(t.Context(), fact, from("ann"))
		require.NoError(t, err)
	}
	a.close()
	assert.Empty(t, documents(t, db))
}
