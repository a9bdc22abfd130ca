package memorytest

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/memory"
	"github.com/agenc-go/agenc/memory/embed"
	"github.com/agenc-go/agenc/memory/recall"
	"github.com/agenc-go/agenc/memory/sqlite"
	agenc "github.com/agenc-go/agenc/runtime"
)

var key, otherKey = strings.Repeat("a1", 32), strings.Repeat("b2", 32)

func TestEncryptionLeavesAKnownPhraseInNoFile(t *testing.T) {
	for _, encrypted := range []bool{false, true} { // the plain run shows that the phrase can be found
		ctx, dir := t.Context(), t.TempDir()
		db := sqlite.File(filepath.Join(dir, "agent.db"))
		if encrypted {
			db = memory.Encrypted(db, key)
		}
		mem := recall.New(recall.Config{Workspace: dir, Embedder: embed.OpenAICompatible(startEmbedder(t).url, "", "animals")})
		reply := coretest.Say(`{"facts":[{"text":"Pretzel is a beagle.","name":"Pretzel"}]}`)
		agent := build(t, builder().Store(db).Use(mem).Model(coretest.Script(reply)))
		chat := agent.Session("s")
		_, err := chat.Run(ctx, fact, from("ann"), agenc.WithFiles(agenc.File{Name: "Pretzel.txt", Data: []byte(fact)}))
		require.NoError(t, err)
		_, err = mem.Condense(ctx, "", "s")
		require.NoError(t, err)
		require.NoError(t, chat.Reset(ctx))
		require.NoError(t, mem.Library().Add(ctx, recall.Document{ID: "Pretzel.md", Title: "Pretzel", Text: fact}))
		require.NoError(t, mem.Flush(ctx))

		written := files(t, dir) // with the write-ahead log
		require.NoError(t, agent.Close(ctx))
		assert.Equal(t, !encrypted, strings.Contains(strings.ToLower(written+files(t, dir)), "pretzel"))
	}
}

func TestOnlyTheRightKeyBuildsTheAgent(t *testing.T) {
	onDurableStores(t, func(t *testing.T, db store.Opener) {
		a := listen(t, builder().Store(memory.Encrypted(db, key)).Use(recall.New(recall.Config{})))
		a.prompt(a.Session("1"), fact, from("ann"))
		a.close()
		for _, wrong := range []store.Opener{memory.Encrypted(db, otherKey), db} {
			_, err := builder().Model(coretest.Script()).Store(wrong).Use(recall.New(recall.Config{})).Build(t.Context())
			require.ErrorIs(t, err, memory.ErrWrongKey)
		}
		a = listen(t, builder().Store(memory.Encrypted(db, key)).Use(recall.New(recall.Config{})))
		assert.Contains(t, a.prompt(a.Session("2"), "Who is Pretzel?", from("ann")), fact)
	})
}

func TestAnAlteredMemoryIsAnErrorAndAWarning(t *testing.T) {
	ctx, ann := t.Context(), agenc.Scope{Caller: agenc.Caller{ID: "ann"}}
	db, mem := sqlite.File(filepath.Join(t.TempDir(), "agent.db")), recall.New(recall.Config{})
	a := listen(t, builder().Store(memory.Encrypted(db, key)).Use(mem))
	require.NoError(t, mem.Remember(ctx, ann, fact))
	a.close()

	raw, err := db.Open(ctx)
	require.NoError(t, err)
	docs, err := raw.Scan(ctx, store.Range{Prefix: "test/memory/"})
	require.NoError(t, err)
	require.Len(t, docs, 1)
	docs[0].Value[20]++
	var batch store.Batch
	batch.Put(docs[0].Key, store.AnyVersion, docs[0].Value)
	require.NoError(t, raw.Commit(ctx, &batch))
	require.NoError(t, raw.Close())

	a = listen(t, builder().Store(memory.Encrypted(db, key)).Use(mem))
	_, err = mem.Search(ctx, ann, recall.Query{Text: "beagle"})
	require.ErrorIs(t, err, memory.ErrAltered)
	a.prompt(a.Session("s"), "Who is Pretzel?", from("ann"))
	require.NoError(t, mem.Flush(ctx))
	assert.Contains(t, fmt.Sprint(a.Health(ctx)), "went without its memories")
}
