// Package tuning improves a graph of tasks that recurs, from how its runs went.
// It only calculates: package onchain keeps the records.
//
// [Extract] turns a run into [Features], whose [Outcome] has a score. [Optimize]
// proposes variants and chooses among those with a record. A [Rollout] gets a
// variant its record, beside the baseline, until its verdict is due.
package tuning

import (
	"time"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/workflow/graph"
	"github.com/agenc-go/agenc/workflow/internal/dag"
)

// FeaturesVersion is that of the [Features] that this release writes.
const FeaturesVersion = 1

// Features is the record of a run that has ended.
type Features struct {
	Version int           `json:"version"`
	ID      string        `json:"id"`
	Outline graph.Outline `json:"outline"`
	// Branching is the mean number of children of the nodes that have any.
	Branching  float64                `json:"branching"`
	Kinds      map[chain.TaskKind]int `json:"kinds"`
	Edges      map[chain.Edge]int     `json:"edges"`
	MeanReward float64                `json:"meanReward"` // in the unit of Cost
	Rows       []Row                  `json:"rows"`
	Outcome    Outcome                `json:"outcome"`
}

// Row is how one node fared.
type Row struct {
	Name    string         `json:"name"`
	State   chain.State    `json:"state"`
	Kind    chain.TaskKind `json:"kind"`
	Reward  uint64         `json:"reward,string"`
	Parents int            `json:"parents"`
	Elapsed time.Duration  `json:"elapsed"` // from its posting
	// RolledBack means that it was funded, and then called off.
	RolledBack bool `json:"rolledBack,omitempty"`
	// Contested means that an answer to it was turned down or disputed.
	Contested bool `json:"contested,omitempty"`
}

// Outcome is how a run fared. The rates are shares of its nodes.
type Outcome struct {
	Success bool          `json:"success"`
	Elapsed time.Duration `json:"elapsed"`
	// Cost is the rewards that were paid, in SOL. A token's units count as lamports.
	Cost         float64 `json:"cost"`
	Completion   float64 `json:"completion"`
	Failure      float64 `json:"failure"`
	Cancellation float64 `json:"cancellation"`
	Rollback     float64 `json:"rollback"`
	Disagreement float64 `json:"disagreement"`
	Conformance  float64 `json:"conformance"`
}

// Extract describes a run of a valid graph. It fills in each row's Kind, Reward and Parents.
func Extract(g chain.Graph, rows []Row, elapsed time.Duration) Features {
	g = dag.Normal(g)
	f := Features{Version: FeaturesVersion, ID: g.ID, Outline: graph.Describe(g), Kinds: map[chain.TaskKind]int{}, Edges: map[chain.Edge]int{}}
	children, nodes, parents := map[string]bool{}, map[string]chain.Node{}, dag.Parents(g)
	for _, l := range g.Links {
		f.Edges[l.Edge]++
		children[l.From] = true
	}
	f.Branching = float64(len(g.Links)) / float64(max(len(children), 1))
	for _, n := range g.Nodes {
		nodes[n.Name] = n
		f.Kinds[n.Kind]++
		f.MeanReward += inSOL(n.Reward) / float64(len(g.Nodes))
	}
	o := Outcome{Elapsed: elapsed}
	for _, row := range rows {
		row.Kind, row.Reward, row.Parents = nodes[row.Name].Kind, nodes[row.Name].Reward, len(parents[row.Name])
		if f.Rows = append(f.Rows, row); row.State == chain.Done {
			o.Cost += inSOL(row.Reward)
		}
	}
	rate := func(holds func(Row) bool) (n float64) {
		for _, row := range rows {
			if holds(row) {
				n++
			}
		}
		return n / float64(len(g.Nodes))
	}
	in := func(s chain.State) func(Row) bool { return func(r Row) bool { return r.State == s } }
	o.Completion, o.Failure, o.Cancellation = rate(in(chain.Done)), rate(in(chain.Failed)), rate(in(chain.Withdrawn))
	o.Rollback, o.Disagreement = rate(func(r Row) bool { return r.RolledBack }), rate(func(r Row) bool { return r.Contested })
	o.Success = o.Completion == 1
	o.Conformance = max(0, o.Completion-0.45*o.Failure-0.20*o.Cancellation-0.20*o.Rollback-0.15*o.Disagreement)
	f.Outcome = o
	return f
}

func inSOL(units uint64) float64 { return float64(units) / float64(chain.SOL) }

// Score rates an outcome from 0 to 1.
func (o Outcome) Score() float64 {
	lower := func(value, scale float64) float64 { return 1 / (1 + value/scale) }
	score := 0.25*o.Conformance + 0.15*lower(o.Elapsed.Seconds(), 60) + 0.10*lower(o.Cost, 1) +
		0.10*lower(o.Rollback, 0.1) + 0.05*lower(o.Disagreement, 0.1)
	if o.Success {
		score += 0.35
	}
	return score
}
