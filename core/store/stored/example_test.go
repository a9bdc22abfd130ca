package stored_test

import (
	"context"
	"fmt"
	"sync"

	"github.com/agenc-go/agenc/core/store/memstore"
	"github.com/agenc-go/agenc/core/store/stored"
)

// Change reads again after a conflict, so no update is lost.
func ExampleChange() {
	type counter struct{ Visits int }
	ctx, db := context.Background(), memstore.New()
	var visitors sync.WaitGroup
	for range 10 {
		visitors.Go(func() {
			if err := stored.Change(ctx, db, "site/home", func(c *counter) { c.Visits++ }); err != nil {
				panic(err)
			}
		})
	}
	visitors.Wait()
	doc, err := stored.Get[counter](ctx, db, "site/home")
	fmt.Println(doc.Value.Visits, err)
	// Output: 10 <nil>
}
