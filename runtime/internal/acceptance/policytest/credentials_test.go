package policytest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/memory/sqlite"
	"github.com/agenc-go/agenc/policy"
	"github.com/agenc-go/agenc/tools/handles"
	"github.com/agenc-go/agenc/tools/handles/remotejob"
	"github.com/agenc-go/agenc/tools/web"
)

func TestAnEchoedCredentialAppearsNowhere(t *testing.T) {
	const token = "token-for-the-tests"
	t.Setenv("POLICY_TEST_TOKEN", token)
	var received atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/moved" { // to this very server, under a name that is not allowed
			http.Redirect(w, r, "http://"+strings.Replace(r.Host, "127.0.0.1", "localhost", 1), http.StatusFound)
			return
		}
		received.Add(1)
		header := r.Header.Get("Authorization")
		assert.Equal(t, "Bearer "+token, header)
		fmt.Fprintf(w, "header %s, token %s", header, strings.TrimPrefix(header, "Bearer "))
	}))
	defer server.Close()

	var logs bytes.Buffer
	dir, m := t.TempDir(), obedient()
	p := policy.New(policy.AllowHosts("127.0.0.1"), policy.Credential{Name: "crm", Env: "POLICY_TEST_TOKEN", Domains: []string{"127.0.0.1"}})
	address := server.Listener.Addr().String()
	tools := web.Tools(web.AllowPrivate(address, strings.Replace(address, "127.0.0.1", "localhost", 1)))
	agent := build(t, with(p, tools...).Model(m).Store(sqlite.File(filepath.Join(dir, "agent.db"))).
		Logger(slog.New(slog.NewTextHandler(&logs, &slog.HandlerOptions{Level: slog.LevelDebug}))))

	assert.Contains(t, told(t, agent.Session("s"), `http_get {"url":"`+server.URL+`"}`), "header [redacted], token [redacted]")
	assert.Contains(t, told(t, agent.Session("s"), `http_get {"url":"`+server.URL+`/moved"}`), "network_access_denied")
	assert.EqualValues(t, 1, received.Load())

	records := export(t, p)
	require.NoError(t, agent.Close(t.Context()))
	prompts, err := json.Marshal(m.Requests())
	require.NoError(t, err)
	database, err := os.ReadFile(filepath.Join(dir, "agent.db"))
	require.NoError(t, err)
	require.Contains(t, records, "credential.issued")
	require.True(t, bytes.Contains(database, []byte("token [redacted]")))
	for where, text := range map[string]string{"audit log": records, "prompts": string(prompts), "database": string(database), "logs": logs.String()} {
		assert.False(t, strings.Contains(text, token), where)
	}
}

func TestARemoteJobIsPolledUnderThePolicy(t *testing.T) {
	t.Setenv("POLICY_TEST_TOKEN", "token-for-the-tests")
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/moved" { // to this very server, under a name that is not allowed
			http.Redirect(w, r, "http://"+strings.Replace(r.Host, "127.0.0.1", "localhost", 1), http.StatusFound)
			return
		}
		fmt.Fprintf(w, `{"state": "running", "message": "signed in: %v"}`, r.Header.Get("Authorization") == "Bearer token-for-the-tests")
	}))
	defer server.Close()
	p := policy.New(policy.AllowHosts("127.0.0.1"), policy.Credential{
		Name: "farm", Env: "POLICY_TEST_TOKEN", Domains: []string{"127.0.0.1"}, Tools: []string{"handle_*"},
	})
	address := server.Listener.Addr().String()
	jobs := remotejob.Family(remotejob.AllowPrivate(address, strings.Replace(address, "127.0.0.1", "localhost", 1)))
	chat := build(t, with(p).Use(handles.New(jobs)).Allow("remote_job_start")).Session("s")

	for label, want := range map[string]string{"film": "signed in: true", "moved": "network_access_denied"} {
		told(t, chat, fmt.Sprintf(`remote_job_start {"statusUrl":"%s/%s","label":%[2]q}`, server.URL, label))
		assert.Contains(t, told(t, chat, `handle_status {"id":"`+label+`"}`), want)
	}
}
