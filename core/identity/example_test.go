package identity_test

import (
	"fmt"

	"github.com/agenc-go/agenc/core/identity"
)

func ExampleCaller_Holds() {
	caller := identity.Caller{ID: "on-call", Roles: []string{identity.RoleExecute, "finance"}}
	for _, role := range []string{identity.RoleRead, identity.RoleAdmin, "finance"} {
		fmt.Println(role, caller.Holds(role))
	}
	// Output:
	// read true
	// admin false
	// finance true
}
