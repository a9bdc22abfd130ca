package goals_test

import (
	"context"
	"errors"
	"fmt"

	"github.com/agenc-go/agenc/autonomous/goals"
	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/core/run"
)

// idleEngine fills the place of an agent's engine, which would work on the goals in this order.
type idleEngine struct{ run.Engine }

func ExampleQueue() {
	ctx, host, queue := context.Background(), coretest.NewHost(), goals.New(goals.Config{Live: 2})
	defer host.Close()
	if err := errors.Join(run.Token.Provide(host, idleEngine{}), host.Boot(ctx, queue)); err != nil {
		panic(err)
	}

	for _, goal := range []goals.Goal{
		{Text: "Tidy the changelog.", Priority: goals.Low},
		{Text: "Renew the certificate.", Priority: goals.Critical},
		{Text: "Water the plants."},
	} {
		if _, err := queue.Add(ctx, goal); err != nil {
			fmt.Println(err)
		}
	}
	waiting, err := queue.List(ctx, "")
	if err != nil {
		panic(err)
	}
	for _, goal := range waiting {
		fmt.Println(goal.Priority, goal.Text)
	}
	// Output:
	// the queue of goals is full, with 2: wait, or cancel one
	// critical Renew the certificate.
	// low Tidy the changelog.
}
