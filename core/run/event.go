package run

import (
	"encoding/json"
	"time"

	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/core/pipeline"
)

// Event is one step of a run. Its Kind says which other fields are set.
type Event struct {
	// ID is the event's place in the session's journal. Text, Reasoning, Reset and
	// Progressed are not journaled, and repeat the ID of the event before them. So
	// the ID of whichever event came last is the one to resume from.
	ID   int64     `json:"id"`
	Run  string    `json:"run,omitempty"`
	Kind EventKind `json:"kind"`
	Time time.Time `json:"time,omitzero"`

	Text      string         `json:"text,omitempty"`
	Message   *model.Message `json:"message,omitempty"` // shared: do not change it
	Usage     model.Usage    `json:"usage,omitzero"`
	Cost      model.MicroUSD `json:"cost_micro_usd,omitempty"`
	By        model.Name     `json:"by,omitzero"`
	Duration  time.Duration  `json:"duration_ns,omitempty"` // of the request to the model
	Call      *ToolCall      `json:"call,omitempty"`
	Approvals []Approval     `json:"approvals,omitempty"`
	Decision  *Decision      `json:"decision,omitempty"`
	Stop      StopReason     `json:"stop,omitempty"`
	Phase     Phase          `json:"phase,omitempty"`
	Before    PromptSize     `json:"before,omitzero"`
	After     PromptSize     `json:"after,omitzero"`
	// Pipeline comes with Accepted in place of a Message. It is shared: do not change it.
	Pipeline *pipeline.Pipeline `json:"-"`
}

// EventKind is what an [Event] reports.
type EventKind string

// The kinds of event, with the fields that each sets.
const (
	// Accepted is the user's Message, stored in the inbox.
	Accepted EventKind = "accepted"
	// Text is more of the answer. The pieces since the last Reset or Replied
	// always add up to the text of the next Replied: a client that joins late
	// or reconnects gets that message's text from its beginning.
	Text EventKind = "text"
	// Reasoning is more of the model's thinking, in Text. It is live only.
	Reasoning EventKind = "reasoning"
	// Reset withdraws the Text and Reasoning since the last Replied.
	Reset EventKind = "reset"
	// Progressed is a line of Text on what a delegated run is doing. It is live only.
	Progressed EventKind = "progress"
	// Replied is a whole Message from the model, with its Phase, Usage, Cost, By and Duration.
	Replied EventKind = "replied"
	// Noted is a Message that the agent added to the conversation: context, or
	// why the answer just given is sent back.
	Noted EventKind = "noted"
	// Consulted gives the same figures for a request whose reply is no part of the conversation.
	Consulted EventKind = "consulted"
	// Compacted is a compaction, with its summary in Text and the prompt's size Before and After.
	Compacted EventKind = "compacted"
	// HandedOff names in Text the specialist who has taken over, or nobody if the agent itself has.
	HandedOff EventKind = "handed_off"
	// Cleared is a reset: the model no longer sees what came before. It belongs to no run.
	Cleared EventKind = "cleared"
	// Said is a Message from [Engine.Append]. It belongs to no run.
	Said EventKind = "said"
	// ToolStarted is a Call that has passed the gate.
	ToolStarted EventKind = "tool_started"
	// ToolFinished is a Call with its result, and the Usage and Cost of a run that it delegated to.
	// A call that was refused has no ToolStarted.
	ToolFinished EventKind = "tool_finished"
	// ApprovalRequested holds the one new entry of Approvals, and in a pipeline the step's Call.
	ApprovalRequested EventKind = "approval_requested"
	// Decided holds a Decision, and in Approvals what it answers.
	Decided EventKind = "decided"
	// Paused lists the Approvals without which the run cannot go on.
	Paused EventKind = "paused"
	// Ended gives the Stop reason, with its detail in Text.
	Ended EventKind = "ended"
)

// ToolCall is a call as the journal has it.
type ToolCall struct {
	Key       string          `json:"key"`
	Tool      string          `json:"tool"`
	Arguments json.RawMessage `json:"arguments"`
	Result    string          `json:"result,omitempty"`
	IsError   bool            `json:"is_error,omitempty"`
	Duration  time.Duration   `json:"duration_ns,omitempty"`
	// Files come with the Result, without their data: see [Engine.File]. They are shared: do not change them.
	Files []model.File `json:"files,omitempty"`
	// Step is the pipeline's step that made the call. It is Skipped if its
	// condition did not hold, or if it failed and the pipeline went on.
	Step    string `json:"step,omitempty"`
	Skipped bool   `json:"skipped,omitempty"`
}
