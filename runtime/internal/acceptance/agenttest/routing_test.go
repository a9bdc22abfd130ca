package agenttest

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/core/run"
	agenc "github.com/agenc-go/agenc/runtime"
)

// catalogue is 150 tools: five verbs on each of thirty things.
func catalogue() (tools []agenc.Tool) {
	things := strings.FieldsSeq("invoice order ticket parcel refund coupon review vendor budget server " +
		"domain backup branch commit widget sensor flight hotel recipe lesson " +
		"patient player album poster tunnel garden engine permit salary survey")
	for thing := range things {
		for verb := range strings.FieldsSeq("create delete list update archive") {
			name := verb + "_" + thing
			tools = append(tools, agenc.NewTool(name, fmt.Sprintf("Use it to %s a %s.", verb, thing),
				func(context.Context, none) (string, error) { return name + " ran", nil }))
		}
	}
	return tools
}

func offered(req model.Request) (names []string) {
	for _, def := range req.Tools {
		names = append(names, def.Name)
	}
	return names
}

func TestOf150ToolsAFewAreOfferedAndAllCanBeReached(t *testing.T) {
	bubble(t, func(t *testing.T, ctx context.Context) {
		const ask = "Please archive my old invoices, then run list_garden."
		m := onPrompt(map[string][]coretest.Reply{ask: {
			call("search_tools", `{"query":"cancel a flight: delete it"}`), call("delete_flight", `{}`), call("update_salary", `{}`), say("Done."),
		}})
		shell := simple("shell", untilCancelled).Essential()
		chat := build(t, with(m, append(catalogue(), shell)...)).Session("s")

		res, err := chat.Run(ctx, ask)

		require.NoError(t, err)
		assert.Equal(t, []string{"delete_flight ran", "update_salary ran"}, results(res)[1:])
		requests := m.Requests()
		first := offered(requests[0])
		assert.LessOrEqual(t, len(first), 18)
		assert.Subset(t, first, []string{"archive_invoice", "list_garden", "shell", "search_tools"})
		assert.NotContains(t, first, "delete_flight")
		assert.Contains(t, offered(requests[1]), "delete_flight")
		assert.NotContains(t, offered(requests[2]), "update_salary")
		assert.Contains(t, offered(requests[3]), "update_salary")

		for _, text := range []string{"a hotel", "a patient", "hello", "an album"} {
			_, err = chat.Run(ctx, text)
			require.NoError(t, err)
		}
		var before []string
		for _, req := range m.Requests() {
			now := offered(req)
			require.True(t, len(now) >= 6 && len(now) <= 36, now)
			require.Equal(t, append([]string{}, before...), now[:len(before)], "the list only grows")
			before = now
		}
	})
}

func TestLaterMessagesDoNotGrowTheOfferPast18(t *testing.T) {
	bubble(t, func(t *testing.T, ctx context.Context) {
		m := onPrompt(nil)
		chat := build(t, with(m, catalogue()...)).Session("s")
		for _, text := range []string{"hello", "a hotel", "a patient", "an album", "a tunnel", "a permit"} {
			_, err := chat.Run(ctx, text)
			require.NoError(t, err)
		}
		for _, req := range m.Requests() {
			assert.InDelta(t, 12, len(req.Tools), 6)
		}
	})
}

func TestAFamilyDoesNotCrowdOutTheRest(t *testing.T) {
	bubble(t, func(t *testing.T, ctx context.Context) {
		tools := catalogue()
		for i := range 20 {
			tools = append(tools, agenc.NewTool(fmt.Sprint("tweet_", i), "Tweet.", func(context.Context, none) (string, error) { return "", nil }).Family("x"))
		}
		m := script(say("ok"))
		_, err := build(t, with(m, tools...)).Run(ctx, "tweet")
		require.NoError(t, err)
		assert.Equal(t, 6, strings.Count(strings.Join(offered(m.Requests()[0]), " "), "tweet_"))
	})
}

func TestARunsListAndTheEnvironmentAreEnforcedAtTheGate(t *testing.T) {
	answer := func(context.Context) (string, error) { return "ran", nil }
	tools := []agenc.Tool{simple("click", answer).Family("desktop"), simple("shell", answer).Local(), simple("logs", answer), simple("step", answer).Hidden()}
	for name, c := range map[string]struct {
		environment string
		opts        []agenc.RunOption
		want        []string
	}{
		"both":    {"", nil, []string{"click", "logs", "shell"}},
		"host":    {"host", nil, []string{"logs", "shell"}},
		"desktop": {"desktop", nil, []string{"click", "logs"}},
		"a list":  {"", []agenc.RunOption{agenc.WithTools("logs")}, []string{"logs"}},
		"none":    {"", []agenc.RunOption{agenc.WithTools()}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			m := script(call("click", `{}`).And("logs", `{}`).And("shell", `{}`).And("step", `{}`), say("ok"))
			res, err := build(t, with(m, tools...).Environment(c.environment)).Run(t.Context(), "go", c.opts...)
			require.NoError(t, err)
			var ran []string
			for _, call := range res.Calls {
				if !call.IsError {
					ran = append(ran, call.Tool)
				}
			}
			assert.Equal(t, c.want, ran)
			assert.Equal(t, c.want, offered(m.Requests()[0]))
		})
	}
}

type query struct {
	A int `json:"a,omitempty"`
	B int `json:"b,omitempty"`
}

func TestAModelThatIsStuckIsStopped(t *testing.T) {
	same := func(step int) string { return []string{`{"a":1,"b":2}`, `{ "b":2, "a":1 }`}[step%2] }
	differing := func(step int) string { return fmt.Sprintf(`{"a":%d}`, step) }
	for name, c := range map[string]struct {
		args        func(int) string
		fails, poll bool
		calls       int
		stop        run.StopReason
		detail      string
	}{
		"the same failing call": {same, true, false, 3, run.NoProgress, "failed 3 times running"},
		"only failing calls":    {differing, true, false, 3, run.NoProgress, "every call failed in 3 rounds"},
		"the same result":       {same, false, false, 3, run.NoProgress, "the same result 3 times"},
		"but not a poll":        {same, false, true, 8, run.TooManyCalls, "after 8 steps"},
		"nor one that moves on": {differing, false, false, 8, run.TooManyCalls, "after 8 steps"},
	} {
		t.Run(name, func(t *testing.T) {
			calls := 0
			look := agenc.NewTool("look", "Look.", func(context.Context, query) (agenc.ToolResult, error) {
				calls++
				return agenc.ToolResult{Text: "nothing", IsError: c.fails}, nil
			})
			if c.poll {
				look = look.Poll()
			}
			m := coretest.Respond(func(req *model.Request) coretest.Reply { return call("look", c.args(coretest.Step(req))) })
			_, err := build(t, with(m, look)).Run(t.Context(), "go", agenc.WithSteps(8))
			requireStop(t, err, c.stop, c.detail)
			assert.Equal(t, c.calls, calls)
		})
	}
}

func TestACallThatKeepsFailingAcrossTurnsRests(t *testing.T) {
	bubble(t, func(t *testing.T, ctx context.Context) {
		calls := 0
		flaky := simple("flaky", func(context.Context) (string, error) { calls++; return "", fmt.Errorf("down") })
		agent := build(t, with(script(call("flaky", `{}`), say("sorry")), flaky))
		turn := func(session string) string {
			res, err := agent.Session(session).Run(ctx, "try")
			require.NoError(t, err)
			return results(res)[0]
		}
		for range 5 {
			turn("s")
		}
		assert.Contains(t, turn("s"), "may not be made for another 2m0s")
		assert.Equal(t, 5, calls)
		assert.Contains(t, turn("other"), "down")
		time.Sleep(2*time.Minute + time.Second)
		assert.Contains(t, turn("s"), "down")
	})
}

func TestADifferentPictureIsProgress(t *testing.T) {
	var shots byte
	shoot := agenc.NewTool("shoot", "Take a picture.", func(context.Context, none) (agenc.ToolResult, error) {
		shots++
		return agenc.ToolResult{Files: []agenc.File{{Data: append(picture[:8:8], shots)}}}, nil
	})
	again := call("shoot", `{}`)
	_, err := build(t, with(script(again, again, again, say("It moves.")), shoot)).Run(t.Context(), "watch")
	require.NoError(t, err)
}

func TestARunCannotBeMadeToCallWhatItMayNot(t *testing.T) {
	m := script(say("ok"))
	_, err := build(t, with(m, simple("look", untilCancelled))).Run(t.Context(), "go", agenc.WithTools(), agenc.MustCall("look"))
	requireStop(t, err, run.Invalid, `must begin by calling "look"`)
	assert.Empty(t, m.Requests())
}
