package planner_test

import (
	"context"
	"errors"
	"fmt"

	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/core/tool"
	"github.com/agenc-go/agenc/engine"
	"github.com/agenc-go/agenc/engine/planner"
)

// A plan is checked as a whole before any of it runs, and the model is told what to mend.
func Example() {
	ctx, host := context.Background(), coretest.NewHost()
	defer host.Close()
	build := tool.New("build", "Build it.", func(context.Context, struct{}) (string, error) { return "built", nil })
	script := coretest.Script(coretest.Call(planner.Tool, `{"reason": "two steps", "steps": [
		{"name": "a", "step_type": "deterministic_tool", "tool": "build", "depends_on": ["b"]},
		{"name": "b", "step_type": "deterministic_tool", "tool": "build", "depends_on": ["a"]}]}`),
		coretest.Say("I will think again."))
	err := errors.Join(model.Token.Provide(host, script), tool.Offer(host, build),
		host.Boot(ctx, engine.New(engine.Config{}), planner.New(planner.Config{})))
	if err != nil {
		panic(err)
	}

	loop, _ := run.Token.Resolve(host)
	started, err := loop.Start(ctx, run.Input{Session: run.Session{Tenant: "acme", Name: "42"}, Text: "Release it."})
	if err = errors.Join(err, host.Sweep(ctx)); err != nil {
		panic(err)
	}
	res, _ := started.Wait(ctx)
	fmt.Println(res.Calls[0].Result)
	// Output:
	// The plan was rejected, and nothing ran:
	// these steps are in a cycle, or wait for one: a, b
	// You may send one more plan, without the steps that are done.
}
