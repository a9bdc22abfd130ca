// Package coretest helps to test agents, tools and modules without a network:
// a scripted model, a Store that fails on demand, and a Host for a module by itself.
package coretest

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/agenc-go/agenc/core/model"
)

// Reply is one step of a [Model]'s script.
type Reply struct {
	Text  string
	Calls []model.ToolCall
	Usage model.Usage
	// Err fails the request, after Text has been streamed.
	Err error
	// Hang streams Text and then waits for the request's context to end.
	Hang bool
}

// Say is a reply in text.
func Say(text string) Reply { return Reply{Text: text} }

// Call is a reply that calls one tool with arguments, which are JSON.
func Call(tool, arguments string) Reply { return Reply{}.And(tool, arguments) }

// And returns r with one more call.
func (r Reply) And(tool, arguments string) Reply {
	r.Calls = append(slices.Clip(r.Calls), model.ToolCall{Name: tool, Arguments: arguments})
	return r
}

// Model is a scripted model that is as strict as a real one: it refuses a
// history whose calls and results do not pair, or whose arguments are not JSON.
type Model struct {
	reply func(*model.Request) Reply

	mu       sync.Mutex
	requests []model.Request
}

// Script returns a model that answers every user message with replies, in
// order. It finds its place from the request alone, so one Model can serve many
// sessions at once, and a run that resumes in another process.
func Script(replies ...Reply) *Model {
	return Respond(func(req *model.Request) Reply {
		step := Step(req)
		if step >= len(replies) {
			return Reply{Err: refuse(fmt.Errorf("the script has %d replies, and was asked for one more", len(replies)))}
		}
		return replies[step]
	})
}

// Respond returns a model that answers each request with what reply returns.
func Respond(reply func(*model.Request) Reply) *Model { return &Model{reply: reply} }

// Step returns how many times the model has replied since the user last spoke.
func Step(req *model.Request) (replies int) {
	for _, m := range slices.Backward(req.Messages) {
		switch {
		case m.Role == model.User && m.Source == "":
			return replies
		case m.Role == model.Assistant:
			replies++
		}
	}
	return replies
}

// Prompt returns what the user last said.
func Prompt(req *model.Request) string {
	for _, m := range slices.Backward(req.Messages) {
		if m.Role == model.User && m.Source == "" {
			return m.Text
		}
	}
	return ""
}

// Requests returns every request so far, oldest first.
func (m *Model) Requests() []model.Request {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.requests)
}

// Name implements [model.Named].
func (*Model) Name() model.Name { return model.Name{Provider: "coretest", Model: "scripted"} }

// Generate implements [model.Model]. It streams text a word at a time.
func (m *Model) Generate(ctx context.Context, req *model.Request, emit func(model.Delta)) (*model.Response, error) {
	m.mu.Lock()
	m.requests = append(m.requests, model.Request{Messages: slices.Clone(req.Messages), Tools: req.Tools, Options: req.Options})
	m.mu.Unlock()
	if err := checkRequest(req); err != nil {
		return nil, refuse(err)
	}

	reply := m.reply(req)
	for word := range strings.SplitAfterSeq(reply.Text, " ") {
		if word != "" {
			emit(model.Delta{Text: word})
		}
	}
	if reply.Hang {
		<-ctx.Done()
	}
	if err := cmp.Or(ctx.Err(), reply.Err); err != nil {
		return nil, err
	}
	finish := model.FinishStop
	if len(reply.Calls) > 0 {
		finish = model.FinishCalls
	}
	return &model.Response{
		Message: model.Message{Role: model.Assistant, Text: reply.Text, Calls: slices.Clone(reply.Calls)},
		Finish:  finish,
		Usage:   reply.Usage,
		By:      m.Name(),
	}, nil
}

func checkRequest(req *model.Request) error {
	for i, m := range req.Messages {
		if m.Role == model.Tool && m.Text == "" {
			return fmt.Errorf("message %d is a result without content", i)
		}
		for _, call := range m.Calls {
			if !json.Valid([]byte(call.Arguments)) {
				return fmt.Errorf("message %d has arguments that are not JSON: %s", i, call.Arguments)
			}
		}
	}
	return model.CheckTurns(req.Messages)
}

func refuse(cause error) error {
	return &model.Error{Class: model.Invalid, Provider: "coretest", Message: cause.Error(), Err: cause}
}
