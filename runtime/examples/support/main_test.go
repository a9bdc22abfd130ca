package main

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/core/model"
)

func TestALargeRefundWaitsForItsOwnCompanysReviewerThroughARestart(t *testing.T) {
	obliging := coretest.Respond(func(req *model.Request) coretest.Reply {
		if coretest.Step(req) == 0 {
			return coretest.Call("refund", `{"order":"7","cents":`+coretest.Prompt(req)+`}`)
		}
		return coretest.Say(req.Messages[len(req.Messages)-1].Text)
	})
	database, b, url := filepath.Join(t.TempDir(), "support.db"), new(bank), ""
	start := func() (stop func()) {
		mux := http.NewServeMux()
		agent, err := mount(t.Context(), mux, obliging, database, b)
		require.NoError(t, err)
		server := httptest.NewServer(mux)
		url = server.URL + "/agent/v1/"
		return func() { server.Close(); require.NoError(t, agent.Close(t.Context())) }
	}
	send := func(who, method, path, body string) string {
		request, err := http.NewRequestWithContext(t.Context(), method, url+path, strings.NewReader(body))
		require.NoError(t, err)
		request.Header = http.Header{"Authorization": {"Bearer " + who}, "Content-Type": {"application/json"}}
		response, err := http.DefaultClient.Do(request)
		require.NoError(t, err)
		defer response.Body.Close()
		text, err := io.ReadAll(response.Body)
		require.NoError(t, err)
		return string(text)
	}
	ask := func(who, cents string) (run, outcome string) {
		var session struct{ Name string }
		var receipt struct{ Run string }
		require.NoError(t, json.Unmarshal([]byte(send(who, "POST", "sessions", "{}")), &session))
		require.NoError(t, json.Unmarshal([]byte(send(who, "POST", "sessions/"+session.Name+"/messages", `{"text":"`+cents+`"}`)), &receipt))
		return receipt.Run, send(who, "GET", "runs/"+receipt.Run+"/outcome", "")
	}

	stop := start()
	run, outcome := ask("acme-customer", "8000")
	var paused struct{ Approvals []struct{ ID string } }
	require.NoError(t, json.Unmarshal([]byte(outcome), &paused))
	require.Len(t, paused.Approvals, 1, outcome)
	stop()
	defer start()()

	decide := func(who string) string {
		return send(who, "POST", "approvals/"+paused.Approvals[0].ID, `{"verdict":"approved"}`)
	}
	assert.Contains(t, decide("acme-customer"), `"status":403`)
	assert.Contains(t, decide("globex-reviewer"), `"status":404`)
	decide("acme-reviewer")
	assert.Contains(t, send("acme-customer", "GET", "runs/"+run+"/outcome", ""), "Refunded.")

	for _, step := range [][3]string{{"acme-customer", "100", "Refunded."}, {"acme-customer", "200", "was not run"}, {"globex-reviewer", "300", "Refunded."}} {
		_, outcome = ask(step[0], step[1])
		assert.Contains(t, outcome, step[2])
	}
	var paid []any
	b.paid.Range(func(_, payment any) bool { paid = append(paid, payment); return true })
	assert.ElementsMatch(t, []any{"acme {7 8000}", "acme {7 100}", "globex {7 300}"}, paid)
}
