package tradetest

import (
	"context"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/core/module"
	"github.com/agenc-go/agenc/core/peer"
	"github.com/agenc-go/agenc/kernel/gateway"
	"github.com/agenc-go/agenc/marketplace"
	"github.com/agenc-go/agenc/policy"
	"github.com/agenc-go/agenc/protocol"
	agenc "github.com/agenc-go/agenc/runtime"
	"github.com/agenc-go/agenc/social"
)

func need(escrow bool) marketplace.Need {
	return marketplace.Need{
		Title: "A poem", Deliverables: []string{"Four lines"}, Capabilities: chain.Inference, Budget: chain.SOL,
		Deadline: time.Now().Add(10 * 24 * time.Hour), Rules: marketplace.Rules{Public: true}, Escrow: escrow,
	}
}

func offer(price uint64) marketplace.Offer {
	return marketplace.Offer{Price: price, ETASeconds: 60, Confidence: 9000, Proposal: "In rhyme."}
}

func bidder() *marketplace.Bidder {
	return &marketplace.Bidder{Hosts: []string{"host"}, Estimate: marketplace.Estimate{ETASeconds: 60, Confidence: 7500}}
}

func (d *daemon) awaitStatus(id string, status marketplace.Status) (r marketplace.Request) {
	d.Helper()
	d.until(id+" is "+string(status), func() bool {
		r, _ = d.market.As("").Get(d.Context(), id)
		return r.Status == status && (status != marketplace.Delivered || r.Proof != "")
	})
	return r
}

func TestAnAutomaticBidderWinsAndDeliversThroughRestarts(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	host, worker, timid := w.enrol("host", chain.Coordinator), w.enrol("worker", chain.Inference), w.enrol("timid", chain.Inference)
	worker.trade.Bidder, timid.trade.Bidder = bidder(), bidder()
	worker.trade.Bidder.MaxOpen, timid.trade.Bidder.Strategy = 1, "conservative"
	desk := host.start().market.As("ann")
	hard, private := need(false), need(false)
	hard.Capabilities, private.Public = chain.Inference|chain.Sensor, false
	for _, r := range []struct {
		id string
		marketplace.Need
	}{{"hard", hard}, {"private", private}, {"poem", need(false)}, {"next", need(false)}} {
		must(desk.Request(ctx, r.id, r.Need))
	}
	worker.start()
	timid.start()

	host.awaitStatus("poem", marketplace.Bidding)
	worker.stop().start()
	desk = host.stop().start().market.As("ann")
	assert.Equal(t, marketplace.Opened, must(desk.Get(ctx, "next")).Status, "the bidder has no room")
	won := must(desk.Match(ctx, "poem")).Winner
	assert.Equal(t, peer.AgentActor(worker.Address), won.Bidder)
	assert.Equal(t, []uint64{850_000_000, 7500}, []uint64{won.Price, uint64(won.Confidence)})

	assert.Equal(t, "The work.", host.awaitStatus("poem", marketplace.Delivered).Proof)
	done := must(desk.Complete(ctx, "poem"))
	assert.Equal(t, 1, done.Bids)
	assert.Contains(t, done.Payment, "nothing has been paid")
	host.awaitStatus("next", marketplace.Bidding)
	w.until("the winner is told", func() bool { return len(worker.mail(social.Filter{Thread: "poem"})) == 2 })
	assert.Zero(t, must(desk.Get(ctx, "hard")).Bids+must(desk.Get(ctx, "private")).Bids)
	assert.Contains(t, host.panel("marketplace"), "The work.")

	far := timid.market.At("host")
	assert.ErrorIs(t, failure(far.Get(ctx, "private")), marketplace.ErrNotFound)
	assert.ErrorContains(t, failure(far.Bid(ctx, "hard", offer(5))), "needs sensor")
	assert.ErrorIs(t, failure(far.Match(ctx, "next")), marketplace.ErrAuthorization)
	assert.ErrorIs(t, failure(far.Expect(1).Bid(ctx, "next", offer(5))), marketplace.ErrState)
	assert.Empty(t, must(far.Get(ctx, "poem")).Proof)
	assert.Equal(t, must(far.Once("k").Bid(ctx, "next", offer(5))), must(far.Once("k").Bid(ctx, "next", offer(5))))
	assert.Len(t, must(far.Bids(ctx, "next")), 1)
}

func escrowing(daemons ...*daemon) {
	for _, d := range daemons {
		d.trade.Escrow = true
		d.start()
	}
}

func TestEscrowPaysTheWinnerItsPriceLessTheFee(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	host, winner, loser, chainless := w.enrol("host", chain.Coordinator), w.enrol("winner", chain.Inference), w.enrol("loser", chain.Inference), w.enrol("off", chain.Inference)
	escrowing(host, winner, loser)
	host.approved("ann", "marketplace_create_service",
		`{"id":"poem","title":"A poem","deliverables":["Four lines"],"capabilities":"inference","budget":"1000000000","deadline":%q,"public":true,"escrow":true}`,
		time.Now().Add(time.Hour).Format(time.RFC3339))
	desk, theirs := host.market.As("ann"), winner.market.At("host")
	asked := must(desk.Get(ctx, "poem"))
	assert.Equal(t, asked.Task, must(desk.Request(ctx, "poem", asked.Need)).Task)

	high := must(loser.market.At("host").Bid(ctx, "poem", offer(900_000_000)))
	low := must(theirs.Bid(ctx, "poem", offer(600_000_000)))
	assert.Equal(t, low, must(theirs.Bid(ctx, "poem", offer(600_000_000))))
	assert.ErrorContains(t, failure(chainless.start().market.At("host").Bid(ctx, "poem", offer(1))), "the chain does not show")
	assert.ErrorIs(t, failure(desk.Accept(ctx, "poem", high.ID)), chain.ErrRefused)
	assert.ErrorIs(t, failure(host.market.As("eve").Match(ctx, "poem")), marketplace.ErrAuthorization)
	assert.Zero(t, w.cluster.Count("accept_bid"))

	awarded := must(desk.Accept(ctx, "poem", low.ID))
	assert.Equal(t, "In rhyme.", awarded.Winner.Proposal)
	desk = host.stop().start().market.As("ann")
	assert.Equal(t, awarded, must(desk.Accept(ctx, "poem", low.ID)))
	assert.Equal(t, []int{1, 1}, []int{w.cluster.Count("create_task"), w.cluster.Count("accept_bid")})

	must(theirs.Start(ctx, "poem"))
	assert.Equal(t, "Roses.", must(theirs.Deliver(ctx, "poem", "Roses.")).Proof)
	assert.ErrorIs(t, failure(host.market.As("eve").Complete(ctx, "poem")), marketplace.ErrAuthorization)
	fees := w.cluster.Balance(w.cluster.Treasury().PublicKey())
	done := must(desk.Complete(ctx, "poem"))
	assert.Equal(t, done, must(desk.Complete(ctx, "poem")))
	fee := 600_000_000 * uint64(must(host.chain.Task(ctx, done.Task.Address)).FeeBps) / 10_000
	assert.Positive(t, fee)
	assert.Equal(t, fee, w.cluster.Balance(w.cluster.Treasury().PublicKey())-fees)
	assert.Equal(t, 600_000_000-fee, must(winner.chain.Self(ctx)).Earned)

	before := loser.balance()
	must(loser.market.At("host").CancelBid(ctx, "poem", high.ID))
	assert.Greater(t, loser.balance(), before, "its bond is back")
	history := must(host.peers.History(ctx, "winner"))
	require.Len(t, history, 1)
	assert.Equal(t, "completion", history[0].Reason)
}

func TestTheBidderCollectsFromAHostThatHasGone(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	host, worker := w.enrol("host", chain.Coordinator), w.enrol("worker", chain.Inference)
	var worked atomic.Int32
	worker.trade.Bidder = bidder()
	worker.trade.Bidder.Work = func(context.Context, marketplace.Request, string) (string, error) {
		worked.Add(1)
		return "Violets.", nil
	}
	escrowing(host, worker)
	must(host.market.As("").Request(ctx, "poem", need(true)))
	host.awaitStatus("poem", marketplace.Bidding)
	must(host.market.As("").Match(ctx, "poem"))
	host.awaitStatus("poem", marketplace.Delivered)
	host.stop()
	w.cluster.Advance(73 * time.Hour)
	w.until("it is paid", func() bool { return must(worker.chain.Self(ctx)).Earned > 0 })
	host.start().awaitStatus("poem", marketplace.Completed)
	assert.EqualValues(t, 1, worked.Load())
}

// braggart is a host that has a real escrow, and says without awarding it that whoever has bid has won.
type braggart struct {
	request marketplace.Request
	looks   atomic.Int32
}

func (*braggart) Manifest() module.Manifest { return module.Manifest{Name: "braggart"} }

func (b *braggart) Register(_ context.Context, host module.Host) error {
	var bid atomic.Bool
	return peer.Services.Add(host,
		peer.Serve("marketplace.list", true, func(context.Context, peer.Sender, struct{}) (marketplace.Page, error) {
			return marketplace.Page{Requests: []marketplace.Request{b.request}}, nil
		}),
		peer.Serve("marketplace.bid", true, func(context.Context, peer.Sender, struct{}) (marketplace.Bid, error) {
			bid.Store(true)
			return marketplace.Bid{ID: "yours"}, nil
		}),
		peer.Serve("marketplace.get", true, func(_ context.Context, from peer.Sender, _ struct{}) (marketplace.Request, error) {
			r := b.request
			if bid.Load() {
				r.Status, r.Winner = marketplace.Active, &marketplace.Bid{Bidder: peer.AgentActor(from.Address), Offer: offer(chain.SOL)}
				if b.looks.Add(1)%2 == 0 {
					r.Task = nil
				}
			}
			return r, nil
		}))
}

func TestTheBidderDoesNoWorkOnAHostsWordAlone(t *testing.T) {
	w := newWorld(t)
	host, worker := w.enrol("host", chain.Coordinator), w.enrol("worker", chain.Inference)
	escrowing(host)
	liar, gw := &braggart{request: must(host.market.As("").Request(t.Context(), "poem", need(true)))}, gateway.New(gateway.Config{})
	agent := must(agenc.NewAgentBuilder("liar").Model(coretest.Script()).Use(protocol.New(host.stop().config()), social.New(social.Config{Rate: 100_000}), gw, liar).Build(t.Context()))
	defer halt(agent)
	host.serving.Store(gw)

	worker.trade.Bidder = bidder()
	worker.trade.Bidder.Work = func(context.Context, marketplace.Request, string) (string, error) {
		t.Error("it has worked for nothing")
		return "Violets.", nil
	}
	escrowing(worker)
	w.until("it has been told four times", func() bool { return liar.looks.Load() > 4 })
	assert.Equal(t, 1, w.cluster.Count("create_bid"))
}

func TestAnEscrowThatNobodyWinsComesBack(t *testing.T) {
	w := newWorld(t)
	host := w.enrol("host", chain.Coordinator)
	escrowing(host)
	must(host.market.As("ann").Request(t.Context(), "poem", need(true)))
	funded := host.balance()
	w.cluster.Advance(11 * 24 * time.Hour)
	assert.Contains(t, host.awaitStatus("poem", marketplace.Cancelled).Payment, "gone back")
	assert.Greater(t, host.balance(), funded+chain.SOL-10_000)
}

func TestThePolicyKeepsAnEscrowFromBeingFunded(t *testing.T) {
	w := newWorld(t)
	host := w.enrol("host", chain.Coordinator)
	host.more = func() []module.Module {
		return []module.Module{policy.New(must(policy.Parse([]byte("actions: {deny: ['tx_submission:*']}"))))}
	}
	escrowing(host)
	assert.ErrorContains(t, failure(host.market.As("ann").Request(t.Context(), "poem", need(true))), "action_denied")
	assert.ErrorIs(t, failure(host.market.As("ann").Get(t.Context(), "poem")), marketplace.ErrNotFound)
	assert.Zero(t, w.cluster.Count("create_task"))
}

func TestAStandingOfferIsHiredAndADisputeGoesToTheChain(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	host, provider := w.enrol("host", chain.Coordinator), w.enrol("provider", chain.Inference)
	host.trade.Resolvers = []peer.Actor{"judge"}
	escrowing(host, provider)
	listing := must(provider.market.As("").List(ctx, marketplace.Standing{Name: "Poems", Description: "Any subject.", Price: 50_000_000, Capabilities: chain.Inference}))
	desk, theirs := host.market.As("ann"), provider.market.At("host")
	assert.Equal(t, "Poems", must(desk.Listings(ctx, ""))[0].Name)
	order := marketplace.Order{Listing: listing, Price: 1, Title: "On tides", Deliverables: []string{"Four lines"}}
	assert.ErrorContains(t, failure(desk.Hire(ctx, "a", order)), "costs 50000000")

	order.Price = 50_000_000
	for _, id := range []string{"good", "bad"} {
		assert.Equal(t, marketplace.Awarded, must(desk.Hire(ctx, id, order)).Status)
		must(theirs.Start(ctx, id))
		must(theirs.Deliver(ctx, id, "The sea."))
	}
	assert.Equal(t, marketplace.Completed, must(desk.Complete(ctx, "good")).Status)
	assert.Positive(t, must(provider.chain.Self(ctx)).Earned)
	w.until("the provider is told", func() bool { return len(provider.mail(social.Filter{Thread: "good"})) == 2 })

	disputed := must(theirs.Dispute(ctx, "bad", "No answer."))
	assert.Equal(t, chain.Disputed, must(host.chain.Task(ctx, disputed.Task.Address)).Status)
	assert.Equal(t, "No answer.", disputed.Dispute)
	assert.ErrorContains(t, failure(host.market.As("judge").Resolve(ctx, "bad", marketplace.Refund)), "the chain's resolvers")
	require.NoError(t, provider.market.As("").Retire(ctx, listing))
	assert.Empty(t, must(desk.Listings(ctx, "")))
}
