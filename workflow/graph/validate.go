package graph

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/workflow/internal/dag"
)

// MaxNodes bounds a graph, all of which is one record.
const MaxNodes = 1000

// The program's limits.
const (
	furthestDeadline = 365 * 24 * time.Hour
	longestReview    = 7 * 24 * time.Hour
	mostWorkers      = 4
	topReputation    = 10_000
)

// Faults is everything that is wrong with a graph. It is a [chain.ErrInvalid].
type Faults []string

func (f Faults) Error() string { return "the graph cannot run:\n- " + strings.Join(f, "\n- ") }

// Unwrap returns [chain.ErrInvalid].
func (Faults) Unwrap() error { return chain.ErrInvalid }

// Err returns nil if there are no faults.
func (f Faults) Err() error {
	if len(f) == 0 {
		return nil
	}
	return f
}

// Check returns g's faults, at the chain's time. It does not look at the ID.
func Check(g chain.Graph, now time.Time) Faults {
	var f dag.Findings
	g = dag.Normal(g)
	f.Require(1 <= len(g.Nodes) && len(g.Nodes) <= MaxNodes, "it has %d nodes: give 1 to %d", len(g.Nodes), MaxNodes)
	known := map[string]bool{}
	for _, n := range g.Nodes {
		f.Require(n.Name != "", "a node has no name")
		f.Require(n.Name == "" || !known[n.Name], "two nodes are named %q", n.Name)
		known[n.Name] = true
		for _, fault := range checkNode(n.Posting, now) {
			f.Require(false, "node %q: %s", n.Name, fault)
		}
	}
	checkLinks(&f, g, known)
	_, overflow := rewards(g)
	f.Require(!overflow, "its rewards add up to more than 64 bits hold")
	return Faults(f)
}

func checkNode(p chain.Posting, now time.Time) (f dag.Findings) {
	f.Require(json.Valid(p.Spec) && bytes.HasPrefix(p.Spec, []byte("{")), "its spec must be a JSON object")
	f.Require(p.Reward > 0, "its reward is zero")
	f.Require(p.Capabilities != 0, "it needs at least one capability")
	f.Require(0 <= p.MinReputation && p.MinReputation <= topReputation, "its least reputation must be 0 to %d", topReputation)
	f.Require(slices.Contains([]chain.TaskKind{chain.Exclusive, chain.Collaborative, chain.Competitive}, p.Kind),
		"its kind is %q: give exclusive, collaborative or competitive", p.Kind)
	f.Require(1 <= p.Workers && p.Workers <= mostWorkers, "it has %d workers: give 1 to %d", p.Workers, mostWorkers)
	f.Require(p.Workers <= 1 || p.Kind != chain.Exclusive, "an exclusive task has one worker")
	f.Require(p.Mint == "" || p.Kind != chain.Competitive, "a competitive task pays in SOL")
	f.Require(p.Review == 0 || time.Second <= p.Review && p.Review <= longestReview, "its time for review must be 1 second to 7 days")
	f.Require(p.Parent == "" && p.Edge == "", "its parent comes from the graph's links")

	left := p.Within
	if left == 0 {
		left = p.Deadline.Sub(now)
	}
	if p.Deadline.IsZero() == (p.Within == 0) {
		f.Require(false, "it needs either a deadline or a time within which it is due")
	} else {
		f.Require(time.Second <= left && left <= furthestDeadline, "its deadline must be in the next 365 days")
	}
	return f
}

func checkLinks(f *dag.Findings, g chain.Graph, known map[string]bool) {
	parents, proofs := map[string]int{}, map[string]int{}
	for i, l := range g.Links {
		for _, end := range []string{l.From, l.To} {
			f.Require(known[end], "the link from %q to %q: there is no node %q", l.From, l.To, end)
		}
		f.Require(l.From != l.To, "node %q is linked to itself", l.To)
		f.Require(i == 0 || l.From != g.Links[i-1].From || l.To != g.Links[i-1].To, "%q is linked to %q twice", l.From, l.To)
		f.Require(slices.Contains([]chain.Edge{chain.Data, chain.Ordering, chain.Proof}, l.Edge),
			"the link from %q to %q is of the kind %q: give data, ordering or proof", l.From, l.To, l.Edge)
		if l.Edge == chain.Proof {
			proofs[l.To]++
			f.Require(proofs[l.To] != 2, "node %q has several proof parents, and the chain records one", l.To)
		}
		parents[l.To]++
		f.Require(!g.Eager || parents[l.To] != 2, "node %q has several parents, which an eager graph cannot wait for", l.To)
	}
	for _, name := range dag.Order(g) {
		delete(known, name)
	}
	var stuck []string
	for _, n := range g.Nodes {
		if known[n.Name] {
			stuck = append(stuck, n.Name)
		}
	}
	f.Require(stuck == nil, "these nodes are in a cycle, or wait for one: %s", strings.Join(stuck, ", "))
}
