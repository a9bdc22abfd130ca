package background_test

import (
	"context"
	"errors"
	"fmt"

	"github.com/agenc-go/agenc/autonomous/background"
	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/run"
)

// idleEngine fills the place of an agent's engine, which would do the cycles.
type idleEngine struct{ run.Engine }

// A run is stored before its first cycle, and only its owner and the operators find it.
func Example() {
	ctx, host, runs := context.Background(), coretest.NewHost(), background.New(background.Config{})
	defer host.Close()
	if err := errors.Join(run.Token.Provide(host, idleEngine{}), host.Boot(ctx, runs)); err != nil {
		panic(err)
	}
	ann, bob := identity.Scope{Caller: identity.Caller{ID: "ann"}}, identity.Scope{Caller: identity.Caller{ID: "bob"}}

	r, err := runs.Start(ctx, ann, background.Request{Contract: background.Contract{
		Objective: "Publish the report.", Checks: []background.Check{{Tool: "publish"}},
	}})
	if err != nil {
		panic(err)
	}
	fmt.Println(r.State, r.Request.Kind, r.Request.Budget.Runtime)

	_, err = runs.Control(ctx, bob, r.ID, background.Control{Action: background.Pause})
	fmt.Println(errors.Is(err, run.ErrNotFound))
	r, err = runs.Control(ctx, ann, r.ID, background.Control{Action: background.Pause})
	fmt.Println(r.State, err)
	// Output:
	// pending finite 168h0m0s
	// true
	// paused <nil>
}
