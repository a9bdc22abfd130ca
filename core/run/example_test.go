package run_test

import (
	"errors"
	"fmt"

	"github.com/agenc-go/agenc/core/run"
)

// A run that gives no answer says why, in one of two errors.
func Example() {
	for _, err := range []error{
		&run.PausedError{Approvals: []run.Approval{{ID: "a1", Tool: "refund"}}},
		&run.StoppedError{Reason: run.OverBudget, Detail: "the day's $5 are spent"},
	} {
		if paused, ok := errors.AsType[*run.PausedError](err); ok {
			fmt.Println("ask a person about", paused.Approvals[0].Tool)
		} else if errors.Is(err, run.ErrOverBudget) {
			fmt.Println(err)
		}
	}
	// Output:
	// ask a person about refund
	// run stopped (budget_exceeded): the day's $5 are spent
}
