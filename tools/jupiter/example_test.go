package jupiter_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/tools/jupiter"
)

// wallet stands for that of the protocol's module. It has no key, so no tool that moves funds is offered.
type wallet struct{ chain.Wallet }

func (wallet) Address() chain.Address { return "" }

func (wallet) Balance(_ context.Context, _, mint chain.Address) (chain.Balance, error) {
	return chain.Balance{Mint: mint, Decimals: 6}, nil
}

func ExampleNew() {
	const usdc = "EPjFWdd5AufqSSqeM2qN1xzybapC8G4wEGGkZwyTDt1v"
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `{"inputMint": %q, "outputMint": %q, "inAmount": %q, "outAmount": "40000000"}`, r.FormValue("inputMint"), usdc, r.FormValue("amount"))
	}))
	defer api.Close()

	ctx, host := context.Background(), coretest.NewHost() // in place of an agent
	defer host.Close()
	if err := errors.Join(chain.WalletToken.Provide(host, wallet{}), host.Boot(ctx, jupiter.New(jupiter.Config{BaseURL: api.URL}))); err != nil {
		panic(err)
	}
	fmt.Println(host.Call(ctx, "jupiter_get_quote", `{"inputMint": "SOL", "outputMint": "`+usdc+`", "amount": "0.25"}`))
	// Output: {"output":"40","minOutput":"39.8","slippageBps":50,"priceImpactPercent":0} <nil>
}
