package tape

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"

	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/eval/internal/canon"
	"github.com/agenc-go/agenc/eval/internal/journal"
	"github.com/agenc-go/agenc/eval/trajectory"
)

// Play sends an exported session's messages to the agent, and answers its approvals
// as they were answered then. It returns what the engine has journaled this time,
// and an error at the first event that differs.
func (t *Tape) Play(ctx context.Context, from *trajectory.Trace) (*trajectory.Trace, error) {
	if t.engine == nil {
		return nil, errNotUsed
	}
	engine, err := t.engine()
	if err != nil {
		return nil, err
	}
	session := run.Session{Tenant: identity.DefaultTenant, Name: "replay-" + rand.Text()}
	for _, e := range from.Events {
		if e.Type != trajectory.Message {
			continue
		}
		if e.Payload.Step != "" {
			return nil, fmt.Errorf("event %d starts a pipeline, which a trace cannot repeat", e.Seq)
		}
		in := run.Input{Session: session, Text: e.Payload.Text, Caller: identity.Caller{ID: from.Owner}}
		for _, f := range e.Payload.Files {
			in.Files = append(in.Files, model.File{Name: f.Name, MediaType: f.MediaType, Data: f.Data})
		}
		if err := t.playRun(ctx, engine, in, from, e.Run); err != nil {
			return nil, err
		}
	}
	again := &trajectory.Trace{Header: from.Header}
	for e, err := range journal.Events(ctx, engine, session) {
		if err != nil {
			return nil, err
		}
		again.Add(e)
	}
	if t.recording {
		return again, nil
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	was, now := from.Deeds(), again.Deeds()
	for i, deed := range was {
		if i >= len(now) {
			return again, t.diverge(": it stopped before event %d (%s)", deed.Seq, deed.Type)
		}
		if recorded, got := t.spell(deed), t.spell(now[i]); !slices.Equal(recorded, got) {
			return again, t.diverge(" at event %d:\n%s", deed.Seq, diff(recorded, got))
		}
	}
	return again, t.err
}

func (t *Tape) spell(d trajectory.Deed) []string {
	return t.section(nil, string(d.Type), canon.Text(d.What, "  "))
}

func (t *Tape) playRun(ctx context.Context, engine run.Engine, in run.Input, from *trajectory.Trace, id string) error {
	decisions := slices.DeleteFunc(slices.Clone(from.Events), func(e trajectory.Event) bool { return e.Type != trajectory.Approval || e.Run != id })
	started, err := engine.Start(ctx, in)
	for err == nil {
		_, err = started.Wait(ctx)
		paused, _ := errors.AsType[*run.PausedError](err)
		if paused == nil {
			break
		}
		asked := paused.Approvals[0]
		i := slices.IndexFunc(decisions, func(e trajectory.Event) bool {
			return e.Payload.Tool == asked.Tool && canon.Text(e.Payload.Arguments, "") == canon.Text(string(asked.Arguments), "")
		})
		if i < 0 {
			return fmt.Errorf("%w: %s now waits for an approval that nobody was asked for", ErrDiverged, asked.Tool)
		}
		was := decisions[i].Payload
		decisions = slices.Delete(decisions, i, i+1)
		// The trace has the name of whoever decided, but not their roles.
		by := identity.Caller{ID: cmp.Or(was.Actor, "replay"), Roles: append(asked.Roles, identity.RoleAdmin)}
		started, err = engine.Decide(ctx, in.Session.Tenant, asked.ID, run.Decision{Verdict: run.Verdict(was.Text), By: by, Text: was.Answer})
	}
	if errors.As(err, new(*run.StoppedError)) {
		err = nil // the journal has it, for the comparison
	}
	if err != nil || len(decisions) == 0 || t.standingIn {
		return err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.diverge(" at event %d: %s waited for a person, and now it does not", decisions[0].Seq, decisions[0].Payload.Tool)
}
