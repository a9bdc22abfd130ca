package eval

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"time"

	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/pipeline"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/core/tool"
	"github.com/agenc-go/agenc/eval/trajectory"
)

// Attempt gives the agent a case in a new session, which is forgotten afterwards. Its tools really run.
func (e *Evaluator) Attempt(ctx context.Context, a Attempt) (*trajectory.Trace, error) {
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
	if a.FailFirstCall {
		s.failing.Store(session.Name, true)
		defer s.failing.Delete(session.Name)
	}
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

func (s *service) injectFailure(_ context.Context, e *tool.Execution) error {
	if _, due := s.failing.LoadAndDelete(e.Session); due {
		e.Run = func(context.Context, tool.Call) (tool.Result, error) {
			return tool.Result{}, errors.New(trajectory.InjectedFailure)
		}
	}
	return nil
}
