package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"math"
	"slices"

	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/core/tool"
	"github.com/agenc-go/agenc/engine/internal/journal"
)

// This file turns records into what others see: events, results and hook payloads.

var errDetached = errors.New("the reader left")

// replay passes f's events after the given one to yield, until f settles.
func (f *feed) replay(ctx context.Context, after int64, yield func(run.Event) bool) error {
	id := after
	for next := 0; ; {
		items, _, err := f.from(ctx, next, math.MaxInt64)
		if err != nil || len(items) == 0 {
			return err
		}
		next += len(items)
		for _, it := range items[seen(items, after):] {
			event := run.Event{ID: id, Run: f.run, Kind: deltaKinds[it.delta.Kind], Text: it.delta.Text}
			if it.record != nil {
				if event = eventOf(it.record); event.ID <= after || event.Kind == "" {
					continue
				}
				id = event.ID
			}
			if !yield(event) {
				return errDetached
			}
		}
	}
}

// seen counts the items up to the last whole reply, or the end, that a reader has had.
func seen(items []item, after int64) (n int) {
	for i, it := range items {
		switch {
		case it.record == nil:
		case it.record.Seq > after:
			return n
		case it.record.Kind == journal.Reply, it.record.Kind == journal.End:
			n = i + 1
		}
	}
	return n
}

// progressDelta is a line from a delegated run, which a feed carries as it does the pieces of a reply.
const progressDelta = model.ResetDelta + 1

var deltaKinds = [...]run.EventKind{
	model.TextDelta: run.Text, model.ReasoningDelta: run.Reasoning, model.ResetDelta: run.Reset, progressDelta: run.Progressed,
}

// eventOf gives no Kind to a record that is only the engine's own business.
func eventOf(rec *journal.Record) run.Event {
	event := run.Event{ID: rec.Seq, Run: rec.Run, Time: rec.At.Time(), Approvals: rec.Approvals}
	if event.Phase, event.By, event.Usage, event.Cost = rec.Phase, rec.By, rec.Usage, rec.Cost; rec.Phase != "" {
		event.Duration = rec.Took
	}
	switch rec.Kind {
	case journal.Input:
		event.Kind, event.Message = run.Accepted, rec.Message
		if rec.Origin != nil {
			event.Pipeline = rec.Origin.Pipeline
		}
	case journal.Reply:
		if !rec.Planned {
			event.Kind, event.Message = run.Replied, rec.Message
		}
	case journal.Said:
		event.Kind, event.Message = run.Said, rec.Message
	case journal.Note:
		event.Kind, event.Message = run.Noted, rec.Message
	case journal.Aside:
		event.Kind, event.Text = run.Consulted, rec.Detail
	case journal.HandOff:
		event.Kind, event.Text = run.HandedOff, rec.Detail
	case journal.Snapshot:
		if c := cmp.Or(rec.Checkpoint, &journal.Checkpoint{}); c.Cleared {
			event.Kind = run.Cleared
		} else if rec.Run != "" { // or else it is an import
			event.Kind, event.Text, event.Before, event.After = run.Compacted, c.Summary, c.Before, c.After
		}
	case journal.Intent:
		event.Kind, event.Call = run.ToolStarted, new(callOf(rec))
	case journal.Result:
		event.Kind, event.Call = run.ToolFinished, new(callOf(rec))
	case journal.Question:
		event.Kind = run.ApprovalRequested
	case journal.Decision:
		event.Kind, event.Decision = run.Decided, rec.Decision
	case journal.Pause:
		if len(rec.Approvals) > 0 {
			event.Kind = run.Paused
		}
	case journal.End:
		event.Kind, event.Stop, event.Text = run.Ended, rec.Stop, rec.Detail
	}
	if rec.Planned && rec.Kind == journal.Question {
		event.Call = new(callOf(rec))
	}
	return event
}

func callOf(rec *journal.Record) run.ToolCall {
	call := run.ToolCall{
		Key:       journal.CallKey(rec.Run, rec.Call),
		Tool:      rec.Subject.Name,
		Arguments: json.RawMessage(rec.Subject.Arguments),
	}
	if rec.Planned {
		call.Step, call.Skipped = rec.Subject.ID, rec.Skipped
	}
	if rec.Kind == journal.Result {
		call.Result, call.IsError, call.Files, call.Duration = rec.Message.Text, rec.Message.IsError, rec.Message.Files, rec.Took
	}
	return call
}

// result sums up a settled feed.
func (f *feed) result(session run.Session) *run.Result {
	res := &run.Result{Run: f.run, Session: session.Name}
	steps, calls := 0, 0
	for _, it := range f.items {
		if it.record != nil && it.record.Phase != "" {
			steps++
		} else if it.record != nil && it.record.Kind == journal.Result {
			calls++
		}
	}
	res.Steps = slices.Grow(res.Steps, steps)
	results := make([]*journal.Record, 0, calls)
	var reply *journal.Record
	for _, it := range f.items {
		rec := it.record
		if rec == nil {
			continue
		}
		res.Usage, res.Cost, res.Unpriced = res.Usage.Plus(rec.Usage), res.Cost+rec.Cost, res.Unpriced || rec.Unpriced
		if rec.Phase != "" {
			res.Steps = append(res.Steps, run.Step{
				Phase: rec.Phase, By: rec.By, Usage: rec.Usage, Cost: rec.Cost, Prompt: rec.Prompt, Notes: rec.Notes, Message: rec.Message,
			})
		}
		switch rec.Kind {
		case journal.Reply:
			reply = rec
		case journal.Result:
			results = append(results, rec)
		case journal.Snapshot:
			res.Compacted = true
		case journal.End:
			res.Stop, res.Detail = rec.Stop, rec.Detail
		}
	}
	if res.Stop == run.Completed && reply != nil {
		res.Text, res.Finish = reply.Message.Text, reply.Finish
	}
	slices.SortFunc(results, func(a, b *journal.Record) int { return cmp.Compare(a.Call, b.Call) })
	res.Calls = slices.Grow(res.Calls, len(results))
	for _, rec := range results {
		res.Calls = append(res.Calls, callOf(rec))
	}
	return res
}

// err says why a settled feed has no answer.
func (f *feed) err() error {
	if f.halt != nil || f.last.Stop == run.Completed {
		return f.halt
	}
	return &run.StoppedError{Reason: f.last.Stop, Detail: f.last.Detail, Err: f.cause}
}

// announce tells the observers of records that this process has committed. The session must not be locked.
func (e *engine) announce(ctx context.Context, scope identity.Scope, input *journal.Record, records []*journal.Record) {
	for i, rec := range records {
		switch rec.Kind {
		case journal.Input, journal.Said:
			if rec.First {
				run.SessionStart.Notify(ctx, e.hooks, scope)
			}
		case journal.Snapshot:
			if summary := rec.Checkpoint.Summary; summary != "" {
				run.SessionCompacted.Notify(ctx, e.hooks, run.Utterance{Scope: scope, Text: summary})
			}
		case journal.Result:
			if tool.After.Handled(e.hooks) {
				call := callOf(rec)
				tool.After.Notify(ctx, e.hooks, tool.Outcome{
					Call:     tool.Call{Scope: scope, Key: call.Key, Tool: call.Tool, Arguments: call.Arguments},
					Result:   tool.Result{Text: call.Result, Files: rec.Message.Files, IsError: call.IsError},
					Started:  rec.Attempted,
					Duration: rec.Took,
				})
			}
		case journal.Question:
			run.Asked.Notify(ctx, e.hooks, rec.Approvals[0])
		case journal.Decision:
			run.Resolved.Notify(ctx, e.hooks, run.Ruling{Approval: rec.Approvals[0], Decision: *rec.Decision})
		case journal.End:
			ending := run.Ending{Scope: scope, Stop: rec.Stop, Detail: rec.Detail}
			if input.Message != nil && !isErrand(input.Origin) {
				ending.Message = input.Message.Text
				if rec.Stop == run.Completed && i > 0 { // which is committed together with the answer
					ending.Answer = records[i-1].Message.Text
				}
			}
			run.Finished.Notify(ctx, e.hooks, ending)
		}
	}
}

// isErrand reports whether a run serves the agent itself, so that its message is not something that a person said.
func isErrand(o *journal.Origin) bool { return o != nil && (o.Options.Phase != "" || o.Parent != "") }
