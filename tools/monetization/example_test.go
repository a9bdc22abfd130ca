package monetization_test

import (
	"context"
	"errors"
	"fmt"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/tools/monetization"
)

// wallet stands for that of the protocol's module.
type wallet struct{ chain.Wallet }

func (wallet) Transfer(_ context.Context, _ chain.Intent, t chain.Transfer) (chain.Receipt, error) {
	fmt.Println(t.Units, "lamports to", t.To)
	return chain.Receipt{}, nil
}

func Example() {
	billing := monetization.New(monetization.Config{
		Treasury: "the treasury",
		Plans:    map[string]monetization.Plan{"bank": {Developer: "the developer", Monthly: 50_000}},
	})
	ctx, host := context.Background(), coretest.NewHost() // in place of an agent
	defer host.Close()
	if err := errors.Join(chain.WalletToken.Provide(host, wallet{}), host.Boot(ctx, billing)); err != nil {
		panic(err)
	}

	subscription, err := billing.Subscribe(ctx, "acme", "bank", monetization.Monthly)
	if err != nil {
		panic(err)
	}
	fmt.Println(subscription.State)
	fmt.Println("acme:", billing.Access(ctx, "acme", "bank"))
	fmt.Println("another:", billing.Access(ctx, "another", "bank"))
	// Output:
	// 40000 lamports to the developer
	// 10000 lamports to the treasury
	// active
	// acme: <nil>
	// another: no subscription to the skill bank: skill_subscribe begins one
}
