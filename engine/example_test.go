package engine_test

import (
	"context"
	"errors"
	"fmt"

	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/core/tool"
	"github.com/agenc-go/agenc/engine"
)

// The builder in package runtime assembles this, with workers that take each job as it is written.
func Example() {
	ctx, host := context.Background(), coretest.NewHost()
	defer host.Close()
	track := tool.New("track", "Find an order.", func(context.Context, struct{}) (string, error) { return "in Lyon", nil })
	script := coretest.Script(coretest.Call("track", `{}`), coretest.Say("It is in Lyon."))
	if err := errors.Join(model.Token.Provide(host, script), tool.Offer(host, track), host.Boot(ctx, engine.New(engine.Config{}))); err != nil {
		panic(err)
	}

	loop, _ := run.Token.Resolve(host)
	started, err := loop.Start(ctx, run.Input{Session: run.Session{Tenant: "acme", Name: "42"}, Text: "Where is my order?"})
	if err = errors.Join(err, host.Sweep(ctx)); err != nil {
		panic(err)
	}
	res, err := started.Wait(ctx)
	fmt.Println(res.Calls[0].Result, "/", res.Text, err)
	// Output: in Lyon / It is in Lyon. <nil>
}
