//go:build cgo

package sqlite_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/memory/sqlite"
)

// A backup is taken while the Store is open, and is a Store itself.
func Example() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		panic(err)
	}
	path, backup := filepath.Join(dir, "agent.db"), filepath.Join(dir, "monday.db")

	db, err := sqlite.File(path).Open(ctx) // an agent does this, given Store(sqlite.File(path))
	if err != nil {
		panic(err)
	}
	var batch store.Batch
	batch.Put("orders/7", store.Absent, []byte("paid"))
	if err := errors.Join(db.Commit(ctx, &batch), sqlite.Backup(ctx, path, backup), db.Close()); err != nil {
		panic(err)
	}

	copied, err := sqlite.File(backup).Open(ctx)
	if err != nil {
		panic(err)
	}
	order, err := copied.Get(ctx, "orders/7")
	fmt.Println(string(order.Value), errors.Join(err, copied.Close(), os.RemoveAll(dir)))
	// Output: paid <nil>
}
