package sandbox_test

import (
	"context"
	"errors"
	"fmt"

	"github.com/agenc-go/agenc/core/container"
	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/tool"
	"github.com/agenc-go/agenc/desktop/sandbox"
)

// In the mode NonMain a group's commands need a container. Without an engine they are refused, and do not run on the host.
func ExampleNew() {
	ctx, host := context.Background(), coretest.NewHost() // in place of an agent
	defer host.Close()
	if err := host.Boot(ctx, sandbox.New(sandbox.Config{Mode: sandbox.NonMain})); err != nil {
		panic(err)
	}
	onHost := func(context.Context, tool.Call) (tool.Result, error) {
		return tool.Result{Text: "it ran on the host"}, nil
	}

	for _, group := range []bool{false, true} {
		call := tool.Call{Scope: identity.Scope{Session: "chat", Group: group}, Tool: "bash", Arguments: []byte(`{"command": "make"}`)}
		execution := tool.Execution{Call: call, Run: onHost}
		if err := tool.Running.Fire(ctx, host.Hooks(), &execution); err != nil { // as the gate does
			panic(err)
		}
		if result, err := execution.Run(ctx, call); err != nil {
			fmt.Println("in a group, refused for lack of an engine:", errors.Is(err, container.ErrNoEngine))
		} else {
			fmt.Println("alone:", result.Text)
		}
	}
	// Output:
	// alone: it ran on the host
	// in a group, refused for lack of an engine: true
}
