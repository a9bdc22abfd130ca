package policytest

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/policy"
	agenc "github.com/agenc-go/agenc/runtime"
)

func Example() {
	ctx := context.Background()
	refund := agenc.NewTool("refund", "Refund an order.", func(context.Context, struct{}) (string, error) { return "refunded", nil })
	agent, err := agenc.NewAgentBuilder("support").
		Model(coretest.Script(coretest.Call("refund", "{}"), coretest.Say("Your refund is on its way."))).
		Tools(refund).
		Use(policy.New(
			policy.EachTenant(policy.Spend(5*policy.Dollar, policy.PerDay)),
			policy.Price("scripted", 3*policy.Dollar, 15*policy.Dollar),
			policy.Review("refund").By("reviewer"),
		)).
		Build(ctx)
	if err != nil {
		log.Fatal(err)
	}
	defer agent.Close(ctx)

	_, err = agent.Run(ctx, "Refund my order.", agenc.From(agenc.Caller{ID: "alice"}))
	paused, _ := errors.AsType[*agenc.PausedError](err)
	_, err = agent.Decide(ctx, paused.Approvals[0].ID, agenc.Approve("alice"))
	fmt.Println(err)

	run, _ := agent.Decide(ctx, paused.Approvals[0].ID, agenc.Approve("").As(agenc.Caller{ID: "rita", Roles: []string{"reviewer"}}))
	res, _ := run.Wait(ctx)
	fmt.Println(res.Text)
	// Output:
	// the decision was refused by policy: forbidden: answering takes the role reviewer, and "alice" has none: give a person's roles with the decision's As
	// Your refund is on its way.
}
