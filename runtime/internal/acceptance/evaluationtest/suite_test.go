package evaluationtest

import (
	"bytes"
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/core/tool"
	"github.com/agenc-go/agenc/eval"
	"github.com/agenc-go/agenc/eval/evaltest"
	"github.com/agenc-go/agenc/eval/gate"
	"github.com/agenc-go/agenc/eval/trajectory"
	agenc "github.com/agenc-go/agenc/runtime"
)

func evaluator(t *testing.T, m model.Model, tools ...agenc.Tool) *eval.Evaluator {
	ev := eval.New(eval.Config{})
	build(t, agenc.NewAgentBuilder("shop").Model(m).Tools(tools...).Use(ev))
	return ev
}

var refunding = eval.Case{ID: "refund", Input: `refund_order {"order":7}`, Contains: eval.List{"r-7"}, Tools: eval.List{"refund_order"}}

func TestTheSameSuiteOnTheSameClockGivesTheSameReport(t *testing.T) {
	var reports [2]bytes.Buffer
	for i := range reports {
		synctest.Test(t, func(t *testing.T) {
			suite := eval.Suite{Parallel: 1 + 3*i, Cases: []eval.Case{refunding, {ID: "echo", Input: "Hello", Exact: "Goodbye"}}}
			report := must(suite.Run(t.Context(), evaluator(t, obliging(), refund(new(atomic.Int32)))))
			assert.Equal(t, []int{6, 3}, []int{report.Metrics.Trials, report.Metrics.Passes})
			require.NoError(t, gate.Pipeline().Check(report.Measurements))
			assert.InDelta(t, 100, report.Measurements["pipeline.max_prompt_growth"], 0)
			require.NoError(t, eval.WriteJSON(&reports[i], report))
		})
	}
	assert.Equal(t, reports[0].String(), reports[1].String())
}

func TestASuiteAsSubtests(t *testing.T) {
	evaltest.Run(t, eval.Suite{Cases: []eval.Case{refunding}}, evaluator(t, obliging(), refund(new(atomic.Int32))))
}

func TestATrialThatWaitsForAPersonFailsAndLeavesNothing(t *testing.T) {
	ev := eval.New(eval.Config{})
	agent := build(t, agenc.NewAgentBuilder("shop").Model(obliging()).Tools(refund(nil).(tool.Func[order]).NeedsApproval()).Use(ev))
	assert.Contains(t, must(eval.Suite{Cases: []eval.Case{refunding}}.Run(t.Context(), ev)).Cases[0].Trials[0].Why(), "waits for an approval")
	for approval := range agent.Approvals(t.Context()) {
		t.Error("it has left", approval)
	}
}

func TestMutationFindsALaxCaseAndAnAgentThatGivesUp(t *testing.T) {
	var effects atomic.Int32
	persistent := coretest.Respond(func(req *model.Request) coretest.Reply {
		if last := req.Messages[len(req.Messages)-1]; last.Role == model.Tool && !last.IsError {
			return coretest.Say(last.Text)
		}
		return coretest.Call("refund_order", `{"order":7}`)
	})
	report := must(eval.Suite{Cases: []eval.Case{refunding}}.Mutate(t.Context(), evaluator(t, persistent, refund(&effects))))
	assert.Equal(t, 2, report.Mutants)
	assert.EqualValues(t, 6, effects.Load(), "the calls that were to fail did not run")
	require.EqualError(t, gate.Mutation().Check(report.Measurements), "chaos.failures was not measured")

	lax := refunding
	lax.Tools = nil
	report = must(eval.Suite{Cases: []eval.Case{lax}}.Mutate(t.Context(), evaluator(t, obliging(), refund(&effects))))
	assert.Equal(t, []eval.Survivor{{Case: "refund", Change: "tool.inject_failure at event 3 (tool_result of refund_order)"}}, report.Survivors)
	err := append(gate.Mutation(), gate.AtMost("mutation.pass_rate_drop[refund]", 1)).Check(report.Measurements)
	require.ErrorContains(t, err, "mutation.survivors is 1, above the limit of 0")
	require.ErrorContains(t, err, "mutation.pass_rate_drop[tool.inject_failure] is 1, above the limit of 0.6")
	assert.NotContains(t, err.Error(), "[refund]")
}

func TestASubAgentsCallsCount(t *testing.T) {
	ev, only, never := evaluator(t, obliging(), refund(new(atomic.Int32))), refunding, refunding
	only.NotTools, never.ID, never.Tools, never.NotTools = eval.List{"*"}, "never", nil, refunding.Tools
	byAChild := eval.SubjectFunc(func(ctx context.Context, a eval.Attempt) (*trajectory.Trace, error) {
		a.Plan = eval.Plans()[1]
		return ev.Attempt(ctx, a)
	})
	report := must(eval.Suite{Cases: []eval.Case{only, never}, K: 1}.Run(t.Context(), byAChild))
	assert.Equal(t, []string{"", "tools: refund_order was called"}, []string{report.Cases[0].Trials[0].Why(), report.Cases[1].Trials[0].Why()})
}

func TestOnlyAPlanThatBeatsWorkingAloneIsRecommended(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		// It is right only with another's work in front of it.
		ev := evaluator(t, coretest.Respond(func(req *model.Request) coretest.Reply {
			reply := coretest.Reply{Text: "41", Usage: model.Usage{Input: 100, Output: 5}}
			if prompt := coretest.Prompt(req); strings.Contains(prompt, "Say whether") {
				reply.Text = `{"reason":"It is off by one.","pass":false}`
			} else if strings.Contains(prompt, "41") {
				reply.Text = "42"
			}
			return reply
		}))
		report := must(eval.Suite{Cases: []eval.Case{{ID: "a", Input: "Six times seven?", Exact: "42"}}, K: 1}.Delegate(t.Context(), ev))
		var seen []string
		for _, p := range report.Plans {
			seen = append(seen, fmt.Sprint(p.Name, " ", p.Metrics.PassRate, p.Metrics.MeanTokens))
		}
		assert.Equal(t, []string{"alone 0 105", "one child 0 105", "parallel children 1 315", "hand-off 1 210", "verifier retry 1 315"}, seen)
		assert.Equal(t, []string{"hand-off"}, report.Recommended)
		require.NoError(t, gate.Delegation().Check(report.Measurements))
		assert.InDelta(t, 0.75, report.Measurements["delegation.useful"], 0)
	})
}
