package timeline

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/trace"
	"github.com/agenc-go/agenc/eval/internal/lifecycle"
	"github.com/agenc-go/agenc/eval/trajectory"
)

// Compare holds an agent's own trace against the timeline, for the tasks that it names and the steps that
// the chain can see. Other workers' claims and completions are left out. Each anomaly is raised too.
func (t *Timeline) Compare(ctx context.Context, local *trajectory.Trace) ([]Anomaly, error) {
	found, byTask, seen := []Anomaly{}, map[string][]trajectory.Event{}, map[int64]bool{}
	for _, e := range local.Events {
		if seen[e.Seq] {
			found = append(found, localAnomaly(e, DuplicateSequence, fmt.Sprintf("two events have the number %d", e.Seq)))
		} else if seen[e.Seq] = true; e.Task != "" {
			byTask[e.Task] = append(byTask[e.Task], e)
		}
	}
	if len(byTask) == 0 {
		return nil, errors.New("the trace names no task, so the chain knows nothing of it")
	}
	for _, task := range slices.Sorted(maps.Keys(byTask)) {
		own := trajectory.Trace{Events: byTask[task]}
		if _, err := own.Replay(); err != nil {
			found = append(found, Anomaly{Code: TransitionInvalid, Message: "in the trace, " + err.Error(), Task: chain.Address(task)})
		}
		var entries []Entry
		for e, err := range t.Query(ctx, Query{Task: chain.Address(task)}) {
			if err != nil {
				return nil, err
			}
			if entries = append(entries, e); e.Anomaly != nil {
				found = append(found, *e.Anomaly)
			}
		}
		found = append(found, compareTask(own.Events, entries)...)
	}
	for _, anomaly := range found {
		t.raise(anomaly)
	}
	return found, nil
}

func localAnomaly(e trajectory.Event, code Code, message string) Anomaly {
	return Anomaly{Code: code, Message: message, Task: chain.Address(e.Task), Event: string(e.Type)}
}

func compareTask(own []trajectory.Event, entries []Entry) (found []Anomaly) {
	// A task that was taken up again has its steps twice in the trace, and one claim on the chain.
	local, onChain, actor := map[trace.Type]*trajectory.Event{}, map[trace.Type]*Entry{}, ""
	for _, e := range own {
		if local[e.Type] = &e; lifecycle.IsStep(e.Type) && e.Payload.Actor != "" {
			actor = e.Payload.Actor
		}
	}
	for _, e := range entries {
		if step, ok := steps[e.Name]; ok && (e.Facts.Worker == "" || actor == "" || string(e.Facts.Worker) == actor) {
			onChain[step] = &e
		}
	}
	var missing []*trajectory.Event
	var extra []*Entry
	for _, step := range []trace.Type{trace.Discovered, trace.Claimed, trace.Completed, trace.Failed} {
		switch ours, theirs := local[step], onChain[step]; {
		case ours == nil && theirs != nil:
			extra = append(extra, theirs)
		case ours == nil || theirs == nil && step == trace.Failed && onChain[trace.Completed] == nil: // the chain does not see an agent give up
		case theirs == nil && (step != trace.Failed || local[trace.Completed] == nil):
			missing = append(missing, ours)
		case theirs == nil:
		case ours.Payload.TaskID != "" && ours.Payload.TaskID != theirs.Facts.TaskID:
			found = append(found, theirs.anomaly(TaskIDMismatch, fmt.Sprintf("the trace has the id %s, and the chain %s", ours.Payload.TaskID, theirs.Facts.TaskID)))
		case step == trace.Completed && ours.Payload.ResultHash != "" && ours.Payload.ResultHash != theirs.Facts.Proof:
			found = append(found, theirs.anomaly(HashMismatch, fmt.Sprintf("the trace has the result %s, and the chain %s", ours.Payload.ResultHash, theirs.Facts.Proof)))
		}
	}
	for ; len(missing) > 0 && len(extra) > 0; missing, extra = missing[1:], extra[1:] {
		found = append(found, extra[0].anomaly(TypeMismatch, fmt.Sprintf("event %d is %s, and on the chain it is %s", missing[0].Seq, missing[0].Type, extra[0].Type)))
	}
	for _, e := range missing {
		found = append(found, localAnomaly(*e, MissingEvent, fmt.Sprintf("the timeline lacks event %d (%s)", e.Seq, e.Type)))
	}
	for _, e := range extra {
		found = append(found, e.anomaly(UnexpectedEvent, fmt.Sprintf("the trace lacks %s, of slot %d", e.Type, e.Slot)))
	}
	return found
}
