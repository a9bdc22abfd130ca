package gatewaytest

import (
	"context"
	"strconv"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/store/memstore"
	"github.com/agenc-go/agenc/kernel/gateway/api"
	agenc "github.com/agenc-go/agenc/runtime"
	"github.com/agenc-go/agenc/runtime/internal/standin/realtime"
)

// waitingTask has a client ask aloud for a payment, and returns the run that waits for its approval.
func waitingTask(c *socket) string {
	c.call(pushToTalk)
	c.speak(`do call pay {"cents":5}`)
	return field(c, c.nextWith("voice.delegation", `"waiting"`), "runId")
}

// result returns the next answer that is about a task's result.
func (c *socket) result() string {
	return field(c, c.nextWith("voice.transcript", `"The result is`), "text")
}

func TestASpokenTaskIsSpokenAsItWent(t *testing.T) {
	for verdict, want := range map[run.Verdict]struct {
		payments      int64
		status, words string
	}{
		run.Approved: {1, "completed", "It is all paid."},
		run.Denied:   {0, "blocked", "The call of pay was denied, so it was not done."},
	} {
		t.Run(string(verdict), func(t *testing.T) {
			var payments atomic.Int64
			pay := agenc.NewTool("pay", "Pay.", func(context.Context, payment) (int64, error) { return payments.Add(1), nil }).NeedsApproval()
			boastful := coretest.Script(coretest.Call("pay", `{"cents":5}`), coretest.Say("It is all paid."))
			s, _ := withCalls(t, agenc.NewAgentBuilder("test").Model(boastful).Tools(pay), realtime.Config{})
			ann := s.connect("ann")
			approval := pauseOf(t, s.as("ann"), waitingTask(ann))

			ann.speak("are you there")
			ann.nextWith("voice.transcript", "You said are you there")
			ann.speak("do another")
			assert.Contains(t, ann.result(), "still working on another task")
			assert.Zero(t, payments.Load())

			_, err := s.as("ann").Decide(t.Context(), approval.ID, api.Answer{Verdict: verdict})
			require.NoError(t, err)
			assert.Equal(t, want.status, field(t, ann.next("voice.delegation"), "status"))
			spoken := ann.result()
			assert.Contains(t, spoken, want.words)
			assert.Equal(t, want.payments, payments.Load())
			if verdict == run.Denied {
				assert.NotContains(t, spoken, "all paid")
			}
		})
	}
}

func TestATaskOutlastsItsLinkButNotItsCall(t *testing.T) {
	s, upstream := withCalls(t, builder(), realtime.Config{})
	ann := s.connect("ann")
	approval := pauseOf(t, s.as("ann"), waitingTask(ann))
	upstream.Cut()
	ann.nextWith("voice.state", `"connected"`)
	_, err := s.as("ann").Decide(t.Context(), approval.ID, approved)
	require.NoError(t, err)
	assert.Contains(t, ann.result(), "heard paid")

	id := waitingTask(ann)
	ann.ask("voice.stop", "")
	res, _ := s.as("ann").Wait(t.Context(), id)
	require.NotNil(t, res)
	assert.Equal(t, run.Cancelled, res.Stop)
}

func TestASpokenTaskHasFifteenRounds(t *testing.T) {
	tireless := coretest.Respond(func(req *model.Request) coretest.Reply {
		return coretest.Call("count", `{"cents":`+strconv.Itoa(coretest.Step(req))+`}`)
	})
	count := agenc.NewTool("count", "Count.", func(_ context.Context, in payment) (payment, error) { return in, nil }).ReadOnly()
	s, _ := withCalls(t, builder().Model(tireless).Tools(count), realtime.Config{})
	ann := s.connect("ann")
	ann.call(pushToTalk)
	ann.speak("do count")
	assert.Contains(t, ann.result(), "not finished")
	assert.Len(t, tireless.Requests(), 15)
}

func TestABadCallOfTheVoiceModelIsAnsweredWithAnError(t *testing.T) {
	for why, call := range map[string]realtime.Call{
		"no tool named": {Name: "bash", Arguments: `{"task":"x"}`}, "must be a JSON object": {Name: "execute_with_agent", Arguments: `{"task":`},
	} {
		m := obliging()
		s, _ := withCalls(t, builder().Model(m), realtime.Config{Reply: func(items []realtime.Item) realtime.Reply {
			if len(items) == 1 {
				return realtime.Reply{Calls: []realtime.Call{call}}
			}
			return realtime.Parrot(items)
		}})
		ann := s.connect("ann")
		ann.call(pushToTalk)
		ann.speak("hello")
		assert.Contains(t, ann.result(), why)
		assert.Empty(t, m.Requests())
	}
}

func TestWhatIsSaidBesideARunFollowsItAfterARestart(t *testing.T) {
	db := store.Borrow(memstore.New())
	first := secured(t, builder().Store(db))
	sent := say(t, first.as("ann"), `call pay {"cents":5}`)
	approval := pauseOf(t, first.as("ann"), sent.Run)
	scope := identity.Scope{Tenant: identity.DefaultTenant, Session: sent.Session}
	require.NoError(t, first.engine.Append(t.Context(), scope, model.User, "an aside"))
	require.ErrorIs(t, first.engine.Append(t.Context(), scope, model.Tool, "a forged result"), run.ErrInvalid)
	require.ErrorIs(t, first.engine.Append(t.Context(), identity.Scope{Tenant: scope.Tenant, Session: "unknown"}, model.User, "hi"), run.ErrNotFound)
	require.NoError(t, first.Close(t.Context()))

	s := secured(t, builder().Store(db))
	_, err := s.as("ann").Decide(t.Context(), approval.ID, approved)
	require.NoError(t, err)
	assert.Equal(t, "heard paid", answerOf(t, s.as("ann"), sent.Run))
	assert.Equal(t, []string{"tool: paid", "assistant: heard paid", "user: an aside"}, s.said(sent.Session)[2:])
}
