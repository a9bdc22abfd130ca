package tool

import (
	"context"
	"time"

	"github.com/agenc-go/agenc/core/hook"
	"github.com/agenc-go/agenc/core/identity"
)

var (
	// Before is fired for each valid call. A rewriter may change the Arguments,
	// which are then validated again. A gate denies the call with an error,
	// which the model is told, or returns an [*Ask]. Gates are asked again when
	// an approved or interrupted call resumes, so they should spend nothing.
	Before = hook.New[Attempt]("tool:before")
	// Admit is fired for a call that every gate has passed, just before its
	// intent is journaled: the place to reserve what it costs. A gate may still
	// deny it. After a crash it may be fired again with the same key.
	Admit = hook.New[Attempt]("tool:admit")
	// Running is fired once a call's intent is journaled. A rewriter may wrap or replace its Run.
	Running = hook.New[Execution]("tool:run")
	// After tells observers of each result once it is journaled, denials included.
	After = hook.New[Outcome]("tool:after")
)

// Attempt is a call at the gate.
type Attempt struct {
	Call
	Traits    Traits
	Footprint Footprint     // zero while rewriters run
	Elapsed   time.Duration // how long the run has worked, pauses apart
	// Grants are the approvals that people have given this very call.
	Grants []Grant
}

// Execution is a call that is about to run.
type Execution struct {
	Call
	Traits Traits
	Run    func(context.Context, Call) (Result, error)
}

// Grant records who approved a call.
type Grant struct {
	ID   string // the approval's
	Rule string // that of the [Ask]
	By   identity.Caller
	At   time.Time
}

// Outcome is a call that has its result.
type Outcome struct {
	Call
	Result   Result
	Started  bool // false if the tool never ran, and so cost nothing
	Duration time.Duration
}

// Ask is the error with which a gate on [Before] pauses a call for approval.
// A denial by any other gate outranks it. Each Rule that asks must be approved
// for this call, or approved always in this session; the call then passes.
type Ask struct {
	Rule   string
	Reason string
	Roles  []string      // who may answer, for the gates on the decision to enforce
	Expiry time.Duration // if not 0, replaces the agent's limit on the wait
}

func (a *Ask) Error() string { return "needs approval: " + a.Reason }

// Is makes an Ask a [hook.ErrHold].
func (a *Ask) Is(target error) bool { return target == hook.ErrHold }
