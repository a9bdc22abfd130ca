package protocol_test

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/core/store/memstore"
	"github.com/agenc-go/agenc/protocol"
	"github.com/agenc-go/agenc/protocol/content"
	"github.com/agenc-go/agenc/protocol/jobspec"
	"github.com/agenc-go/agenc/protocol/ledger"
	"github.com/agenc-go/agenc/protocol/node"
	"github.com/agenc-go/agenc/protocol/wallet"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// offline returns a wallet with 10 SOL on a test ledger. On a cluster, give its URL and a KeyFile.
func offline(cluster *ledger.Ledger) protocol.Config {
	key := wallet.NewKey()
	cluster.Fund(key.PublicKey(), 10*chain.SOL)
	return protocol.Config{
		RPC:    node.Config{URLs: []string{"http://ledger.test"}, HTTPClient: cluster.HTTPClient()},
		Signer: key, Moderator: cluster.Moderator(),
		Content: protocol.ContentConfig{Own: content.Memory()},
	}
}

// A program without an agent posts a task. Asking again under the same key funds no second one.
func Example() {
	ctx := context.Background()
	on := must(protocol.Open(memstore.New(), offline(ledger.New(ledger.Config{}))))
	must(on.Register(ctx, chain.Intent{Key: "register"}, chain.Registration{Capabilities: chain.Compute, Endpoint: "https://example.com"}))

	job := chain.Posting{Spec: must(jobspec.Describe("Count the pears.")), Reward: chain.SOL / 2, Capabilities: chain.Compute, Within: time.Hour}
	for range 2 {
		must(on.Post(ctx, chain.Intent{Key: "order-7"}, job))
	}
	for _, task := range must(on.Tasks(ctx, chain.TaskQuery{})) {
		fmt.Println(task.Status, chain.FormatAmount(task.Reward, chain.SOLDecimals), string(must(on.Spec(ctx, task.Address))))
	}
	// Output:
	// open 0.5 {"description":"Count the pears."}
}

// The module gives its agent tools, which keep to the wallet's caps.
func ExampleNew() {
	ctx, cluster := context.Background(), ledger.New(ledger.Config{})
	cfg := offline(cluster)
	cfg.Limits.SOL.PerDay = chain.SOL

	agent := coretest.NewHost() // in a program: builder.Use(protocol.New(cfg)).Build(ctx)
	defer agent.Close()
	if err := agent.Boot(ctx, protocol.New(cfg)); err != nil {
		panic(err)
	}
	friend := wallet.NewKey().PublicKey()
	for range 2 {
		_, err := agent.Call(ctx, "wallet_transfer", fmt.Sprintf(`{"to": %q, "amount": "0.6"}`, friend))
		fmt.Println(cluster.Balance(friend), "lamports; over the cap:", errors.Is(err, chain.ErrOverCap))
	}
	// Output:
	// 600000000 lamports; over the cap: false
	// 600000000 lamports; over the cap: true
}
