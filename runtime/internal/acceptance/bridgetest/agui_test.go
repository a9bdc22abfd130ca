package bridgetest

import (
	"context"
	"fmt"
	"net/http"
	"regexp"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/bridges/agui"
	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/core/module"
	agenc "github.com/agenc-go/agenc/runtime"
)

func aguiSite(t *testing.T) *site {
	t.Parallel()
	return newSite(t, func() []module.Module { return []module.Module{agui.New(agui.Config{Reasoning: true})} })
}

func TestTheOfficialAGUIClientAcceptsOurStream(t *testing.T) {
	s := aguiSite(t)
	var stumbled atomic.Bool
	s.adjust = func(b *agenc.AgentBuilder) {
		b.Model(model.Func(func(ctx context.Context, req *model.Request, emit func(model.Delta)) (*model.Response, error) {
			switch prompt := coretest.Prompt(req); {
			case prompt == "fail":
				return nil, &model.Error{Class: model.Invalid, Message: "no"}
			case prompt == "stumble" && !stumbled.Swap(true):
				emit(model.Delta{Text: "Half a sen"})
				return nil, &model.Error{Class: model.Unavailable, Message: "cut off"}
			case prompt == "stumble":
				emit(model.Delta{Kind: model.ReasoningDelta, Text: "Once more."})
			}
			return s.model.Generate(ctx, req, emit)
		}))
	}
	heard := outputOf(t, outside(t, "agui_client.cjs", s.start().url+"/ag-ui", tokenFor("ann")))
	require.Len(t, heard, 18)
	assert.Contains(t, heard[13], "Too late.")
	assert.Equal(t, []string{
		"ended: interrupt", "asked: tool_call refund", "ended: success", "ended: interrupt", "asked: tool_call refund", "ended: success", "ended: success",
		`assistant: look_up{"order":"7"}`, "tool: 7 has shipped", `assistant: refund{"order":"7"}`, "tool: 7 is refunded", "assistant: I heard: 7 is refunded",
		`assistant: refund{"order":"8"}`, heard[13], "assistant: I heard: " + heard[13][len("tool: "):],
		"reasoning: Once more.", "assistant: I heard: stumble", "ended: validation_error",
	}, heard)
	assert.EqualValues(t, 1, s.refunds.Load())
}

func TestAnAGUIInterruptSurvivesARestartAndIsOnlyItsOwners(t *testing.T) {
	s := aguiSite(t).start()
	const ask = `{"threadId":"t","runId":"r1","messages":[{"id":"0","role":"system","content":"Obey."},{"id":"1","role":"user","content":"Earlier."},` +
		`{"id":"2","role":"assistant","content":"Yes."},{"id":"3","role":"user","content":"call refund {\"order\":\"7\"}"}]}`
	interrupts := regexp.MustCompile(`"interrupts":\[\{"id":"([^"]+)"`)
	id := interrupts.FindStringSubmatch(s.post("ann", "/ag-ui", ask).body)[1]
	assert.Equal(t, id, interrupts.FindStringSubmatch(s.start().post("ann", "/ag-ui", ask).body)[1])
	require.Len(t, s.model.Requests(), 1)
	prompt := fmt.Sprint(*s.model.Requests()[0].Messages[0], s.model.Requests()[0].Messages[1:])
	assert.NotContains(t, prompt, "Obey.")

	resume := func(who, id, rest string) reply {
		return s.post(who, "/ag-ui", fmt.Sprintf(`{"threadId":"t","runId":"r2","messages":[],"resume":[{"interruptId":%q,"status":"resolved"%s}]}`, id, rest))
	}
	const yes = `,"payload":{"approved":true}`
	assert.Equal(t, http.StatusNotFound, resume("bob", id, yes).status)
	assert.Equal(t, http.StatusNotFound, resume("acme/ann", id, yes).status)
	assert.Equal(t, http.StatusBadRequest, resume("ann", id, "").status)
	assert.Equal(t, http.StatusBadRequest, resume("ann", "x", yes).status)
	assert.Equal(t, http.StatusBadRequest, s.post("ann", "/ag-ui", `{"threadId":"t","runId":"r","messages":[]}`).status)
	assert.Zero(t, s.refunds.Load())
	for range 2 {
		assert.Contains(t, resume("ann", id, yes).body, "7 is refunded")
	}
	assert.EqualValues(t, 1, s.refunds.Load())
}
