package heartbeat_test

import (
	"context"
	"fmt"
	"time"

	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/core/heartbeat"
)

func Example() {
	ctx, host := context.Background(), coretest.NewHost()
	defer host.Close()
	err := heartbeat.Actions.Add(host, heartbeat.Action{Name: "backups", Run: func(_ context.Context, beat heartbeat.Beat) (string, error) {
		if beat.At.Weekday() != time.Friday {
			return "", nil // stay quiet
		}
		return "Check the backups.", nil
	}})
	if err != nil {
		panic(err)
	}

	// Package kernel/heartbeat does this at each beat, and posts the text.
	for _, action := range heartbeat.Actions.Of(host).All {
		fmt.Println(action.Run(ctx, heartbeat.Beat{At: time.Date(2026, 1, 2, 9, 0, 0, 0, time.UTC)}))
	}
	// Output: Check the backups. <nil>
}
