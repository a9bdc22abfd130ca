package x402_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"

	"github.com/agenc-go/agenc/bridges/x402"
	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/core/store/memstore"
)

const (
	usdc = "4zMMC9srt5Ri5X14GAgXhaHii3GnPAEERYPJgZJDncDU"
	shop = "Shop1111111111111111111111111111111111111111"
)

// An agent buys a report from a server that charges for it.
func Example() {
	facilitator := httptest.NewServer(http.HandlerFunc(agree))
	defer facilitator.Close()
	paywall, err := x402.OpenPaywall(memstore.New(), x402.Terms{Facilitator: facilitator.URL, Network: "devnet", Mint: usdc, PayTo: shop})
	if err != nil {
		panic(err)
	}
	seller := httptest.NewServer(paywall.Charge(10_000, "A report.", http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "Pears are up.")
	})))
	defer seller.Close()

	buyer := x402.NewBuyer(x402.Config{Hosts: []string{"127.0.0.1"}, Tokens: map[chain.Address]x402.Cap{usdc: {PerPayment: 10_000, PerDay: 15_000}}})
	ctx, agent := context.Background(), coretest.NewHost() // in a program: builder.Use(protocol.New(cfg), buyer).Build(ctx)
	defer agent.Close()
	if err := errors.Join(chain.WalletToken.Provide(agent, playMoney{}), chain.ChequesToken.Provide(agent, playMoney{}), agent.Boot(ctx, buyer)); err != nil {
		panic(err)
	}

	response, err := buyer.Fetch(ctx, x402.Request{URL: seller.URL, MaxPrice: 10_000})
	if err != nil {
		panic(err)
	}
	fmt.Println(string(response.Body), response.Payment.Units, response.Payment.State)
	_, err = buyer.Fetch(ctx, x402.Request{URL: seller.URL, MaxPrice: 10_000})
	fmt.Println(err)
	// Output:
	// Pears are up. 10000 settled
	// over the spending cap: it costs 10000, and 5000 is left of the day's 15000
}

// agree stands in for a facilitator, and takes any payment.
func agree(w http.ResponseWriter, _ *http.Request) {
	fmt.Fprintf(w, `{"kinds": [{"scheme": "exact", "network": %q, "extra": {"feePayer": %q}}], "isValid": true, "success": true}`, x402.Devnet, shop)
}

// playMoney stands in for the wallet of the protocol module.
type playMoney struct{ chain.Wallet }

func (playMoney) Network(context.Context) (string, error) { return x402.Devnet, nil }

func (playMoney) Draw(context.Context, chain.Intent, chain.Transfer, chain.Address) ([]byte, error) {
	return bytes.Repeat([]byte{1}, 100), nil
}

func (playMoney) Trace(context.Context, chain.Intent) (chain.Receipt, error) {
	return chain.Receipt{}, nil
}
