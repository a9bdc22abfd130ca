package autonomous_test

import (
	"context"
	"errors"
	"fmt"

	"github.com/agenc-go/agenc/autonomous/goals"
	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/core/run"
)

// idleEngine fills the place of an agent's engine, which would work on the goal.
type idleEngine struct{ run.Engine }

// The simplest way to leave work with an agent is a goal.
func Example() {
	ctx, host, queue := context.Background(), coretest.NewHost(), goals.New(goals.Config{})
	defer host.Close()
	if err := errors.Join(run.Token.Provide(host, idleEngine{}), host.Boot(ctx, queue)); err != nil {
		panic(err)
	}

	goal, err := queue.Add(ctx, goals.Goal{Text: "Tidy the changelog."})
	fmt.Println(goal.State, goal.Priority, err)

	_, err = queue.Add(ctx, goals.Goal{Text: "tidy the  changelog."})
	fmt.Println(errors.Is(err, goals.ErrRepeat))
	// Output:
	// pending medium <nil>
	// true
}
