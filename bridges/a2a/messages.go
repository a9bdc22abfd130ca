package a2a

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"

	"github.com/agenc-go/agenc/bridges/internal/serve"
	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/store/stored"
)

const longestContext = 128

// take starts a task, or answers one. It returns the event after which the client has not seen the task.
func (h handler) take(ctx context.Context, req *sdk.SendMessageRequest) (_ task, after int64, _ error) {
	m := req.Message
	switch {
	case m == nil || m.ID == "" || len(m.Parts) == 0 || slices.Contains(m.Parts, nil):
		return task{}, 0, run.Invalidf("a message needs a messageId and parts")
	case len(m.ContextID) > longestContext:
		return task{}, 0, run.Invalidf("a contextId has at most %d bytes", longestContext)
	case req.Config != nil && req.Config.PushConfig != nil:
		return task{}, 0, sdk.NewError(sdk.ErrPushNotificationNotSupported, "follow the task's stream instead")
	case m.TaskID != "":
		return h.answer(ctx, m)
	}
	in := run.Input{RequestID: serve.Digest(m.ID)}
	for _, part := range m.Parts {
		switch content := part.Content.(type) {
		case sdk.Raw:
			in.Files = append(in.Files, model.File{Name: part.Filename, MediaType: part.MediaType, Data: content})
		case sdk.URL:
			return task{}, 0, sdk.NewError(sdk.ErrUnsupportedContentType, "send a file's bytes: no link is fetched")
		}
	}
	in.Text = textOf(m.Parts)
	started, err := h.Start(ctx, h.by, cmp.Or(m.ContextID, in.RequestID), in)
	return task{h, started, run.Open}, 0, err
}

// textOf has a line for each part of text, data or a link.
func textOf(parts sdk.ContentParts) string {
	var lines []string
	for _, part := range parts {
		if part == nil {
			continue
		}
		switch content := part.Content.(type) {
		case sdk.Text:
			lines = append(lines, string(content))
		case sdk.URL:
			lines = append(lines, string(content))
		case sdk.Data:
			data, _ := json.Marshal(content.Value) // it came from JSON
			lines = append(lines, string(data))
		}
	}
	return strings.Join(lines, "\n")
}

// verdict is a client's answer to input-required. Without an Approval it is for all that wait.
type verdict struct {
	Approval string `json:"approval"`
	Approved *bool  `json:"approved"`
	Reason   string `json:"reason"`
}

const howToAnswer = `Answer "approve" or "deny", or with the data {"approved": true or false, "approval": ID, "reason": TEXT}.`

func verdictOf(m *sdk.Message) (v verdict, _ error) {
	text := strings.TrimSpace(textOf(m.Parts))
	switch strings.ToLower(strings.TrimRight(text, ".!")) {
	case "approve", "approved", "yes":
		v.Approved = new(true)
	case "deny", "denied", "no":
		v.Approved = new(false)
	default:
		if json.Unmarshal([]byte(text), &v) != nil || v.Approved == nil {
			return v, run.Invalidf("the task waits for a decision. %s", howToAnswer)
		}
	}
	return v, nil
}

// answered is what a message was about when it first came. Without it, a repeated "approve" would pass the task's next question unseen.
type answered struct {
	Approvals []string `json:"approvals"`
	After     int64    `json:"after"`
}

func (h handler) answer(ctx context.Context, m *sdk.Message) (t task, after int64, err error) {
	if t, err = h.find(ctx, m.TaskID); err != nil {
		return t, 0, err
	}
	var first stored.Doc[answered]
	err = stored.Update(ctx, h.store, func(batch *store.Batch) error {
		if first, err = stored.Get[answered](ctx, h.store, store.SpaceOf(h.Host).Key("answers", h.by.Tenant, t.ID(), serve.Digest(m.ID))); err != nil || first.Exists() {
			return err
		}
		if first.Value, err = t.questions(ctx, m); err != nil {
			return err
		}
		return first.PutFor(batch, serve.KeepFor)
	})
	if err != nil {
		return t, 0, err
	}
	v, err := verdictOf(m)
	for _, id := range first.Value.Approvals {
		if err == nil {
			err = h.Decide(ctx, h.by, t.Session(), id, *v.Approved, v.Reason)
		}
	}
	return t, first.Value.After, err
}

// questions returns the approvals that m answers.
func (t task) questions(ctx context.Context, m *sdk.Message) (a answered, _ error) {
	var paused *run.PausedError
	if !t.ended() {
		soon, cancel := context.WithTimeout(ctx, glance)
		defer cancel()
		_, err := t.Wait(soon)
		paused, _ = errors.AsType[*run.PausedError](err)
	}
	if paused == nil || m.ContextID != "" && m.ContextID != t.TaskInfo().ContextID {
		return a, sdk.NewError(sdk.ErrUnsupportedOperation, "the task waits for no input in that context: send a new message with its contextId alone")
	}
	v, err := verdictOf(m)
	if err != nil {
		return a, err
	}
	for _, approval := range paused.Approvals {
		if v.Approval == "" || v.Approval == approval.ID {
			a.Approvals = append(a.Approvals, approval.ID)
		}
	}
	if len(a.Approvals) == 0 {
		return a, run.Invalidf("the task does not wait for the approval %.100q", v.Approval)
	}
	info, err := t.Engine.Session(ctx, t.Session())
	a.After = info.Last
	return a, err
}
