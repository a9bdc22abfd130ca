package chattest

import (
	"context"
	"encoding/json"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	panels "github.com/agenc-go/agenc/core/gateway"
	"github.com/agenc-go/agenc/core/module"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/kernel/chat"
	"github.com/agenc-go/agenc/kernel/cron"
	"github.com/agenc-go/agenc/kernel/gateway"
	"github.com/agenc-go/agenc/kernel/gateway/client"
	"github.com/agenc-go/agenc/kernel/gateway/remote"
	"github.com/agenc-go/agenc/memory/recall"
	"github.com/agenc-go/agenc/policy"
	agenc "github.com/agenc-go/agenc/runtime"
	"github.com/agenc-go/agenc/tools/handles"
	"github.com/agenc-go/agenc/tools/handles/remotejob"
	"github.com/agenc-go/agenc/tools/skills"
)

const secret = "a secret of thirty-two characters or more"

// site is an agent behind its gateway.
type site struct {
	*world
	url string
}

func serve(t *testing.T, modules ...module.Module) site {
	w, gw := newWorld(t), gateway.New(gateway.Config{Listen: "127.0.0.1:0", Secret: secret})
	w.bootWith(w.builder().Use(gw), chat.Config{}, modules...)
	return site{w, "http://" + gw.Addr()}
}

type user struct {
	*client.Client
	t      *testing.T
	socket *remote.Client
}

func (s site) as(tenant, name string, roles ...string) user {
	token, err := gateway.Sign(secret, gateway.Login{Tenant: tenant, Caller: agenc.Caller{ID: name, Roles: roles}})
	require.NoError(s, err)
	socket := remote.Dial(remote.Config{URL: s.url, Token: func(context.Context) (string, error) { return token, nil }})
	s.Cleanup(socket.Close)
	return user{client.New(s.url, token), s.T, socket}
}

// call returns the payload of the answer to a frame, or its error after "error: ".
func (u user) call(frameType, payload string) string {
	var answer json.RawMessage
	if err := u.socket.Call(u.t.Context(), frameType, json.RawMessage(payload), &answer); err != nil {
		return "error: " + err.Error()
	}
	return string(answer)
}

// strangers have no say over the agent: one has no role, and the other has all of them in another tenant.
func (s site) strangers() []user { return []user{s.as("", "ann"), s.as("acme", "root", "admin")} }

func TestJobsAreOnlyTheOperators(t *testing.T) {
	t.Parallel()
	jobs := jobsOf()
	s := serve(t, jobs)
	reader, runner, admin := s.as("", "reader", "read"), s.as("", "runner", "execute"), s.as("", "root", "admin")
	const job, ref = `{"name": "j", "schedule": "@every 24h", "tool": "mark", "args": {"cents": 9007199254740993}}`, `{"name": "j"}`
	require.Contains(t, admin.call("jobs.add", job), `"enabled":true`)
	before := s.entry(jobs)

	refuse := func(u user, verbs string) {
		for verb := range strings.FieldsSeq(verbs) {
			assert.Regexp(t, "^error: .*role", u.call("jobs."+verb, ref), verb)
			_, err := u.Act(t.Context(), "jobs", panels.Action{Name: verb, Target: "j"})
			assert.Error(t, err, verb)
		}
	}
	for _, u := range s.strangers() {
		refuse(u, "list add remove enable disable run")
		_, err := u.Panel(t.Context(), "jobs")
		require.Error(t, err)
	}
	refuse(reader, "add remove enable disable run")
	refuse(runner, "add remove")
	assert.Equal(t, before, s.entry(jobs))

	assert.Contains(t, reader.call("jobs.list", "{}"), "9007199254740993")
	view, err := reader.Panel(t.Context(), "jobs")
	require.NoError(t, err)
	assert.Empty(t, view.Sections[0].Rows[0].Actions)
	view, err = runner.Panel(t.Context(), "jobs")
	require.NoError(t, err)
	_, err = runner.Act(t.Context(), "jobs", view.Sections[0].Rows[0].Actions[1])
	require.NoError(t, err)
	assert.False(t, s.entry(jobs).Enabled)
	assert.Contains(t, runner.call("jobs.enable", ref), `"enabled":true`)
	assert.Contains(t, runner.call("jobs.run", ref), `"status":"open"`)

	assert.Contains(t, admin.call("jobs.add", job), "exists already")
	assert.Contains(t, admin.call("jobs.add", `{"name": "k", "shedule": "@daily"}`), `unknown field "shedule"`)
	assert.Contains(t, admin.call("jobs.add", `{"name": "k", "schedule": "0 0 30 2 *", "prompt": "x"}`), "does not come")
	assert.NotContains(t, admin.call("jobs.remove", ref), "error:")
	var left cron.Listing
	require.NoError(t, json.Unmarshal([]byte(admin.call("jobs.list", "{}")), &left))
	assert.Empty(t, left.Jobs)
	assert.Contains(t, admin.call("jobs.run", ref), "not found")
}

func TestThePolicyIsOnlyTheOperators(t *testing.T) {
	t.Setenv("CHATTEST_TOKEN", "a token of some length")
	rules := policy.New(policy.Tenant("acme", policy.DenyTools("mark")), policy.Credential{Name: "api", Env: "CHATTEST_TOKEN", Domains: []string{"api.example"}})
	s := serve(t, rules)
	root := agenc.Caller{ID: "root", Roles: []string{"admin"}}
	require.NoError(t, rules.Revoke(t.Context(), root, run.Session{Tenant: "acme", Name: "theirs"}, "api"))
	reader, admin := s.as("", "reader", "read"), s.as("", "root", "admin")
	revoke := panels.Action{Name: "revoke", Target: "api\nours"}

	for _, u := range s.strangers() {
		assert.Regexp(t, "^error: .*role", u.call("policy.simulate", `{"tool": "mark"}`))
		_, err := u.Panel(t.Context(), "policy")
		require.Error(t, err)
		_, err = u.Act(t.Context(), "policy", revoke)
		require.Error(t, err)
	}
	_, err := reader.Act(t.Context(), "policy", revoke)
	require.ErrorIs(t, err, panels.ErrForbidden)
	view, err := reader.Panel(t.Context(), "policy")
	require.NoError(t, err)
	assert.Empty(t, view.Sections[1].Rows)

	assert.Contains(t, reader.call("policy.simulate", `{"tool": "mark"}`), `"allowed":true`)
	assert.Contains(t, reader.call("policy.simulate", `{"tool": "mark", "tenant": "acme"}`), "tool_denied")
	assert.Contains(t, reader.call("policy.simulate", `{"tool": "nosuch"}`), "no tool named")
	assert.Empty(t, s.done())

	_, err = admin.Act(t.Context(), "policy", revoke)
	require.NoError(t, err)
	view, err = admin.Panel(t.Context(), "policy")
	require.NoError(t, err)
	require.Len(t, view.Sections[1].Rows, 1)
	assert.Equal(t, []string{"api", "ours", "revoked"}, view.Sections[1].Rows[0].Cells)
	_, err = admin.Act(t.Context(), "policy", view.Sections[1].Rows[0].Actions[0])
	require.NoError(t, err)
	leases, err := rules.Leases(t.Context(), root, "")
	require.NoError(t, err)
	assert.Empty(t, leases)
}

func TestOnlyAnAdminTogglesSkills(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	write(t, dir, "haiku.md", "---\nname: haiku\ndescription: Write a haiku.\n---\nCount the syllables.")
	s := serve(t, skills.New(skills.Config{Dirs: []string{dir}, NoBuiltIn: true}))
	const off = `{"name": "haiku", "enabled": false}`
	strangers, admin := s.strangers(), s.as("", "root", "admin")
	for _, u := range append(strangers, s.as("", "runner", "execute")) {
		assert.Regexp(t, "^error: .*role", u.call("skills.toggle", off))
		assert.JSONEq(t, `{"skills": [{"name": "haiku", "description": "Write a haiku.", "enabled": true}]}`, u.call("skills.list", "{}"))
	}
	assert.Contains(t, admin.call("skills.toggle", `{"name": "haiku"}`), "true or false")
	assert.Contains(t, admin.call("skills.toggle", `{"name": "../x", "enabled": false}`), "no skill named")
	assert.Contains(t, admin.call("skills.toggle", off), `"enabled":false`)
	for _, u := range strangers {
		assert.JSONEq(t, `{"skills": []}`, u.call("skills.list", "{}"))
	}
}

func TestMemoriesAreOnlyTheirOwners(t *testing.T) {
	t.Parallel()
	memory := recall.New(recall.Config{})
	s := serve(t, memory)
	_, err := s.agent.Session("a/diary").Run(t.Context(), "Remember that my locker code is marmalade seventeen.", agenc.From(agenc.Caller{ID: "ann"}))
	require.NoError(t, err)
	require.NoError(t, memory.Flush(t.Context()))
	const query = `{"query": "locker code", "sessionId": "a/diary"}`

	ann := s.as("", "ann")
	assert.Contains(t, ann.call("memory.search", query), "marmalade")
	assert.JSONEq(t, `{"sessions": ["a/diary"]}`, ann.call("memory.sessions", "{}"))
	assert.JSONEq(t, `{"sessions": []}`, ann.call("memory.sessions", `{"after": "a/diary"}`))
	for _, u := range []user{s.as("", "bob"), s.as("", "root", "admin"), s.as("acme", "ann", "admin")} {
		assert.JSONEq(t, `{"results": []}`, u.call("memory.search", query))
		assert.JSONEq(t, `{"sessions": []}`, u.call("memory.sessions", "{}"))
	}
}

func TestARemoteJobReportsThroughTheGateway(t *testing.T) {
	t.Parallel()
	w, gw := newWorld(t), gateway.New(gateway.Config{Listen: "127.0.0.1:0", Secret: secret})
	w.bootWith(w.builder().Use(gw).Allow("remote_job_start"), chat.Config{}, handles.New(remotejob.Family(remotejob.Callbacks("https://agent.example"))))
	res, err := w.agent.Session("s").Run(t.Context(), "call remote_job_start {}")
	require.NoError(t, err)
	given := regexp.MustCompile(`"callbackUrl":"https://agent.example([^"]+)","callbackToken":"([^"]+)"`).FindStringSubmatch(res.Text)
	require.NotNil(t, given, res.Text)

	for token, want := range map[string]int{"another job's": http.StatusUnauthorized, given[2]: http.StatusNoContent} {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, "http://"+gw.Addr()+given[1], strings.NewReader(`{"state": "succeeded"}`))
		require.NoError(t, err)
		request.Header.Set("Authorization", "Bearer "+token)
		response, err := http.DefaultClient.Do(request)
		require.NoError(t, err)
		require.NoError(t, response.Body.Close())
		assert.Equal(t, want, response.StatusCode)
	}
}
