package action_test

import (
	"context"
	"errors"
	"fmt"

	"github.com/agenc-go/agenc/core/action"
	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/core/tool"
)

// frozen is a policy that admits nothing.
type frozen struct{ action.Gate }

func (frozen) Admit(context.Context, action.Action) error {
	spent := action.Violation{Code: action.CountExceeded, Message: "no more claims today"}
	return &action.Denial{Decision: action.Decision{Violations: []action.Violation{spent}}}
}

func ExampleAdmit() {
	ctx, host := context.Background(), coretest.NewHost()
	defer host.Close()
	claim := action.Action{Type: action.TaskClaim, Key: "claim/7", Class: tool.Reversible}
	fmt.Println("without a policy:", action.Admit(ctx, host, claim))

	if err := action.Token.Provide(host, frozen{}); err != nil {
		panic(err)
	}
	err := action.Admit(ctx, host, claim)
	fmt.Println("with one:", err, errors.Is(err, run.ErrOverBudget))
	// Output:
	// without a policy: <nil>
	// with one: no more claims today (action_budget_exceeded) true
}
