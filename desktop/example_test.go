package desktop_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"

	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/desktop"
)

// A conversation's first call makes its desktop. Here a server of the example's own stands for the one in a container.
func Example() {
	guest := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/tools/clipboard_get" {
			fmt.Fprint(w, `{"text": "quince"}`)
		}
	}))
	defer guest.Close()
	desktops := desktop.New(desktop.Config{Guest: &desktop.Guest{Address: guest.Listener.Addr().String(), Token: "the guest's token"}})

	ctx, host := context.Background(), coretest.NewHost() // in place of an agent
	defer host.Close()
	if err := host.Boot(ctx, desktops); err != nil {
		panic(err)
	}
	fmt.Println(host.Call(ctx, "desktop_clipboard_get", `{}`))

	list, err := desktops.List(ctx, identity.Scope{Tenant: identity.DefaultTenant})
	if err != nil {
		panic(err)
	}
	for _, d := range list {
		fmt.Println(d.Sessions, d.State, d.Width, "by", d.Height)
	}
	// Output:
	// quince <nil>
	// [main] ready 1280 by 1024
}
