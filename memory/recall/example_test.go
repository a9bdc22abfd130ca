package recall_test

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/memory/recall"
)

// What a person has said is recalled in their other sessions, and in nobody else's.
func Example() {
	ctx, host, mem := context.Background(), coretest.NewHost(), recall.New(recall.Config{})
	defer host.Close()
	if err := errors.Join(model.Token.Provide(host, coretest.Script()), host.Boot(ctx, mem)); err != nil {
		panic(err)
	}
	scope := func(session, person string) identity.Scope {
		return identity.Scope{Tenant: "acme", Session: session, Caller: identity.Caller{ID: person}}
	}

	// An agent does this by itself after each run.
	if err := mem.Remember(ctx, scope("monday", "ann"), "Ann's beagle is called Pretzel."); err != nil {
		panic(err)
	}
	for _, person := range []string{"ann", "bob"} {
		recalled, err := mem.Recall(ctx, scope("tuesday with "+person, person), "What is the beagle called?")
		if err != nil {
			panic(err)
		}
		fmt.Println(person, len(recalled.Hits), strings.Contains(recalled.Block, "Pretzel"))
	}
	// Output:
	// ann 1 true
	// bob 0 false
}

func ExampleLibrary() {
	ctx, host, mem := context.Background(), coretest.NewHost(), recall.New(recall.Config{SearchTool: "the terms of sale"})
	defer host.Close()
	if err := errors.Join(model.Token.Provide(host, coretest.Script()), host.Boot(ctx, mem)); err != nil {
		panic(err)
	}

	err := mem.Library().Add(ctx,
		recall.Document{ID: "returns.md", Text: "Goods may be returned within 30 days."},
		recall.Document{ID: "shipping.md", Text: "Parcels leave on Mondays."},
	)
	if err != nil {
		panic(err)
	}
	hits, err := mem.Library().Search(ctx, recall.Query{Text: "Can I return it?"})
	if err != nil {
		panic(err)
	}
	for _, hit := range hits {
		fmt.Println(hit.Document, hit.Text)
	}
	// Output: returns.md Goods may be returned within 30 days.
}
