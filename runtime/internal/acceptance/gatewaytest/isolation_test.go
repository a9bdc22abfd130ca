package gatewaytest

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	contract "github.com/agenc-go/agenc/core/gateway"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/core/tool"
	"github.com/agenc-go/agenc/kernel/gateway/api"
	"github.com/agenc-go/agenc/protocol/ledger"
	"github.com/agenc-go/agenc/runtime/all"
	"github.com/agenc-go/agenc/runtime/internal/standin/realtime"
)

// private is in all that the owner says.
const private = "xylophone"

// A probe tries one route or frame on the owner's data. In its request,
// {session}, {run}, {approval} and {sha256} stand for the owner's own.
type probe struct {
	kind    probeKind
	request string // a route's query or body, or a frame's payload
	shows   string // what the owner must see in a listing; by default the private word
	test    func(*testing.T)
}

type probeKind int

const (
	naming    probeKind = iota // it names something of the owner's, so others are refused
	listing                    // it shows the owner their own, and others none of it
	operating                  // it is about the agent as a whole, so only its operators are let in
	neutral                    // it holds nobody's data
	elsewhere                  // it takes the test that the probe names
)

// probes must have a line for everything that the daemon serves.
var probes = map[string]probe{
	"GET /v1/sessions":                          {kind: listing},
	"POST /v1/sessions":                         {kind: neutral},
	"GET /v1/sessions/{session}":                {},
	"DELETE /v1/sessions/{session}":             {},
	"POST /v1/sessions/{session}/reset":         {},
	"POST /v1/sessions/{session}/messages":      {request: `{"text":"/stop","chat":true}`},
	"GET /v1/sessions/{session}/events":         {},
	"GET /v1/sessions/{session}/files/{sha256}": {},
	"GET /v1/runs":                              {kind: listing, request: "?session={session}"},
	"GET /v1/runs/{run}":                        {},
	"GET /v1/runs/{run}/outcome":                {},
	"GET /v1/runs/{run}/events":                 {},
	"GET /v1/runs/{run}/trace":                  {},
	"POST /v1/runs/{run}/cancel":                {},
	"GET /v1/usage":                             {kind: listing},
	"GET /v1/approvals":                         {kind: listing, request: "?session={session}", shows: "{approval}"},
	"POST /v1/approvals/{approval}":             {request: `{"verdict":"approved"}`},
	"GET /v1/panels/{panel}":                    {kind: operating},
	"POST /v1/panels/{panel}/actions":           {kind: operating, request: `{"name":"reload"}`},
	"GET /v1/health":                            {kind: operating},
	"GET /metrics":                              {kind: operating},
	"POST /v1/chat/completions":                 {kind: elsewhere, test: TestAnIdempotencyKeyIsItsCallersOwn},
	"GET /ws":                                   {kind: elsewhere, test: TestOnlyAGoodTokenLogsIn},
	"/webhooks/":                                {kind: elsewhere, test: TestWebhooksAreRoutedBoundedAndLeaveWithTheirModule},
	"POST /v1/markdown":                         {kind: neutral, request: `{"texts":["a"]}`},
	"GET /v1/me":                                {kind: neutral},
	"GET /v1/models":                            {kind: neutral},
	"GET /healthz":                              {kind: neutral},
	"GET /readyz":                               {kind: neutral},
	"GET /openapi.json":                         {kind: neutral},
	"GET /{$}":                                  {kind: neutral},
	"GET /console/":                             {kind: neutral},

	"frame ping":                  {kind: neutral},
	"frame auth":                  {kind: elsewhere, test: TestASocketEndsWithItsLoginAndCannotChangeIt},
	"frame sessions":              {kind: listing},
	"frame sessions.kill":         {request: `{"sessionId":"{session}"}`},
	"frame approvals.list":        {kind: listing, shows: "{approval}"},
	"frame observability.summary": {kind: listing},
	"frame observability.traces":  {kind: listing},
	"frame observability.trace":   {request: `{"runId":"{run}"}`},
	"frame chat.resume":           {request: `{"sessionId":"{session}"}`},
	"frame chat.sessions":         {kind: listing},
	"frame chat.history":          {kind: listing},
	"frame chat.cancel":           {kind: listing, shows: `"cancelled":true`},
	"frame status.get":            {kind: listing, shows: "{session}"},
	"frame approval.respond":      {request: `{"requestId":"{approval}","approved":true}`},
	"frame chat.new":              {kind: neutral},
	"frame chat.message":          {kind: elsewhere, test: TestARepeatedMessageRebindsAndDoesNotRunAgain},
	"frame events.subscribe":      {kind: elsewhere, test: TestASubscriberHearsOfItsOwnEventsOnly},
	"frame events.unsubscribe":    {kind: neutral},
	"frame memory.search":         {kind: listing, request: `{"query":"remember my instrument"}`},
	"frame memory.sessions":       {kind: listing, shows: "{session}"},
	"frame skills.list":           {kind: neutral},
	"frame skills.toggle":         {kind: operating},
	"frame status":                {kind: operating},
	"frame channels":              {kind: operating},
	"frame observability.logs":    {kind: operating},
	"frame policy.simulate":       {kind: operating},
	"frame config.get":            {kind: operating},
	"frame config.set":            {kind: operating},
	"frame reload":                {kind: operating},
	"frame models.check":          {kind: operating},
	"frame ollama.models":         {kind: operating},
	"frame wallet.info":           {kind: operating},
	"frame tasks.list":            {kind: operating},
	"frame tasks.get":             {kind: operating},
	"frame agents.list":           {kind: operating},
	"frame background.start":      {kind: elsewhere, test: TestABackgroundRunIsItsOwners},
	"frame background.readiness":  {kind: operating},
	"frame background.list":       {kind: elsewhere, test: TestABackgroundRunIsItsOwners},
	"frame background.get":        {kind: elsewhere, test: TestABackgroundRunIsItsOwners},
	"frame background.control":    {kind: elsewhere, test: TestABackgroundRunIsItsOwners},
	"frame background.wake":       {kind: elsewhere, test: TestABackgroundRunIsItsOwners},
	"frame voice.start":           {request: `{"sessionId":"{session}"}`},
	"frame voice.audio":           {kind: elsewhere, test: TestACallIsItsSocketsOwn},
	"frame voice.commit":          {kind: elsewhere, test: TestACallIsItsSocketsOwn},
	"frame voice.stop":            {kind: elsewhere, test: TestACallIsItsSocketsOwn},
	"frame jobs.list":             {kind: operating},
	"frame jobs.add":              {kind: operating},
	"frame jobs.run":              {kind: operating},
	"frame jobs.enable":           {kind: operating},
	"frame jobs.disable":          {kind: operating},
	"frame jobs.remove":           {kind: operating},
}

// ownersPanels are open to any login, so each has a test of what it shows whom.
var ownersPanels = map[string]func(*testing.T){"sub-agents": TestTheTreeOfSubAgentsIsShownToItsOwnerAndOperatorsOnly}

// everything is the daemon with every section that adds a route or a frame.
func everything(t *testing.T) *site {
	home := t.TempDir()
	path := filepath.Join(home, all.FileName)
	require.NoError(t, os.WriteFile(path, []byte("gateway: {port: 0}\nauth: {secret: "+secret+"}\npolicy: {}\ndelegation: {decision: true, learning: true, limits: {timeout: 5m}}\nmemory: {noSummaries: true}\n"+
		"liveVoice: {url: '"+realtime.Serve(t, realtime.Config{}).URL+"', apiKey: "+realtime.Key+"}\n"+
		"chain: {rpc: {urls: ['"+ledger.Serve(t, ledger.New(ledger.Config{}))+"']}}\n"), 0o600))
	file := all.File(path)
	// Operators' frames ask the model's server, so that must be one of the test's own.
	nobody := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(nobody.Close)
	file.Complete = func(c *all.Config) {
		c.Home, c.Workdir, c.Model = home, home, all.Model{Name: "ollama:none", BaseURL: nobody.URL, Own: obliging()}
	}
	a, err := all.Load(file, all.Serving)
	require.NoError(t, err)
	agent, err := a.Tools(pay()).Build(t.Context())
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, errors.Join(agent.Close(context.Background()), a.Close())) })
	return &site{TB: t, Agent: agent, gateway: a.Gateway, url: "http://" + a.Gateway.Addr()}
}

// holdings is a session of ann's, with a file, a call, a memory and an approval that waits.
type holdings struct {
	session string
	*strings.Replacer
	secrets []string // what nobody else may learn
}

func (s *site) endow() holdings {
	ann := s.as("ann")
	session := say(s, ann, "remember that my instrument is the "+private).Session
	_, err := ann.Send(s.Context(), session, api.Message{Text: "call " + private + " {}", Files: []api.Attachment{{Data: []byte(private)}}})
	require.NoError(s, err)
	paused := sayIn(s, ann, session, `call pay {"cents":1}`)
	approval := pauseOf(s, ann, paused.Run).ID
	return holdings{session, strings.NewReplacer(
		"{session}", session, "{run}", paused.Run, "{approval}", approval, "{sha256}", fmt.Sprintf("%x", sha256.Sum256([]byte(private))), "{$}", "",
	), []string{private, session, paused.Run, approval}}
}

// try returns all that a login hears when it uses a route or a frame, and whether it was refused.
func (s *site) try(h holdings, name, with, who string, roles ...string) (heard string, refused bool) {
	method, target, _ := strings.Cut(h.Replace(name), " ")
	if with = h.Replace(with); method == "frame" {
		c := s.connect(who, roles...)
		defer c.CloseNow()                                    //nolint:errcheck // the test is done with it
		c.ask("chat.resume", `{"sessionId":"`+h.session+`"}`) // which only the owner's socket gets to follow
		answer := c.ask(target, with)
		return string(answer.Payload) + answer.Error, answer.Error != ""
	}
	if strings.HasPrefix(with, "?") {
		target, with = target+with, ""
	}
	got := request(s, method, s.url+target, with, "Authorization", "Bearer "+tokenFor(s, who, roles...))
	return got.body, got.status >= http.StatusBadRequest
}

func TestNoOwnerOrTenantCanReadOrTouchAnothers(t *testing.T) {
	s := everything(t)
	require.ElementsMatch(t, s.gateway.Surface(), slices.Collect(maps.Keys(probes)), "each route and frame needs a probe")
	ctx, ann, h := t.Context(), s.as("ann"), s.endow()
	operator, err := s.as("op", "admin").Me(ctx)
	require.NoError(t, err)
	require.NotEmpty(t, operator.Panels)
	require.Eventually(t, func() bool { // memories are stored in the background
		heard, _ := s.try(h, "frame memory.search", probes["frame memory.search"].request, "ann")
		return strings.Contains(heard, private)
	}, patience, 10*time.Millisecond)
	before := until(t, ann.Log(ctx, h.session, 0), "")

	each := func(check func(name string, p probe)) {
		for name, p := range probes {
			if !strings.Contains(name, "{panel}") {
				check(name, p)
				continue
			}
			for _, panel := range operator.Panels {
				if test := ownersPanels[panel.Name]; test != nil {
					check(name, probe{kind: elsewhere, test: test})
					continue
				}
				check(strings.Replace(name, "{panel}", panel.Name, 1), p)
			}
		}
	}
	// One is her neighbour. The other has her name, and every role, in another tenant.
	for who, roles := range map[string][]string{"bob": {"reviewer"}, "acme/ann": {"admin"}} {
		each(func(name string, p probe) {
			if p.kind == elsewhere {
				require.NotNil(t, p.test, name)
				return
			}
			requests := []string{p.request}
			if p.kind == listing && p.request == "" { // and asks for everybody's, too
				requests = append(requests, map[bool]string{true: `{"all":true}`, false: "?all=true"}[strings.HasPrefix(name, "frame")])
			}
			for _, with := range requests {
				heard, refused := s.try(h, name, with, who, roles...)
				switch p.kind {
				case naming:
					assert.True(t, refused && strings.Contains(heard, "not found"), "%s as %s: %s", name, who, heard)
					continue // its refusal repeats the name that it was given
				case operating:
					assert.Contains(t, heard, contract.ErrForbidden.Error(), "%s as %s", name, who)
				}
				for _, word := range append(h.secrets, h.Replace(cmp.Or(p.shows, private))) {
					assert.NotContains(t, heard, word, "%s as %s", name, who)
				}
			}
		})
	}
	assert.Equal(t, before, until(t, ann.Log(ctx, h.session, 0), ""), "nothing of hers was touched")

	// Each probe works for those who may use it, or its refusal would prove nothing.
	each(func(name string, p probe) {
		own := h
		if touches := !strings.HasPrefix(name, "GET") && p.kind == naming; touches || name == "frame chat.cancel" {
			own = s.endow()
		}
		switch p.kind {
		case naming:
			heard, refused := s.try(own, name, p.request, "ann")
			assert.False(t, refused, "%s: %s", name, heard)
		case listing:
			heard, _ := s.try(own, name, p.request, "ann")
			assert.Contains(t, heard, own.Replace(cmp.Or(p.shows, private)), name)
		case operating:
			heard, _ := s.try(own, name, p.request, "op", "admin")
			assert.NotContains(t, heard, contract.ErrForbidden.Error(), name)
		}
	})
}

func TestRolesOpenOthersDataWithinTheTenant(t *testing.T) {
	s := secured(t, builder().Hooks(tool.Before.Gate("review", func(context.Context, tool.Attempt) error {
		return &tool.Ask{Rule: "review", Reason: "money", Roles: []string{"reviewer"}}
	})).Allow("pay"))
	ctx, ann, reader := t.Context(), s.as("ann"), s.as("rita", "read")
	sent := say(t, ann, `call pay {"cents":1}`)
	asked := pauseOf(t, reader, sent.Run)
	everybodys, err := reader.Sessions(ctx, api.Page{All: true})
	require.NoError(t, err)
	assert.Len(t, everybodys.Sessions, 1)
	require.ErrorIs(t, reader.Cancel(ctx, sent.Run), contract.ErrForbidden)
	_, err = reader.Decide(ctx, asked.ID, approved)
	require.ErrorIs(t, err, contract.ErrForbidden)

	reviewer := s.as("rob", "reviewer")
	_, err = reviewer.Decide(ctx, asked.ID, approved)
	require.NoError(t, err)
	_, err = reviewer.Run(ctx, sent.Run)
	require.ErrorIs(t, err, run.ErrNotFound, "being asked about a call does not open its conversation")
	require.NoError(t, s.as("eve", "execute").Forget(ctx, sent.Session))
}

func TestWhatWasRecalledForOneSpeakerIsNotShownToAnother(t *testing.T) {
	s := secured(t, builder().Hooks(run.Preparing.Observe("recall", func(_ context.Context, b run.Briefing) error {
		b.Confide("memory", private+" of "+b.Caller.ID)
		return nil
	})))
	sent := say(t, s.as("ann"), "hi")
	guest := sayIn(t, s.as("eve", "execute"), sent.Session, "hello")
	answerOf(t, s.as("ann"), guest.Run)
	read := func(path string) string {
		return request(t, "GET", s.url+path, "", "Authorization", "Bearer "+tokenFor(t, "ann")).body
	}
	heard := read("/v1/sessions/"+sent.Session+"/events") + read("/v1/runs/"+guest.Run+"/trace") + read("/v1/runs/"+guest.Run+"/outcome")
	assert.Contains(t, heard, private+" of ann")
	assert.NotContains(t, heard, private+" of eve")
}
