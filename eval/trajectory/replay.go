package trajectory

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/core/trace"
	"github.com/agenc-go/agenc/eval/internal/canon"
	"github.com/agenc-go/agenc/eval/internal/lifecycle"
)

// Outcome is a trace, folded.
type Outcome struct {
	// Hash covers what was said and done. It leaves out times, ids, costs, approvals and added context, so a faithful re-run has the same.
	Hash string `json:"hash"`
	// Tasks have the type of their last step, and Runs their stop reason, which is empty for one that has not ended.
	Tasks map[string]Type           `json:"tasks,omitempty"`
	Runs  map[string]run.StopReason `json:"runs,omitempty"`
	// Answer is that of the last run.
	Answer string `json:"answer,omitempty"`
	// Calls are the results of tools.
	Calls []Payload `json:"-"`
	// Verdict is the verifier's last, if there was one.
	Verdict *Payload `json:"verdict,omitempty"`

	Violations int `json:"violations"`
	// Disagreements are the verdicts against tasks that were completed in the end.
	Disagreements int            `json:"disagreements"`
	Usage         model.Usage    `json:"usage"`
	Cost          model.MicroUSD `json:"costMicroUsd,string"`
	Lamports      uint64         `json:"rewardLamports,string"` // the largest reward
	LatencyMS     int64          `json:"latencyMs"`

	Warnings []string `json:"warnings,omitempty"`
}

// Replay folds t. An illegal step is an error, which names its event; the Outcome is whole even so.
func (t *Trace) Replay() (Outcome, error) {
	f := fold{Outcome: Outcome{Tasks: map[string]Type{}, Runs: map[string]run.StopReason{}}, against: map[string]int{}, refuted: map[string]bool{}}
	for i, e := range t.Events {
		if i > 0 && e.Seq <= t.Events[i-1].Seq {
			f.illegal(e, "it is out of sequence")
		}
		f.take(e)
		f.LatencyMS = max(f.LatencyMS, e.TimeMS-t.Events[0].TimeMS)
	}
	f.Hash = canon.Hash(t.Deeds())
	return f.Outcome, errors.Join(f.problems...)
}

// ReplayLeniently is Replay with illegal steps among the warnings.
func (t *Trace) ReplayLeniently() Outcome {
	outcome, err := t.Replay()
	if problems, ok := err.(interface{ Unwrap() []error }); ok {
		for _, problem := range problems.Unwrap() {
			outcome.Warnings = append(outcome.Warnings, problem.Error())
		}
	}
	return outcome
}

type fold struct {
	Outcome
	against  map[string]int  // verdicts, by task
	refuted  map[string]bool // by its last
	problems []error
}

func (f *fold) illegal(e Event, why string) {
	f.problems = append(f.problems, fmt.Errorf("event %d (%s): %s", e.Seq, e.describe(), why))
}

func (f *fold) take(e Event) {
	p := e.Payload
	f.Usage, f.Cost, f.Lamports = f.Usage.Plus(p.Usage), f.Cost+p.Cost, max(f.Lamports, p.Lamports)
	switch e.Type {
	case Message:
		f.Runs[e.Run], f.Answer = "", ""
	case Reply:
		if len(p.Calls) == 0 {
			f.Answer = p.Text
		}
	case Result, Delegated:
		f.Calls = append(f.Calls, p)
	case Ended:
		if f.Runs[e.Run] != "" {
			f.illegal(e, "its run had ended")
		}
		f.Runs[e.Run], f.Answer = p.Stop, cmp.Or(p.Answer, f.Answer)
	case trace.Violation:
		f.Violations++
	case trace.Verdict:
		if f.Verdict, f.refuted[e.Task] = &p, !p.Passed; !p.Passed {
			f.against[e.Task]++
		}
	case Context, Consulted, Approval, trace.Proof, trace.Speculation, trace.Background:
	default:
		f.step(e)
	}
}

func (f *fold) step(e Event) {
	switch last := f.Tasks[e.Task]; {
	case !lifecycle.IsStep(e.Type):
		f.Warnings = append(f.Warnings, fmt.Sprintf("event %d has the unknown type %.40q", e.Seq, e.Type))
		return
	case e.Task == "":
		f.illegal(e, "it names no task")
		return
	case !lifecycle.Follows(last, e.Type):
		f.illegal(e, fmt.Sprintf("the task %s was %s", e.Task, cmp.Or(last, "not discovered")))
	case e.Type == trace.Completed && f.refuted[e.Task]:
		f.illegal(e, "the verifier had refused the answer")
	}
	if f.Tasks[e.Task] = e.Type; e.Type == trace.Completed {
		f.Disagreements += f.against[e.Task]
	}
}

// Deed is an event as far as the hash covers it.
type Deed struct {
	Seq  int64  `json:"-"`
	Type Type   `json:"type"`
	What string `json:"what"`
}

// Deeds returns what the hash covers. Results that came side by side are sorted.
func (t *Trace) Deeds() (deeds []Deed) {
	for _, e := range t.Events {
		p := e.Payload
		what := Payload{
			Text: p.Text, Tool: p.Tool, Arguments: canon.Text(p.Arguments, ""), Failed: p.Failed, Stop: p.Stop, Answer: p.Answer,
			TaskID: e.Task, ResultHash: p.ResultHash, Passed: p.Passed,
		}
		for _, call := range p.Calls {
			what.Calls = append(what.Calls, model.ToolCall{Name: call.Name, Arguments: canon.Text(call.Arguments, "")})
		}
		for _, file := range p.Files {
			what.Files = append(what.Files, model.File{SHA256: canon.Sum(file.Data)})
		}
		if e.Type == Context || e.Type == Delegated || e.Type == Consulted || e.Type == Approval || e.Type == trace.Violation {
			continue
		}
		data, _ := canon.Marshal(what, "") // it holds no float
		deeds = append(deeds, Deed{e.Seq, e.Type, string(data)})
	}
	from := 0
	for to := range len(deeds) + 1 {
		if to == len(deeds) || deeds[to].Type != Result {
			slices.SortStableFunc(deeds[from:to], func(a, b Deed) int { return cmp.Compare(a.What, b.What) })
			from = to + 1
		}
	}
	return deeds
}
