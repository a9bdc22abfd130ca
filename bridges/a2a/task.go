package a2a

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"strings"
	"time"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"

	"github.com/agenc-go/agenc/core/run"
)

const (
	answerArtifact = "answer"
	// glance is how long a run that is said to be paused may take to say so itself. It may have been decided since.
	glance = time.Second
)

// task is a run, with its status when it was looked up.
type task struct {
	handler
	run.Run
	status run.Status
}

// Session is the run's, not the handler's way to name one.
func (t task) Session() run.Session { return t.Run.Session() }

func (t task) ended() bool { return t.status == run.Done || t.status == run.Stopped }

func (t task) TaskInfo() sdk.TaskInfo {
	name, _ := t.NameOf(t.by, t.Session().Name)
	return sdk.TaskInfo{TaskID: sdk.TaskID(t.ID()), ContextID: name}
}

func (t task) working() *sdk.Task {
	info := t.TaskInfo()
	return &sdk.Task{ID: info.TaskID, ContextID: info.ContextID, Status: sdk.TaskStatus{State: sdk.TaskStateWorking}}
}

// snapshot does not wait for a task that is at work.
func (t task) snapshot(ctx context.Context) (*sdk.Task, error) {
	switch {
	case t.status == run.Open:
		return t.working(), nil
	case t.ended():
		return t.outcome(ctx)
	}
	soon, cancel := context.WithTimeout(ctx, glance)
	defer cancel()
	found, err := t.outcome(soon)
	if err != nil && soon.Err() != nil {
		return t.working(), nil
	}
	return found, err
}

// outcome waits until the task ends, or needs input.
func (t task) outcome(ctx context.Context) (*sdk.Task, error) {
	res, err := t.Wait(ctx)
	found := t.working()
	paused, isPaused := errors.AsType[*run.PausedError](err)
	stopped, isStopped := errors.AsType[*run.StoppedError](err)
	switch {
	case err == nil:
		found.Status.State, found.Artifacts = sdk.TaskStateCompleted, []*sdk.Artifact{artifact(res.Text)}
	case isPaused:
		found.Status = sdk.TaskStatus{State: sdk.TaskStateInputRequired, Message: t.ask(paused.Approvals)}
	case !isStopped:
		return nil, t.explain(ctx, err)
	default:
		_, why := t.Explain(ctx, err)
		states := map[run.StopReason]sdk.TaskState{run.Cancelled: sdk.TaskStateCanceled, run.Refused: sdk.TaskStateRejected}
		found.Status = sdk.TaskStatus{State: cmp.Or(states[stopped.Reason], sdk.TaskStateFailed), Message: t.say(sdk.NewTextPart(why))}
	}
	return found, nil
}

func artifact(text string) *sdk.Artifact {
	return &sdk.Artifact{ID: answerArtifact, Name: answerArtifact, Parts: sdk.ContentParts{sdk.NewTextPart(text)}}
}

func (t task) say(parts ...*sdk.Part) *sdk.Message {
	return sdk.NewMessageForTask(sdk.MessageRoleAgent, t, parts...)
}

func (t task) ask(approvals []run.Approval) *sdk.Message {
	type question struct {
		ID        string           `json:"approval"`
		Kind      run.ApprovalKind `json:"kind"`
		Tool      string           `json:"tool"`
		Arguments string           `json:"arguments"` // as text, since the protocol's data would round large integers
	}
	var text strings.Builder
	var data []*sdk.Part
	for _, a := range approvals {
		text.WriteString(t.Question(a) + "\n")
		data = append(data, sdk.NewDataPart(question{a.ID, a.Kind, a.Tool, t.Secrets().Redact(string(a.Arguments))}))
	}
	return t.say(append([]*sdk.Part{sdk.NewTextPart(text.String() + howToAnswer)}, data...)...)
}

// events streams each reply as the one artifact. A new reply replaces the last, so the answer is what remains.
func (t task) events(ctx context.Context, after int64) iter.Seq2[sdk.Event, error] {
	return func(yield func(sdk.Event, error) bool) {
		if !yield(t.working(), nil) {
			return
		}
		var sent strings.Builder // of the current reply
		var replied string
		chunk := func(text string, appended, last bool) sdk.Event {
			info := t.TaskInfo()
			return &sdk.TaskArtifactUpdateEvent{TaskID: info.TaskID, ContextID: info.ContextID, Artifact: artifact(text), Append: appended, LastChunk: last}
		}
		for e, err := range t.Events(ctx, after) {
			var next sdk.Event
			switch {
			case err != nil: // the outcome has it too
			case e.Kind == run.Text:
				next = chunk(e.Text, sent.Len() > 0, false)
				sent.WriteString(e.Text)
			case e.Kind == run.Reset, e.Kind == run.Replied:
				replied = sent.String()
				sent.Reset()
			case e.Kind == run.ToolStarted:
				next = sdk.NewStatusUpdateEvent(t, sdk.TaskStateWorking, t.say(sdk.NewTextPart("Using "+e.Call.Tool+".")))
			}
			if next != nil && !yield(next, nil) {
				return
			}
		}
		end, err := t.outcome(ctx)
		if err != nil {
			yield(nil, err)
			return
		}
		if end.Status.State == sdk.TaskStateCompleted {
			last := chunk("", true, true)
			if answer := textOf(end.Artifacts[0].Parts); answer != replied || answer == "" {
				last = chunk(answer, false, true)
			}
			if !yield(last, nil) {
				return
			}
		}
		yield(sdk.NewStatusUpdateEvent(t, end.Status.State, end.Status.Message), nil)
	}
}
