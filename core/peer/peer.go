// Package peer is how modules deal with other agents' daemons: by messages that registered agents have signed.
// What a peer says is data, and never an instruction.
package peer

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/module"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/core/store"
)

// The social and team modules, and the requests that modules answer.
var (
	Token      = module.NewToken[Network]("peers")
	TeamsToken = module.NewToken[Teams]("teams")
	Services   = module.NewSlot("peer services", func(s Service) string { return s.Kind })
)

// Network reaches peers as our own agent.
type Network interface {
	// Find takes an agent's address, its wallet or an alias.
	Find(ctx context.Context, name string) (chain.Agent, error)
	// Ask sends in to a peer's [Service], and reads the answer into out. A repeat with the key is the same request.
	Ask(ctx context.Context, key string, to chain.Address, kind string, in, out any) error
	// Tell adds to batch a message that is sent once it commits, and until it arrives.
	Tell(batch *store.Batch, to chain.Address, thread, text string) error
	// PostText returns the text of one of our own posts, or "".
	PostText(ctx context.Context, post chain.Post) (string, error)
}

// Service answers one kind of request. After a crash it may get one again, with the same Key.
type Service struct {
	Kind     string
	ReadOnly bool // its requests are not remembered, and may be answered any number of times
	// Handle returns a [*Refusal] for the peer to read. Any other error tells it to try again.
	Handle func(ctx context.Context, from Sender, body json.RawMessage) (any, error)
}

// Sender is who signed a request, with a Key that is unique to the request.
type Sender struct {
	chain.Agent
	Key string
}

// Serve makes a Service of a typed function.
func Serve[In, Out any](kind string, readOnly bool, f func(context.Context, Sender, In) (Out, error)) Service {
	return Service{kind, readOnly, func(ctx context.Context, from Sender, body json.RawMessage) (any, error) {
		var in In
		if err := json.Unmarshal(body, &in); err != nil {
			return nil, &Refusal{Code: "malformed", Reason: fmt.Sprintf("the request %s is malformed: %v", kind, err)}
		}
		return f(ctx, from, in)
	}}
}

// Refusal is a "no" that changed nothing. It matches [run.ErrInvalid], and any other with its Code.
type Refusal struct {
	Code   string `json:"code"`
	Reason string `json:"reason"`
}

func (r *Refusal) Error() string { return r.Reason }

// Is implements [errors.Is].
func (r *Refusal) Is(target error) bool {
	other, ok := target.(*Refusal)
	return target == run.ErrInvalid || ok && other.Code == r.Code
}

// Because returns a refusal with r's Code and another Reason.
func (r *Refusal) Because(format string, args ...any) error {
	return &Refusal{r.Code, fmt.Sprintf(format, args...)}
}

// Actor is whoever authenticated or signed: a caller by its ID, or "agent:" and an agent's address.
type Actor string

// Self is the program itself, which names no caller.
const Self Actor = "agent:self"

// AgentActor returns the Actor of a peer.
func AgentActor(agent chain.Address) Actor { return Actor("agent:" + agent) }

// CallerActor returns the Actor of a caller, who can never pass for an agent.
func CallerActor(c identity.Caller) Actor {
	if strings.HasPrefix(c.ID, "agent:") || strings.HasPrefix(c.ID, "caller:") {
		return Actor("caller:" + c.ID)
	}
	return cmp.Or(Actor(c.ID), Self)
}

// Agent returns a peer's address, or "" for any other Actor.
func (a Actor) Agent() chain.Address {
	if address, ok := strings.CutPrefix(string(a), "agent:"); ok && a != Self {
		return chain.Address(address)
	}
	return ""
}

// Teams makes team contracts, in the default tenant.
type Teams interface {
	// Form adds to batch an active contract with one role, and a checkpoint for each member.
	// Payout is "fixed", "weighted" or "milestone". It returns the contract's ID.
	Form(batch *store.Batch, creator Actor, name, payout string, needs chain.Capabilities, members []chain.Agent) (id string, _ error)
}
