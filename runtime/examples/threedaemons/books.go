package main

import (
	"context"
	"fmt"

	"github.com/agenc-go/agenc/protocol/ledger"
	"github.com/agenc-go/agenc/protocol/node"
	"github.com/agenc-go/agenc/protocol/wallet"
)

// books follow every lamport, in lines that are each a way to count some.
type books struct {
	lines   []string
	count   map[string]func(context.Context) (uint64, error)
	opening map[string]uint64
}

func openBooks(ctx context.Context, cluster *ledger.Ledger, s setup, parties map[string]party) (*books, error) {
	pool, err := node.New(s.chain(publisher).RPC)
	if err != nil {
		return nil, err
	}
	b := &books{count: map[string]func(context.Context) (uint64, error){}, opening: map[string]uint64{}}
	add := func(line string, count func(context.Context) (uint64, error)) {
		b.lines, b.count[line] = append(b.lines, line), count
		if err == nil {
			b.opening[line], err = count(ctx)
		}
	}
	holder := func(line string, key *wallet.Key) {
		add(line, func(context.Context) (uint64, error) { return cluster.Balance(key.PublicKey()), nil })
	}
	for _, name := range names {
		holder(name, parties[name].key)
	}
	holder("treasury", cluster.Treasury())
	holder("moderator", cluster.Moderator())
	add("accounts' rent", func(ctx context.Context) (sum uint64, _ error) {
		accounts, err := pool.Scan(ctx, cluster.Deployment().ID())
		for _, account := range accounts {
			sum += account.Lamports
		}
		return sum, err
	})
	add("network's fees", func(context.Context) (sum uint64, _ error) {
		for _, tx := range cluster.Transactions() {
			sum += tx.Fee
		}
		return sum, nil
	})
	return b, err
}

func (b *books) print(ctx context.Context) error {
	var sum int64
	for _, line := range b.lines {
		closing, err := b.count[line](ctx)
		if err != nil {
			return err
		}
		sum += int64(closing - b.opening[line])
		fmt.Printf("%-14s %+12d\n", line, int64(closing-b.opening[line]))
	}
	fmt.Printf("%-14s %12d lamports\n", "in all", sum)
	return nil
}
