package remotejob_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/core/store/memstore"
	"github.com/agenc-go/agenc/core/tool"
	"github.com/agenc-go/agenc/tools/handles"
	"github.com/agenc-go/agenc/tools/handles/remotejob"
	"github.com/agenc-go/agenc/tools/internal/tooltest"
)

type args = tooltest.Args

type status struct {
	handles.Header
	Detail struct {
		CallbackURL, CallbackToken, Message string
		Artifacts                           []struct{ Name, URL string }
	}
}

func call(a *tooltest.Agent, name string, in args) status {
	return tooltest.Decode[status](a.Set, name, in)
}

// service starts a server, and an agent that may reach it.
func service(t *testing.T, handler http.HandlerFunc) (*tooltest.Agent, string) {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	family := remotejob.Family(remotejob.AllowPrivate(server.Listener.Addr().String()), remotejob.PollEvery(time.Millisecond))
	return tooltest.Boot(t, memstore.New(), handles.New(family)), server.URL
}

func TestAJobIsPolledWithTheCallsCredentials(t *testing.T) {
	answers := make(chan string, 8)
	a, base := service(t, func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, "key", r.Header.Get("X-Key"))
		if answer := <-answers; answer == "" {
			w.WriteHeader(http.StatusBadGateway)
		} else {
			fmt.Fprint(w, answer)
		}
	})
	a.Egress = tooltest.Egress(func(*url.URL) ([]tool.Header, error) { return []tool.Header{{Name: "X-Key", Value: "key"}}, nil })
	id := call(a, "remote_job_start", args{"statusUrl": base}).ID
	for _, answer := range []string{"", "<html>", `{"status":"queued"}`, `{"status":"In Progress","message":"half"}`,
		"\uFEFF" + `{"state":"SUCCEEDED","message":"all","artifacts":[{"name":"film","url":"u"}],"other":1}`} {
		answers <- answer
	}
	a.Refuses("handle_status", args{"id": id}, `{"family":"remote_job","code":"unavailable","kind":"runtime","message":"the service answered with status 502","retryable":true}`)
	a.Refuses("handle_status", args{"id": id}, "it is not a report")
	assert.Equal(t, handles.Running, call(a, "handle_status", args{"id": id, "waitSeconds": 60}).State)
	done := call(a, "handle_resume", args{"id": id})
	assert.Equal(t, handles.Completed, done.State)
	assert.Equal(t, []struct{ Name, URL string }{{"film", "u"}}, done.Detail.Artifacts)
	assert.Equal(t, "half\nall", a.Text("handle_logs", args{"id": id}))
}

func TestStoppingCancelsOnceAndOnlyThroughTheGate(t *testing.T) {
	var requests, cancels atomic.Int32
	a, base := service(t, func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1); r.URL.Path == "/gone" {
			w.WriteHeader(http.StatusNotFound)
		} else if r.Method == http.MethodPost {
			cancels.Add(1)
		}
		fmt.Fprint(w, `{"state":"running"}`)
	})
	id := call(a, "remote_job_start", args{"statusUrl": base, "cancelUrl": base}).ID
	a.Egress = tooltest.Egress(func(*url.URL) ([]tool.Header, error) { return nil, errors.New("policy says no") })
	a.Refuses("handle_stop", args{"id": id}, "policy says no")
	a.Egress = nil
	for range 2 {
		assert.Equal(t, handles.Cancelled, call(a, "handle_stop", args{"id": id}).State)
	}
	assert.EqualValues(t, 1, cancels.Load())

	id = call(a, "remote_job_start", args{"statusUrl": base, "cancelUrl": base + "/gone"}).ID
	assert.Contains(t, call(a, "handle_stop", args{"id": id}).Reason, "may still run")

	a.Text("remote_job_start", args{"statusUrl": base, "cancelUrl": base})
	requests.Store(0)
	require.NoError(t, run.Forgetting.Fire(t.Context(), a.Hooks(), &a.Call.Scope))
	assert.Zero(t, requests.Load())
}

func TestOnlyListedPrivateHostsAreFollowed(t *testing.T) {
	unlisted := httptest.NewServer(http.NotFoundHandler())
	defer unlisted.Close()
	a, base := service(t, http.NotFound)
	a.Refuses("remote_job_start", args{"statusUrl": base, "cancelUrl": unlisted.URL}, "refused")
	a.Refuses("remote_job_start", nil, "takes no callbacks")
}

func TestCallbacks(t *testing.T) {
	db, jobs := memstore.New(), remotejob.Family(remotejob.Callbacks("https://agent.test/"))
	a := tooltest.Boot(t, db, handles.New(jobs))
	job, other := call(a, "remote_job_start", nil), call(a, "remote_job_start", nil)
	assert.Equal(t, "https://agent.test/webhooks/remote-job/"+job.ID, job.Detail.CallbackURL)
	send := func(target, token, body string) int {
		request, answer := httptest.NewRequest(http.MethodPost, target, strings.NewReader(body)), httptest.NewRecorder()
		request.Header.Set("Authorization", "Bearer "+token)
		jobs.ServeHTTP(answer, request)
		return answer.Code
	}
	target, token := job.Detail.CallbackURL, job.Detail.CallbackToken
	const failed = `{"state":"failed"}`
	a.Close()
	assert.Equal(t, http.StatusServiceUnavailable, send(target, token, failed))

	a = tooltest.Boot(t, db, handles.New(jobs))
	assert.Equal(t, http.StatusUnauthorized, send(target, "", failed))
	assert.Equal(t, http.StatusUnauthorized, send(target, other.Detail.CallbackToken, failed))
	assert.Equal(t, http.StatusNotFound, send(target+"0", token, failed))
	assert.Equal(t, http.StatusBadRequest, send(target, token, `{"state":"odd"}`))
	assert.Equal(t, http.StatusRequestEntityTooLarge, send(target, token, failed+strings.Repeat(" ", 1<<20)))
	for i := range 64 {
		require.Equal(t, http.StatusNoContent, send(target, token, fmt.Sprintf(`{"eventId":%d,"state":"running","message":"step %d"}`, i, i)))
	}
	for _, late := range []string{`{"eventId":"0","state":"failed"}`, `{"state":"pending"}`} {
		assert.Equal(t, http.StatusNoContent, send(target, token, late))
		assert.Equal(t, handles.Running, call(a, "handle_status", args{"id": job.ID}).State)
	}
	assert.Equal(t, http.StatusNoContent, send(target, token, `{"state":"done"}`))
	assert.Equal(t, http.StatusNoContent, send(target, token, failed))
	done := call(a, "handle_status", args{"id": job.ID})
	assert.Equal(t, handles.Completed, done.State)
	assert.Equal(t, "step 63", done.Detail.Message)
}
