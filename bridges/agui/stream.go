package agui

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/agenc-go/agenc/core/run"
)

const keepAlive = 15 * time.Second

// event is any of AG-UI's.
type event struct {
	Type     string    `json:"type"`
	Thread   string    `json:"threadId,omitempty"`
	Run      string    `json:"runId,omitempty"`
	ID       string    `json:"messageId,omitempty"`
	Role     string    `json:"role,omitempty"`
	Delta    string    `json:"delta,omitempty"`
	Call     string    `json:"toolCallId,omitempty"`
	Tool     string    `json:"toolCallName,omitempty"`
	Content  *string   `json:"content,omitempty"`
	Messages []message `json:"messages,omitzero"`
	Outcome  *outcome  `json:"outcome,omitempty"`
	Usage    []usage   `json:"usage,omitempty"`
	Message  string    `json:"message,omitempty"`
	Code     string    `json:"code,omitempty"`
	Name     string    `json:"name,omitempty"`
	Value    string    `json:"value,omitempty"`
}

type outcome struct {
	Type       string      `json:"type"`
	Interrupts []interrupt `json:"interrupts,omitempty"`
}

type interrupt struct {
	ID      string          `json:"id"`
	Reason  string          `json:"reason"`
	Message string          `json:"message"`
	Call    string          `json:"toolCallId,omitempty"`
	Schema  json.RawMessage `json:"responseSchema,omitempty"`
	Expires time.Time       `json:"expiresAt,omitzero"`
}

type usage struct {
	Input  int64 `json:"inputTokens"`
	Output int64 `json:"outputTokens"`
	Total  int64 `json:"totalTokens"`
}

// stream turns a run's events into AG-UI's.
type stream struct {
	service
	in  input
	run run.Run

	mu sync.Mutex // the keep-alive writes too
	w  http.ResponseWriter

	shown         []message // what the client holds
	saying, think string    // the ids of the messages that are open
	said          strings.Builder
	opened        int
	last          int64
	used          usage
}

func newStream(s service, w http.ResponseWriter, in input, r run.Run) *stream {
	return &stream{service: s, w: w, in: in, run: r, shown: append([]message{}, in.Messages...)}
}

func (s *stream) write(text string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, _ = fmt.Fprint(s.w, text, "\n\n") // a client that has gone ends the context
	_ = http.NewResponseController(s.w).Flush()
}

func (s *stream) send(events ...event) {
	for _, e := range events {
		s.write("data: " + s.Encode(e))
	}
}

func (s *stream) follow(ctx context.Context, after int64) {
	s.w.Header().Set("Content-Type", "text/event-stream")
	s.w.Header().Set("X-Accel-Buffering", "no")
	s.send(event{Type: "RUN_STARTED", Thread: s.in.Thread, Run: s.in.Run}, event{Type: "CUSTOM", Name: "agenc.run", Value: s.run.ID()})
	following, stop := context.WithCancel(ctx)
	var ticking sync.WaitGroup
	ticking.Go(func() {
		for tick := time.Tick(keepAlive); ; {
			select {
			case <-following.Done():
				return
			case <-tick:
				s.write(": ")
			}
		}
	})
	s.last = after
	var end error
	for e, err := range s.run.Events(ctx, after) {
		if end = err; err == nil {
			s.last = e.ID
			s.translate(e)
		}
	}
	stop()
	ticking.Wait()
	s.close()
	s.send(s.ending(ctx, end))
}

func (s *stream) newID() string {
	s.opened++
	return fmt.Sprintf("%s-%d-%d", s.run.ID(), s.last, s.opened)
}

func quoted(text string) json.RawMessage {
	data, _ := json.Marshal(text) // a string always encodes
	return data
}

func (s *stream) translate(e run.Event) {
	s.used.Input, s.used.Output = s.used.Input+e.Usage.Input, s.used.Output+e.Usage.Output
	switch {
	case e.Kind == run.Text && e.Text != "":
		if s.saying == "" {
			s.close()
			s.saying = s.newID()
			s.send(event{Type: "TEXT_MESSAGE_START", ID: s.saying, Role: "assistant"})
		}
		s.said.WriteString(e.Text)
		s.send(event{Type: "TEXT_MESSAGE_CONTENT", ID: s.saying, Delta: e.Text})
	case e.Kind == run.Reasoning && e.Text != "" && s.cfg.Reasoning:
		if s.think == "" {
			s.think = s.newID()
			s.send(event{Type: "REASONING_START", ID: s.think}, event{Type: "REASONING_MESSAGE_START", ID: s.think, Role: "reasoning"})
		}
		s.send(event{Type: "REASONING_MESSAGE_CONTENT", ID: s.think, Delta: e.Text})
	case e.Kind == run.Replied:
		s.close()
	case e.Kind == run.Reset && s.saying != "": // only a snapshot can take a message back
		s.close()
		s.shown = s.shown[:len(s.shown)-1]
		s.send(event{Type: "MESSAGES_SNAPSHOT", Messages: s.shown})
	case e.Kind == run.ApprovalRequested && e.Approvals[0].Via == "":
		s.announce(e.Approvals[0].Key, e.Approvals[0].Tool, e.Approvals[0].Arguments)
	case e.Kind == run.ToolStarted:
		s.announce(e.Call.Key, e.Call.Tool, e.Call.Arguments)
	case e.Kind == run.ToolFinished:
		s.announce(e.Call.Key, e.Call.Tool, e.Call.Arguments)
		id := s.newID()
		s.shown = append(s.shown, message{ID: id, Role: "tool", ToolCallID: e.Call.Key, Content: quoted(e.Call.Result)})
		s.send(event{Type: "TOOL_CALL_RESULT", ID: id, Call: e.Call.Key, Role: "tool", Content: &e.Call.Result})
	}
}

// close ends the messages that are open.
func (s *stream) close() {
	if s.think != "" {
		s.send(event{Type: "REASONING_MESSAGE_END", ID: s.think}, event{Type: "REASONING_END", ID: s.think})
	}
	if s.saying != "" {
		s.shown = append(s.shown, message{ID: s.saying, Role: "assistant", Content: quoted(s.said.String())})
		s.send(event{Type: "TEXT_MESSAGE_END", ID: s.saying})
	}
	s.think, s.saying = "", ""
	s.said.Reset()
}

// announce tells of a call once, also across a pause.
func (s *stream) announce(key, tool string, arguments json.RawMessage) {
	if slices.ContainsFunc(s.shown, func(m message) bool { return slices.ContainsFunc(m.Calls, func(c call) bool { return c.ID == key }) }) {
		return
	}
	text := s.Secrets().Redact(string(arguments))
	s.shown = append(s.shown, message{ID: key, Role: "assistant", Calls: []call{{key, "function", function{tool, text}}}})
	s.send(event{Type: "TOOL_CALL_START", Call: key, Tool: tool}, event{Type: "TOOL_CALL_ARGS", Call: key, Delta: cmp.Or(text, "{}")}, event{Type: "TOOL_CALL_END", Call: key})
}

func (s *stream) ending(ctx context.Context, err error) event {
	s.used.Total = s.used.Input + s.used.Output
	end := event{Type: "RUN_FINISHED", Thread: s.in.Thread, Run: s.in.Run, Outcome: &outcome{Type: "success"}, Usage: []usage{s.used}}
	paused, isPaused := errors.AsType[*run.PausedError](err)
	stopped, isStopped := errors.AsType[*run.StoppedError](err)
	switch {
	case err == nil:
	case isPaused:
		end.Outcome = &outcome{"interrupt", s.interrupts(paused.Approvals)}
	case isStopped && stopped.Reason == run.Cancelled:
		end.Outcome.Type = "cancelled"
	default:
		end = event{Type: "RUN_ERROR", Usage: end.Usage}
		if _, end.Message = s.Explain(ctx, err); isStopped {
			end.Code = string(stopped.Reason)
		}
	}
	return end
}

func (s *stream) interrupts(approvals []run.Approval) (all []interrupt) {
	for _, a := range approvals {
		at := place{run: s.run.ID(), event: s.last}
		i := interrupt{Reason: "agenc:outcome_unknown", Message: s.Question(a), Expires: a.Expires}
		if a.Kind == run.Permission {
			at.approval, i.Reason, i.Schema = a.ID, "confirmation", json.RawMessage(answerSchema)
		} else if slices.ContainsFunc(all, func(earlier interrupt) bool { return earlier.Reason == i.Reason }) {
			continue // it would have the same id
		}
		if a.Kind == run.Permission && a.Via == "" && a.Run == s.run.ID() {
			i.Reason, i.Call = "tool_call", a.Key
		}
		i.ID = at.String()
		all = append(all, i)
	}
	return all
}
