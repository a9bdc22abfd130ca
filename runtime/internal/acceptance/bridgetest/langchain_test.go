package bridgetest

import (
	"context"
	"encoding/json"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/bridges/langchain"
	"github.com/agenc-go/agenc/core/module"
	agenc "github.com/agenc-go/agenc/runtime"
)

// The real langchaingo is in the module beside this folder, so that no user of ours gets its dependencies.

func TestLangChainToolsTakePlainInputAndWaitForApproval(t *testing.T) {
	t.Parallel()
	bridge := langchain.New(langchain.Config{AwaitApprovals: true})
	s := newSite(t, func() []module.Module { return []module.Module{bridge} }).start()
	tools := must(bridge.Tools(agenc.Scope{}))
	lookUp, refund := tools[0], tools[1]
	assert.Contains(t, lookUp.Description(), `"required":["order"]`)
	assert.Equal(t, `{"7 has shipped`, must(lookUp.Call(t.Context(), `{"7`)))
	assert.Equal(t, "8 has shipped", must(lookUp.Call(t.Context(), ` {"order": "8"}`)))
	assert.Contains(t, must(lookUp.Call(t.Context(), `{"order": 8}`)), "The call failed: ")
	assert.Equal(t, "[]", request(t, http.MethodGet, s.url+"/langchain/tools", "", "Authorization", "Bearer "+tokenFor("ann")).body)
	assert.Equal(t, http.StatusNotFound, s.post("ann", "/langchain/tools/look_up", `{"order":"7"}`).status)

	answers := make(chan string, 1)
	go func() { answers <- must(refund.Call(t.Context(), "7")) }()
	require.Eventually(t, func() bool {
		for a := range s.Approvals(t.Context()) {
			must(s.Decide(t.Context(), a.ID, agenc.Approve("reviewer")))
			return true
		}
		return false
	}, patience, tick)
	assert.Equal(t, "7 is refunded", <-answers)

	ended, cancel := context.WithCancel(t.Context())
	cancel()
	assert.ErrorIs(t, failure(lookUp.Call(ended, "7")), context.Canceled)
	require.NoError(t, s.Close(t.Context()))
	assert.ErrorIs(t, failure(lookUp.Call(t.Context(), "7")), module.ErrUnavailable)
}

func TestOtherProgramsCallListedToolsOverHTTP(t *testing.T) {
	t.Parallel()
	s := newSite(t, func() []module.Module {
		return []module.Module{langchain.New(langchain.Config{Tools: []string{"refund"}})}
	}).start()
	assert.Equal(t, http.StatusUnauthorized, request(t, http.MethodGet, s.url+"/langchain/tools", "").status)
	assert.Contains(t, request(t, http.MethodGet, s.url+"/langchain/tools", "", "Authorization", "Bearer "+tokenFor("ann")).body, `[{"name":"refund","description":"Refund an order.","schema":{`)
	assert.Equal(t, http.StatusNotFound, s.post("ann", "/langchain/tools/look_up", `{"order":"7"}`).status)
	assert.Equal(t, http.StatusBadRequest, s.post("ann", "/langchain/tools/refund", `{"order"`).status)

	call := func(who string) reply {
		return s.post(who, "/langchain/tools/refund", `{"order":"7"}`, "Idempotency-Key", "k")
	}
	waiting := call("ann")
	require.Equal(t, http.StatusAccepted, waiting.status)
	var out struct{ Approvals []agenc.Approval }
	require.NoError(t, json.Unmarshal([]byte(waiting.body), &out))
	must(s.Decide(t.Context(), out.Approvals[0].ID, agenc.Approve("reviewer")))
	for range 2 {
		assert.Contains(t, call("ann").body, `"status":"completed","result":"7 is refunded"`)
	}
	assert.Equal(t, http.StatusAccepted, call("bob").status)
	assert.EqualValues(t, 1, s.refunds.Load())
}
