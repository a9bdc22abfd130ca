// Package journal turns what an agent has on record into the events of a trace.
package journal

import (
	"context"
	"iter"
	"slices"
	"time"

	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/core/trace"
	"github.com/agenc-go/agenc/eval/trajectory"
)

// Events yields a session's events, unnumbered, with the data of their files. The journal holds no secrets.
func Events(ctx context.Context, engine run.Engine, session run.Session) iter.Seq2[trajectory.Event, error] {
	return func(yield func(trajectory.Event, error) bool) {
		started := map[string]bool{}
		for entry, err := range engine.Log(ctx, session, 0) {
			e := translate(entry, started)
			e.Payload.Files = slices.Clone(e.Payload.Files)
			for i := 0; err == nil && i < len(e.Payload.Files); i++ {
				e.Payload.Files[i].Data, err = engine.File(ctx, session, e.Payload.Files[i])
			}
			if (e.Type != "" || err != nil) && !yield(e, err) || err != nil {
				return
			}
		}
	}
}

func translate(entry run.Event, started map[string]bool) trajectory.Event {
	e := trajectory.Event{Run: entry.Run, TimeMS: entry.Time.UnixMilli(), Payload: trajectory.Payload{Text: entry.Text, Usage: entry.Usage, Cost: entry.Cost, By: entry.By}}
	p := &e.Payload
	if m := entry.Message; m != nil {
		p.Text, p.Files = m.Text, m.Files
		for _, call := range m.Calls {
			p.Calls = append(p.Calls, model.ToolCall{ID: call.ID, Name: call.Name, Arguments: call.Arguments})
		}
	}
	switch call := entry.Call; entry.Kind {
	case run.Accepted:
		if e.Type = trajectory.Message; entry.Pipeline != nil {
			p.Step = entry.Pipeline.ID
		}
	case run.Noted, run.Said, run.Compacted:
		e.Type = trajectory.Context
	case run.Replied:
		e.Type = trajectory.Reply
	case run.Consulted:
		e.Type = trajectory.Consulted
	case run.ToolStarted:
		started[call.Key] = true
	case run.ToolFinished:
		if call.Skipped && !call.IsError {
			break
		}
		e.Type, p.Tool, p.Arguments, p.Step, p.Text, p.Files = trajectory.Result, call.Tool, string(call.Arguments), call.Step, call.Result, call.Files
		p.Failed, p.Refused = call.IsError, !started[call.Key]
		delete(started, call.Key)
	case run.Decided:
		if e.Type, p.Text, p.Actor = trajectory.Approval, string(entry.Decision.Verdict), entry.Decision.By.ID; len(entry.Approvals) > 0 {
			p.Tool, p.Arguments, p.Answer = entry.Approvals[0].Tool, string(entry.Approvals[0].Arguments), entry.Decision.Text
		}
	case run.Ended:
		e.Type, p.Stop = trajectory.Ended, entry.Stop
	default:
	}
	return e
}

// Note returns the event for a module's note, unnumbered.
func Note(n trace.Note, at time.Time) trajectory.Event {
	return trajectory.Event{Type: n.Type, Task: n.Task, Run: n.Run, TimeMS: at.UnixMilli(), Payload: trajectory.Payload{
		Text: n.Detail, Actor: n.Actor, TaskID: n.TaskID, ResultHash: n.Result, Lamports: n.RewardInLamports, Passed: n.Passed, Confidence: n.Confidence,
	}}
}
