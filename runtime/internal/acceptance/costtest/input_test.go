//go:build unix

package costtest

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/core/coretest"
	contract "github.com/agenc-go/agenc/core/gateway"
	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/core/module"
	"github.com/agenc-go/agenc/kernel/config"
	"github.com/agenc-go/agenc/kernel/gateway"
	agenc "github.com/agenc-go/agenc/runtime"
	"github.com/agenc-go/agenc/tools/skills"
)

// inputs are the design's bounded kinds of input, each with a size just within its limit.
var inputs = []struct {
	name string
	work workload
	size int
}{
	{"message", message, 4_000_000}, {"attachment", attachment, 26_000_000}, {"arguments", arguments, 4_000_000}, {"depth", depth, 120},
	{"event", event, 16_000_000}, {"webhook", webhook, 1_000_000}, {"config", configFile, 1_000_000}, {"skill", skillFile, 1_000_000},
}

// BenchmarkTenfoldInput reports what the largest input costs, as a multiple of a tenth of it.
func BenchmarkTenfoldInput(b *testing.B) {
	for _, in := range inputs {
		b.Run(in.name, func(b *testing.B) { compareTenfold(b, in.work, in.size/10, 1) })
	}
}

func TestTheLargestOfEachInputIsTaken(t *testing.T) {
	for _, in := range inputs {
		t.Run(in.name, func(t *testing.T) { in.work(t, in.size)() })
	}
}

func prose(size int) string { return strings.Repeat("Grüße, \"all\"\n", size/15) }

// roomy is an agent that shortens nothing, and whose model keeps no record.
func roomy(replies ...coretest.Reply) *agenc.AgentBuilder {
	return agenc.NewAgentBuilder("roomy").Limits(agenc.Limits{ContextWindow: 1 << 26}).
		Model(model.Func(func(_ context.Context, req *model.Request, _ func(model.Delta)) (*model.Response, error) {
			reply := replies[coretest.Step(req)]
			return &model.Response{Message: model.Message{Role: model.Assistant, Text: reply.Text, Calls: slices.Clone(reply.Calls)}}, nil
		}))
}

func running(tb testing.TB, b *agenc.AgentBuilder, text string, options ...agenc.RunOption) func() {
	agent := build(tb, b)
	return func() {
		res, err := agent.Run(tb.Context(), text, options...)
		require.NoError(tb, err)
		require.False(tb, len(res.Calls) > 0 && res.Calls[0].IsError, res.Calls)
	}
}

func message(tb testing.TB, size int) func() {
	return running(tb, roomy(coretest.Say("Yes.")), prose(size))
}

func attachment(tb testing.TB, size int) func() {
	return running(tb, roomy(coretest.Say("Yes.")), "Look.", agenc.WithFiles(agenc.File{MediaType: "image/png", Data: make([]byte, size)}))
}

func calling(tb testing.TB, value string) func() {
	keep := agenc.NewTool("keep", "Keep a value.", func(context.Context, struct {
		Value any `json:"value"`
	}) (string, error) {
		return "kept", nil
	})
	return running(tb, roomy(coretest.Call("keep", `{"value":`+value+`}`), coretest.Say("Yes.")).Tools(keep), "Go.")
}

func arguments(tb testing.TB, size int) func() {
	return calling(tb, "["+strings.Repeat(`{"id":1234567,"a":"b"},`, size/23)+"0]")
}

func depth(tb testing.TB, levels int) func() {
	return calling(tb, strings.Repeat(`{"a":`, levels)+"0"+strings.Repeat("}", levels))
}

func event(tb testing.TB, size int) func() {
	stream := []byte(`data: {"choices":[{"delta":{"content":"` + strings.Repeat("a word ", size/7) + `"},"finish_reason":"stop"}]}` + "\n\ndata: [DONE]\n\n")
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		_, _ = w.Write(stream) // the run fails without it
	}))
	tb.Cleanup(server.Close)
	return running(tb, roomy().Model(agenc.OpenAICompatible(server.URL, "", "any")), "Go.")
}

// listener is a module with a webhook.
type listener struct{}

func (listener) Manifest() module.Manifest { return module.Manifest{Name: "listener"} }

func (listener) Register(_ context.Context, host module.Host) error {
	return contract.Webhooks.Add(host, contract.Webhook{Method: http.MethodPost, Path: "/listener", Handle: func(_ context.Context, _ http.ResponseWriter, _ *http.Request, body []byte) error {
		return json.Unmarshal(body, new([]int))
	}})
}

func webhook(tb testing.TB, size int) func() {
	gw, body := gateway.New(gateway.Config{}), "["+strings.Repeat("1234,", size/5)+"0]"
	build(tb, roomy().Use(gw, listener{}))
	return func() {
		answer := httptest.NewRecorder()
		gw.ServeHTTP(answer, httptest.NewRequest(http.MethodPost, "http://localhost/webhooks/listener", strings.NewReader(body)))
		require.Equal(tb, http.StatusOK, answer.Code)
	}
}

func configFile(tb testing.TB, size int) func() {
	type settings struct {
		Groups []map[string]struct {
			Command string   `json:"command" validate:"required"`
			Args    []string `json:"args"`
		} `json:"groups" validate:"dive,dive"`
	}
	text := []byte("groups:\n")
	for i := 0; len(text) < size; i++ {
		if i%1500 == 0 { // near the most keys that may stand side by side
			text = append(text, "-\n"...)
		}
		text = fmt.Appendf(text, "  s%07d: # a comment\n    command: npx\n    args: [a, b]\n", i)
	}
	return func() {
		_, err := config.File[settings]{}.Parse(text)
		require.NoError(tb, err)
	}
}

func skillFile(tb testing.TB, size int) func() {
	text := "---\nname: long\ndescription: Long.\n---\n" + prose(size)
	return func() {
		_, err := skills.Parse(strings.NewReader(text))
		require.NoError(tb, err)
	}
}
