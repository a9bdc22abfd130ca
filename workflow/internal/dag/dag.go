// Package dag normalises and orders a graph of tasks.
package dag

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	"github.com/agenc-go/agenc/core/chain"
)

// Normal returns a copy of g with its defaults filled in, and its parts in one
// order. Two graphs that mean the same have the same normal form.
func Normal(g chain.Graph) chain.Graph {
	g.Nodes, g.Links = slices.Clone(g.Nodes), slices.Clone(g.Links)
	for i := range g.Nodes {
		n := &g.Nodes[i]
		n.Mint, n.Kind, n.Workers = cmp.Or(n.Mint, g.Mint), cmp.Or(n.Kind, chain.Exclusive), cmp.Or(n.Workers, 1)
		n.Deadline, n.Spec = n.Deadline.UTC(), sorted(n.Spec)
	}
	for i := range g.Links {
		g.Links[i].Edge = cmp.Or(g.Links[i].Edge, chain.Data)
	}
	g.Mint = ""
	slices.SortStableFunc(g.Nodes, func(a, b chain.Node) int { return cmp.Compare(a.Name, b.Name) })
	slices.SortStableFunc(g.Links, func(a, b chain.Link) int { return cmp.Or(cmp.Compare(a.To, b.To), cmp.Compare(a.From, b.From)) })
	return g
}

// sorted returns JSON with its keys in order. What is not JSON is left for graph.Check to report.
func sorted(text json.RawMessage) json.RawMessage {
	var value any
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	if !json.Valid(text) || decoder.Decode(&value) != nil {
		return text
	}
	text, _ = json.Marshal(value) // it came from JSON
	return text
}

// Parents returns the links that lead to each node.
func Parents(g chain.Graph) map[string][]chain.Link {
	parents := map[string][]chain.Link{}
	for _, l := range g.Links {
		parents[l.To] = append(parents[l.To], l)
	}
	return parents
}

// Order returns the nodes' names with each after its parents, and ties going
// to the smaller name. It leaves out those that are in a cycle, or wait for one.
func Order(g chain.Graph) (order []string) {
	awaited, children := map[string]int{}, map[string][]string{}
	for _, n := range g.Nodes {
		awaited[n.Name] = 0
	}
	for _, l := range g.Links {
		_, from := awaited[l.From]
		if _, to := awaited[l.To]; from && to && l.From != l.To {
			awaited[l.To]++
			children[l.From] = append(children[l.From], l.To)
		}
	}
	ready := slices.DeleteFunc(slices.Sorted(maps.Keys(awaited)), func(name string) bool { return awaited[name] > 0 })
	for len(ready) > 0 {
		next := ready[0]
		order, ready = append(order, next), ready[1:]
		for _, child := range children[next] {
			if awaited[child]--; awaited[child] == 0 {
				at, _ := slices.BinarySearch(ready, child)
				ready = slices.Insert(ready, at, child)
			}
		}
	}
	return order
}
