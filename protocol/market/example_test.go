package market_test

import (
	"context"
	"fmt"
	"time"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/store/memstore"
	"github.com/agenc-go/agenc/protocol/client"
	"github.com/agenc-go/agenc/protocol/content"
	"github.com/agenc-go/agenc/protocol/jobspec"
	"github.com/agenc-go/agenc/protocol/ledger"
	"github.com/agenc-go/agenc/protocol/market"
	"github.com/agenc-go/agenc/protocol/node"
	"github.com/agenc-go/agenc/protocol/send"
	"github.com/agenc-go/agenc/protocol/wallet"
)

// A task whose answer is reviewed before it is paid for, on the test ledger. Here must panics on an error.
func Example() {
	ctx, cluster, texts := context.Background(), ledger.New(ledger.Config{}), content.Memory()
	pool := must(node.New(node.Config{URLs: []string{"http://ledger.test"}, HTTPClient: cluster.HTTPClient()}))
	enter := func() *market.Market {
		c := client.New(client.Config{Node: pool, Sender: send.New(send.Config{Node: pool, Store: memstore.New()}), Signer: wallet.NewKey()})
		cluster.Fund(c.Wallet(), 10*chain.SOL)
		m := market.New(market.Config{Client: c, Content: texts, Moderator: cluster.Moderator()})
		must(m.Register(ctx, chain.Intent{Key: "register"}, chain.Registration{Capabilities: chain.Compute, Endpoint: "https://example.com"}))
		return m
	}
	employer, worker := enter(), enter()

	task := must(employer.Post(ctx, chain.Intent{Key: "post"}, chain.Posting{
		Spec: must(jobspec.Describe("Count the pears.")), Reward: chain.SOL, Capabilities: chain.Compute, Within: time.Hour, Review: time.Hour,
	})).Account
	must(worker.Claim(ctx, chain.Intent{Key: "claim"}, task))
	must(worker.Answer(ctx, chain.Intent{Key: "answer"}, task, []byte("12")))

	waiting := must(employer.Describe(ctx, task))
	fmt.Println(waiting.Status, waiting.Claims[0].Answer)
	must(employer.Accept(ctx, chain.Intent{Key: "accept"}, task, waiting.Claims[0].Worker))
	fmt.Println(must(employer.Task(ctx, task)).Status)
	// Output:
	// pending_validation 12
	// completed
}
