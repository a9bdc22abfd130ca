package redistest_test

import (
	"testing"

	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/memory/redis"
	"github.com/agenc-go/agenc/memory/redis/redistest"
)

func ExampleStart() {
	var t *testing.T // the test's own

	server := redistest.Start(t)
	db, err := redis.URL(server.URL).Open(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()

	var batch store.Batch
	batch.Put("orders/7", store.Absent, []byte("paid"))
	if err := db.Commit(t.Context(), &batch); err != nil {
		t.Fatal(err)
	}
	server.Restart() // as after a crash: the order is still there
}
