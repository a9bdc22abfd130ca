package delegate_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/agenc-go/agenc/autonomous/delegate"
	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/core/run"
)

// idleEngine fills the place of an agent's engine, which would run the sub-agent.
type idleEngine struct{ run.Engine }

// A task that asks for more than its parent has is refused with every fault, and nothing runs.
func Example() {
	ctx, host := context.Background(), coretest.NewHost()
	defer host.Close()
	if err := errors.Join(run.Token.Provide(host, idleEngine{}), model.Token.Provide(host, coretest.Script())); err != nil {
		panic(err)
	}
	if err := host.Boot(ctx, delegate.New(delegate.Config{Hosts: []string{"*.example.com"}})); err != nil {
		panic(err)
	}

	_, refusal := host.Call(ctx, delegate.Tool, `{"task":"Check the prices.","hosts":["example.org"],"timeout":"300"}`)
	var outcome delegate.Outcome
	if err := json.Unmarshal([]byte(refusal.Error()), &outcome); err != nil {
		panic(err)
	}
	fmt.Println(outcome.Status)
	fmt.Println(outcome.Reason)
	// Output:
	// refused
	// the timeout is "300": give a time with its unit, from 1m0s to 1h0m0s
	// the host "example.org" is not among the parent's
}
