package trajectory

import (
	"context"
	"iter"
	"slices"
	"time"

	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/core/trace"
)

// FromJournal yields a session's events, unnumbered, with the data of their files. The journal holds no secrets.
func FromJournal(ctx context.Context, engine run.Engine, session run.Session) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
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

func translate(entry run.Event, started map[string]bool) Event {
	e := Event{Run: entry.Run, TimeMS: entry.Time.UnixMilli(), Payload: Payload{Text: entry.Text, Usage: entry.Usage, Cost: entry.Cost, By: entry.By}}
	p := &e.Payload
	if m := entry.Message; m != nil {
		p.Text, p.Files = m.Text, m.Files
		for _, call := range m.Calls {
			p.Calls = append(p.Calls, model.ToolCall{ID: call.ID, Name: call.Name, Arguments: call.Arguments})
		}
	}
	switch call := entry.Call; entry.Kind {
	case run.Accepted:
		if e.Type = Message; entry.Pipeline != nil {
			p.Step = entry.Pipeline.ID
		}
	case run.Noted, run.Said, run.Condensed:
		e.Type = Context
	case run.Replied:
		e.Type = Reply
	case run.Consulted:
		e.Type = Consulted
	case run.ToolStarted:
		started[call.Key] = true
	case run.ToolFinished:
		if call.Skipped && !call.IsError {
			break
		}
		e.Type, p.Tool, p.Arguments, p.Step, p.Text, p.Files = Result, call.Tool, string(call.Arguments), call.Step, call.Result, call.Files
		p.Failed, p.Refused = call.IsError, !started[call.Key]
		delete(started, call.Key)
	case run.Decided:
		if e.Type, p.Text, p.Actor = Approval, string(entry.Decision.Verdict), entry.Decision.By.ID; len(entry.Approvals) > 0 {
			p.Tool, p.Arguments, p.Answer = entry.Approvals[0].Tool, string(entry.Approvals[0].Arguments), entry.Decision.Text
		}
	case run.Ended:
		e.Type, p.Stop = Ended, entry.Stop
	default:
	}
	return e
}

// FromNote returns the event for a module's note, unnumbered.
func FromNote(n trace.Note, at time.Time) Event {
	return Event{Type: n.Type, Task: n.Task, Run: n.Run, TimeMS: at.UnixMilli(), Payload: Payload{
		Text: n.Detail, Actor: n.Actor, TaskID: n.TaskID, ResultHash: n.Result, Lamports: n.RewardInLamports, Passed: n.Passed, Confidence: n.Confidence,
	}}
}
