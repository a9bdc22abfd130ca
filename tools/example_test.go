package tools_test

import (
	"context"
	"fmt"

	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/core/tool"
	"github.com/agenc-go/agenc/tools"
)

// The registry derives a tool's schema from its input, and words a refusal so that the model can mend its call.
func Example() {
	type Refund struct {
		Order string `json:"order" jsonschema:"the order's id"`
		Cents int64  `json:"cents"`
	}
	refund := tool.New("refund", "Refund an order.", func(context.Context, Refund) (string, error) { return "Refunded.", nil })

	ctx, host := context.Background(), coretest.NewHost() // in place of an agent
	defer host.Close()
	if err := host.Boot(ctx, tools.Module(refund)); err != nil {
		panic(err)
	}
	registry, err := tool.RegistryToken.Resolve(host)
	if err != nil {
		panic(err)
	}
	entry, _ := registry.Lookup("refund")
	fmt.Println(entry.Shape.Validate([]byte(`{"order": "7", "cents": 500}`)))
	fmt.Println(entry.Shape.Validate([]byte(`{"cents": "five"}`)))
	// Output:
	// <nil>
	// "order" is required; "cents" must be an integer, not a string
}
