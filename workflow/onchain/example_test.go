package onchain_test

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/workflow/onchain"
)

// purse stands in for the chain, of which a graph that is only submitted reads the time and a balance.
type purse struct{ chain.Wallet }

func (purse) Now(context.Context) (time.Time, error) { return time.Now(), nil }
func (purse) Address() chain.Address                 { return "Payer" }
func (purse) Balance(context.Context, chain.Address, chain.Address) (chain.Balance, error) {
	return chain.Balance{Units: chain.SOL, Decimals: chain.SOLDecimals}, nil
}

type board = chain.Tasks

// A graph is checked whole, before any money moves.
func ExampleGraphs_Submit() {
	ctx, host, graphs := context.Background(), coretest.NewHost(), onchain.New(onchain.Config{})
	defer host.Close()
	err := errors.Join( // what the protocol module provides
		chain.WalletToken.Provide(host, purse{}), chain.ClockToken.Provide(host, purse{}),
		chain.TasksToken.Provide(host, struct{ board }{}), chain.EventsToken.Provide(host, struct{ chain.Events }{}),
		host.Boot(ctx, graphs),
	)
	if err != nil {
		panic(err)
	}

	posting := chain.Posting{Spec: []byte(`{}`), Reward: chain.SOL / 10, Capabilities: chain.Compute, Within: time.Hour}
	report := chain.Graph{
		ID:    "report-7",
		Nodes: []chain.Node{{Name: "write", Posting: posting}, {Name: "find", Posting: posting}},
		Links: []chain.Link{{From: "find", To: "write"}},
	}
	progress, err := graphs.Submit(ctx, chain.Intent{}, report)
	fmt.Println(progress.State, len(progress.Nodes), err)

	report.ID, report.Nodes[0].Reward = "report-8", 2*chain.SOL
	_, err = graphs.Submit(ctx, chain.Intent{}, report)
	fmt.Println(errors.Is(err, chain.ErrFunds))
	// Output:
	// pending 2 <nil>
	// true
}
