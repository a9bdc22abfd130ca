package scheduler_test

import (
	"context"
	"fmt"

	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/core/schedule"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/kernel/scheduler"
)

// A job that was committed is done although nobody dispatched it, as after a crash.
func Example() {
	ctx, host := context.Background(), coretest.NewHost()
	defer host.Close()
	if err := host.Boot(ctx, scheduler.New(scheduler.Config{})); err != nil {
		panic(err)
	}
	db, _ := store.Token.Resolve(host)
	jobs, _ := schedule.Token.Resolve(host)
	var batch store.Batch
	jobs.Put(&batch, schedule.Job{Kind: "ship", ID: "order-7"})
	if err := db.Commit(ctx, &batch); err != nil {
		panic(err)
	}

	done := make(chan error, 1)
	defer jobs.Handle("ship", func(ctx context.Context, claim *schedule.Claim) error {
		fmt.Println("shipping", claim.Job.ID)
		finish := store.Batch{Fence: claim.Lease}
		jobs.Delete(&finish, claim.Job)
		done <- db.Commit(ctx, &finish)
		return nil
	})()
	fmt.Println(<-done)
	// Output:
	// shipping order-7
	// <nil>
}
