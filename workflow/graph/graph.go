// Package graph checks, orders and hashes a graph of tasks, without touching the chain.
//
// [Check] lists every fault. For a graph that has none, [Describe] gives its order
// and its cost, and [Hash] a name that does not depend on the order of its parts.
package graph

import (
	"cmp"
	"encoding/json"
	"maps"
	"math/bits"
	"slices"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/workflow/internal/dag"
)

// Hash identifies what a valid graph asks for, whatever its ID and the order of its parts.
func Hash(g chain.Graph) chain.Hash {
	g.ID = ""
	text, _ := json.Marshal(dag.Normal(g)) // a valid graph encodes
	return chain.HashOf(text)
}

// Outline is what running a graph would come to.
type Outline struct {
	Nodes   int             `json:"nodes"`
	Links   int             `json:"links"`
	Roots   int             `json:"roots"`
	Depth   int             `json:"depth"` // nodes in the longest chain
	Order   []string        `json:"order"`
	Rewards []chain.Balance `json:"rewards"` // by mint, without decimals
	Hash    chain.Hash      `json:"hash"`
}

// Describe outlines a valid graph.
func Describe(g chain.Graph) Outline {
	o := Outline{Nodes: len(g.Nodes), Links: len(g.Links), Order: dag.Order(g), Hash: Hash(g)}
	o.Rewards, _ = rewards(g)
	parents, depths := dag.Parents(g), map[string]int{}
	for _, name := range o.Order {
		if len(parents[name]) == 0 {
			o.Roots++
		}
		for _, l := range parents[name] {
			depths[name] = max(depths[name], depths[l.From])
		}
		depths[name]++
		o.Depth = max(o.Depth, depths[name])
	}
	return o
}

// Reward returns the sum of the rewards in a mint.
func (o Outline) Reward(mint chain.Address) uint64 {
	if i := slices.IndexFunc(o.Rewards, func(b chain.Balance) bool { return b.Mint == mint }); i >= 0 {
		return o.Rewards[i].Units
	}
	return 0
}

func rewards(g chain.Graph) (totals []chain.Balance, overflow bool) {
	sums := map[chain.Address]uint64{}
	for _, n := range g.Nodes {
		mint := cmp.Or(n.Mint, g.Mint)
		sum, carry := bits.Add64(sums[mint], n.Reward, 0)
		sums[mint], overflow = sum, overflow || carry != 0
	}
	for _, mint := range slices.Sorted(maps.Keys(sums)) {
		totals = append(totals, chain.Balance{Mint: mint, Units: sums[mint]})
	}
	return totals, overflow
}
