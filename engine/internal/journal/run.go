package journal

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/core/tool"
)

// Run is what the records of one run add up to.
type Run struct {
	Scope   identity.Scope
	Origin  *Origin
	Records []*Record // the Input first

	Steps  int // replies of the model
	Calls  int // that the model has asked for
	Failed int // results that are errors
	// Open holds the calls of the last reply, until all of them have results.
	// In a pipeline it holds just those without one, of any reply.
	Open []Call
	// Round holds the calls that were last completed together.
	Round        []Call
	FailedRounds int // in a row, in which every call failed

	Paused    bool
	Cancelled bool
	Ended     bool
	Worked    time.Duration // up to the last pause
	Host      string
}

// Call is where one call of a run stands.
type Call struct {
	model.ToolCall // with the arguments as they will run
	Number         int
	// Fixed means that the arguments have been shown to a person or to the tool, so no hook may rewrite them.
	Fixed bool

	Waiting  *run.Approval // the question that blocks it
	Decision *run.Decision // an answer that has not been acted on
	Grants   []tool.Grant
	Relay    *run.Relay // a decision for the run that the call delegated to
	risen    string     // the id of that run's approval, while it is Waiting

	Asleep Millis // until when
	Woken  bool

	Attempts   int
	InFlight   bool // an Intent with nothing after it
	Admitted   bool // a driver's copy has had an Intent since it was made, which Attempts leaves out
	Repeatable bool // as the tool was declared at that Intent

	Result *model.Message
	// Streak counts the rounds in a row in which this call came out the same.
	Streak int
}

// NewRun begins a run from its Input record.
func NewRun(session run.Session, input *Record) (*Run, error) {
	origin := cmp.Or(input.Origin, &Origin{})
	if input.Kind != Input || input.Message == nil && origin.Pipeline == nil && !origin.Compact {
		return nil, errors.New("a run must begin with its work")
	}
	return &Run{
		Scope:   origin.Scope(session, input.Run),
		Origin:  origin,
		Host:    input.Host,
		Records: append(make([]*Record, 0, 8), input),
	}, nil
}

// Scope returns that of the run with this origin.
func (o *Origin) Scope(session run.Session, runID string) identity.Scope {
	return identity.Scope{
		Tenant: session.Tenant, Project: o.Project, Session: session.Name, Run: runID,
		Caller: o.Caller, Group: o.Group, Parent: o.Parent, Root: o.Root, Depth: o.Depth, Workdir: o.Options.Workdir,
	}
}

// ID returns the run's id.
func (r *Run) ID() string { return r.Scope.Run }

// Input returns the record that began the run.
func (r *Run) Input() *Record { return r.Records[0] }

// CallKey derives a call's key from its run and position. The provider's id
// plays no part: it may be missing, or repeat.
func CallKey(runID string, number int) string { return runID + "-" + strconv.Itoa(number) }

// AppendCalls appends the calls of a reply that follows before earlier calls.
func AppendCalls(calls []Call, reply *model.Message, before int) []Call {
	for i, call := range reply.Calls {
		calls = append(calls, Call{ToolCall: call, Number: before + i + 1})
	}
	return calls
}

// Apply adds a record to r, and fills in the record's derived fields. It
// reports whether the record completes a [Run.Round].
func (r *Run) Apply(rec *Record) (completed bool, err error) {
	rec.Planned = r.Origin.Pipeline != nil
	switch rec.Kind {
	case Reply, Note:
		if rec.Message == nil || len(r.Open) > 0 && !rec.Planned {
			return false, fmt.Errorf("a %s has no message, or follows calls that have no results", rec.Kind)
		}
		if rec.Kind == Reply {
			r.Open = AppendCalls(r.Open, rec.Message, r.Calls)
			r.Steps++
			r.Calls += len(rec.Message.Calls)
		}
	case Question, Decision, Intent, Sleep, Result:
		if err := r.applyToCall(rec); err != nil {
			return false, fmt.Errorf("%s for call %d: %w", rec.Kind, rec.Call, err)
		}
		r.Paused = false
	case Pause:
		if rec.Approvals = r.Waiting(); len(rec.Approvals) == 0 && r.NextWake().IsZero() {
			return false, errors.New("a pause waits for nothing")
		}
		r.Paused, r.Worked = true, rec.Took
	case Cancel:
		r.Cancelled, r.Paused = true, false
	case End:
		r.Ended = true
		r.interruptOpenCalls()
	case Aside, Offer, HandOff, Snapshot:
	default:
		return false, fmt.Errorf("a record of kind %q does not belong here", rec.Kind)
	}
	r.Records = append(r.Records, rec)
	if rec.Planned {
		if rec.Kind == Result || rec.Kind == End {
			r.Open = slices.DeleteFunc(r.Open, func(c Call) bool { return c.Result != nil })
		}
	} else if completed = len(r.Open) > 0 && !slices.ContainsFunc(r.Open, func(c Call) bool { return c.Result == nil }); completed {
		r.closeRound()
	}
	return completed, nil
}

func (r *Run) applyToCall(rec *Record) error {
	i, found := slices.BinarySearchFunc(r.Open, rec.Call, func(c Call, number int) int { return c.Number - number })
	if !found || r.Open[i].Result != nil {
		return errors.New("the call is not open")
	}
	c := &r.Open[i]
	if (c.Waiting != nil) != (rec.Kind == Decision) {
		return errors.New("a question takes one decision, and nothing else")
	}
	if rec.Arguments != "" {
		c.Arguments = rec.Arguments
	}
	c.Asleep = 0
	switch {
	case rec.Kind == Question && rec.Ask != nil:
		rec.Approvals = []run.Approval{r.approval(c, rec)}
		c.Waiting, c.Fixed, c.InFlight, c.Decision, c.risen = &rec.Approvals[0], true, false, nil, ""
		if rec.Ask.Risen != nil {
			c.risen = rec.Ask.Risen.ID
		}
	case rec.Kind == Decision && rec.Decision != nil:
		rec.Approvals = []run.Approval{*c.Waiting}
		c.decide(rec.Decision)
	case rec.Kind == Intent:
		c.Attempts++
		c.Fixed, c.InFlight, c.Repeatable, c.Decision = true, true, rec.Repeatable, nil
		if rec.Host != "" {
			r.Host = rec.Host
		}
	case rec.Kind == Sleep && rec.Until != 0:
		c.Asleep, c.Woken, c.InFlight = rec.Until, true, false
	case rec.Kind == Result && rec.Message != nil:
		c.Result, c.InFlight, c.Decision = rec.Message, false, nil
		if rec.Message.IsError {
			r.Failed++
		}
	default:
		return errors.New("the record is incomplete")
	}
	rec.Subject, rec.Attempted = c.ToolCall, c.Attempts > 0
	return nil
}

func (c *Call) decide(d *run.Decision) {
	switch {
	case c.risen != "": // it is about the delegated run's call, not this one
		c.Relay = &run.Relay{ApprovalID: c.risen, Decision: *d}
	case d.Verdict == run.Approved || d.Verdict == run.ApprovedAlways:
		c.Grants = append(slices.Clip(c.Grants), tool.Grant{ID: c.Waiting.ID, Rule: c.Waiting.Rule, By: d.By, At: d.At})
	default:
		c.Decision = d
	}
	c.Waiting = nil
}

func (r *Run) approval(c *Call, rec *Record) run.Approval {
	a := run.Approval{
		ID:        rec.Ask.ID,
		Kind:      rec.Ask.Kind,
		Scope:     r.Scope,
		Key:       CallKey(r.ID(), c.Number),
		Tool:      c.Name,
		Arguments: json.RawMessage(c.Arguments),
		Reason:    rec.Ask.Reason,
		Rule:      rec.Ask.Rule,
		Roles:     rec.Ask.Roles,
		Requested: rec.At.Time(),
		Expires:   rec.Ask.Expires.Time(),
	}
	if risen := rec.Ask.Risen; risen != nil {
		a.Via, a.Key, a.Tool, a.Arguments = c.Name, risen.Key, risen.Tool, json.RawMessage(risen.Arguments)
	}
	return a
}

// interruptOpenCalls keeps the history paired even if a run ended without closing its calls.
func (r *Run) interruptOpenCalls() {
	for i := range r.Open {
		if c := &r.Open[i]; c.Result == nil {
			c.Result = c.Answer(tool.Result{Text: "The call was interrupted.", IsError: true})
		}
	}
}

// Answer returns the message that gives c its result.
func (c *Call) Answer(result tool.Result) *model.Message {
	return &model.Message{
		Role: model.Tool, CallID: c.ID, ToolName: c.Name,
		Text: result.Text, Files: result.Files, IsError: result.IsError,
	}
}

// Waiting lists the questions that have no decision.
func (r *Run) Waiting() (approvals []run.Approval) {
	for _, c := range r.Open {
		if c.Waiting != nil {
			approvals = append(approvals, *c.Waiting)
		}
	}
	return approvals
}

// NextWake returns when the first question expires or the first sleep ends, or the zero time.
func (r *Run) NextWake() (first time.Time) {
	for _, c := range r.Open {
		at := c.Asleep.Time()
		if c.Waiting != nil {
			at = c.Waiting.Expires
		}
		if !at.IsZero() && (first.IsZero() || at.Before(first)) {
			first = at
		}
	}
	return first
}

// Idle reports whether only a decision or time can move c on.
func (c *Call) Idle() bool { return c.Waiting != nil || c.Asleep != 0 && c.Asleep > Now() }

// Bars reports whether the calls after c in a reply must wait for it. A call
// that waits for permission holds up only itself. One that has begun, and sleeps
// or has an unknown outcome, also holds up those that may rest on it.
func (c *Call) Bars() bool {
	return c.Idle() && (c.Waiting == nil || c.Waiting.Kind == run.OutcomeUnknown)
}

// Blocked reports whether only a decision or time can move the open calls on.
func (r *Run) Blocked() bool {
	for i := range r.Open {
		switch c := &r.Open[i]; {
		case c.Bars() && r.Origin.Pipeline == nil:
			return true
		case !c.Idle() && c.Result == nil:
			return false
		}
	}
	return len(r.Open) > 0
}
