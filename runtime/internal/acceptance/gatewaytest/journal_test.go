package gatewaytest

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/store/memstore"
	"github.com/agenc-go/agenc/kernel/gateway/api"
)

func TestASessionKeepsItsOwnerAndOneLineThroughCompaction(t *testing.T) {
	db := store.Borrow(memstore.New())
	first := secured(t, builder().Store(db))
	ctx, ann := t.Context(), first.as("ann")
	sent := say(t, ann, strings.Repeat("é", 100)+"\nand more")
	for range 8 {
		answerOf(t, ann, sayIn(t, ann, sent.Session, strings.Repeat("word ", 200)).Run)
	}
	_, err := first.Session(sent.Session).Compact(ctx)
	require.NoError(t, err)
	require.NoError(t, first.Close(ctx))

	ann = secured(t, builder().Store(db)).as("ann") // which reads only the snapshot and what follows it
	answerOf(t, ann, sayIn(t, ann, sent.Session, "again").Run)
	listed, err := ann.Sessions(ctx, api.Page{})
	require.NoError(t, err)
	require.Len(t, listed.Sessions, 1)
	assert.Equal(t, strings.Repeat("é", 60)+"…", listed.Sessions[0].Label)
	assert.Equal(t, 10, listed.Sessions[0].Turns)
	assert.Contains(t, stored(until(t, ann.Log(ctx, sent.Session, 0), "")), run.Compacted)
}

func TestForgettingADamagedSessionLeavesNothingListed(t *testing.T) {
	db := memstore.New()
	s := secured(t, builder().Store(store.Borrow(db)))
	ctx, ann := t.Context(), s.as("ann")
	sent := say(t, ann, "hi")
	answerOf(t, ann, sent.Run)
	var damage store.Batch
	damage.Append(store.Space("").Key("test", "engine", "journals", "default", sent.Session), store.AnyVersion, []byte("{"))
	require.NoError(t, db.Commit(ctx, &damage))

	_, err := ann.Session(ctx, sent.Session)
	require.ErrorContains(t, err, "the agent's log says why")
	require.NoError(t, s.as("op", "execute").Forget(ctx, sent.Session))
	left, err := db.Scan(context.Background(), store.Range{})
	require.NoError(t, err)
	assert.Empty(t, left)
}
