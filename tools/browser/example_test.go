package browser_test

import (
	"context"
	"fmt"

	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/tools/browser"
)

// The tools need a browser, so this shows only what an agent checks when it is built.
func ExampleNew() {
	config := browser.Config{AllowHosts: []string{"*.example.com", "https://example.org/shop"}}

	ctx, host := context.Background(), coretest.NewHost() // in place of an agent
	defer host.Close()
	fmt.Println(host.Boot(ctx, browser.New(config)))
	// Output: module "browser": "https://example.org/shop" is not a host: write it like example.com, *.example.com, localhost:8080 or 10.0.0.0/8
}
