package market

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/protocol/client"
	"github.com/agenc-go/agenc/protocol/program"
	"github.com/agenc-go/agenc/protocol/wallet"
)

type bidEntry = client.Entry[program.TaskBid]

// Bids implements [chain.Bids]. After the book's best come the cheapest.
func (m *Market) Bids(ctx context.Context, task chain.Address) ([]chain.Bid, error) {
	key, err := wallet.ParseAddress(task)
	if err != nil {
		return nil, err
	}
	books, err := client.GetEach[program.TaskBidBook](ctx, m.client, m.client.Program().TaskBidBook(key))
	if err != nil || books[0] == nil || books[0].State != program.BidBookStateOpen {
		return nil, err
	}
	now, err := m.Now(ctx)
	if err != nil {
		return nil, err
	}
	bids, err := m.client.Bids(ctx, key)
	if err != nil {
		return nil, err
	}
	bids = slices.DeleteFunc(bids, func(b bidEntry) bool { return b.Data.ExpiresAt <= now.Unix() })
	rank := func(b bidEntry) uint64 {
		if b.Address == books[0].BestBid {
			return 0
		}
		return b.Data.RequestedRewardLamports
	}
	slices.SortStableFunc(bids, func(a, b bidEntry) int { return cmp.Compare(rank(a), rank(b)) })
	return each(bids, bidOf), nil
}

// Bid implements [chain.Bids].
func (m *Market) Bid(ctx context.Context, in chain.Intent, b chain.Bid) (chain.Receipt, error) {
	task, err := wallet.ParseAddress(b.Task)
	if err != nil {
		return chain.Receipt{}, err
	}
	return m.client.PlaceBid(ctx, in, client.NewBid{Task: task, Price: b.Price, ETA: b.ETA, ConfidenceBps: b.ConfidenceBps, Expires: b.Expires})
}

// Award implements [chain.Bids].
func (m *Market) Award(ctx context.Context, in chain.Intent, bid chain.Address) (chain.Receipt, error) {
	key, err := wallet.ParseAddress(bid)
	if err != nil {
		return chain.Receipt{}, err
	}
	return m.client.AcceptBid(ctx, in, key, chain.Hash{})
}

// Withdraw implements [chain.Bids].
func (m *Market) Withdraw(ctx context.Context, in chain.Intent, task chain.Address) (chain.Receipt, error) {
	return writeTo(ctx, in, task, m.client.CancelBid)
}

func bidOf(e bidEntry) chain.Bid {
	b := e.Data
	return chain.Bid{
		Address: wallet.Address(e.Address), Task: wallet.Address(b.Task), Bidder: wallet.Address(b.Bidder), Price: b.RequestedRewardLamports,
		ETA: time.Duration(b.ETASeconds) * time.Second, ConfidenceBps: int(b.ConfidenceBps), Expires: moment(b.ExpiresAt),
	}
}
