package kv_test

import (
	"context"
	"errors"
	"fmt"

	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/store/memstore"
	"github.com/agenc-go/agenc/memory/kv"
)

// Of two writers who read the same version, one wins.
func ExampleMap_CompareAndSet() {
	ctx, db := context.Background(), memstore.New()
	defer db.Close()
	stock := kv.Open[int](db, "stock/")
	if err := stock.Set(ctx, "kettles", 5, 0); err != nil {
		panic(err)
	}
	left, version, err := stock.Get(ctx, "kettles")
	if err != nil {
		panic(err)
	}
	first := stock.CompareAndSet(ctx, "kettles", version, left-1, 0)
	second := stock.CompareAndSet(ctx, "kettles", version, left-2, 0)
	left, _, _ = stock.Get(ctx, "kettles")
	fmt.Println(first, errors.Is(second, store.ErrConflict), left)
	// Output: <nil> true 4
}
