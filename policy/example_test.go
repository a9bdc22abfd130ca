package policy_test

import (
	"context"
	"errors"
	"fmt"

	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/core/tool"
	"github.com/agenc-go/agenc/policy"
)

// An agent's gate asks the policy before each call. Simulate asks it the same, with no effects.
func Example() {
	p := policy.New(
		policy.DenyTools("wipe"),
		policy.Review("refund").Over("cents", 5000).By("reviewer"),
	)
	ctx, host := context.Background(), coretest.NewHost()
	defer host.Close()
	type order struct {
		Cents int64 `json:"cents"`
	}
	act := func(context.Context, order) (string, error) { return "done", nil }
	if err := errors.Join(tool.Offer(host, tool.New("refund", "Refund.", act), tool.New("wipe", "Wipe.", act)), model.Token.Provide(host, coretest.Script())); err != nil {
		panic(err)
	}
	if err := host.Boot(ctx, p); err != nil {
		panic(err)
	}

	operator := identity.Caller{ID: "rita", Roles: []string{identity.RoleRead}}
	for _, call := range []tool.Call{
		{Tool: "refund", Arguments: []byte(`{"cents":900}`)},
		{Tool: "refund", Arguments: []byte(`{"cents":9000}`)},
		{Tool: "wipe"},
	} {
		switch s, err := p.Simulate(ctx, operator, call); {
		case err != nil:
			fmt.Println(err)
		case !s.Allowed:
			fmt.Println("denied:", s.Violations[0].Code)
		case s.Approval != nil:
			fmt.Println("waits for", s.Approval.Roles)
		default:
			fmt.Println("runs")
		}
	}
	// Output:
	// runs
	// waits for [reviewer]
	// denied: tool_denied
}

func ExampleParse() {
	cfg, err := policy.Parse([]byte("budgets:\n  - {spend: $5, per: day}\n"))
	fmt.Println(cfg.Budgets, err)

	_, err = policy.Parse([]byte("budgtes: []\n"))
	fmt.Println(err)
	// Output:
	// [$5 per day] <nil>
	// line 1: unknown key "budgtes": the nearest known key is "budgets"
}
