package schedule_test

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/core/schedule"
	"github.com/agenc-go/agenc/core/store"
)

// The job is written in the same batch as the order, so no crash can separate them.
func ExampleServe() {
	ctx, host := context.Background(), coretest.NewHost()
	defer host.Close()
	db, _ := store.Token.Resolve(host)
	jobs, _ := schedule.Token.Resolve(host)
	err := schedule.Serve(host, "ship", func(_ context.Context, id string) (again time.Time, _ error) {
		fmt.Println("shipping order", id)
		return time.Time{}, nil
	})

	var batch store.Batch
	batch.Put("orders/7", store.Absent, []byte(`{"item":"lamp"}`))
	jobs.Put(&batch, schedule.Job{Kind: "ship", ID: "7"})
	// An agent's workers sweep by themselves. The second sweep finds the job done.
	fmt.Println(errors.Join(err, host.Boot(ctx), db.Commit(ctx, &batch), host.Sweep(ctx), host.Sweep(ctx)))
	// Output:
	// shipping order 7
	// <nil>
}
