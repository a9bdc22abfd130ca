package mcpserver_test

import (
	"context"
	"errors"
	"fmt"
	"net/http/httptest"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/core/tool"
	"github.com/agenc-go/agenc/kernel/mcpserver"
)

// noEngine stands where an agent has its engine, which listing does not need.
type noEngine struct{ run.Engine }

// Of the agent's two tools, clients are offered one, and another with which to finish a call that waited for approval.
func Example() {
	ctx, host := context.Background(), coretest.NewHost() // in a program: builder.Use
	defer host.Close()
	done := func(context.Context, struct{}) (string, error) { return "done", nil }
	offer := mcpserver.New(mcpserver.Config{Tools: []string{"track"}, ToolsOnly: true})
	err := errors.Join(run.Token.Provide(host, noEngine{}),
		tool.Offer(host, tool.New("track", "Find an order.", done).ReadOnly(), tool.New("refund", "Refund an order.", done)), host.Boot(ctx, offer))
	if err != nil {
		panic(err)
	}
	server := httptest.NewServer(offer)
	defer server.Close()

	session, err := sdk.NewClient(&sdk.Implementation{Name: "editor"}, nil).Connect(ctx, &sdk.StreamableClientTransport{Endpoint: server.URL}, nil)
	if err != nil {
		panic(err)
	}
	defer session.Close()
	for offered, err := range session.Tools(ctx, nil) {
		fmt.Println(offered.Name, err)
	}
	// Output:
	// agenc_result <nil>
	// track <nil>
}
