package graph_test

import (
	"fmt"
	"time"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/workflow/graph"
)

func Example() {
	posting := chain.Posting{Spec: []byte(`{}`), Reward: chain.SOL / 10, Capabilities: chain.Compute, Within: time.Hour}
	report := chain.Graph{
		Nodes: []chain.Node{{Name: "write", Posting: posting}, {Name: "find", Posting: posting}},
		Links: []chain.Link{{From: "find", To: "write"}},
	}
	outline := graph.Describe(report)
	fmt.Println(outline.Order, outline.Depth, outline.Reward(""))

	report.Links = append(report.Links, chain.Link{From: "write", To: "find"})
	report.Nodes[0].Reward = 0
	fmt.Println(graph.Check(report, time.Now()).Err())
	// Output:
	// [find write] 2 200000000
	// the graph cannot run:
	// - node "write": its reward is zero
	// - these nodes are in a cycle, or wait for one: find, write
}
