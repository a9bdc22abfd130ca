package goal_test

import (
	"context"
	"fmt"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/workflow/goal"
)

// A draft that is over the budget goes back to the planner once.
func ExampleCompile() {
	planner := func(_ context.Context, _ goal.Request, earlier *goal.Rejection) (goal.Draft, error) {
		reward := "2"
		if earlier != nil {
			fmt.Println(earlier.Faults[0])
			reward = "0.5"
		}
		return goal.Draft{Tasks: []goal.Task{
			{Name: "write", Description: "Compare them.", Reward: reward, After: []goal.Need{{Task: "find"}}},
			{Name: "find", Description: "Find three databases."},
		}}, nil
	}
	plan, err := goal.Compile(context.Background(), planner, goal.Request{Objective: "Compare three databases.", Terms: goal.Terms{Budget: chain.SOL}})
	fmt.Println(plan.Outline.Order, plan.Total, err)
	// Output:
	// its rewards add up to 2.1, and the budget is 1
	// [find write] 0.6 <nil>
}
