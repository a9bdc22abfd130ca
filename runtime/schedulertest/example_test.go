package schedulertest_test

import (
	"testing"

	"github.com/agenc-go/agenc/core/module"
	"github.com/agenc-go/agenc/runtime/schedulertest"
	"github.com/agenc-go/agenc/workflow/temporal"
)

// This is the body of a Test function, in which a Temporal server has been started.
func ExampleRun() {
	var t *testing.T
	var address string
	schedulertest.Run(t, func() module.Module { return temporal.New(temporal.Config{Address: address}) })
}
