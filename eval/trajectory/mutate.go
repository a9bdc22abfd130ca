package trajectory

import (
	"fmt"
	"slices"

	"github.com/agenc-go/agenc/core/trace"
)

// Operator is a way to spoil a trace.
type Operator string

// The operators.
const (
	DropCompletion Operator = "workflow.drop_completion" // a task or run never ends
	InjectFailure  Operator = "tool.inject_failure"      // a task's work fails, or every call of one tool
	FlipVerdict    Operator = "verifier.flip_verdict"    // a task's last verdict is the opposite
)

// Operators lists them all.
func Operators() []Operator { return []Operator{DropCompletion, InjectFailure, FlipVerdict} }

// InjectedFailure is the result of a call that [InjectFailure] has spoilt.
const InjectedFailure = "the service is unavailable"

// Mutant is a trace that is well formed, but tells of a run that went wrong.
type Mutant struct {
	*Trace
	Change string
}

// Mutants applies op at each place where it can be, one place to a mutant.
func (t *Trace) Mutants(op Operator) (mutants []Mutant) {
	for i, e := range t.Events {
		if !t.applies(op, i) {
			continue
		}
		m := &Trace{Header: t.Header}
		for j, other := range t.Events {
			switch p := &other.Payload; {
			case op == InjectFailure && e.Type == Result && other.Type == Result && p.Tool == e.Payload.Tool:
				p.Failed, p.Text, p.Files = true, InjectedFailure, nil
			case j != i:
			case op == DropCompletion:
				continue
			case op == InjectFailure:
				other.Type = trace.Failed
			default:
				p.Passed = !p.Passed
			}
			m.Add(other)
		}
		mutants = append(mutants, Mutant{m, fmt.Sprintf("%s at event %d (%s)", op, e.Seq, e.describe())})
	}
	return mutants
}

func (t *Trace) applies(op Operator, i int) bool {
	e := t.Events[i]
	isLast := func() bool {
		return !slices.ContainsFunc(t.Events[i+1:], func(later Event) bool {
			return later.Type == e.Type && later.Task == e.Task && later.Payload.Tool == e.Payload.Tool && !later.Payload.Failed
		})
	}
	switch op {
	case DropCompletion:
		return e.Type == trace.Completed || e.Type == Ended
	case InjectFailure:
		return (e.Type == trace.Executed || e.Type == Result && !e.Payload.Failed) && isLast()
	case FlipVerdict:
		return e.Type == trace.Verdict && isLast()
	}
	return false
}
