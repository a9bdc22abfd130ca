package content_test

import (
	"context"
	"errors"
	"fmt"
	"net/http/httptest"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/protocol/content"
)

// One party serves its texts, and another fetches one by the hash that it found on the chain.
func Example() {
	ctx, ours := context.Background(), content.Memory()
	server := httptest.NewServer(content.Handler(ours))
	defer server.Close()

	spec := []byte(`{"description":"Count the pears."}`)
	if _, err := ours.Put(ctx, spec); err != nil {
		panic(err)
	}

	theirs := content.HTTP{URL: server.URL}
	text, err := theirs.Get(ctx, chain.HashOf(spec))
	fmt.Println(string(text), err)
	_, err = theirs.Get(ctx, chain.HashOf([]byte("something else")))
	fmt.Println(errors.Is(err, chain.ErrNotFound))
	// Output:
	// {"description":"Count the pears."} <nil>
	// true
}
