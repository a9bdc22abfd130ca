package trace_test

import (
	"context"
	"fmt"

	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/core/trace"
)

func Example() {
	host := coretest.NewHost()
	defer host.Close()
	// The eval module listens in this way, and keeps each note in the task's trajectory.
	err := host.On(trace.Noted.Observe("print", func(_ context.Context, n trace.Note) error {
		fmt.Println(n.Type, n.Passed, n.Detail)
		return nil
	}))
	if err != nil {
		panic(err)
	}
	trace.Noted.Notify(context.Background(), host.Hooks(), trace.Note{Type: trace.Verdict, Passed: true, Detail: "the totals agree"})
	// Output: verifier_verdict true the totals agree
}
