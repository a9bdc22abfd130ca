package recall_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/core/store/memstore"
	"github.com/agenc-go/agenc/memory/recall"
)

const beagle = "The beagle is Pretzel."

var byMeaning = recall.Query{Text: "dog", Mode: recall.Vector}

func (a *agent) warnings() []string {
	warnings, err := a.Check(a.t.Context())
	require.NoError(a.t, err)
	return warnings
}

func TestWhatIsStoredWhileTheEmbedderIsDownIsEmbeddedLater(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		embedder := &animals{}
		embedder.down.Store(true)
		a := boot(t, memstore.New(), recall.Config{Embedder: embedder}, nil)
		a.say(in("a", "ann"), beagle)
		assert.ErrorContains(t, a.Flush(t.Context()), "connection refused")
		assert.Equal(t, []string{beagle}, a.find(in("b", "ann"), recall.Query{Text: "Pretzel"}))
		assert.Len(t, a.warnings(), 1)

		embedder.down.Store(false)
		time.Sleep(time.Minute)
		assert.Empty(t, a.warnings())
		assert.Equal(t, []string{beagle}, a.find(in("b", "ann"), byMeaning))
	})
}

func TestASilentEmbedderHoldsUpOneReplyBriefly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		embedder := &animals{}
		embedder.silent.Store(true)
		a := boot(t, memstore.New(), recall.Config{Embedder: embedder}, nil)
		require.NoError(t, a.Remember(t.Context(), in("", "ann"), beagle))
		began := time.Now()
		for range 5 {
			assert.Contains(t, a.brief(in("b", "ann"), "Who is Pretzel?"), beagle)
		}
		require.NoError(t, a.host.Close())
		assert.Equal(t, 2*time.Second, time.Since(began))
	})
}

func TestVectorsPersistAndThoseOfAnotherModelOrSizeAreMadeAgain(t *testing.T) {
	db, ann := memstore.New(), in("", "ann")
	first := boot(t, db, recall.Config{Embedder: &animals{}}, nil)
	require.NoError(t, first.Remember(t.Context(), ann, beagle))
	require.NoError(t, first.host.Close())

	same := &animals{}
	a := boot(t, db, recall.Config{Embedder: same}, nil)
	assert.Equal(t, []string{beagle}, a.find(ann, byMeaning))
	require.NoError(t, a.host.Close())
	assert.EqualValues(t, 1, same.texts.Load(), "only the query")

	for _, embedder := range []*animals{{name: "2"}, {name: "2", padding: 5}} {
		a := boot(t, db, recall.Config{Embedder: embedder}, nil)
		assert.Empty(t, a.find(ann, byMeaning))
		a.flush()
		assert.Equal(t, []string{beagle}, a.find(ann, byMeaning))
		require.NoError(t, a.host.Close())
	}
}

func TestATextThatTheModelRefusesHoldsUpNoOther(t *testing.T) {
	a, ann := boot(t, memstore.New(), recall.Config{Embedder: &animals{}}, nil), in("", "ann")
	require.NoError(t, a.Remember(t.Context(), ann, "unspeakable", beagle))
	a.flush()
	assert.Equal(t, []string{beagle}, a.find(ann, byMeaning))
	assert.Equal(t, []string{"unspeakable"}, a.find(ann, recall.Query{Text: "unspeakable"}))
	assert.Empty(t, a.warnings())
}
