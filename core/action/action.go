// Package action is how a module asks the agent's policy for leave to act.
//
// Tool calls and requests to a model are judged without asking, through their
// hooks. This contract is for the rest, such as tasks and transactions.
package action

import (
	"context"
	"errors"
	"time"

	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/core/module"
	"github.com/agenc-go/agenc/core/tool"
)

// Token is the agent's policy. List it in Uses and resolve it for each action:
// [module.ErrNotProvided] means that there is no policy, and any other error denies.
var Token = module.NewToken[Gate]("action.gate")

// Gate judges actions and counts what they cost. Any error means "do not act".
type Gate interface {
	// Check returns what Admit would decide now, and has no effects.
	Check(ctx context.Context, a Action) (Decision, error)
	// Admit reserves what a costs under a.Key, or returns a [*Denial]. Until it
	// is settled, admitting the same key again replaces the reservation.
	Admit(ctx context.Context, a Action) error
	// Settle replaces the reservation with what a now says was spent, even past
	// a limit. A reservation that is never settled stays charged.
	Settle(ctx context.Context, a Action) error
	// Refund takes back the reservation of an action that never began.
	Refund(ctx context.Context, a Action) error
}

// Admit asks the policy of host's agent, if it has one, for leave to do what costs only its count.
func Admit(ctx context.Context, host module.Host, a Action) error {
	gate, err := Token.Resolve(host)
	if errors.Is(err, module.ErrNotProvided) {
		return nil
	} else if err != nil {
		return err
	}
	return gate.Admit(ctx, a)
}

// Type is a kind of action.
type Type string

// The types of action.
const (
	ToolCall      Type = "tool_call"
	ModelCall     Type = "model_call"
	TaskDiscovery Type = "task_discovery"
	TaskClaim     Type = "task_claim"
	TaskExecution Type = "task_execution"
	TxSubmission  Type = "tx_submission"
	Promotion     Type = "promotion" // of a variant that was on trial
)

// Types lists the types of action.
func Types() []Type {
	return []Type{ToolCall, ModelCall, TaskDiscovery, TaskClaim, TaskExecution, TxSubmission, Promotion}
}

// HeartbeatChannel is the caller's Channel in a run that the agent's own heartbeat began.
const HeartbeatChannel = "heartbeat"

// Action is something that the agent is about to do.
type Action struct {
	identity.Scope
	Key  string // unique in its tenant, and the same after a crash
	Type Type
	Name string
	// Class is the worst that it can do. Any class but [tool.ReadOnly] is write access.
	Class tool.Class
	Risk  float64 // up to 1; 0 takes the class's default

	Hosts    []string // without ports
	Writes   []string // absolute paths; both ends of a move
	Lamports uint64
	Tokens   uint64
	Cost     model.MicroUSD

	Elapsed   time.Duration // how long its run has worked
	Processes int           // managed processes that would be running, if it starts one
	Sandboxed bool
}
