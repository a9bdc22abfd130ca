package program_test

import (
	"fmt"
	"log"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/protocol/program"
	"github.com/agenc-go/agenc/protocol/wallet"
)

// Build derives the accounts that are left out, and Parse reads an instruction back.
func Example() {
	var live program.Deployment
	id := chain.Hash{1}
	built, err := live.Build(&program.RegisterAgent{
		Accounts: program.RegisterAgentAccounts{Authority: wallet.NewKey().PublicKey()},
		AgentID:  id, Capabilities: uint64(chain.Compute), Endpoint: "https://agent.example", StakeAmount: chain.SOL,
	})
	if err != nil {
		log.Fatal(err)
	}

	parsed, _, err := live.Parse(built.Accounts(), built.DataBytes)
	if err != nil {
		log.Fatal(err)
	}
	register := parsed.(*program.RegisterAgent)
	fmt.Println(register.Layout().Name, register.Endpoint, register.Accounts.Agent == live.AgentRegistration(id))

	_, err = program.Decode[program.Task](built.DataBytes)
	fmt.Println(err)
	// Output:
	// register_agent https://agent.example true
	// unknown discriminator: this is no Task
}
