package workflowtest

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"

	"github.com/agenc-go/agenc/kernel/mcp"
	"github.com/agenc-go/agenc/workflow"
)

func TestAStepMayNameAToolOfAnMCPServer(t *testing.T) {
	type query struct {
		Text string `json:"text"`
	}
	library := sdk.NewServer(&sdk.Implementation{Name: "library"}, nil)
	sdk.AddTool(library, &sdk.Tool{Name: "search", Annotations: &sdk.ToolAnnotations{ReadOnlyHint: true}},
		func(_ context.Context, _ *sdk.CallToolRequest, in query) (*sdk.CallToolResult, any, error) {
			return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: "A book on " + in.Text}}}, nil, nil
		})
	server := httptest.NewServer(sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return library }, nil))
	t.Cleanup(server.Close)
	calling := func(name, tool string) *workflow.Workflow[query, string] {
		return workflow.New(name, func(in workflow.Node[query]) text { return workflow.CallNamed[string]("look", tool, in) })
	}
	right, wrong := calling("right", "mcp_library_search"), calling("wrong", "mcp_library_serch")
	health := build(t, builder(right, wrong, mcp.URL("library", server.URL))).Health(t.Context())

	assert.Equal(t, "A book on tides", must(right.Run(t.Context(), query{"tides"}))(t))
	assert.Empty(t, health.Module("workflow_right").Warnings)
	assert.Contains(t, fmt.Sprint(health.Module("workflow_wrong").Warnings), "mcp_library_serch")
	_, err := wrong.Run(t.Context(), query{"tides"})
	assert.ErrorContains(t, err, "mcp_library_serch")
}
