package tuning_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/workflow/graph"
	"github.com/agenc-go/agenc/workflow/internal/dag"
	"github.com/agenc-go/agenc/workflow/tuning"
)

func diamond() chain.Graph {
	g := chain.Graph{Links: []chain.Link{
		{From: "a", To: "b", Edge: chain.Data}, {From: "a", To: "c", Edge: chain.Proof},
		{From: "b", To: "d", Edge: chain.Ordering}, {From: "c", To: "d", Edge: chain.Data},
	}}
	for _, name := range []string{"a", "b", "c", "d"} {
		g.Nodes = append(g.Nodes, chain.Node{Name: name, Posting: chain.Posting{Spec: []byte(`{}`), Reward: chain.SOL / 2, Capabilities: 1, Within: time.Hour}})
	}
	return g
}

func TestARunsFeaturesAndScoreFollowTheFormulas(t *testing.T) {
	f := tuning.Extract(diamond(), []tuning.Row{
		{Name: "a", State: chain.Done, Contested: true}, {Name: "b", State: chain.Done},
		{Name: "c", State: chain.Failed}, {Name: "d", State: chain.Withdrawn, RolledBack: true},
	}, 3*time.Minute)

	assert.Equal(t, map[chain.Edge]int{chain.Data: 2, chain.Ordering: 1, chain.Proof: 1}, f.Edges)
	assert.InDeltaSlice(t, []float64{4.0 / 3, 0.5, 1, 2}, []float64{f.Branching, f.MeanReward, f.Outcome.Cost, float64(f.Rows[3].Parents)}, 1e-9)
	assert.InDelta(t, 0.25, f.Outcome.Conformance, 1e-9) // 0.5 less a quarter of 0.45+0.20+0.20+0.15
	assert.InDelta(t, 0.0625+0.0375+0.05+0.15/3.5, f.Outcome.Score(), 1e-9)
	assert.InDelta(t, 1, tuning.Outcome{Success: true, Conformance: 1}.Score(), 1e-9)
}

func noHistory(chain.Hash) ([]tuning.Outcome, error) { return nil, nil }

func TestVariantsAreValidDistinctAndWithinBounds(t *testing.T) {
	fixed := func(g chain.Graph) []chain.Link {
		return slices.DeleteFunc(dag.Normal(g).Links, func(l chain.Link) bool { return l.Edge == chain.Ordering })
	}
	for seed := range uint64(30) {
		search := tuning.Search{Seed: seed, Budget: seed % 2 * 22 * chain.SOL / 10}
		p, err := tuning.Optimize(diamond(), search, time.Now(), noHistory)
		require.NoError(t, err)
		again, _ := tuning.Optimize(diamond(), search, time.Now(), noHistory)
		require.Equal(t, p, again)
		hashes := map[chain.Hash]bool{}
		for _, c := range p.Candidates {
			require.Empty(t, graph.Check(c.Graph, time.Now()), c.Change)
			require.Equal(t, fixed(diamond()), fixed(c.Graph), c.Change)
			require.LessOrEqual(t, graph.Describe(c.Graph).Reward(""), max(search.Budget, 2*chain.SOL))
			hashes[graph.Hash(c.Graph)] = true
		}
		require.Len(t, hashes, 9)
		require.Equal(t, graph.Hash(diamond()), p.Candidates[p.Chosen].Hash, "what is untested is never chosen")
	}
}

func TestAVariantIsChosenOnlyOnItsRecord(t *testing.T) {
	first, err := tuning.Optimize(diamond(), tuning.Search{}, time.Now(), noHistory)
	require.NoError(t, err)
	record := map[chain.Hash][]tuning.Outcome{first.Candidates[2].Hash: {{Success: true}}, first.Candidates[5].Hash: {{}}}
	chosen := func() int {
		p, err := tuning.Optimize(diamond(), tuning.Search{}, time.Now(), func(h chain.Hash) ([]tuning.Outcome, error) { return record[h], nil })
		require.NoError(t, err)
		return p.Chosen
	}
	assert.Zero(t, chosen(), "the graph itself has no record")
	record[first.Candidates[0].Hash] = []tuning.Outcome{{Success: true}, {}}
	assert.Equal(t, 2, chosen())
}

func TestACanaryGetsAFifthAndIsJudgedByItsMargins(t *testing.T) {
	r, inCanary := tuning.Rollout{Name: "r", Stage: tuning.Canary}, 0
	for i := range 5000 {
		if r.Route(fmt.Sprint(i)) == &r.Variant {
			inCanary++
		}
	}
	assert.InDelta(t, 1000, inCanary, 100)

	r.Baseline = tuning.Arm{Runs: 20, Failures: 2, Seconds: 200, Cost: 20}
	for want, variants := range map[tuning.Stage][]tuning.Arm{
		tuning.Canary:     {{Runs: 19, Failures: 19}},
		tuning.Promoted:   {{Runs: 20, Failures: 4, Seconds: 240, Cost: 30}},
		tuning.RolledBack: {{Runs: 20, Failures: 5}, {Runs: 20, Seconds: 241}, {Runs: 20, Cost: 31}},
	} {
		for _, r.Variant = range variants {
			stage, _ := r.Verdict()
			assert.Equal(t, want, stage, "%+v", r.Variant)
		}
	}
}
