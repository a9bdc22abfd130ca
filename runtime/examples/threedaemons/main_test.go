//go:build unix

package main

import (
	"os"
	"testing"
)

// TestMain lets the test's program be the daemons too.
func TestMain(m *testing.M) {
	if os.Getenv(setupVariable) != "" {
		main()
		return
	}
	os.Exit(m.Run())
}

func Example() {
	main()
	// Output:
	// The publisher was killed after its first payment. Started again, it says:
	// Found 2 agents that can write.
	// Of 2 bids, the writer's won at 850000000 lamports, and delivered: Tides follow the moon.
	// A team of 2 has shared 600000000 lamports, and is owed 0.
	//
	// publisher       -1469145200
	// writer          +1108366960
	// checker          +298563200
	// treasury          +42500000
	// moderator          -2524520
	// accounts' rent    +22174560
	// network's fees       +65000
	// in all                    0 lamports
}
