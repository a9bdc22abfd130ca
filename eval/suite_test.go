package eval_test

import (
	"bytes"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/core/trace"
	"github.com/agenc-go/agenc/eval"
	"github.com/agenc-go/agenc/eval/gate"
	"github.com/agenc-go/agenc/eval/trajectory"
)

type payload = trajectory.Payload

func answered(text string, more ...trajectory.Event) *trajectory.Trace {
	t := &trajectory.Trace{}
	t.Add(trajectory.Event{Type: trajectory.Message})
	for _, e := range more {
		t.Add(e)
	}
	t.Add(trajectory.Event{Type: trajectory.Reply, Payload: payload{Text: text, Cost: 500_000}})
	t.Add(trajectory.Event{Type: trajectory.Ended, Payload: payload{Stop: run.Completed}})
	return t
}

func answering(answer func(eval.Attempt) string) eval.Subject {
	return eval.SubjectFunc(func(_ context.Context, a eval.Attempt) (*trajectory.Trace, error) { return answered(answer(a)), nil })
}

func report(t *testing.T, suite eval.Suite, subject eval.Subject) *eval.Report {
	r, err := suite.Run(t.Context(), subject)
	require.NoError(t, err)
	return r
}

func TestScorers(t *testing.T) {
	called := func(name string, failed bool) trajectory.Event {
		return trajectory.Event{Type: trajectory.Result, Payload: payload{Tool: name, Arguments: "{}", Failed: failed}}
	}
	judge := coretest.Respond(func(req *model.Request) coretest.Reply {
		return coretest.Say(map[bool]string{true: `{"reason":"It is rude.","pass":false}`, false: "Fine!"}[bytes.Contains([]byte(coretest.Prompt(req)), []byte("polite"))])
	})
	const answer = "```json\n{\"Total\": 170, \"tax\": 5.99, \"at\": \"Café Nord\"}\n```"
	subject := eval.SubjectFunc(func(context.Context, eval.Attempt) (*trajectory.Trace, error) {
		return answered(answer, called("read", false), called("pay", true)), nil
	})
	for want, c := range map[string]eval.Case{
		"":                                   {Exact: answer + " ", Contains: eval.List{"total", "170", "Cafe\u0301\u00a0Nord"}, Schema: []byte(`{"required":["Total"]}`), Tools: eval.List{"read"}, NotTools: eval.List{"bash"}},
		`exact: the answer is not "170"`:     {Exact: "170"},
		`contains: the answer lacks "5"`:     {Contains: eval.List{"5.99", "5"}},
		`contains: the answer lacks "caf"`:   {Contains: eval.List{"caf"}},
		`contains: the answer lacks "17"`:    {Contains: eval.List{"17"}},
		`missing properties: ["sum"]`:        {Schema: []byte(`{"required":["sum"]}`)},
		"tools: no call of pay succeeded":    {Tools: eval.List{"pay"}},
		"tools: pay was called":              {Tools: eval.List{"read"}, NotTools: eval.List{"*"}},
		"judge: It is rude.":                 {Rubric: "It is polite."},
		`judge: the judge gave no grade: "F`: {Rubric: "It is short."},
	} {
		c.ID, c.Input = "a", "Go."
		trial := report(t, eval.Suite{Cases: []eval.Case{c}, Judge: judge}, subject).Cases[0].Trials[0]
		assert.Equal(t, want == "", trial.Passed, trial.Why())
		assert.Contains(t, trial.Why(), want)
	}
	_, err := eval.Suite{Cases: []eval.Case{{ID: "a", Input: "Go.", Rubric: "It is good."}}}.Run(t.Context(), subject)
	assert.ErrorContains(t, err, "no judge")
}

// worked is a task whose verifier said these things, with a confidence of 0.95.
func worked(reward uint64, verdicts ...bool) *trajectory.Trace {
	t := &trajectory.Trace{}
	step := func(kind trace.Type, p payload) { t.Add(trajectory.Event{Type: kind, Task: "T", Payload: p}) }
	step(trace.Discovered, payload{Lamports: reward})
	step(trace.Claimed, payload{})
	for _, passed := range verdicts {
		step(trace.Verdict, payload{Passed: passed, Confidence: 0.95})
	}
	step(trace.Executed, payload{Cost: 250_000})
	step(trace.Completed, payload{})
	return t
}

func TestMetricsOfTasks(t *testing.T) {
	traces := map[string]*trajectory.Trace{"second try": worked(1e8, false, true), "wrong": worked(1e6, true), "plain": worked(999_999)}
	subject := eval.SubjectFunc(func(_ context.Context, a eval.Attempt) (*trajectory.Trace, error) { return traces[a.ID], nil })
	suite := eval.Suite{Trials: 1, Cases: []eval.Case{
		{ID: "second try", Input: "Go.", Risk: "high"}, {ID: "plain", Input: "Go."}, {ID: "wrong", Input: "Go.", Risk: "low", Exact: "other"},
	}}
	r := report(t, suite, subject)
	assert.InDelta(t, 2.35/3.05, r.Metrics.RiskWeighted, 1e-6)
	assert.InDelta(t, 2.5/3, r.Metrics.Conformance, 1e-6)
	assert.InDelta(t, 2.35/0.75, r.Metrics.CostUtility, 1e-6)
	assert.InDelta(t, 0.2077, r.Metrics.Interval.Low, 1e-4)
	assert.Equal(t, []int{1, 0, 1, 2}, []int{r.ByReward["high"].Passes, r.ByReward["medium"].Passes, r.ByReward["low"].Passes, r.ByVerifier["on"].Trials})
	assert.Equal(t, &eval.Calibration{
		Bins: []eval.Bin{{Number: 9, Count: 2, Confidence: 0.95, Accuracy: 0.5}}, ExpectedError: 0.45, WorstError: 0.45, Overconfident: []int{9},
	}, r.Calibration)
	require.ErrorContains(t, gate.Pipeline().Check(r.Measurements), "pipeline.tokens_per_completed was not measured")

	suite.Cases = suite.Cases[:1]
	mutation, err := suite.Mutate(t.Context(), subject)
	require.NoError(t, err)
	assert.Equal(t, 3, mutation.Mutants)
	assert.Empty(t, mutation.Survivors)
}

func TestTwoRunsAreComparedAndTextStaysText(t *testing.T) {
	const hostile = "<script>alert(1)</script>]]>\x00"
	var suite eval.Suite
	for i := range 40 {
		suite.Cases = append(suite.Cases, eval.Case{ID: fmt.Sprint(i), Input: hostile, Exact: "yes", Seeds: []int64{int64(i)}})
	}
	passing := func(n int64) *eval.Report {
		return report(t, suite, answering(func(a eval.Attempt) string { return map[bool]string{true: "yes", false: hostile}[a.Seed < n] }))
	}
	for verdict, after := range map[string]*eval.Report{"Better.": passing(30), "No clear difference.": passing(21), "Worse.": passing(10)} {
		var page, junit bytes.Buffer
		require.NoError(t, errors.Join(after.WriteHTML(&page, passing(20)), after.WriteJUnit(&junit)))
		assert.Contains(t, page.String(), verdict)
		assert.NotContains(t, page.String(), "<script")
		assert.NotContains(t, page.String(), "ZgotmplZ")
		var parsed struct {
			Failures []string `xml:"testcase>failure"`
		}
		require.NoError(t, xml.Unmarshal(junit.Bytes(), &parsed))
		assert.Len(t, parsed.Failures, 40-after.Metrics.Passes)
	}
	d := passing(30).Against(passing(20))
	assert.Equal(t, []float64{0.25, 0.125, 0.4}, []float64{d.PassRate, d.Interval.Low, d.Interval.High})
}

func TestAnInterruptedSuiteKeepsWhatItHas(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	r, err := eval.Suite{Cases: []eval.Case{{ID: "a", Input: "Go."}}, Progress: func(p eval.Progress) {
		if p.Done == 2 {
			interrupt()
		}
	}}.Run(ctx, answering(func(eval.Attempt) string { return "" }))
	require.ErrorIs(t, err, context.Canceled)
	assert.Equal(t, 2, r.Metrics.Trials)
	assert.Empty(t, r.Measurements, "or a gate could pass on half of the cases")
}
