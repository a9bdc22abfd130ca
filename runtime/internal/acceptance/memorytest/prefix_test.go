package memorytest

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/memory/recall"
	"github.com/agenc-go/agenc/memory/sqlite"
	agenc "github.com/agenc-go/agenc/runtime"
	"github.com/agenc-go/agenc/runtime/internal/acceptance/clitest/chatserver"
)

// sent is a request's messages and tools, byte for byte.
type sent struct{ Messages, Tools json.RawMessage }

// tap serves m over Chat Completions. take returns the requests since it was last called.
func tap(t *testing.T, m model.Model) (baseURL string, take func() []sent) {
	behind, err := url.Parse(strings.TrimSuffix(chatserver.Start(t, m), "/v1"))
	require.NoError(t, err)
	var mu sync.Mutex
	var requests []sent
	server := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(behind)
		if r.In.Method != http.MethodPost {
			return
		}
		body, err := io.ReadAll(r.In.Body)
		assert.NoError(t, err)
		r.Out.Body = io.NopCloser(bytes.NewReader(body))
		var request sent
		assert.NoError(t, json.Unmarshal(body, &request))
		mu.Lock()
		defer mu.Unlock()
		requests = append(requests, request)
	}})
	t.Cleanup(server.Close)
	return server.URL + "/v1", func() (taken []sent) {
		mu.Lock()
		defer mu.Unlock()
		taken, requests = requests, nil
		return taken
	}
}

func TestEachRequestBeginsWithTheBytesOfTheOneBefore(t *testing.T) {
	ctx, dir := t.Context(), t.TempDir()
	baseURL, take := tap(t, coretest.Respond(func(req *model.Request) coretest.Reply {
		if len(req.Tools) > 0 && coretest.Step(req) == 0 {
			return coretest.Call("weather", `{ "city": "Tromsø <&>" }`)
		}
		return coretest.Say("Snow.")
	}))
	type place struct {
		City string `json:"city"`
	}
	weather := agenc.NewTool("weather", "", func(context.Context, place) (string, error) { return "−3 °C", nil })
	mem := recall.New(recall.Config{Workspace: dir, SearchTool: "the manual"})
	start := func() *agenc.Agent {
		return build(t, builder().Model(agenc.OpenAICompatible(baseURL, chatserver.Key, chatserver.Model)).
			Instructions("Be brief.").Tools(weather).Store(sqlite.File(filepath.Join(dir, "agent.db"))).Use(mem))
	}

	agent, compared := start(), 0
	var before sent
	for turn, topic := range strings.Fields("kayak cello beagle mortgage allergy garden passport dentist") {
		// What can be recalled changes before every turn.
		news := fmt.Sprintf("My %s has the number %d.", topic, turn)
		require.NoError(t, mem.Remember(ctx, agenc.Scope{Caller: agenc.Caller{ID: "ann"}}, news))
		require.NoError(t, os.WriteFile(filepath.Join(dir, "MEMORY.md"), fmt.Appendf(nil, "- It is day %d.\n", turn), 0o600))
		switch turn {
		case 3:
			require.NoError(t, agent.Close(ctx))
			agent = start()
		case 5:
			_, err := agent.Session("s").Compact(ctx)
			require.NoError(t, err)
			take()
			before.Messages = nil
		}
		res, err := agent.Session("s").Run(ctx, "My "+topic+"?", from("ann"))
		require.NoError(t, err)
		require.False(t, res.Compacted)
		for _, now := range take() {
			require.Contains(t, string(now.Messages), news)
			require.Contains(t, string(now.Tools), "search_documents")
			if before.Tools != nil {
				require.Equal(t, string(before.Tools), string(now.Tools))
			}
			if open := strings.TrimSuffix(string(before.Messages), "]"); open != "" {
				require.Greater(t, len(now.Messages), len(open))
				require.Equal(t, open, string(now.Messages[:len(open)]), "turn %d", turn)
				compared++
			}
			before = now
		}
	}
	assert.Equal(t, 14, compared, "all of the 16 requests but the first, and the first after the compaction")
}
