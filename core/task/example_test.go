package task_test

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/core/task"
)

// counter does tasks without a model. Package engine/tasks has the Executor that uses the agent.
type counter struct{}

func (counter) Execute(_ context.Context, t task.Task) (*task.Output, error) {
	if !chain.Compute.Has(chain.Capabilities(t.Capabilities)) {
		return nil, fmt.Errorf("%w: it needs %v", task.ErrDeclined, chain.Capabilities(t.Capabilities))
	}
	words := len(strings.Fields(t.Description))
	return &task.Output{Words: [4]uint64{uint64(words)}, Result: &run.Result{Text: strconv.Itoa(words)}}, nil
}

func ExampleExecutor() {
	var executor task.Executor = counter{}
	for _, needs := range []chain.Capabilities{chain.Compute, chain.Storage} {
		if out, err := executor.Execute(context.Background(), task.Task{Description: "one two three", Capabilities: uint64(needs)}); err != nil {
			fmt.Println(err)
		} else {
			fmt.Println(out.Result.Text)
		}
	}
	// Output:
	// 3
	// task declined: it needs storage
}
