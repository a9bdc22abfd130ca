package main

import (
	"context"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/core/model"
)

func TestAQuestionIsResearchedOnce(t *testing.T) {
	var searches atomic.Int32
	library := mcp.NewServer(&mcp.Implementation{Name: "library"}, nil)
	mcp.AddTool(library, &mcp.Tool{Name: "search", Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true}},
		func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, any, error) {
			searches.Add(1)
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: `{"claim":"Mites.","source":"page 4"}`}}}, nil, nil
		})
	server := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return library }, nil))
	defer server.Close()
	researcher := coretest.Respond(func(req *model.Request) coretest.Reply {
		switch prompt := coretest.Prompt(req); {
		case strings.Contains(prompt, "Split this"):
			assert.Empty(t, req.Tools)
			return coretest.Say(`{"value":["Pests?","Food?"]}`)
		case strings.Contains(prompt, "Write a report"):
			return coretest.Say(`{"summary":"It is mites.","findings":` + prompt[strings.Index(prompt, "[{"):strings.Index(prompt, "}]")] + `}]}`)
		case coretest.Step(req) == 0:
			return coretest.Call("mcp_library_search", "{}")
		}
		return coretest.Say(req.Messages[len(req.Messages)-1].Text)
	})

	database, found := filepath.Join(t.TempDir(), "research.db"), finding{"Mites.", "page 4"}
	for range 2 {
		written, err := research(t.Context(), researcher, server.URL, database, "Why are bees declining?")
		require.NoError(t, err)
		assert.Equal(t, report{"It is mites.", []finding{found, found}}, written)
	}
	assert.EqualValues(t, 2, searches.Load())
}
