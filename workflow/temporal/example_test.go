package temporal_test

import (
	"context"
	"fmt"

	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/workflow/temporal"
)

// There is no default address, so an agent never joins a fleet by accident. This much runs without Temporal.
func ExampleNew() {
	cfg := temporal.Config{Namespace: "agents"}
	host := coretest.NewHost()
	defer host.Close()
	fmt.Println(host.Boot(context.Background(), temporal.New(cfg)))

	cfg.Address = "temporal.example.com:7233"
	fmt.Println(cfg.Validate())
	// Output:
	// module "temporal": it has no address: give the host and port of Temporal's frontend
	// <nil>
}
