package memory_test

import (
	"bytes"
	"context"
	"fmt"
	"strings"

	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/store/memstore"
	"github.com/agenc-go/agenc/memory"
)

func ExampleEncrypted() {
	ctx, disk := context.Background(), memstore.New() // in place of sqlite.File or redis.URL
	defer disk.Close()
	key := strings.Repeat("5e", 32) // openssl rand -hex 32

	db, err := memory.Encrypted(store.Borrow(disk), key).Open(ctx)
	if err != nil {
		panic(err)
	}
	var batch store.Batch
	batch.Put("notes/safe", store.Absent, []byte("the code is 4711"))
	if err := db.Commit(ctx, &batch); err != nil {
		panic(err)
	}
	read, _ := db.Get(ctx, "notes/safe")
	raw, _ := disk.Get(ctx, "notes/safe")
	fmt.Printf("%s; readable on disk: %t\n", read.Value, bytes.Contains(raw.Value, []byte("code is")))

	_, err = memory.Encrypted(store.Borrow(disk), strings.Repeat("00", 32)).Open(ctx)
	fmt.Println(err)
	// Output:
	// the code is 4711; readable on disk: false
	// wrong encryption key: the Store was encrypted with another
}
