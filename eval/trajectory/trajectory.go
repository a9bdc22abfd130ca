// Package trajectory is the record of what an agent did: the format, and the
// replay that folds it into a state.
//
// A [Trace] comes from the eval module's Export, from a tape, or from a file by
// [Load], which refuses one that was changed. [Trace.Replay] gives its [Outcome],
// and [Trace.Mutants] spoils it, to show whether a suite would notice.
package trajectory

import (
	"slices"
	"time"

	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/core/trace"
)

// Version is that of the format. A file with a higher one is refused.
const Version = 1

// Trace is a session, a run or a task.
type Trace struct {
	Header
	Events []Event
}

// Header says what a trace is of.
type Header struct {
	ID      string    `json:"id"`
	Seed    int64     `json:"seed,omitempty"`
	Created time.Time `json:"created,omitzero"`
	Agent   string    `json:"agent,omitempty"`
	Owner   string    `json:"owner,omitempty"`
	// Models are those that a tape has recorded.
	Models []Model `json:"models,omitempty"`
	// More means that this is a page, and that events follow its last.
	More bool `json:"more,omitempty"`
}

// Model is what the engine learns from a model besides its replies.
type Model struct {
	Name    model.Name    `json:"name"`
	Profile model.Profile `json:"profile"`
	Price   *model.Price  `json:"price,omitempty"`
}

// Type is a kind of event. Those of a task's steps, verdicts, proofs and violations are in package trace.
type Type = trace.Type

// The types of a conversation's events.
const (
	Message   Type = "message"     // starts a run
	Context   Type = "context"     // what the agent added, such as memory
	Reply     Type = "model_reply" // with the Calls that it asks for
	Consulted Type = "model_consulted"
	Result    Type = "tool_result"
	Delegated Type = "delegated_call" // a sub-agent's, in a trial
	Approval  Type = "approval"
	Ended     Type = "run_ended"
)

// Event is one step.
type Event struct {
	Seq     int64   `json:"seq"` // from 1
	Type    Type    `json:"type"`
	Task    string  `json:"task,omitempty"` // an address
	Run     string  `json:"run,omitempty"`
	TimeMS  int64   `json:"timeMs,omitempty"`
	Payload Payload `json:"payload,omitzero"`
}

// Payload has the fields of every type.
type Payload struct {
	Text  string       `json:"text,omitempty"`
	Files []model.File `json:"files,omitempty"`
	Actor string       `json:"actor,omitempty"`

	// These are a model's. Request is only in what a tape has recorded.
	Request *Request         `json:"request,omitempty"`
	Calls   []model.ToolCall `json:"calls,omitempty"`
	Finish  model.Finish     `json:"finish,omitempty"`
	By      model.Name       `json:"by,omitzero"`
	Usage   model.Usage      `json:"usage,omitzero"`
	Cost    model.MicroUSD   `json:"costMicroUsd,omitempty,string"`

	// These are a tool's.
	Tool      string `json:"tool,omitempty"`
	Arguments string `json:"arguments,omitempty"`
	Step      string `json:"step,omitempty"` // in a pipeline
	Failed    bool   `json:"failed,omitempty"`
	Refused   bool   `json:"refused,omitempty"` // it never ran
	// Fault is the kind of error that a model or tool returned in place of a result.
	Fault string `json:"fault,omitempty"`
	// Nested marks a call whose own runs are on the same tape.
	Nested bool `json:"nested,omitempty"`

	Stop run.StopReason `json:"stop,omitempty"`
	// Answer is a pipeline's, or the reason that came with a decision.
	Answer string `json:"answer,omitempty"`

	// These are a task's.
	TaskID     string  `json:"taskId,omitempty"`
	ResultHash string  `json:"resultHash,omitempty"`
	Lamports   uint64  `json:"rewardLamports,omitempty,string"`
	Passed     bool    `json:"passed,omitempty"`
	Confidence float64 `json:"confidence,omitempty"`
}

// Redact passes every text and file of p through remove. It changes nothing that p shares.
func (p *Payload) Redact(remove func(string) string) {
	p.Text, p.Arguments, p.Answer, p.Calls, p.Files = remove(p.Text), remove(p.Arguments), remove(p.Answer), slices.Clone(p.Calls), slices.Clone(p.Files)
	for i := range p.Calls {
		p.Calls[i].Arguments = remove(p.Calls[i].Arguments)
	}
	for i := range p.Files {
		p.Files[i].Data = []byte(remove(string(p.Files[i].Data)))
	}
}

// Request is what a model was told, as lines of text: so many of the trace's previous request, and then more.
type Request struct {
	Keep int      `json:"keep,omitempty"`
	Add  []string `json:"add,omitempty"`
}

// Add appends an event, and numbers it.
func (t *Trace) Add(e Event) {
	if e.Seq = 1; len(t.Events) > 0 {
		e.Seq = t.Events[len(t.Events)-1].Seq + 1
	}
	t.Events = append(t.Events, e)
}
