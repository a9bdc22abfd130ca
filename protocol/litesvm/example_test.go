package litesvm_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http/httptest"
	"sync/atomic"
	"time"

	"github.com/agenc-go/agenc/protocol/litesvm"
	"github.com/agenc-go/agenc/protocol/node"
)

// A Node stages a fault: this one cuts its first connection. In a test, pass the other requests on to [Chain.Answer].
func ExampleNode() {
	var requests atomic.Int64
	server := httptest.NewServer(litesvm.Node(func(litesvm.Request) litesvm.Reply {
		if requests.Add(1) == 1 {
			return litesvm.Reply{}
		}
		return litesvm.Reply{Result: json.RawMessage("42")}
	}))
	defer server.Close()

	pool, err := node.New(node.Config{URLs: []string{server.URL}, Backoff: time.Millisecond})
	if err != nil {
		panic(err)
	}
	slot, err := pool.RPC().GetSlot(context.Background(), "")
	fmt.Println(slot, err, "after", requests.Load(), "requests")
	// Output:
	// 42 <nil> after 2 requests
}
