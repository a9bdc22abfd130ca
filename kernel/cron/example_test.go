package cron_test

import (
	"context"
	"errors"
	"fmt"

	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/kernel/cron"
)

// noEngine stands where an agent has its engine, which is needed only once a job fires.
type noEngine struct{ run.Engine }

func Example() {
	ctx, host := context.Background(), coretest.NewHost()
	defer host.Close()
	jobs := cron.New(cron.Config{TimeZone: "UTC"})
	if err := errors.Join(run.Token.Provide(host, noEngine{}), host.Boot(ctx, jobs)); err != nil {
		panic(err)
	}
	digest, err := jobs.Add(ctx, cron.Job{Name: "digest", Schedule: "30 9 * * 1", Prompt: "What is new in the tracker?"})
	fmt.Println(digest.Next.Format("Monday 15:04"), err)
	_, err = jobs.Add(ctx, cron.Job{Name: "never", Schedule: "0 0 30 2 *", Prompt: "Hello"})
	fmt.Println(err)
	// Output:
	// Monday 09:30 <nil>
	// cron: the job "never": its schedule names a day that does not come
}
