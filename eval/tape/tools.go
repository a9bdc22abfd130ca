package tape

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/core/tool"
	"github.com/agenc-go/agenc/eval/internal/canon"
	"github.com/agenc-go/agenc/eval/trajectory"
)

// faults are the errors that the engine tells apart.
var faults = map[string]error{"outcome_unknown": tool.ErrOutcomeUnknown, "transient": tool.ErrTransient, "permanent": tool.ErrPermanent}

const timedOut = "timeout"

type fault struct{ text, kind string }

func (f fault) Error() string { return f.text }
func (f fault) Unwrap() error { return faults[f.kind] }

// steers is so for the engine's own tools that change what a run does next. They never reach the tape.
func steers(name string) bool {
	return name == run.SearchTool || strings.HasPrefix(name, run.TransferPrefix)
}

func (t *Tape) intercept(_ context.Context, e *tool.Execution) error {
	switch actual := e.Run; {
	case slices.Contains(t.live, e.Tool):
	case t.recording:
		e.Run = func(ctx context.Context, call tool.Call) (tool.Result, error) {
			result, err := actual(ctx, call)
			t.keep(call, result, err, errors.Is(ctx.Err(), context.DeadlineExceeded))
			return result, err
		}
	default:
		e.Run = func(ctx context.Context, call tool.Call) (tool.Result, error) {
			i, p, err := t.find(call)
			if err != nil {
				return tool.Result{}, err
			}
			if p.Fault == timedOut { // the engine has its own words for that
				<-ctx.Done()
				return tool.Result{}, ctx.Err()
			}
			if !p.Nested {
				return resultOf(p)
			}
			result, err := actual(ctx, call)
			t.mu.Lock()
			defer t.mu.Unlock()
			t.used[i] = !comesAgain(err)
			return result, err
		}
	}
	return nil
}

func resultOf(p trajectory.Payload) (tool.Result, error) {
	if p.Fault != "" {
		return tool.Result{}, fault{p.Text, p.Fault}
	}
	return tool.Result{Text: p.Text, Files: p.Files, IsError: p.Failed, Usage: p.Usage, Cost: p.Cost}, nil
}

func comesAgain(err error) bool {
	return errors.As(err, new(*tool.Sleep)) || errors.As(err, new(*run.PausedError))
}

func (t *Tape) keep(call tool.Call, result tool.Result, err error, late bool) {
	if comesAgain(err) {
		return
	}
	p := trajectory.Payload{
		Tool: call.Tool, Arguments: string(call.Arguments), Text: result.Text, Files: result.Files, Failed: result.IsError, Usage: result.Usage, Cost: result.Cost,
	}
	if err != nil {
		p.Text, p.Failed, p.Fault = err.Error(), true, "error"
		for kind, known := range faults {
			if errors.Is(err, known) {
				p.Fault = kind
			}
		}
		if late {
			p.Fault = timedOut
		}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	p.Nested = t.nested[run.DelegatedSession(call.Tenant, call.Key).Name]
	t.add(trajectory.Result, p, nil)
}

func (t *Tape) find(call tool.Call) (int, trajectory.Payload, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	spell := func(name, arguments string) []string {
		return t.section(nil, "call of "+name, canon.Text(arguments, "  "))
	}
	now, left := spell(call.Tool, string(call.Arguments)), t.unused(trajectory.Result)
	// What follows the last reply comes first: an earlier call like it may have been refused, and so never asked for.
	since, _ := slices.BinarySearch(left, t.replied)
	for _, i := range slices.Concat(left[since:], left[:since]) {
		if p := t.trace.Events[i].Payload; t.err == nil && p.Tool == call.Tool && slices.Equal(spell(p.Tool, p.Arguments), now) {
			if t.used[i] = true; p.Refused && !t.standingIn {
				return i, p, t.diverge(" at event %d: this call of %s was refused, and now it would run: %.200q", t.trace.Events[i].Seq, p.Tool, p.Text)
			}
			return i, p, nil
		}
	}
	if len(left) == 0 {
		return 0, trajectory.Payload{}, t.diverge(": it has no more results, and there is another %s", strings.Join(now, "\n"))
	}
	next := t.trace.Events[left[0]]
	return 0, trajectory.Payload{}, t.diverge(" at event %d, in a call:\n%s", next.Seq, diff(spell(next.Payload.Tool, next.Payload.Arguments), now))
}

// StandIns returns a tool for each that the trace has called, for an agent that lacks the real ones. It lacks the gates too, so
// the tape then serves refusals as results.
func (t *Tape) StandIns() (tools []tool.Tool) {
	seen := map[string]bool{}
	t.standingIn = true
	for _, e := range t.trace.Events {
		if name := e.Payload.Tool; e.Type == trajectory.Result && !seen[name] && tool.ValidName(name) {
			seen[name], tools = true, append(tools, standIn(name))
		}
	}
	return tools
}

type standIn string

func (s standIn) Spec() tool.Spec {
	return tool.Spec{Name: string(s), Description: "Recorded.", Schema: []byte(`{"type":"object"}`), Traits: tool.Traits{Class: tool.Reversible, Essential: true}}
}

func (standIn) Run(context.Context, tool.Call) (tool.Result, error) { return tool.Result{}, errNotUsed }
