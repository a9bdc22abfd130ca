package memstore_test

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/store/memstore"
)

// Whoever has lost a lease can no longer write.
func Example() {
	ctx, db := context.Background(), memstore.New()
	defer db.Close()
	lease, err := db.Acquire(ctx, "mailer", "worker-1", time.Minute)
	var release store.Batch
	release.Release(lease)
	if err = errors.Join(err, db.Commit(ctx, &release)); err != nil {
		panic(err)
	}
	if _, err := db.Acquire(ctx, "mailer", "worker-2", time.Minute); err != nil {
		panic(err)
	}
	late := store.Batch{Fence: lease}
	late.Put("sent", store.AnyVersion, []byte("1"))
	fmt.Println(errors.Is(db.Commit(ctx, &late), store.ErrFenced))
	// Output: true
}
