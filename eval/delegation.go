package eval

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agenc-go/agenc/eval/internal/tally"

	"github.com/agenc-go/agenc/core/pipeline"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/eval/trajectory"
)

// Plan is a way to share a case's work among sub-agents.
type Plan struct {
	Name string
	// Steps returns the pipeline for an input. Its answer is that of the last step that ran and has no Format.
	// Without Steps, the agent gets the input itself.
	Steps func(input string) []pipeline.Step
}

// Plans returns the usual five. The first has no child, and is the baseline.
func Plans() []Plan {
	const finish = "Give the final answer to this task, using the work that you are given:\n"
	return []Plan{
		{Name: "alone"},
		{"one child", func(input string) []pipeline.Step { return []pipeline.Step{pipeline.Agent("work", input)} }},
		{"parallel children", func(input string) []pipeline.Step {
			return []pipeline.Step{pipeline.Agent("first", input), pipeline.Agent("second", input), pipeline.Agent("answer", finish+input).After("first", "second")}
		}},
		{"hand-off", func(input string) []pipeline.Step {
			return []pipeline.Step{
				pipeline.Agent("research", "Gather the facts that this task needs, for a colleague who will finish it:\n"+input),
				pipeline.Agent("answer", finish+input).After("research"),
			}
		}},
		{"verifier retry", func(input string) []pipeline.Step {
			check := pipeline.Agent("check", "Say whether the work that you are given fulfils this task:\n"+input).After("work")
			check.Format = []byte(judgeFormat)
			return []pipeline.Step{
				pipeline.Agent("work", input), check, pipeline.Agent("again", finish+input).After("work", "check").Unless("check", "pass", "true"),
			}
		}},
	}
}

// DelegationReport compares plans on the same cases.
type DelegationReport struct {
	Stamp
	Plans []PlanResult `json:"plans"`
	// Recommended are the plans that beat the baseline, and that no other beats in quality, cost and latency at once.
	Recommended []string `json:"recommended"`
}

// PlanResult is how one plan did.
type PlanResult struct {
	Name    string  `json:"name"`
	Metrics Metrics `json:"metrics"`
}

// Delegate runs the suite with each plan, by default those of [Plans]. The first is the baseline.
func (s Suite) Delegate(ctx context.Context, subject Subject, plans ...Plan) (*DelegationReport, error) {
	if len(plans) == 0 {
		plans = Plans()
	}
	if subject == nil || slices.ContainsFunc(s.Cases, func(c Case) bool { return c.Trace != "" }) {
		return nil, errors.New("plans need an agent, and cases with an input")
	}
	r, means := &DelegationReport{Stamp: s.stamp("delegation")}, tally.Means{}
	var baseline []Trial
	for _, plan := range plans {
		trials, err := s.try(ctx, SubjectFunc(func(ctx context.Context, a Attempt) (*trajectory.Trace, error) {
			a.Plan = plan
			return subject.Attempt(ctx, a)
		}))
		if err != nil {
			return nil, fmt.Errorf("the plan %q: %w", plan.Name, err)
		}
		m := measure(trials, s.k())
		if r.Plans = append(r.Plans, PlanResult{plan.Name, m}); baseline == nil {
			baseline = trials
		} else {
			was := r.Plans[0].Metrics
			means.Add("delegation.quality_gain", m.RiskWeighted-was.RiskWeighted)
			means.Add("delegation.pass_at_k_gain", m.PassAtK-was.PassAtK)
			means.Add("delegation.pass_all_k_gain", m.PassAllK-was.PassAllK)
		}
		for i, t := range trials {
			plan.observe(ctx, means, t, baseline[i])
		}
	}
	r.Measurements, r.Recommended = rounded(means.Measurements()), recommend(r.Plans)
	return r, nil
}

func (p Plan) observe(ctx context.Context, means tally.Means, t, baseline Trial) {
	ran, childWasRight := map[string]bool{}, false
	for _, child := range t.outcome.Calls {
		if child.Tool != run.AgentStepTool && child.Usage.Total() == 0 {
			continue
		}
		stopped := func(reason run.StopReason) bool {
			return child.Failed && strings.Contains(child.Text, "("+string(reason)+")")
		}
		means.Count("delegation.child_failures", child.Failed)
		means.Count("delegation.timeouts", stopped(run.TimedOut))
		means.Count("delegation.cap_hits", child.Refused || stopped(run.Refused) || stopped(run.TooManyCalls))
		said := Outcome{Answer: child.Text}
		ran[child.Step], childWasRight = true, childWasRight || errors.Join(exact(ctx, t.of, said), contains(ctx, t.of, said)) == nil
	}
	if means.Count("delegation.attempted", len(ran) > 0); p.Steps != nil {
		means.Count("delegation.plan_mismatches", slices.ContainsFunc(p.Steps(t.of.Input), func(step pipeline.Step) bool {
			return step.Prompt != "" && step.When == nil && !ran[step.Name]
		}))
	}
	if len(ran) > 0 {
		means.Count("delegation.useful", t.Passed)
		means.Count("delegation.harmful", !t.Passed && baseline.Passed)
		means.Count("delegation.synthesis_conflicts", childWasRight && (t.failed("exact") || t.failed("contains")))
	}
}

func recommend(plans []PlanResult) []string {
	dominates := func(a, b Metrics) bool {
		noWorse := a.RiskWeighted >= b.RiskWeighted && a.effort() <= b.effort() && a.MeanLatencyMS <= b.MeanLatencyMS
		return noWorse && (a.RiskWeighted > b.RiskWeighted || a.effort() < b.effort() || a.MeanLatencyMS < b.MeanLatencyMS)
	}
	names, baseline := []string{}, plans[0].Metrics
	for _, p := range plans[1:] {
		beaten := slices.ContainsFunc(plans, func(other PlanResult) bool { return dominates(other.Metrics, p.Metrics) })
		if m := p.Metrics; !beaten && (m.RiskWeighted > baseline.RiskWeighted || m.RiskWeighted == baseline.RiskWeighted && m.effort() < baseline.effort()) {
			names = append(names, p.Name)
		}
	}
	return names
}
