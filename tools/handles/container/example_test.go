package container_test

import (
	"context"
	"errors"
	"fmt"

	core "github.com/agenc-go/agenc/core/container"
	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/tools/handles"
	"github.com/agenc-go/agenc/tools/handles/container"
)

// docker stands for the module of package desktop/docker.
type docker struct{ core.Engine }

func (docker) Start(_ context.Context, s core.Spec) error {
	fmt.Printf("starting %s with %d MiB, network: %v\n", s.Image, s.MemoryMiB, s.Network)
	return nil
}

func ExampleFamily() {
	family := container.Family(container.Config{Images: []string{"golang:1.26"}, MemoryMiB: 1024})

	ctx, host := context.Background(), coretest.NewHost() // in place of an agent
	defer host.Close()
	if err := errors.Join(core.Token.Provide(host, docker{}), host.Boot(ctx, handles.New(family))); err != nil {
		panic(err)
	}
	for _, arguments := range []string{`{}`, `{"network": true}`} {
		if _, err := host.Call(ctx, "sandbox_start", arguments); err != nil {
			fmt.Println(err)
		}
	}
	// Output:
	// starting golang:1.26 with 1024 MiB, network: false
	// {"family":"sandbox","code":"invalid","kind":"validation","message":"containers cannot have the network here: leave network out","retryable":false}
}
