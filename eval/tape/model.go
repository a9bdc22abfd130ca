package tape

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/eval/trajectory"
)

// Model puts m on the tape. On replay m is not touched, so it needs no key and may be nil.
// A tape with several models must be given them in the same order each time.
func (t *Tape) Model(m model.Model) model.Model {
	t.mu.Lock()
	defer t.mu.Unlock()
	index := t.models
	if t.models++; t.recording {
		t.trace.Models = append(t.trace.Models, trajectory.Model{})
		return recorder{t, m, index}
	}
	p := player{tape: t, was: trajectory.Model{Profile: anything}}
	if index < len(t.trace.Models) {
		p.was = t.trace.Models[index]
	}
	return p
}

// anything is the profile of a model that cannot describe itself, as the engine takes it.
var anything = model.Profile{Tools: true, ToolChoice: true, StructuredOutput: true, FormatWithTools: true, Images: true, Documents: true}

type recorder struct {
	tape  *Tape
	real  model.Model
	index int
}

func (r recorder) Unwrap() model.Model { return r.real }

func (r recorder) describe(ctx context.Context, by model.Name) trajectory.Model {
	m := trajectory.Model{Name: by, Profile: anything}
	if named, ok := model.As[model.Named](r.real); ok { // which may be an alias of the one who answered
		m.Name = named.Name()
	}
	if profiler, ok := model.As[model.Profiler](r.real); ok {
		m.Profile = profiler.Profile(ctx)
	}
	if priced, ok := model.As[model.Priced](r.real); ok {
		if price, known := priced.Price(by); known {
			m.Price = &price
		}
	}
	return m
}

func (r recorder) Generate(ctx context.Context, req *model.Request, emit func(model.Delta)) (*model.Response, error) {
	res, err := r.real.Generate(ctx, req, emit)
	var p trajectory.Payload
	if failure, _ := errors.AsType[*model.Error](err); failure != nil && failure.Class == model.TooLong {
		p.Fault, p.Text = string(failure.Class), failure.Message // the engine answers it by compacting
	} else if err != nil {
		return nil, err
	} else {
		p = trajectory.Payload{Text: res.Message.Text, Finish: res.Finish, By: res.By, Usage: res.Usage}
	}
	t, described := r.tape, r.describe(ctx, p.By)
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.secrets) == 0 {
		return nil, errNotUsed
	}
	if err == nil {
		t.trace.Models[r.index] = described
		for _, call := range res.Message.Calls {
			p.Calls = append(p.Calls, model.ToolCall{ID: call.ID, Name: call.Name, Arguments: call.Arguments})
		}
	}
	t.add(trajectory.Reply, p, t.render(req))
	return res, err
}

// errNotUsed keeps a replay from asking for calls that would then really run.
var errNotUsed = &model.Error{Class: model.Invalid, Provider: "tape", Message: "the agent has the tape's model but not the tape: pass it to the builder's Use"}

type player struct {
	tape *Tape
	was  trajectory.Model
}

func (p player) Name() model.Name                      { return p.was.Name }
func (p player) Profile(context.Context) model.Profile { return p.was.Profile }

func (p player) Price(model.Name) (model.Price, bool) {
	if p.was.Price == nil {
		return model.Price{}, false
	}
	return *p.was.Price, true
}

func (p player) Generate(_ context.Context, req *model.Request, emit func(model.Delta)) (*model.Response, error) {
	reply, err := p.tape.serve(req)
	switch {
	case err != nil:
		return nil, &model.Error{Class: model.Invalid, Provider: "tape", Message: strings.SplitN(err.Error(), "\n", 2)[0], Err: err}
	case reply.Fault != "":
		return nil, &model.Error{Class: model.Class(reply.Fault), Provider: "tape", Message: reply.Text}
	case reply.Text != "":
		emit(model.Delta{Text: reply.Text})
	}
	if reply.Finish == "" { // as in an export
		if reply.Finish = model.FinishStop; len(reply.Calls) > 0 {
			reply.Finish = model.FinishCalls
		}
	}
	return &model.Response{
		Message: model.Message{Role: model.Assistant, Text: reply.Text, Calls: slices.Clone(reply.Calls)}, Finish: reply.Finish, Usage: reply.Usage, By: reply.By,
	}, nil
}

// serve finds a reply by its request, so that runs side by side may come in any order.
func (t *Tape) serve(req *model.Request) (trajectory.Payload, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.secrets) == 0 {
		return trajectory.Payload{}, errNotUsed
	}
	lines, left := t.render(req), t.unused(trajectory.Reply)
	if t.err != nil || len(left) == 0 {
		return trajectory.Payload{}, t.diverge(": it has no more replies, and the model was asked again:\n%s", strings.Join(t.news(req), "\n"))
	}
	nearest := left[0]
	for _, i := range left {
		if likeness(t.requests[i], lines) > likeness(t.requests[nearest], lines) {
			nearest = i
		}
	}
	recorded, now := t.requests[nearest], lines
	if recorded == nil { // an export knows only what was new in each request
		recorded, now = t.newsBefore(nearest), t.news(req)
	}
	if !slices.Equal(recorded, now) {
		return trajectory.Payload{}, t.diverge(" at event %d, in what the model is told:\n%s", t.trace.Events[nearest].Seq, diff(recorded, now))
	}
	t.used[nearest], t.requests[nearest], t.replied = true, lines, nearest
	return t.trace.Events[nearest].Payload, nil
}
