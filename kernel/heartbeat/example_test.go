package heartbeat_test

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/agenc-go/agenc/core/coretest"
	contract "github.com/agenc-go/agenc/core/heartbeat"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/kernel/heartbeat"
)

// noEngine stands where an agent has its engine, which this action does not need.
type noEngine struct{ run.Engine }

func Example() {
	ctx, host := context.Background(), coretest.NewHost()
	defer host.Close()
	disk := contract.Action{Name: "disk", Run: func(context.Context, contract.Beat) (string, error) { return "The disk is nearly full.", nil }}
	watch := contract.After.Observe("print", func(_ context.Context, report contract.Report) error {
		for _, outcome := range report.Outcomes {
			if outcome.Text != "" {
				fmt.Println(outcome.Action+":", outcome.Text)
			}
		}
		return nil
	})
	err := errors.Join(run.Token.Provide(host, noEngine{}), contract.Actions.Add(host, disk), host.On(watch),
		host.Boot(ctx, heartbeat.New(heartbeat.Config{Interval: time.Second})))
	time.Sleep(time.Second)
	if err = errors.Join(err, host.Sweep(ctx)); err != nil { // an agent's workers sweep by themselves
		panic(err)
	}
	// Output: disk: The disk is nearly full.
}
