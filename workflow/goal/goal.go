// Package goal turns an objective into a graph of tasks. It submits nothing.
//
// [Compile] asks a [Planner] for a [Draft], and [Build] checks one that you have.
// Both give a [Plan], whose graph package onchain runs. That package also compiles
// with the agent's model as the planner.
package goal

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/workflow/graph"
)

// Request is what is to be reached.
type Request struct {
	Objective   string
	Context     string
	Constraints []string
	Terms
}

// Rejection is a draft that was sent back.
type Rejection struct {
	Draft  Draft        `json:"draft"`
	Faults graph.Faults `json:"faults"`
}

// Planner drafts a graph. The second time, it is told what was wrong with the first.
type Planner func(ctx context.Context, r Request, earlier *Rejection) (Draft, error)

// Compile asks for a draft. One that has faults goes back once.
func Compile(ctx context.Context, plan Planner, r Request) (Plan, error) {
	if strings.TrimSpace(r.Objective) == "" {
		return Plan{}, fmt.Errorf("%w objective: it is empty", chain.ErrInvalid)
	}
	r.Terms = r.withDefaults()
	var earlier *Rejection
	for {
		draft, err := plan(ctx, r, earlier)
		if err != nil {
			return Plan{}, fmt.Errorf("planning: %w", err)
		}
		built, err := Build(draft, r.Terms)
		faults, rejected := errors.AsType[graph.Faults](err)
		if !rejected || earlier != nil {
			return built, err
		}
		earlier = &Rejection{draft, faults}
	}
}
