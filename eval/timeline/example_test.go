package timeline_test

import (
	"context"
	"fmt"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/store/memstore"
	"github.com/agenc-go/agenc/eval/timeline"
)

// Events may come late, or twice.
func Example() {
	ctx, db := context.Background(), memstore.New()
	defer db.Close()
	line := timeline.Open(db, "timeline/")

	event := func(slot uint64, name string) chain.Event {
		return chain.Event{Position: chain.Position{Slot: slot, Signature: fmt.Sprint("tx", slot)}, Name: name, Task: "Task", Data: []byte("{}")}
	}
	counts, err := line.Ingest(ctx, event(30, "TaskCompleted"), event(10, "TaskCreated"), event(20, "TaskClaimed"), event(10, "TaskCreated"))
	fmt.Println(counts.New, counts.Duplicate, err)

	query, err := timeline.ParseQuery("slotRange=15-")
	if err != nil {
		panic(err)
	}
	for entry, err := range line.Query(ctx, query) {
		fmt.Println(entry.Slot, entry.Type, err)
	}
	// Output:
	// 3 1 <nil>
	// 20 claimed <nil>
	// 30 completed <nil>
}
