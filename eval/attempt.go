package eval

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/pipeline"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/core/tool"
	"github.com/agenc-go/agenc/eval/trajectory"
)

// Attempt gives the agent a case in a new session, which is forgotten afterwards. Its tools
// really run. Of the faults it has [trajectory.InjectFailure], which fails the first call.
func (e *Evaluator) Attempt(ctx context.Context, a Attempt) (*trajectory.Trace, error) {
	if a.Fault != "" && a.Fault != trajectory.InjectFailure {
		return nil, errors.ErrUnsupported
	}
	s, err := e.live.Get(name)
	if err != nil {
		return nil, err
	}
	engine, err := run.Token.Resolve(s.host)
	if err != nil {
		return nil, err
	}
	session := run.Session{Tenant: identity.DefaultTenant, Name: "eval:" + rand.Text()}
	in := run.Input{Session: session, Text: a.Input, Caller: identity.Caller{ID: name, Channel: name}, Options: run.Options{KeepFor: 24 * time.Hour}}
	if a.Plan.Steps != nil {
		in.Text, in.Pipeline = "", new(pipeline.New(session.Name, a.Plan.Steps(a.Input)...))
	}
	seen := &watched{failNext: a.Fault != ""}
	s.attempts.Store(session.Name, seen)
	defer s.attempts.Delete(session.Name)
	defer engine.Forget(context.WithoutCancel(ctx), session) //nolint:errcheck // what is left goes by KeepFor
	res, err := engine.Do(ctx, in)
	if err != nil && !errors.As(err, new(*run.StoppedError)) && !errors.As(err, new(*run.PausedError)) {
		return nil, err
	}
	t, err := e.Export(ctx, Selection{Session: session})
	if err != nil {
		return nil, err
	}
	if last := &t.Events[len(t.Events)-1]; in.Pipeline != nil && last.Type == trajectory.Ended {
		last.Payload.Answer, t.Events[0].Payload.Step = answerOf(in.Pipeline.Steps, res), a.Plan.Name
	}
	seen.mu.Lock()
	defer seen.mu.Unlock()
	for _, call := range seen.delegated {
		t.Add(trajectory.Event{Type: trajectory.Delegated, TimeMS: t.Events[len(t.Events)-1].TimeMS, Payload: call})
	}
	t.ID, t.Seed = a.ID, a.Seed
	return t, nil
}

func answerOf(steps []pipeline.Step, res *run.Result) string {
	for _, step := range slices.Backward(steps) {
		if call, ran := res.Output(step.Name); ran && !call.Skipped && !call.IsError && step.Format == nil {
			return call.Result
		}
	}
	return ""
}

// watched is an attempt in hand.
type watched struct {
	mu        sync.Mutex
	failNext  bool
	delegated []trajectory.Payload // its sub-agents' calls, which are in journals of their own
}

func (s *service) watching(scope identity.Scope, f func(*watched)) {
	if found, ok := s.attempts.Load(cmp.Or(scope.Root, scope.Session)); ok {
		w := found.(*watched)
		w.mu.Lock()
		defer w.mu.Unlock()
		f(w)
	}
}

func (s *service) injectFailure(_ context.Context, e *tool.Execution) error {
	s.watching(e.Scope, func(w *watched) {
		if w.failNext {
			w.failNext, e.Run = false, func(context.Context, tool.Call) (tool.Result, error) {
				return tool.Result{}, errors.New(trajectory.InjectedFailure)
			}
		}
	})
	return nil
}

func (s *service) noteCall(_ context.Context, o tool.Outcome) error {
	s.watching(o.Scope, func(w *watched) {
		if o.Root != "" {
			call := trajectory.Payload{Tool: o.Tool, Arguments: string(o.Arguments), Failed: o.Result.IsError, Refused: !o.Started}
			call.Redact(s.host.Secrets().Redact)
			w.delegated = append(w.delegated, call)
		}
	})
	return nil
}
