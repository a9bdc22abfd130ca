package graph_test

import (
	"context"
	"fmt"

	"github.com/agenc-go/agenc/core/store/memstore"
	"github.com/agenc-go/agenc/memory/graph"
)

func ExampleOpen() {
	ctx, db := context.Background(), memstore.New()
	defer db.Close()
	facts := graph.Open(db, "facts/")

	for id, content := range map[string]string{"old": "The office is in Porto.", "new": "The office is in Lisbon."} {
		_, err := facts.Put(ctx, graph.Node{ID: id, Content: content, Sources: []graph.Source{{Type: graph.Manual}}})
		if err != nil {
			panic(err)
		}
	}
	if err := facts.Link(ctx, "new", graph.Supersedes, "old"); err != nil {
		panic(err)
	}
	found, err := facts.Query(ctx, graph.Query{Text: "Where is the office?"})
	if err != nil {
		panic(err)
	}
	for _, fact := range found {
		fmt.Printf("%s %.1f\n", fact.Content, fact.Confidence)
	}
	// Output: The office is in Lisbon. 0.6
}
