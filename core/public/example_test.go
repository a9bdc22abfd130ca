package public_test

import (
	"fmt"

	"github.com/agenc-go/agenc/core/public"
)

// As a [net.Dialer]'s Control, Only keeps a request that a stranger chose off your own network.
func ExampleOnly() {
	for _, address := range []string{"203.0.113.7:443", "10.0.0.1:80", "[::ffff:127.0.0.1]:80"} {
		fmt.Println(public.Only("tcp", address, nil))
	}
	// Output:
	// <nil>
	// 10.0.0.1 is a private address: only the operator can allow that
	// ::ffff:127.0.0.1 is a loopback address: only the operator can allow that
}
