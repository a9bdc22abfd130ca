package command_test

import (
	"context"
	"fmt"

	"github.com/agenc-go/agenc/core/command"
	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/core/identity"
)

func Example() {
	ctx, host := context.Background(), coretest.NewHost()
	defer host.Close()
	err := command.Commands.Add(host, command.Command{
		Name: "Deploy", Usage: "SERVICE", Summary: "Deploy a service.", Role: identity.RoleExecute,
		Run: func(_ context.Context, call command.Call) (string, error) { return "Deploying " + call.Args + ".", nil },
	})
	if err != nil {
		panic(err)
	}

	// The hub does the rest when someone says "/deploy api".
	deploy, _ := command.Commands.Of(host).Find("deploy")
	admin := identity.Caller{ID: "on-call", Roles: []string{identity.RoleAdmin}}
	fmt.Println(deploy.Allows(identity.DefaultTenant, admin), deploy.Allows("acme", admin))
	fmt.Println(deploy.Run(ctx, command.Call{Args: "api"}))
	// Output:
	// true false
	// Deploying api. <nil>
}
