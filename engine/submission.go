package engine

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/engine/internal/journal"
)

// pipelinesKept is how long the session of a pipeline that has ended stays, unless the caller chose it.
const pipelinesKept = 7 * 24 * time.Hour

// submission is input that has been checked, on its way to an inbox.
type submission struct {
	session  run.Session
	input    *journal.Record
	imported *imported
	queue    bool // behind a pause too
}

func (s *submission) scope() identity.Scope { return s.input.Origin.Scope(s.session, s.input.Run) }

func (e *engine) newSubmission(in run.Input) *submission {
	origin := &journal.Origin{
		Caller: in.Caller, Project: in.Project, RequestID: in.RequestID, Group: in.Group, Options: in.Options, Pipeline: in.Pipeline,
		ReplyTo: in.ReplyTo,
	}
	if in.Parent != nil {
		origin.Parent, origin.Depth = in.Parent.Session, in.Parent.Depth+1
		origin.Root = cmp.Or(in.Parent.Root, in.Parent.Session)
		origin.Options.Workdir = cmp.Or(in.Options.Workdir, in.Parent.Workdir)
	}
	sub := &submission{session: in.Session, input: &journal.Record{Kind: journal.Input, Run: newID("run_"), Origin: origin}}
	if e.cfg.Pinned {
		sub.input.Host = e.scheduler.Host()
	}
	switch {
	case in.Session.Name != "":
	case in.Pipeline != nil && in.Pipeline.ID != "":
		sub.session.Name, origin.Options.KeepFor = "pipeline:"+in.Pipeline.ID, cmp.Or(in.Options.KeepFor, pipelinesKept)
	case in.RequestID != "":
		sub.session.Name = fmt.Sprintf("request_%x", sha256.Sum256([]byte(in.RequestID))) // so that a repeat finds it
		origin.Unnamed = true
	default:
		sub.session.Name, origin.OneOff = sub.input.Run, true
	}
	return sub
}

func (e *engine) submission(ctx context.Context, in run.Input) (*submission, error) {
	sub := e.newSubmission(in)
	origin := sub.input.Origin
	if tracer := e.tracer.Load(); tracer != nil {
		origin.Trace = (*tracer).Parent(ctx)
	}
	if in.RequestID != "" {
		if err := checkName("request id", in.RequestID); err != nil {
			return nil, err
		}
	}
	if limit := e.cfg.Limits.Depth; origin.Depth > limit {
		return nil, run.Invalidf("runs may delegate only %d deep, so do this work yourself", limit)
	}
	if err := e.completeOptions(ctx, sub, in); err != nil {
		return nil, err
	}
	if in.Pipeline != nil {
		return sub, e.checkPipeline(origin)
	}
	var err error
	if len(in.History) > 0 {
		if sub.imported, err = e.checkImport(in.History); err != nil {
			return nil, run.Invalidf("%w", err)
		}
	}
	return sub, e.setMessage(ctx, sub, in)
}

// completeOptions checks a run's options, and works out those that must be known before it is journaled.
func (e *engine) completeOptions(ctx context.Context, sub *submission, in run.Input) (err error) {
	o := &sub.input.Origin.Options
	switch {
	case e.models[o.Model] == nil:
		return run.Invalidf("the agent has no model named %q: add it with NamedModel", o.Model)
	case o.Temperature != nil && !(*o.Temperature >= 0 && *o.Temperature <= 2):
		return run.Invalidf("the temperature must be from 0 to 2")
	case o.MaxOutputTokens < 0 || o.Steps < 0 || o.RunTime < 0 || o.KeepFor < 0:
		return run.Invalidf("a run's limits cannot be negative")
	}
	o.Tools, o.Allow = slices.Clone(o.Tools), slices.Clone(o.Allow)
	for _, name := range slices.Concat(o.Tools, []string{o.ToolChoice.Name}) {
		if _, ok := e.tools.Lookup(name); !ok && name != "" && e.own[name] == nil {
			return run.Invalidf("the run's options name the tool %q, which does not exist", name)
		}
	}
	if in.Answer != nil {
		shape, err := e.tools.Shape(in.Answer)
		if err != nil {
			return fmt.Errorf("an answer cannot be a %v: %w", in.Answer, err)
		}
		o.Format = &model.Format{Name: "answer", Schema: shape.Schema()}
	}
	if o.Format != nil {
		if _, err := e.tools.Compile(o.Format.Schema); err != nil {
			return run.Invalidf("the answer's format: %w", err)
		}
	}
	// Now, while the caller's context is there: a run that resumes elsewhere keeps its instructions.
	if o.Instructions == "" && e.cfg.Instruct != nil && in.Pipeline == nil {
		if o.Instructions, err = e.cfg.Instruct(ctx, sub.scope()); err != nil {
			return fmt.Errorf("writing the instructions: %w", err)
		}
	}
	o.Instructions = e.clean(o.Instructions)
	return nil
}

func (e *engine) setMessage(ctx context.Context, sub *submission, in run.Input) error {
	if limit := e.cfg.Limits.MessageBytes; len(in.Text) > limit {
		return fmt.Errorf("the message is %w: it has %d bytes, and the limit is %d", run.ErrTooLarge, len(in.Text), limit)
	}
	said := run.Utterance{Scope: sub.scope(), Text: in.Text, Files: in.Files}
	if err := run.Inbound.Fire(ctx, e.hooks, &said); err != nil {
		return fmt.Errorf("the message was %w", err)
	}
	if strings.TrimSpace(said.Text) == "" && len(said.Files) == 0 {
		return run.Invalidf("the message is empty")
	}
	sub.input.Message = &model.Message{Role: model.User, Text: e.clean(said.Text), Files: said.Files}
	return e.detachFiles(sub.input, sub.input.Message)
}
