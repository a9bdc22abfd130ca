package core_test

import (
	"context"
	"fmt"
	"time"

	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/core/module"
	"github.com/agenc-go/agenc/core/tool"
)

// clock is a whole module, and needs nothing but core.
type clock struct{ now func() time.Time }

func (clock) Manifest() module.Manifest {
	return module.Manifest{Name: "clock", Requires: []module.Key{tool.RegistryToken}}
}

func (c clock) Register(_ context.Context, host module.Host) error {
	return tool.Offer(host, tool.New("now", "Tell the time.", func(context.Context, struct{}) (string, error) {
		return c.now().Format(time.Kitchen), nil
	}).ReadOnly())
}

// A module is given to a builder's Use, or in a test to a [coretest.Host].
func Example() {
	ctx, host := context.Background(), coretest.NewHost()
	defer host.Close()
	noon := func() time.Time { return time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC) }
	if err := host.Boot(ctx, clock{noon}); err != nil {
		panic(err)
	}
	fmt.Println(host.Call(ctx, "now", `{}`))
	// Output: 12:00PM <nil>
}
