package client_test

import (
	"context"
	"errors"
	"fmt"

	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/kernel/gateway"
	"github.com/agenc-go/agenc/kernel/gateway/client"
)

// noEngine stands where an agent has its engine, which this route does not need.
type noEngine struct{ run.Engine }

func Example() {
	const key = "a secret of 32 characters or more"
	ctx, host := context.Background(), coretest.NewHost()
	defer host.Close()
	gw := gateway.New(gateway.Config{Listen: "127.0.0.1:0", Secret: key})
	if err := errors.Join(run.Token.Provide(host, noEngine{}), model.Token.Provide(host, coretest.Script()), host.Boot(ctx, gw)); err != nil {
		panic(err)
	}
	token, err := gateway.Sign(key, gateway.Login{Tenant: "acme", Caller: identity.Caller{ID: "u7"}})
	if err != nil {
		panic(err)
	}

	agent := client.New("http://"+gw.Addr(), token)
	me, err := agent.Me(ctx)
	fmt.Println(me.Login.Caller.ID, "of", me.Login.Tenant, err)
	_, err = agent.Health(ctx)
	fmt.Println(err)
	// Output:
	// u7 of acme <nil>
	// forbidden: it takes the role read, in the default tenant
}
