// Package trace lets modules add to a trajectory what no session's journal holds.
package trace

import (
	"github.com/agenc-go/agenc/core/hook"
	"github.com/agenc-go/agenc/core/identity"
)

// Noted tells observers of each step. A crash can skip one, or repeat it.
var Noted = hook.New[Note]("trace:note")

// Type is a kind of step.
type Type string

// The steps of a task, and what happens beside them.
const (
	Discovered Type = "discovered"
	Claimed    Type = "claimed"
	Executed   Type = "executed"
	Completed  Type = "completed"
	Failed     Type = "failed"
	Escalated  Type = "escalated"

	Verdict     Type = "verifier_verdict"
	Proof       Type = "proof"
	Violation   Type = "policy_violation"
	Speculation Type = "speculation"
	Background  Type = "background"
)

// Note is a step of a task, or else of its scope's session.
type Note struct {
	identity.Scope
	Type             Type
	Task, Actor      string // addresses
	TaskID, Detail   string
	Result           string  // the hash by which the chain knows a task's answer
	Passed           bool    // of a Verdict, like the Confidence
	Confidence       float64 // from 0 to 1
	RewardInLamports uint64
}
