package store_test

import (
	"context"
	"errors"
	"fmt"

	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/store/memstore"
)

// A batch commits whole or not at all, and only if the versions that it expects still hold.
func Example() {
	ctx, db := context.Background(), memstore.New()
	shop := store.Space("").Sub("shop")
	place := func(item string) error {
		var batch store.Batch
		batch.Append(shop.Key("log"), store.AnyVersion, []byte("ordered a "+item))
		batch.Put(shop.Key("orders", "7"), store.Absent, []byte(item))
		return db.Commit(ctx, &batch)
	}
	fmt.Println(place("lamp"), errors.Is(place("chair"), store.ErrConflict))
	for record, err := range store.Records(ctx, db, shop.Key("log"), store.Span{}) {
		fmt.Println(string(record.Data), err)
	}
	// Output:
	// <nil> true
	// ordered a lamp <nil>
}
