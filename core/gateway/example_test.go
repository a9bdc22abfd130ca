package gateway_test

import (
	"context"
	"fmt"
	"net/http"

	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/core/gateway"
	"github.com/agenc-go/agenc/core/identity"
)

// A module adds a webhook, which the gateway serves under its Pattern.
func ExampleWebhook() {
	paid := gateway.Webhook{
		Method: http.MethodPost, Path: "/shop/orders/:id",
		Handle: func(_ context.Context, w http.ResponseWriter, _ *http.Request, _ []byte) error {
			w.WriteHeader(http.StatusNoContent) // after checking the body's signature
			return nil
		},
	}
	host := coretest.NewHost()
	defer host.Close()
	fmt.Println(paid.Pattern(), gateway.Webhooks.Add(host, paid))
	// Output: POST /webhooks/shop/orders/{id} <nil>
}

func ExampleLogin_Allows() {
	admin := identity.Caller{ID: "on-call", Roles: []string{identity.RoleAdmin}}
	for _, tenant := range []string{identity.DefaultTenant, "acme"} {
		fmt.Println(tenant, gateway.Login{Tenant: tenant, Caller: admin}.Allows(identity.RoleRead))
	}
	// Output:
	// default true
	// acme false
}
