package thread_test

import (
	"context"
	"fmt"

	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/core/store/memstore"
	"github.com/agenc-go/agenc/memory/thread"
)

// A result whose call is beyond the limit is left out, so a model can be sent what is read.
func ExampleThreads_Read() {
	ctx, db := context.Background(), memstore.New()
	defer db.Close()
	threads := thread.Open(db, "tickets/")

	err := threads.Add(ctx, "ticket-42",
		thread.Entry{Message: model.Message{Role: model.User, Text: "Where is order 7?"}},
		thread.Entry{Message: model.Message{Role: model.Assistant, Calls: []model.ToolCall{{ID: "1", Name: "track", Arguments: "{}"}}}},
		thread.Entry{Message: model.Message{Role: model.Tool, Text: "Lisbon"}},
		thread.Entry{Message: model.Message{Role: model.Assistant, Text: "It is in Lisbon."}},
	)
	if err != nil {
		panic(err)
	}
	last, err := threads.Read(ctx, "ticket-42", 2)
	if err != nil {
		panic(err)
	}
	for _, e := range last {
		fmt.Printf("%s: %s\n", e.Role, e.Text)
	}
	// Output: assistant: It is in Lisbon.
}
