package macos_test

import (
	"context"
	"fmt"

	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/tools/macos"
)

// The tools need a Mac, so this shows only what an agent checks when it is built.
func ExampleNew() {
	config := macos.Config{AllowPrivate: []string{"http://localhost:3000/"}}

	ctx, host := context.Background(), coretest.NewHost() // in place of an agent
	defer host.Close()
	fmt.Println(host.Boot(ctx, macos.New(config)))
	// Output: module "macos": "http://localhost:3000/" is not a host: write it like example.com, *.example.com, localhost:8080 or 10.0.0.0/8
}
