package kernel_test

import (
	"context"
	"fmt"

	"github.com/agenc-go/agenc/core/module"
	"github.com/agenc-go/agenc/kernel"
)

type weather struct{}

func (weather) Manifest() module.Manifest { return module.Manifest{Name: "weather"} }

func (weather) Register(context.Context, module.Host) error { panic("no API key") }

// An extension that fails costs only itself, and health says why.
func Example() {
	ctx := context.Background()
	k := kernel.New(kernel.Options{Agent: "support"}, []module.Module{weather{}})
	fmt.Println(k.Start(ctx))
	status := k.Health(ctx).Module("weather")
	fmt.Println(status.State, status.Error)
	fmt.Println(k.Stop(ctx))
	// Output:
	// <nil>
	// failed panic: no API key
	// <nil>
}
