package jobspec_test

import (
	"fmt"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/protocol/jobspec"
)

// However a spec is laid out, it has one form, and so one hash.
func Example() {
	canonical, err := jobspec.Canonical([]byte(`{"title": "a < b", "10": 1.50, "9": [true]}`))
	fmt.Println(string(canonical), err)

	hash, _ := jobspec.Hash([]byte(`{"9": [true], "10": 15e-1, "title": "a \u003c b"}`))
	fmt.Println(hash == chain.HashOf(canonical))
	// Output:
	// {"9":[true],"10":1.5,"title":"a < b"} <nil>
	// true
}
