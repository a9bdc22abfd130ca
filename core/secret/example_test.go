package secret_test

import (
	"fmt"

	"github.com/agenc-go/agenc/core/secret"
)

func Example() {
	key := secret.Value("sk-0123456789")
	fmt.Printf("%v %#v\n", key, key)

	var known secret.Set
	known.Add(key)
	fmt.Println(known.Redact("the server refused sk-0123456789"))
	// Output:
	// [redacted] [redacted]
	// the server refused [redacted]
}
