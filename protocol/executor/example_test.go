package executor_test

import (
	"context"
	"fmt"
	"time"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/core/store/memstore"
	"github.com/agenc-go/agenc/protocol"
	"github.com/agenc-go/agenc/protocol/content"
	"github.com/agenc-go/agenc/protocol/executor"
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

// A worker earns the reward of a stranger's task, on the test ledger.
func Example() {
	ctx, cluster, texts := context.Background(), ledger.New(ledger.Config{}), content.Memory()
	register := func() (protocol.Config, *protocol.Chain) {
		key := wallet.NewKey()
		cluster.Fund(key.PublicKey(), 10*chain.SOL)
		cfg := protocol.Config{
			RPC:    node.Config{URLs: []string{"http://ledger.test"}, HTTPClient: cluster.HTTPClient()},
			Signer: key, Moderator: cluster.Moderator(), Content: protocol.ContentConfig{Own: texts},
		}
		on := must(protocol.Open(memstore.New(), cfg))
		must(on.Register(ctx, chain.Intent{Key: "register"}, chain.Registration{Capabilities: chain.Compute, Endpoint: "https://example.com"}))
		return cfg, on
	}
	_, stranger := register()
	job := chain.Posting{Spec: must(jobspec.Describe("Name the capital of Peru.")), Reward: chain.SOL, Capabilities: chain.Compute, Within: time.Hour}
	task := must(stranger.Post(ctx, chain.Intent{Key: "quiz"}, job)).Account

	ours, _ := register()
	work := executor.New(executor.Config{}, chain.Worker{Name: "geography", Do: func(context.Context, chain.Job) (chain.Answer, error) {
		return chain.Answer{Data: []byte("Lima.")}, nil
	}})
	agent := coretest.NewHost() // in a program: builder.Use(protocol.New(ours), work).Build(ctx)
	defer agent.Close()
	if err := agent.Boot(ctx, protocol.New(ours), work); err != nil {
		panic(err)
	}
	agent.Go("jobs", agent.Sweep)

	var tally chain.Tally
	for ; tally.Delivered+tally.Failed == 0; tally = must(work.Tally(ctx)) {
		time.Sleep(10 * time.Millisecond)
	}
	fmt.Println(must(stranger.Describe(ctx, task)).Answer)
	fmt.Println("earned", chain.FormatAmount(tally.Earned[0].Units, chain.SOLDecimals), "SOL")
	// Output:
	// Lima.
	// earned 0.95 SOL
}
