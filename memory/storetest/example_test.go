package storetest_test

import (
	"testing"

	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/memory"
	"github.com/agenc-go/agenc/memory/storetest"
)

func ExampleTestStore() {
	var t *testing.T // the test's own

	storetest.TestStore(t, func(*testing.T) store.Opener {
		return memory.InProcess() // your Store, in a place that holds nothing yet
	})
}
