package bridgetest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/bridges/a2a"
	"github.com/agenc-go/agenc/core/module"
	secrets "github.com/agenc-go/agenc/core/secret"
	"github.com/agenc-go/agenc/policy"
	agenc "github.com/agenc-go/agenc/runtime"
)

func a2aSite(t *testing.T, more ...func() module.Module) *site {
	t.Parallel()
	return newSite(t, func() []module.Module {
		modules := []module.Module{a2a.NewServer(a2a.Card{Description: "Handles orders."})}
		for _, m := range more {
			modules = append(modules, m())
		}
		return modules
	}).start()
}

func TestTheOfficialA2AClientCallsOurAgent(t *testing.T) {
	s := a2aSite(t)
	heard := outputOf(t, outside(t, "a2a_client.py", s.url, tokenFor("ann")))
	require.Len(t, heard, 7)
	assert.Contains(t, heard[2], `TASK_STATE_INPUT_REQUIRED May refund run with {"order":"7"}?`)
	assert.Equal(t, []string{
		"TASK_STATE_COMPLETED I heard: 7 has shipped", "streamed True", heard[2],
		"TASK_STATE_COMPLETED I heard: 7 is refunded", "TASK_STATE_COMPLETED I heard: 7 is refunded", "TASK_STATE_CANCELED", "listed 3",
	}, heard)
	assert.EqualValues(t, 1, s.refunds.Load())
	assert.Contains(t, s.panel("a2a"), "call look_up")
}

func TestOurAgentCallsAnOfficialA2AAgent(t *testing.T) {
	t.Parallel()
	weather := a2a.Remote{Name: "weather", URL: serving(t, outside(t, "a2a_server.py"))}
	s := newSite(t, func() []module.Module { return []module.Module{a2a.NewClient(weather)} })
	s.adjust = func(b *agenc.AgentBuilder) { b.Allow("a2a_weather") }
	chat := s.start().Session("chat")

	var asked a2a.Answer
	require.NoError(t, json.Unmarshal([]byte(must(chat.Run(t.Context(), `call a2a_weather {"message":"Weather?"}`)).Calls[0].Result), &asked))
	assert.Equal(t, []string{"input_required", "Which city?"}, []string{asked.State, asked.Text})

	_, err := chat.Run(t.Context(), fmt.Sprintf(`call a2a_weather {"message":"Lima","task":%q,"context":%q}`, asked.Task, asked.Context))
	var paused *agenc.PausedError
	require.ErrorAs(t, err, &paused)
	res := must(must(s.Decide(t.Context(), paused.Approvals[0].ID, agenc.Approve("reviewer"))).Wait(t.Context()))
	assert.Contains(t, res.Text, `"state":"completed","text":"It rains in Lima"`)
}

// rpc returns a call's task, or its error's code and message.
func (s *site) rpc(who, method, format string, args ...any) (id, state, text string) {
	var answer struct {
		Error *struct {
			Code    int
			Message string
		}
		Result json.RawMessage
	}
	body := s.post(who, "/a2a", fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":%q,"params":%s}`, method, fmt.Sprintf(format, args...))).body
	require.NoError(s, json.Unmarshal([]byte(body), &answer), body)
	if answer.Error != nil {
		return "", fmt.Sprint(answer.Error.Code), answer.Error.Message
	}
	type task struct {
		ID     string
		Status struct{ State string }
	}
	var result struct {
		task
		Task *task
	}
	require.NoError(s, json.Unmarshal(answer.Result, &result))
	if result.Task != nil {
		result.task = *result.Task
	}
	return result.ID, result.Status.State, string(answer.Result)
}

func (s *site) send(who, id, task, text string) (_, state, _ string) {
	return s.rpc(who, "SendMessage", `{"message":{"messageId":%q,"taskId":%q,"role":"ROLE_USER","parts":[{"text":%q}]}}`, id, task, text)
}

func TestAnA2ATaskSurvivesARestartAndARepeatApprovesNothingNew(t *testing.T) {
	s := a2aSite(t)
	twice := "call refund {\"order\":\"1\"}\ncall refund {\"order\":\"2\"}"
	task, state, _ := s.send("ann", "m1", "", twice)
	require.Equal(t, "TASK_STATE_INPUT_REQUIRED", state)
	again, _, _ := s.start().send("ann", "m1", "", twice)
	assert.Equal(t, task, again)

	for _, stranger := range []string{"bob", "acme/ann"} {
		_, code, _ := s.send(stranger, "m2", task, "approve")
		assert.Equal(t, "-32001", code)
		_, code, _ = s.rpc(stranger, "CancelTask", `{"id":%q}`, task)
		assert.Equal(t, "-32001", code)
		_, _, listed := s.rpc(stranger, "ListTasks", `{}`)
		assert.NotContains(t, listed, task)
		assert.NotContains(t, request(t, http.MethodGet, s.url+"/v1/panels/a2a", "", "Authorization", "Bearer "+tokenFor(stranger)).body, "refund")
	}
	_, _, why := s.send("ann", "m2", task, "Well, maybe")
	assert.Contains(t, why, "waits for a decision")
	assert.Zero(t, s.refunds.Load())

	for range 2 {
		_, state, text := s.send("ann", "m3", task, " Approve.")
		assert.Equal(t, "TASK_STATE_INPUT_REQUIRED", state)
		assert.Contains(t, text, `\"2\"`)
	}
	_, state, _ = s.send("ann", "m4", task, "deny")
	assert.Equal(t, "TASK_STATE_COMPLETED", state)
	assert.EqualValues(t, 1, s.refunds.Load())
	_, code, _ := s.rpc("ann", "CancelTask", `{"id":%q}`, task)
	assert.Equal(t, "-32002", code)
}

func TestA2ARefusesBadInputAndAnApproverWithoutTheRole(t *testing.T) {
	s := a2aSite(t, func() module.Module { return policy.New(policy.Approvers("finance")) })
	assert.Equal(t, http.StatusUnauthorized, request(t, http.MethodPost, s.url+"/a2a", "{}").status)
	assert.Equal(t, http.StatusRequestEntityTooLarge, s.post("ann", "/a2a", strings.Repeat(" ", 1<<20+1)).status)
	assert.Contains(t, s.post("ann", "/a2a", "{").body, "-32700")
	for params, code := range map[string]string{
		`{}`: "-32602", `{"message":{"messageId":"m","parts":[null]}}`: "-32602", `{"message":{"messageId":"m","parts":[{"text":" "}]}}`: "-32602",
		`{"message":{"messageId":"m","parts":[{"url":"https://example.com/a.png"}]}}`: "-32005",
	} {
		_, got, _ := s.rpc("ann", "SendMessage", "%s", params)
		assert.Equal(t, code, got, params)
	}
	assert.Empty(t, s.model.Requests())

	task, _, _ := s.send("ann", "m1", "", `call refund {"order":"1"}`)
	_, _, why := s.send("ann", "m2", task, "approve")
	assert.Contains(t, why, "finance")
	assert.Zero(t, s.refunds.Load())
}

func TestOurA2AClientAsksOurServerAndFollowsNoCardElsewhere(t *testing.T) {
	s := a2aSite(t)
	shop := a2a.Remote{Name: "shop", URL: s.url, Token: secrets.Value(tokenFor("ann"))}
	first := must(shop.Ask(t.Context(), a2a.Question{Message: "Hello."}))
	assert.Equal(t, a2a.Answer{State: "completed", Text: "I heard: Hello.", Context: first.Context}, first)
	must(shop.Ask(t.Context(), a2a.Question{Message: "Again.", Context: first.Context}))
	assert.Len(t, s.model.Requests()[1].Messages, len(s.model.Requests()[0].Messages)+2)

	card := request(t, http.MethodGet, s.url+"/.well-known/agent-card.json", "").body
	copycat := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, card) }))
	defer copycat.Close()
	shop.URL = copycat.URL
	assert.ErrorContains(t, failure(shop.Ask(t.Context(), a2a.Question{Message: "Hello."})), "names no interface at")
	assert.Len(t, s.model.Requests(), 2)
}
