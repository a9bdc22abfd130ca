package agui

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/agenc-go/agenc/bridges/internal/serve"
	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/core/run"
)

// input is AG-UI's RunAgentInput. Its tools and state are not used.
type input struct {
	Thread   string    `json:"threadId"`
	Run      string    `json:"runId"`
	Messages []message `json:"messages"`
	Context  []struct{ Description, Value string }
	Resume   []answer `json:"resume"`
}

type message struct {
	ID         string          `json:"id"`
	Role       string          `json:"role"`
	Content    json.RawMessage `json:"content,omitempty"`
	Calls      []call          `json:"toolCalls,omitempty"`
	ToolCallID string          `json:"toolCallId,omitempty"`
	Activity   string          `json:"activityType,omitempty"`
}

type call struct {
	ID       string   `json:"id"`
	Type     string   `json:"type"`
	Function function `json:"function"`
}

type function struct {
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
}

type answer struct {
	Interrupt string          `json:"interruptId"`
	Status    string          `json:"status"`
	Payload   json.RawMessage `json:"payload"`
}

const answerSchema = `{"type":"object","properties":{"approved":{"type":"boolean"},"reason":{"type":"string"}},"required":["approved"]}`

// verdict approves only on an explicit true.
func (a answer) verdict() (approve bool, reason string, _ error) {
	var said struct {
		Approved *bool
		Reason   string
	}
	switch {
	case a.Status == "cancelled":
		return false, "", nil
	case a.Status != "resolved" || json.Unmarshal(a.Payload, &said) != nil || said.Approved == nil:
		return false, "", run.Invalidf(`an interrupt is "cancelled", or "resolved" with a payload of %s`, answerSchema)
	}
	return *said.Approved, said.Reason, nil
}

// message makes one of the user's messages at the end. Those before them are history, for a thread that is new.
func (in input) message() (out run.Input, _ error) {
	first := len(in.Messages)
	for first > 0 && in.Messages[first-1].Role == "user" {
		first--
	}
	if first == len(in.Messages) {
		return out, run.Invalidf("the messages must end with the user's, unless the request resumes")
	}
	var texts []string
	for _, entry := range in.Context {
		texts = append(texts, fmt.Sprintf("[%s: %s]", entry.Description, entry.Value))
	}
	for i, m := range in.Messages {
		if m.Role != "user" && m.Role != "assistant" { // a client does not get to instruct the agent
			continue
		}
		text, files, err := m.parts()
		switch {
		case err != nil:
			return out, err
		case i >= first:
			texts, out.Files = append(texts, text), slices.Concat(out.Files, files)
		case text != "":
			out.History = append(out.History, model.Message{Role: model.Role(m.Role), Text: text})
		}
	}
	out.Text, out.Supersede = strings.Join(texts, "\n\n"), true
	if id := in.Messages[len(in.Messages)-1].ID; id != "" {
		out.RequestID = serve.Digest(id + "\n" + out.Text) // an edited message is a new one
	}
	return out, nil
}

func (m message) parts() (text string, files []model.File, _ error) {
	if len(m.Content) == 0 || json.Unmarshal(m.Content, &text) == nil {
		return text, nil, nil
	}
	var parts []struct {
		Type, Text string
		Source     struct{ Type, Value, MimeType string }
	}
	if err := json.Unmarshal(m.Content, &parts); err != nil {
		return "", nil, run.Invalidf("a message's content must be text, or a list of parts")
	}
	var texts []string
	for _, p := range parts {
		if p.Type == "text" {
			texts = append(texts, p.Text)
			continue
		}
		data, err := base64.StdEncoding.DecodeString(p.Source.Value)
		if p.Source.Type != "data" || err != nil {
			return "", nil, run.Invalidf("a part of the type %.40q must carry its data in base64: no link is fetched", p.Type)
		}
		files = append(files, model.File{MediaType: p.Source.MimeType, Data: data})
	}
	return strings.Join(texts, "\n"), files, nil
}
