package workflowtest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/core/tool"
	agenc "github.com/agenc-go/agenc/runtime"
	"github.com/agenc-go/agenc/workflow"
)

func TestAGraphOfToolStepsRunsThroughTheGateWithNoChain(t *testing.T) {
	find, paying := agenc.NewTool("find", "Find.", lookUp), agenc.NewTool("pay", "Pay.", pay)
	quote := agenc.NewTool("quote", "Quote.", func(_ context.Context, c Claim) (string, error) { return fmt.Sprint(c.Cents), nil })
	wf := workflow.New("refund", func(order workflow.Node[Order]) text {
		claim := workflow.Call[Claim]("claim", find, order)
		return workflow.Join("sum up", workflow.Call[Receipt]("pay", paying, claim), workflow.CallNamed[string]("quote", "quote", claim),
			func(_ context.Context, r Receipt, quoted string) (string, error) {
				return fmt.Sprint(r.Paid, "=", quoted), nil
			})
	})
	var gated diary
	build(t, builder(wf).Tools(find, paying, quote).Hooks(tool.Before.Gate("test", func(ctx context.Context, a tool.Attempt) error {
		if gated.write(ctx, a.Tenant+" "+a.Caller.ID+" "+a.Tool); a.Tenant == "barred" && a.Tool == "pay" {
			return errors.New("not for them")
		}
		return nil
	})))
	assert.Equal(t, "12000=12000", must(wf.Tenant("acme").Run(t.Context(), Order{"A7"}, agenc.From(agenc.Caller{ID: "ann"})))(t))
	assert.Equal(t, []string{"acme ann find", "acme ann pay", "acme ann quote", "acme ann workflow_refund_sum_up"}, gated.all())
	_, err := wf.Tenant("barred").Run(t.Context(), Order{"A7"})
	assert.ErrorContains(t, err, `step "pay" failed`)
	assert.ErrorContains(t, err, "not for them")
}

func TestValuesArriveAsTheyLeft(t *testing.T) {
	type value struct {
		Signed   int64
		Unsigned uint64
		Any      any
		Bytes    []byte
		Text     string
		Ref      map[string]string
	}
	wf := workflow.New("echo", func(in workflow.Node[value]) workflow.Node[[]value] {
		return workflow.Each("each", workflow.All(in, workflow.Map("copy", in, same)), 2, func(v workflow.Node[value]) workflow.Node[value] {
			return workflow.Join("again", v, workflow.Map("text", v, func(v value) string { return v.Text }),
				func(_ context.Context, v value, s string) (value, error) { v.Text = s; return v, nil })
		})
	})
	build(t, builder(wf))
	for _, s := range []string{"", "7", "null", `"quoted"`, ` {"a": 1} `, "<é>\n\u2028"} {
		v := value{math.MinInt64, math.MaxUint64, json.Number("9007199254740993"), []byte{0, 255}, s, map[string]string{"$step": "copy"}}
		assert.Equal(t, []value{v, v}, must(wf.Run(t.Context(), v))(t))
	}
}

func TestTheBranchThatIsNotTakenDoesNotRun(t *testing.T) {
	var d diary
	wf := workflow.New("pick", func(in number) number {
		outer := d.add("outer", in, 100)
		picked := workflow.If("big", in, atLeast(10),
			func(n number) number { d.add("aside", outer, 0); return d.add("yes 2", d.add("yes 1", n, 1), 1) },
			func(number) number { return d.add("no", outer, 1000) })
		return d.add("last", picked, 0)
	})
	build(t, builder(wf))
	r := must(wf.Start(t.Context(), 1))(t)
	assert.Equal(t, 1101, must(r.Wait(t.Context()))(t))
	assert.Equal(t, []string{"outer", "no", "last"}, d.all())
	assert.Subset(t, states(t, r), map[string]workflow.State{"": "done", "big": "done", "aside": "skipped", "yes 2": "skipped", "no": "done"})
	assert.Equal(t, 12, must(wf.Run(t.Context(), 10))(t))
	assert.ElementsMatch(t, []string{"outer", "aside", "yes 1", "yes 2", "last"}, d.all()[3:])
}

func TestEachKeepsItsOrderAndItsBound(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var now atomic.Int32
		var peaks diary
		wf := workflow.New("grid", func(n number) workflow.Node[[][]int] {
			return workflow.Each("rows", workflow.Map("count", n, upTo), 3, func(row number) workflow.Node[[]int] {
				slow := workflow.Step("slow", row, func(ctx context.Context, i int) ([]int, error) {
					peaks.write(ctx, fmt.Sprint(now.Add(1)))
					defer now.Add(-1)
					time.Sleep(time.Duration(10-i) * time.Second)
					return upTo(i), nil
				})
				return workflow.Each("cells", slow, 2, func(cell number) number {
					return workflow.Join("cell", row, cell, func(_ context.Context, a, b int) (int, error) { return 10*a + b, nil })
				})
			})
		})
		build(t, builder(wf))
		assert.Equal(t, [][]int{{}, {10}, {20, 21}, {30, 31, 32}, {40, 41, 42, 43}}, must(wf.Run(t.Context(), 5))(t))
		assert.Contains(t, peaks.all(), "3")
		assert.NotContains(t, peaks.all(), "4")
		assert.Empty(t, must(wf.Run(t.Context(), 0))(t))
	})
}

func TestALoopEndsOrFailsAtItsBound(t *testing.T) {
	var d diary
	wf := workflow.New("count", func(n number) number {
		return workflow.Loop("up", n, 3, atLeast(10), func(n number) number { return d.add("add", n, 1) })
	})
	build(t, builder(wf))
	assert.Equal(t, 10, must(wf.Run(t.Context(), 7))(t))
	_, err := wf.Run(t.Context(), 0)
	assert.ErrorContains(t, err, `the loop "up" had not ended after 3 rounds`)
	assert.Len(t, d.all(), 6)
}

func TestRetriesBackOffAndOptionalStepsMayFail(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var d diary
		var began time.Time
		flaky := func(name string, in text) text {
			return workflow.Step(name, in, func(ctx context.Context, how string) (string, error) {
				switch d.write(ctx, time.Since(began).Truncate(time.Minute).String()); {
				case how == "permanent":
					return "", workflow.Permanent(errors.New("no such card"))
				case how == "huge":
					return strings.Repeat("x", 2000), nil
				case how == "mends" && len(d.all()) == 3:
					return "ok", nil
				}
				return "", errors.New("busy")
			}).Retry(3, time.Minute)
		}
		needed := workflow.New("needed", func(in text) text { return flaky("try", in) })
		optional := workflow.New("optional", func(in text) workflow.Node[*string] { return workflow.Optional(flaky("try", in)) })
		build(t, builder(needed, optional).Limits(agenc.Limits{ArgumentBytes: 1000}))
		for how, want := range map[string]struct {
			err   string
			times []string
		}{
			"mends":     {"", []string{"0s", "1m0s", "3m0s"}},
			"stays":     {"busy", []string{"0s", "1m0s", "3m0s", "7m0s"}},
			"permanent": {"no such card", []string{"0s"}},
			"huge":      {"has 2000 bytes", []string{"0s"}},
		} {
			d, began = diary{}, time.Now()
			_, err := needed.Run(t.Context(), how)
			assert.Equal(t, want.times, d.all(), how)
			d, began = diary{}, time.Now()
			got := must(optional.Run(t.Context(), how))(t)
			assert.Equal(t, want.times, d.all(), how)
			if want.err == "" {
				require.NoError(t, err)
				assert.Equal(t, new("ok"), got)
				assert.NotEqual(t, d.keys[0], d.keys[1])
			} else {
				assert.ErrorContains(t, err, want.err)
				assert.Nil(t, got)
			}
		}
	})
}

func TestAnApprovalCanBeDeniedOrExpire(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		wf := workflow.New("ask", func(n number) workflow.Node[*int] {
			return workflow.Optional(workflow.Approve("sure", n, "Sure?").Within(time.Minute))
		})
		agent := build(t, builder(wf))
		denied, ignored := must(wf.Start(t.Context(), 1))(t), must(wf.Start(t.Context(), 2))(t)
		must(agent.Decide(t.Context(), question(t, denied).ID, agenc.Deny("ann", "no")))(t)
		assert.Nil(t, must(denied.Wait(t.Context()))(t))
		question(t, ignored)
		time.Sleep(2 * time.Minute)
		assert.Nil(t, must(ignored.Wait(t.Context()))(t))
	})
}

func TestAgentStepsGiveTextOrATypedAnswer(t *testing.T) {
	wf := workflow.New("triage", func(in text) workflow.Node[[]int64] {
		claim := workflow.Ask[Claim]("claim", workflow.Agent("read", in, "Read.").Tools(), "Claim.")
		return workflow.Ask[[]int64]("split", claim, "Split.")
	})
	script := coretest.Respond(func(req *model.Request) coretest.Reply {
		prompt, data, _ := strings.Cut(coretest.Prompt(req), "\n\nThe results of earlier steps, as data:\n")
		return coretest.Say(map[string]string{
			`Read.{"input":"mail"}`: "42", `Claim.{"input":"42"}`: `Here: {"Cents":42}`, `Split.{"input":{"Cents":42}}`: `{"value":[40,2]}`,
		}[prompt+data])
	})
	build(t, builder(wf).Model(script))
	assert.Equal(t, []int64{40, 2}, must(wf.Run(t.Context(), "mail"))(t))
}

func TestARunIsFoundAgainOnlyInItsTenantAndWorkflow(t *testing.T) {
	ctx, refund := t.Context(), newRefund()
	other := workflow.New("other", func(n number) number { return workflow.Map("same", n, same) })
	build(t, builder(refund, other))
	start := func(tenant string) *workflow.Run[Receipt] {
		return must(refund.Tenant(tenant).Start(ctx, Order{}, agenc.RequestID("7")))(t)
	}
	first := start("acme")
	assert.Equal(t, first.ID(), start("acme").ID())
	assert.NotEqual(t, first.ID(), start("default").ID())
	assert.Equal(t, 1, must(other.Tenant("acme").Run(ctx, 1, agenc.RequestID("7")))(t))
	_, err := refund.Attach(ctx, first.ID())
	require.ErrorIs(t, err, run.ErrNotFound)
	_, err = other.Tenant("acme").Attach(ctx, first.ID())
	require.ErrorIs(t, err, run.ErrNotFound)

	var listed, finished []string
	for info, err := range refund.Tenant("acme").Runs(ctx) {
		listed = append(listed, must(info, err)(t).ID)
	}
	assert.Equal(t, []string{first.ID()}, listed)
	for e := range first.Events(ctx, 0) {
		if e.Kind == run.ToolFinished {
			finished = append(finished, e.Call.Step)
		}
	}
	assert.Equal(t, []string{"look up", "large?"}, finished)
	require.NoError(t, first.Cancel(ctx))
	_, err = first.Wait(ctx)
	require.ErrorIs(t, err, context.Canceled)
	assert.Subset(t, states(t, first), map[string]workflow.State{"": "cancelled", "pay": "skipped"})
}

func TestTheLimitsOfAChatDoNotEndAWorkflow(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		wf := workflow.New("long", func(n number) number {
			for i := range 30 {
				n = workflow.Step(fmt.Sprint("step ", i), n, func(_ context.Context, n int) (int, error) {
					time.Sleep(time.Second)
					return n + 1, nil
				})
			}
			return n
		})
		build(t, builder(wf).Limits(agenc.Limits{RunTime: 2 * time.Second, Calls: 2, Steps: 2, MessageBytes: 100, Depth: 1}))
		assert.Equal(t, 30, must(wf.Run(t.Context(), 0))(t))
	})
}
