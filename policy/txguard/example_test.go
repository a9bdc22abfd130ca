package txguard_test

import (
	"context"
	"errors"
	"fmt"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/policy/txguard"
)

// The reviewer here would pass anything, and code still holds the payment to what was written.
func Example() {
	const ann = "7xKXtg2CW87d97TXJSDpbD5jBkheTqA83TZRuJosgAsU"
	reviewer := coretest.Script(coretest.Say(`{"wish":"pay Ann","kind":"order","same":"yes"}`))
	guard := txguard.New(txguard.Config{Model: "guard", Names: map[string]chain.Address{"Ann": ann}})
	ctx, host := context.Background(), coretest.NewHost()
	defer host.Close()
	if err := errors.Join(model.TokenFor("guard").Provide(host, reviewer), host.Boot(ctx, guard)); err != nil {
		panic(err)
	}

	for _, lamports := range []uint64{2 * chain.SOL, 20 * chain.SOL} {
		tx := chain.Transaction{
			Name: "transfer", Purpose: "Send Ann 2 SOL.", Spends: []chain.Balance{{Units: lamports}},
			Instructions: []chain.Instruction{{Program: "system", Accounts: []chain.Party{{Role: "to", Address: ann}}}},
		}
		fmt.Println(chain.Signing.Fire(ctx, host.Hooks(), &tx)) // as a wallet does before it signs
	}
	// Output:
	// <nil>
	// refused by txguard: the transaction is not signed: it takes 20 SOL, and the user has written at most 2
}
