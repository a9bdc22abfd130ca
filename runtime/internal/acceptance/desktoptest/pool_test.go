//go:build linux

package desktoptest

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/core/command"
	"github.com/agenc-go/agenc/core/container"
	"github.com/agenc-go/agenc/core/gateway"
	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/module"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/core/tool"
	"github.com/agenc-go/agenc/desktop"
	agenc "github.com/agenc-go/agenc/runtime"
)

// standIn is an engine whose guests check their token, and answer every call with their name.
type standIn struct {
	container.Engine
	host module.Host

	mu                      sync.Mutex
	guests                  map[string]container.Spec
	starts, restarts, calls int
	hung, incurable         bool
	breaks                  int // calls to hang up on
}

func (*standIn) Manifest() module.Manifest {
	return module.Manifest{Name: "containers", Provides: []module.Key{container.Token}}
}

func (s *standIn) Register(_ context.Context, host module.Host) error {
	s.host = host
	return container.Token.Provide(host, s)
}

func (s *standIn) with(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f()
}

func (s *standIn) Start(_ context.Context, spec container.Spec) error {
	time.Sleep(3 * time.Second)
	s.with(func() { s.guests[spec.Name] = spec; s.starts++ })
	return nil
}

func (s *standIn) Remove(_ context.Context, name string) error {
	s.with(func() { delete(s.guests, name) })
	return nil
}

func (s *standIn) Restart(_ context.Context, name string) error {
	var spec container.Spec
	s.with(func() { spec = s.guests[name]; delete(s.guests, name); s.restarts++ })
	time.Sleep(20 * time.Second)
	s.with(func() { s.guests[name], s.hung = spec, s.incurable })
	return nil
}

func (s *standIn) List(context.Context, string) (map[string]bool, error) {
	running := map[string]bool{}
	s.with(func() {
		for name := range s.guests {
			running[name] = true
		}
	})
	return running, nil
}

func (s *standIn) Exec(_ context.Context, name string, c container.Command) (int, error) {
	var spec container.Spec
	if s.with(func() { spec = s.guests[name] }); spec.Name == "" {
		return 0, container.ErrGone
	}
	fmt.Fprint(c.Stdout, "+")
	request, err := http.ReadRequest(bufio.NewReader(c.Stdin))
	if err != nil || !slices.Contains(spec.Env, "AGENC_GUEST_TOKEN="+strings.TrimPrefix(request.Header.Get("Authorization"), "Bearer ")) {
		return 1, err
	}
	_, _ = io.Copy(io.Discard, request.Body)
	var hung, broken bool
	s.with(func() {
		if hung = s.hung; request.Method == http.MethodPost {
			broken = s.breaks > 0
			s.calls, s.breaks = s.calls+1, s.breaks-1
		}
	})
	if hung || request.URL.Path == "/events" {
		_, _ = io.Copy(io.Discard, c.Stdin)
	} else if !broken {
		fmt.Fprintf(c.Stdout, "HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n{\"text\":%q}", name)
	}
	return 0, nil
}

type pool struct {
	*testing.T
	*standIn
	agent    *agenc.Agent
	desktops *desktop.Desktops
}

func simulate(t *testing.T, cfg desktop.Config, f func(pool)) {
	synctest.Test(t, func(t *testing.T) {
		p := pool{T: t, standIn: &standIn{guests: map[string]container.Spec{}}, desktops: desktop.New(cfg)}
		p.agent = build(t, obliging(newStore()).Use(p.standIn, p.desktops))
		f(p)
	})
}

func ann(session string) identity.Scope {
	return identity.Scope{Tenant: identity.DefaultTenant, Session: session, Caller: identity.Caller{ID: "ann"}}
}

func (p pool) chat(session string) chat {
	return chatWith(p.T, p.agent, session, agenc.From(ann("").Caller))
}

func (p pool) first() string {
	d := must(p.desktops.List(p.Context(), ann("")))[0]
	return string(d.State) + ": " + d.Reason
}

func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func TestTenFirstCallsShareOneDesktopAndAFifthIsRefused(t *testing.T) {
	simulate(t, desktop.Config{}, func(p pool) {
		var calls sync.WaitGroup
		for range 10 {
			calls.Go(func() {
				assert.Equal(p, desktop.Ready, must(p.desktops.Open(p.Context(), ann("0"), desktop.Size{})).State)
			})
		}
		calls.Wait()
		assert.Equal(p, 1, p.starts)
		spec := p.guests[p.chat("0").do("desktop_screen_size", nil)]
		assert.Equal(p, "agenc/desktop:latest 4096 2 1024 true false", fmt.Sprint(spec.Image+" ", spec.MemoryMiB, spec.CPUs, spec.Processes, spec.Network, spec.Root))

		last := ""
		for _, session := range []string{"1", "2", "3"} {
			last = p.chat(session).do("desktop_screen_size", nil)
		}
		began := time.Now()
		p.chat("4").refuses("desktop_screen_size", nil, "every desktop is in use")
		assert.Equal(p, 30*time.Second, time.Since(began))

		require.NoError(p, p.Remove(p.Context(), last))
		assert.NotEqual(p, last, p.chat("4").do("desktop_screen_size", nil), "a dead one's place is taken back")
	})
}

func TestADesktopEndsWhenIdleOrOld(t *testing.T) {
	simulate(t, desktop.Config{}, func(p pool) {
		ended := make(chan tool.HandleEnd, 2)
		require.NoError(p, p.host.On(tool.HandleEnded.Observe("test", func(_ context.Context, end tool.HandleEnd) error { ended <- end; return nil })))
		p.chat("idle").do("desktop_screen_size", nil)
		pass(29 * time.Minute)
		assert.Equal(p, "ready: ", p.first())
		pass(2 * time.Minute)
		assert.Equal(p, "stopped: it was idle for 30m0s", p.first())
		assert.Empty(p, p.guests)
		assert.Equal(p, "idle", (<-ended).Session)

		id := p.chat("busy").do("desktop_screen_size", nil)
		for range 9 {
			pass(25 * time.Minute)
			assert.Equal(p, id, p.chat("busy").do("desktop_screen_size", nil))
		}
		pass(16 * time.Minute)
		assert.Equal(p, "stopped: its lifetime of 4h0m0s was over", p.first())
	})
}

func TestAHungDesktopIsRestarted(t *testing.T) {
	simulate(t, desktop.Config{}, func(p pool) {
		id := p.chat("main").do("desktop_screen_size", nil)
		p.with(func() { p.hung = true })
		pass(80 * time.Second)
		assert.Contains(p, p.first(), "unhealthy")
		p.with(func() { assert.Zero(p, p.restarts) })
		pass(30 * time.Second)
		assert.Contains(p, p.first(), "starting")
		assert.Equal(p, id, p.chat("main").do("desktop_screen_size", nil), "a call waits for the restart")

		p.with(func() { p.hung, p.incurable = true, true })
		pass(4 * time.Minute)
		assert.Contains(p, p.first(), "failed: it hung, and could not be restarted")
		p.chat("main").refuses("desktop_screen_size", nil, "it was not ready within 1m0s")
		assert.Empty(p, p.guests)
	})
}

func TestOnlyWhatIsSafeIsRepeatedAfterABrokenConnection(t *testing.T) {
	simulate(t, desktop.Config{Unattended: true}, func(p pool) {
		p.with(func() { p.breaks = 1 })
		p.chat("main").do("desktop_screen_size", nil)
		p.with(func() { assert.Equal(p, 2, p.calls); p.breaks = 1 })
		_, err := p.agent.Session("main").Run(p.Context(), `desktop_keyboard_key {"key":"Return"}`)
		var paused *agenc.PausedError
		require.ErrorAs(p, err, &paused)
		assert.Equal(p, run.OutcomeUnknown, paused.Approvals[0].Kind)
		assert.Equal(p, 3, p.calls)
	})
}

func TestActingNeedsApprovalAndOnlyTheOwnerManages(t *testing.T) {
	simulate(t, desktop.Config{}, func(p pool) {
		_, err := p.agent.Session("asks").Run(p.Context(), `desktop_bash {"command":"ls"}`)
		require.ErrorAs(p, err, new(*agenc.PausedError))
		assert.Zero(p, p.starts)

		slash, _ := command.Commands.Of(p.host).Find("desktop")
		say := func(scope identity.Scope, words string) string {
			reply, err := slash.Run(p.Context(), command.Call{Scope: scope, Args: words})
			if err != nil {
				return err.Error()
			}
			return reply
		}
		assert.Contains(p, say(ann("one"), "start -memory 9999"), "from 32 to 4096 MiB")
		assert.Contains(p, say(ann("one"), "start -memory 512 -screen 800x600"), "ready, 800x600, 512 MiB")
		id := p.chat("one").do("desktop_screen_size", nil)
		assert.Contains(p, say(ann("two"), "status"), "There is no desktop")
		say(ann("two"), "attach "+id)
		assert.Equal(p, id, p.chat("two").do("desktop_screen_size", nil))

		bob, elsewhere, group := ann("one"), ann("one"), ann("one")
		bob.Caller.ID, elsewhere.Tenant, group.Group = "bob", "other", true
		panel, _ := gateway.Panels.Of(p.host).Find("desktops")
		for _, stranger := range []identity.Scope{bob, elsewhere} {
			for _, verb := range []string{"attach ", "vnc ", "stop "} {
				assert.Contains(p, say(stranger, verb+id), "no such desktop")
			}
			assert.NotContains(p, say(stranger, "list"), id)
			assert.Empty(p, must(panel.View(p.Context(), gateway.Login{Tenant: stranger.Tenant, Caller: stranger.Caller})).Sections[0].Rows)
		}
		assert.Contains(p, say(group, "vnc"), "private chat")
		his := must(p.desktops.Open(p.Context(), identity.Scope{Tenant: bob.Tenant, Caller: bob.Caller, Session: "his"}, desktop.Size{})).ID
		assert.Contains(p, say(bob, "attach "+his), "somebody else's desktop")
		say(bob, "stop "+his)

		require.NoError(p, p.agent.Session("one").Forget(p.Context()))
		assert.Len(p, p.guests, 1, "the other conversation still has it")
		owner := gateway.Login{Tenant: identity.DefaultTenant, Caller: ann("").Caller}
		stop := must(panel.View(p.Context(), owner)).Sections[0].Rows[0].Actions[1]
		must(panel.Act(p.Context(), owner, stop))
		must(panel.Act(p.Context(), owner, stop))
		assert.Empty(p, p.guests)
	})
}

func TestTheLiveViewNeedsItsTicket(t *testing.T) {
	desktops := desktop.New(desktop.Config{})
	build(t, obliging(newStore()).Use(&standIn{guests: map[string]container.Spec{}}, desktops))
	id := must(desktops.Open(t.Context(), ann("main"), desktop.Size{})).ID
	link := must(desktops.View(t.Context(), ann("main"), ""))
	status := func(url string) int {
		response, err := http.Get(url)
		require.NoError(t, err)
		defer response.Body.Close()
		return response.StatusCode
	}
	assert.Equal(t, http.StatusOK, status(link))
	assert.Equal(t, http.StatusUnauthorized, status(strings.Replace(link, id+".1", id+".2", 1)))
	assert.Equal(t, http.StatusUnauthorized, status(strings.Replace(link, "/vnc.html", "/../tools", 1)))
	require.NoError(t, desktops.Close(t.Context(), ann("main"), ""))
	assert.Equal(t, http.StatusUnauthorized, status(link))
}

// socket keeps what it is sent.
type socket struct {
	gateway.Conn
	who, sent string
}

func (s *socket) Login() gateway.Login {
	return gateway.Login{Tenant: identity.DefaultTenant, Caller: identity.Caller{ID: s.who}}
}

func (s *socket) Send(_, _ string, payload any) error {
	s.sent = string(must(json.Marshal(payload)))
	return nil
}

func TestFramesReachOnlyTheLoginsOwnAndASubAgentSharesItsParents(t *testing.T) {
	simulate(t, desktop.Config{}, func(p pool) {
		ask := func(who, frameType, payload string) (string, error) {
			handler, _ := gateway.Frames.Of(p.host).Find(frameType)
			s := &socket{who: who}
			err := handler.Handle(p.Context(), s, gateway.Frame{Payload: []byte(payload)})
			return s.sent, err
		}
		id := p.chat("hers").do("desktop_screen_size", nil)
		his := chatWith(p.T, p.agent, "his", agenc.From(identity.Caller{ID: "bob"})).do("desktop_screen_size", nil)
		for frameType, payload := range map[string]string{
			"desktop.start": `{"session":"hers"}`, "desktop.view": `{"id":"` + id + `"}`, "desktop.attach": `{"session":"hers","id":"` + his + `"}`,
		} {
			_, err := ask("bob", frameType, payload)
			assert.ErrorIs(p, err, run.ErrNotFound, frameType)
		}
		assert.NotContains(p, must(ask("bob", "desktop.stop", `{"id":"`+id+`"}`)), id)
		assert.Contains(p, must(ask("ann", "desktop.start", `{"session":"hers"}`)), id)
		assert.NotContains(p, must(ask("ann", "desktop.list", "")), "token")

		child := ann("call:1")
		child.Parent, child.Root = "call:0", "hers"
		assert.Equal(p, id, must(p.desktops.Open(p.Context(), child, desktop.Size{})).ID)
	})
}

func TestADesktopDoesNotKeepWhatTheSettingsHaveWithdrawn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		engine, db := &standIn{guests: map[string]container.Spec{}}, newStore()
		for _, network := range []string{"bridge", "none"} {
			agent := build(t, obliging(db).Use(engine, desktop.New(desktop.Config{Network: network})))
			id := chatWith(t, agent, "main").do("desktop_screen_size", nil)
			require.NoError(t, agent.Close(t.Context()))
			assert.Equal(t, network == "bridge", engine.guests[id].Network)
			assert.Len(t, engine.guests, 1)
		}
	})
}
