package outbox_test

import (
	"context"
	"errors"
	"fmt"

	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/outbox"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/core/schedule"
	"github.com/agenc-go/agenc/core/store"
)

// A letter and the job that delivers it are written in one batch, so neither is without the other.
func Example() {
	ctx, host := context.Background(), coretest.NewHost()
	defer host.Close()
	db, _ := store.Token.Resolve(host)
	jobs, _ := schedule.Token.Resolve(host)
	box := outbox.Of(host, jobs)

	var batch store.Batch
	reply := outbox.Letter{Scope: identity.Scope{Tenant: "acme", Session: "42"}, Seq: 1, To: run.Address{Channel: "slack", To: "C7"}, Answer: "Done."}
	if err := errors.Join(box.Put(&batch, reply), db.Commit(ctx, &batch)); err != nil {
		panic(err)
	}
	due, _ := jobs.Due(ctx, outbox.JobKind)
	for letter, err := range box.Letters(ctx, db, due[0].ID) {
		fmt.Println(letter.To.Channel, letter.Answer, err)
	}
	// Output: slack Done. <nil>
}
