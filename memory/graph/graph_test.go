package graph_test

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/store/memstore"
	"github.com/agenc-go/agenc/memory/graph"
	"github.com/agenc-go/agenc/memory/internal/anystore"
)

var manual = []graph.Source{{Type: graph.Manual}}

func put(t *testing.T, g graph.Graph, nodes ...graph.Node) {
	for _, n := range nodes {
		_, err := g.Put(t.Context(), n)
		require.NoError(t, err)
	}
}

func ids(t *testing.T, g graph.Graph, q graph.Query) string {
	nodes, err := g.Query(t.Context(), q)
	require.NoError(t, err)
	var list []string
	for _, n := range nodes {
		list = append(list, n.ID)
	}
	return strings.Join(list, " ")
}

func TestQueriesEdgesAndForgetting(t *testing.T) {
	anystore.Each(t, func(t *testing.T, s store.Store) {
		ctx, g := t.Context(), graph.Open(s, "g/")
		old := graph.Node{ID: "old", Content: "The fee is 5.", Sources: manual, Confidence: 0.9, Tags: []string{"fee"}, Session: "a"}
		put(t, g, old,
			graph.Node{ID: "new", Content: "The fees are 7.", Sources: []graph.Source{{Type: graph.ToolOutput}}, Session: "b", Task: "t"},
			graph.Node{ID: "sky", Content: "It rains.", Sources: manual, Session: "a"})
		for want, q := range map[string]graph.Query{
			"old new sky": {}, "old new": {Text: "fee"}, "old sky": {Session: "a"}, "old": {Tags: []string{"fee"}},
			"new": {Task: "t", Source: graph.ToolOutput}, "": {MinConfidence: 0.95},
		} {
			assert.Equal(t, want, ids(t, g, q))
		}

		require.NoError(t, g.Link(ctx, "new", graph.Supersedes, "old"))
		require.NoError(t, g.Link(ctx, "new", graph.Contradicts, "sky"))
		put(t, g, old)
		assert.Equal(t, "new", ids(t, g, graph.Query{}))
		assert.Equal(t, "old new", ids(t, g, graph.Query{Disputed: true, Limit: 2}))
		assert.ErrorIs(t, g.Link(ctx, "new", graph.Supports, "missing"), store.ErrNotFound)
		assert.ErrorContains(t, g.Link(ctx, "new", "likes", "old"), "supersedes")

		require.NoError(t, g.ForgetSession(ctx, "a"))
		left, err := g.Get(ctx, "new")
		require.NoError(t, err)
		assert.Empty(t, left.Edges)
		require.NoError(t, g.Remove(ctx, "new"))
		docs, err := s.Scan(ctx, store.Range{})
		require.NoError(t, err)
		assert.Empty(t, docs)
	})
}

func TestConfidenceHalvesEachWeek(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := graph.Open(memstore.New(), "g/")
		put(t, g, graph.Node{ID: "a", Content: "x", Sources: []graph.Source{{Type: graph.ToolOutput}}})
		time.Sleep(7 * 24 * time.Hour)
		n, err := g.Get(t.Context(), "a")
		require.NoError(t, err)
		assert.InDelta(t, 0.4, n.Confidence, 1e-9)

		put(t, g, graph.Node{ID: "fresh", Content: "x", Sources: manual}, graph.Node{ID: "weak", Content: "x", Sources: manual, Confidence: 0.1})
		pruned, err := g.Prune(t.Context(), 0.2, 24*time.Hour)
		require.NoError(t, err)
		assert.Equal(t, 2, pruned)
		assert.Equal(t, "fresh", ids(t, g, graph.Query{}))
	})
}

func TestABadFactIsRefused(t *testing.T) {
	for says, n := range map[string]graph.Node{
		"content":    {Sources: manual},
		"one source": {Content: "x"},
		"rumour":     {Content: "x", Sources: []graph.Source{{Type: "rumour"}}},
		"0 to 1":     {Content: "x", Sources: manual, Confidence: 80},
	} {
		_, err := graph.Open(memstore.New(), "g/").Put(t.Context(), n)
		assert.ErrorContains(t, err, says)
	}
}
