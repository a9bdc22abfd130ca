// Package journal is the format of a session's stream, and the state that its records add up to.
//
// The journal is all there is of a session: its history, its inbox and its
// approvals are read from it. Anyone may append an Input, a Said, a Decision
// or a Cancel; the other records come from the worker that holds the lease. Since
// every append names the version that it expects, each sees all before it.
package journal

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/core/pipeline"
	"github.com/agenc-go/agenc/core/run"
)

// Format is the version of the records that this release writes.
const Format = 1

// Kind is what a record says.
type Kind string

// The kinds of record, with the fields that each uses.
const (
	Input    Kind = "input"    // Origin, Host, and a Message unless the Origin gives other work
	Said     Kind = "said"     // Message, KeepUntil; it belongs to no run
	Note     Kind = "note"     // Message, Ahead
	Reply    Kind = "reply"    // Message, Finish, Step, Took
	Aside    Kind = "aside"    // Step, Took, Detail: a request whose reply is no part of the conversation
	Question Kind = "question" // Call, Arguments, Ask
	Decision Kind = "decision" // Call, Decision
	Intent   Kind = "intent"   // Call, Arguments, Repeatable, Delegates, Host
	Sleep    Kind = "sleep"    // Call, Until
	Result   Kind = "result"   // Call, Message, Took, Skipped, Permanent, and the Usage and Cost of a delegated run
	Offer    Kind = "offer"    // Tools, which join those on offer
	HandOff  Kind = "hand_off" // Detail, the specialist
	Snapshot Kind = "snapshot" // Checkpoint
	Pause    Kind = "pause"    // Took, by the whole run so far
	Cancel   Kind = "cancel"
	End      Kind = "end" // Stop, Detail, KeepUntil
)

// Record is one entry. It does not change once it has been applied.
// Its flags stand together, which keeps it within the allocator's quick 512 bytes.
type Record struct {
	Format int    `json:"v"`
	Kind   Kind   `json:"kind"`
	Run    string `json:"run,omitempty"` // empty only in a Said, and a Snapshot of a session that has no run
	At     Millis `json:"at"`
	// Writer is the fence of the worker that wrote the record, or else a random
	// number, so that a writer whose reply was lost can tell its own record from a rival's.
	Writer int64 `json:"w"`

	Message    *model.Message `json:"message,omitempty"`
	Origin     *Origin        `json:"origin,omitempty"`
	Checkpoint *Checkpoint    `json:"checkpoint,omitempty"`
	Finish     model.Finish   `json:"finish,omitempty"`
	Step

	Call      int           `json:"call,omitempty"`      // the call's number in its run, from 1
	Arguments string        `json:"arguments,omitempty"` // if a hook rewrote the model's
	Ask       *Ask          `json:"ask,omitempty"`
	Decision  *run.Decision `json:"decision,omitempty"`
	Host      string        `json:"host,omitempty"` // pins the run
	Took      time.Duration `json:"took_ns,omitempty"`
	Until     Millis        `json:"until,omitempty"`
	Tools     []string      `json:"tools,omitempty"`

	Stop      run.StopReason `json:"stop,omitempty"`
	Detail    string         `json:"detail,omitempty"`
	KeepUntil Millis         `json:"keep_until,omitempty"` // when retention deletes an idle session

	Ahead      bool `json:"ahead,omitempty"` // the note goes before the run's own message
	Repeatable bool `json:"repeatable,omitempty"`
	Delegates  bool `json:"delegates,omitempty"`
	Skipped    bool `json:"skipped,omitempty"`
	Permanent  bool `json:"permanent,omitempty"` // a pipeline's call failed, and is not to be retried

	// These are not stored: applying the record works them out.
	Attempted bool           `json:"-"` // whether the call ever had an Intent
	First     bool           `json:"-"` // whether an Input or a Said is its session's first
	Planned   bool           `json:"-"` // whether a pipeline made it, in which case its ID is the step's name
	Seq       int64          `json:"-"`
	Subject   model.ToolCall `json:"-"` // the call that Call numbers
	Approvals []run.Approval `json:"-"` // what a Question asks, a Decision answers or a Pause awaits

	// Files holds the data of the files in the record's messages, which is stored apart.
	Files []model.File `json:"-"`
}

// Step is what a request to a model was for, and what it cost. A pipeline's Reply has none.
type Step struct {
	Phase    run.Phase      `json:"phase,omitempty"`
	By       model.Name     `json:"by,omitzero"`
	Usage    model.Usage    `json:"usage,omitzero"`
	Cost     model.MicroUSD `json:"cost,omitempty"`
	Unpriced bool           `json:"unpriced,omitempty"`
	Prompt   run.PromptSize `json:"prompt,omitzero"`
	Notes    []string       `json:"notes,omitempty"`
}

// Origin is where a run's message came from.
type Origin struct {
	Caller    identity.Caller `json:"caller,omitzero"`
	Project   string          `json:"project,omitempty"`
	RequestID string          `json:"request_id,omitempty"`
	OneOff    bool            `json:"one_off,omitempty"` // nobody named the session, so nobody comes back to it
	Unnamed   bool            `json:"unnamed,omitempty"` // nobody named it, but a repeat of the request finds it
	Group     bool            `json:"group,omitempty"`
	Parent    string          `json:"parent,omitempty"`
	Root      string          `json:"root,omitempty"`
	Depth     int             `json:"depth,omitempty"`
	Options   run.Options     `json:"options,omitzero"`
	ReplyTo   *run.Address    `json:"reply_to,omitempty"`
	Trace     string          `json:"trace,omitempty"` // the sender's W3C traceparent

	// Work other than answering a message.
	Pipeline *pipeline.Pipeline `json:"pipeline,omitempty"`
	Compact  bool               `json:"compact,omitempty"`
}

// Ask is the part of an approval that its call and run do not give.
type Ask struct {
	ID      string           `json:"id"`
	Kind    run.ApprovalKind `json:"kind"`
	Reason  string           `json:"reason"`
	Rule    string           `json:"rule,omitempty"`
	Roles   []string         `json:"roles,omitempty"`
	Expires Millis           `json:"expires,omitempty"`
	Risen   *Risen           `json:"risen,omitempty"`
}

// Risen is the approval of a delegated run that an [Ask] stands for.
type Risen struct {
	ID        string `json:"id"`
	Key       string `json:"key"`
	Tool      string `json:"tool"`
	Arguments string `json:"arguments"`
}

// Millis is a time in milliseconds since 1970, with 0 for none.
type Millis int64

// Now returns the present time.
func Now() Millis { return Millis(time.Now().UnixMilli()) }

// After returns the time d from now.
func After(d time.Duration) Millis { return Millis(time.Now().Add(d).UnixMilli()) }

// Time converts m, and gives the zero time for 0.
func (m Millis) Time() time.Time {
	if m == 0 {
		return time.Time{}
	}
	return time.UnixMilli(int64(m)).UTC()
}

// Decode reads a record.
func Decode(data []byte) (*Record, error) {
	r := new(Record)
	err := json.Unmarshal(data, r)
	switch {
	case r.Format > Format:
		return nil, fmt.Errorf("it has format %d and this release reads up to %d: upgrade AgenC", r.Format, Format)
	case err != nil:
		return nil, err
	case r.Format < 1 || r.Run == "" && r.Kind != Snapshot && r.Kind != Said:
		return nil, errors.New("it lacks its format or its run")
	}
	return r, nil
}
