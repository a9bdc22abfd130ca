package trajectory_test

import (
	"fmt"
	"strings"

	"github.com/agenc-go/agenc/core/trace"
	"github.com/agenc-go/agenc/eval/trajectory"
)

func ExampleTrace_Replay() {
	var t trajectory.Trace
	for _, step := range []trace.Type{trace.Discovered, trace.Claimed, trace.Executed, trace.Completed} {
		t.Add(trajectory.Event{Type: step, Task: "A"})
	}
	t.Add(trajectory.Event{Type: trace.Completed, Task: "B"})

	outcome, err := t.Replay()
	fmt.Println(outcome.Tasks["A"])
	fmt.Println(err)
	// Output:
	// completed
	// event 5 (completed): the task B was not discovered
}

func ExampleRead() {
	var t trajectory.Trace
	t.Add(trajectory.Event{Type: trajectory.Result, Payload: trajectory.Payload{Tool: "refund", Text: "Refunded $20."}})
	var file strings.Builder
	_, err := t.WriteTo(&file)
	if err != nil {
		panic(err)
	}
	_, err = trajectory.Read(strings.NewReader(strings.Replace(file.String(), "$20", "$90", 1)))
	fmt.Println(err)
	// Output: the trace is damaged: event 1 (tool_result of refund) has been changed
}
