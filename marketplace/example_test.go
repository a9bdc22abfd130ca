package marketplace_test

import (
	"context"
	"fmt"
	"log"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/store/memstore"
	"github.com/agenc-go/agenc/marketplace"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func Example() {
	ctx := context.Background()
	market := must(marketplace.Open(memstore.New(), marketplace.Config{}))
	shop := market.As("shop")

	must(shop.Request(ctx, "logo", marketplace.Need{Title: "A logo", Deliverables: []string{"An SVG file"}, Capabilities: chain.Compute, Budget: 500}))
	must(market.As("studio").Bid(ctx, "logo", marketplace.Offer{Price: 450, ETASeconds: 3600, Proposal: "Three drafts."}))
	must(market.As("robot").Bid(ctx, "logo", marketplace.Offer{Price: 120, ETASeconds: 60, Proposal: "One draft."}))

	request := must(shop.Match(ctx, "logo"))
	fmt.Println(request.Status, "to", request.Winner.Bidder, "for", request.Winner.Price)
	fmt.Println(request.Payment)
	// Output:
	// awarded to robot for 120
	// This request has no escrow, so nothing has been paid through it.
}
