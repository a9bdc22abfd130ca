package mcp_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/kernel/mcp"
)

func ExampleURL() {
	type Place struct {
		City string `json:"city"`
	}
	weather := sdk.NewServer(&sdk.Implementation{Name: "weather"}, nil)
	sdk.AddTool(weather, &sdk.Tool{Name: "forecast"}, func(_ context.Context, _ *sdk.CallToolRequest, in Place) (*sdk.CallToolResult, any, error) {
		return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: "Rain in " + in.City}}}, nil, nil
	})
	server := httptest.NewServer(sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return weather }, nil))
	defer server.Close()

	ctx, host := context.Background(), coretest.NewHost() // in a program: builder.Use
	defer host.Close()
	if err := host.Boot(ctx, mcp.URL("weather", server.URL)); err != nil {
		panic(err)
	}
	fmt.Println(host.Call(ctx, "mcp_weather_forecast", `{"city":"Lyon"}`))
	// Output: Rain in Lyon <nil>
}
