package marketplace_test

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/peer"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/store/memstore"
	. "github.com/agenc-go/agenc/marketplace"
)

var ctx = context.Background()

type scene struct {
	*testing.T
	*Market
	db store.Store
}

// inMarket runs a test on a fake clock.
func inMarket(t *testing.T, cfg Config, test func(scene)) {
	synctest.Test(t, func(t *testing.T) {
		db := memstore.New()
		defer db.Close()
		test(scene{t, must(Open(db, cfg)), db})
	})
}

func need() Need {
	return Need{Title: "A logo", Deliverables: []string{"An SVG"}, Capabilities: chain.Compute, Budget: 100}
}

func offer(price uint64) Offer {
	return Offer{Price: price, ETASeconds: 60, Confidence: 9000, Proposal: "By hand.", Expires: time.Now().Add(time.Hour)}
}

func failure[T any](_ T, err error) error { return err }

// refuses checks that a call fails as expected, and leaves "job" and its bids as they were.
func (s scene) refuses(kind error, words string, call func() error) {
	s.Helper()
	before, bids := must(s.As("").Get(ctx, "job")), must(s.As("").Bids(ctx, "job"))
	err := call()
	require.ErrorIs(s, err, kind)
	assert.ErrorContains(s, err, words)
	assert.Equal(s, before, must(s.As("").Get(ctx, "job")))
	assert.Equal(s, bids, must(s.As("").Bids(ctx, "job")))
}

func (s scene) statuses() (all []BidStatus) {
	for _, b := range must(s.As("").Bids(ctx, "job")) {
		all = append(all, b.Status)
	}
	return all
}

func TestFiftyAcceptsLeaveOneWinner(t *testing.T) {
	inMarket(t, Config{}, func(s scene) {
		must(s.As("ann").OpenBook(ctx, "job", Rules{}))
		var accepting sync.WaitGroup
		var wins atomic.Int32
		var won string
		for i := range 50 {
			must(s.As(fmt.Sprint("b", i)).Bid(ctx, "job", offer(10)))
		}
		for _, b := range must(s.As("ann").Bids(ctx, "job")) {
			accepting.Go(func() {
				if _, err := s.As("ann").Accept(ctx, "job", b.ID); err == nil && wins.Add(1) == 1 {
					won = b.ID
				} else {
					assert.ErrorIs(s, err, ErrState)
				}
			})
		}
		accepting.Wait()
		s.Market = must(Open(s.db, Config{}))
		book := must(s.As("ann").Accept(ctx, "job", won))
		assert.Equal(s, won, book.Winner.ID)
		assert.EqualValues(s, 52, book.Version)
		assert.Equal(s, 49, strings.Count(fmt.Sprint(s.statuses()), "rejected"))
	})
}

func TestRefusalsLeaveTheVersion(t *testing.T) {
	inMarket(t, Config{}, func(s scene) {
		ann, bob := s.As("ann"), s.As("bob")
		must(ann.Request(ctx, " JOB ", need()))
		first := must(bob.Once("k").Bid(ctx, "job", offer(10)))
		assert.Equal(s, first, must(bob.Once("k").Expect(1).Bid(ctx, "job", offer(10))))
		must(bob.Bid(ctx, "job", offer(20)))
		must(bob.Expect(3).Bid(ctx, "job", offer(30)))

		s.refuses(ErrState, "3 active bids", func() error { return failure(bob.Bid(ctx, "job", offer(40))) })
		s.refuses(ErrValidation, "within the budget", func() error { return failure(s.As("eve").Bid(ctx, "job", offer(101))) })
		s.refuses(ErrValidation, "within the budget", func() error { return failure(bob.UpdateBid(ctx, "job", first.ID, offer(101))) })
		s.refuses(ErrState, "at version 4, not 3", func() error { return failure(ann.Expect(3).Accept(ctx, "job", first.ID)) })
		s.refuses(ErrAuthorization, "only its bidder", func() error { return failure(s.As("eve").UpdateBid(ctx, "job", first.ID, offer(1))) })
		s.refuses(ErrAuthorization, "only its bidder", func() error { return failure(ann.CancelBid(ctx, "job", first.ID)) })
		s.refuses(ErrAuthorization, "own request", func() error { return failure(ann.Bid(ctx, "job", offer(1))) })
		s.refuses(ErrAuthorization, "may accept", func() error { return failure(bob.Match(ctx, "job")) })
		s.refuses(ErrAuthorization, "rank", func() error { return failure(bob.Rank(ctx, "job")) })
		s.refuses(ErrState, "another book", func() error { return failure(bob.Request(ctx, "job", need())) })
		s.refuses(ErrState, "social module", func() error { return failure(s.At("far").Get(ctx, "job")) })
		s.refuses(ErrNotFound, "no book", func() error {
			return failure(s.For(identity.Scope{Tenant: "other", Caller: identity.Caller{ID: "ann"}}).Cancel(ctx, "job"))
		})
		assert.Empty(s, must(s.As("eve").Bids(ctx, "job")))

		must(bob.CancelBid(ctx, "job", first.ID))
		must(bob.CancelBid(ctx, "job", first.ID))
		assert.EqualValues(s, 5, must(ann.Get(ctx, "job")).Version)
		must(bob.Bid(ctx, "job", offer(40)))
	})
}

func TestBadRequestsAreRefused(t *testing.T) {
	inMarket(t, Config{}, func(s scene) {
		for words, spoil := range map[string]func(*Need){
			"title is missing":    func(n *Need) { n.Title = " " },
			"over 256 characters": func(n *Need) { n.Title = strings.Repeat("é", 257) },
			"1 to 50":             func(n *Need) { n.Deliverables = nil },
			"some capability":     func(n *Need) { n.Capabilities = 0 },
			"above 0":             func(n *Need) { n.Budget = 0 },
			"has passed":          func(n *Need) { n.Deadline = time.Now() },
			"must be best_price":  func(n *Need) { n.Policy = "cheapest" },
			"set escrow":          func(n *Need) { n.Escrow = true },
		} {
			n := need()
			spoil(&n)
			assert.ErrorContains(s, failure(s.As("ann").Request(ctx, "job", n)), words)
		}
		assert.ErrorIs(s, failure(s.As("ann").Request(ctx, "a/b", need())), ErrValidation)
		assert.Empty(s, must(s.As("ann").Requests(ctx, Filter{})).Requests)
	})
}

func TestABidCannotWinFromItsExpiryOn(t *testing.T) {
	inMarket(t, Config{Selectors: []peer.Actor{"desk"}}, func(s scene) {
		must(s.As("ann").OpenBook(ctx, "job", Rules{}))
		s.refuses(ErrMatching, "no live bid", func() error { return failure(s.As("ann").Match(ctx, "job")) })
		cheap := must(s.As("bob").Bid(ctx, "job", offer(1)))
		time.Sleep(time.Minute)
		must(s.As("cat").Bid(ctx, "job", offer(2)))
		must(s.As("dan").Bid(ctx, "job", offer(3)))
		time.Sleep(59 * time.Minute)
		s.refuses(ErrState, "expired", func() error { return failure(s.As("ann").Accept(ctx, "job", cheap.ID)) })
		assert.EqualValues(s, "cat", must(s.As("desk").Match(ctx, "job")).Winner.Bidder)
		time.Sleep(time.Hour)
		assert.Equal(s, []BidStatus{BidExpired, BidAccepted, BidRejected}, s.statuses())
		s.refuses(ErrState, "no more bids", func() error { return failure(s.As("eve").Bid(ctx, "job", offer(1))) })
	})
}

func TestSpamLimits(t *testing.T) {
	inMarket(t, Config{Limits: Limits{PerBook: 3, MinBond: 5, Rate: 2}}, func(s scene) {
		must(s.As("ann").OpenBook(ctx, "job", Rules{}))
		bob, bonded := s.As("bob"), offer(1)
		bonded.Bond = 5
		first := must(bob.Bid(ctx, "job", bonded))
		s.refuses(ErrValidation, "bond", func() error { return failure(bob.UpdateBid(ctx, "job", first.ID, offer(1))) })
		must(bob.Bid(ctx, "job", bonded))
		s.refuses(ErrState, "2 bids in 1m", func() error { return failure(bob.Bid(ctx, "job", bonded)) })
		time.Sleep(time.Minute)
		must(bob.Bid(ctx, "job", bonded))
		s.refuses(ErrState, "which is the limit", func() error { return failure(s.As("cat").Bid(ctx, "job", bonded)) })
	})
}

func (s scene) delivered() {
	must(s.As("ann").Request(ctx, "job", need()))
	must(s.As("bob").Bid(ctx, "job", offer(10)))
	must(s.As("ann").Match(ctx, "job"))
	s.refuses(ErrState, "only from [active]", func() error { return failure(s.As("bob").Deliver(ctx, "job", "It.")) })
	s.refuses(ErrAuthorization, "the winner", func() error { return failure(s.As("ann").Start(ctx, "job")) })
	must(s.As("bob").Start(ctx, "job"))
	s.refuses(ErrState, "is active", func() error { return failure(s.As("ann").Cancel(ctx, "job")) })
	s.refuses(ErrValidation, "proof is missing", func() error { return failure(s.As("bob").Deliver(ctx, "job", " ")) })
	assert.Equal(s, must(s.As("bob").Deliver(ctx, "job", "It.")), must(s.As("bob").Deliver(ctx, "job", "It.")))
	s.refuses(ErrState, "another proof", func() error { return failure(s.As("bob").Deliver(ctx, "job", "Other.")) })
	s.refuses(ErrAuthorization, "the requester", func() error { return failure(s.As("bob").Complete(ctx, "job")) })
	assert.Empty(s, must(s.As("eve").Get(ctx, "job")).Proof)
}

func TestAnUnansweredDeliveryCompletes(t *testing.T) {
	inMarket(t, Config{}, func(s scene) {
		s.delivered()
		time.Sleep(72*time.Hour - 1)
		before := must(s.As("ann").Get(ctx, "job"))
		time.Sleep(time.Nanosecond)
		after := must(s.As("ann").Get(ctx, "job"))
		assert.Equal(s, []Status{Delivered, Completed}, []Status{before.Status, after.Status})
		assert.Equal(s, before.Version+1, after.Version)
		assert.Contains(s, after.Payment, "nothing has been paid")
		s.refuses(ErrState, "is completed", func() error { return failure(s.As("ann").Dispute(ctx, "job", "Late.")) })
	})
}

func TestADisputeTakesAResolverWhoIsNoParty(t *testing.T) {
	inMarket(t, Config{Resolvers: []peer.Actor{"ann", "judge"}}, func(s scene) {
		s.delivered()
		s.refuses(ErrAuthorization, "a party", func() error { return failure(s.As("eve").Dispute(ctx, "job", "No.")) })
		must(s.As("ann").Dispute(ctx, "job", "Wrong colour."))
		time.Sleep(100 * time.Hour)
		for _, who := range []string{"ann", "eve"} {
			s.refuses(ErrAuthorization, "no party", func() error { return failure(s.As(who).Resolve(ctx, "job", Refund)) })
		}
		assert.Equal(s, Resolved, must(s.As("judge").Resolve(ctx, "job", Split)).Status)
		s.refuses(ErrState, "resolved as split", func() error { return failure(s.As("judge").Resolve(ctx, "job", Refund)) })
	})
}

func TestRequestsAreListedOldestFirstInPages(t *testing.T) {
	inMarket(t, Config{}, func(s scene) {
		for i := range 45 {
			n := need()
			if n.Budget = uint64(i + 1); i < 2 {
				n.Deadline = time.Now().Add(time.Minute)
			} else if i%2 == 1 {
				n.Capabilities |= chain.Storage
			}
			must(s.As("ann").Request(ctx, fmt.Sprint("r:", 99-i), n))
			time.Sleep(time.Second)
		}
		time.Sleep(time.Minute)
		budgets := func(f Filter) (all []uint64) {
			for {
				page := must(s.As("bob").Requests(ctx, f))
				for _, r := range page.Requests {
					all = append(all, r.Need.Budget)
				}
				if f.After = page.Next; f.After == "" {
					return all
				}
			}
		}
		assert.Len(s, budgets(Filter{}), 45)
		assert.IsIncreasing(s, budgets(Filter{}))
		assert.Len(s, budgets(Filter{Status: []Status{Opened}}), 43)
		assert.Equal(s, []uint64{1, 2}, budgets(Filter{Status: []Status{Cancelled}}))
		assert.Equal(s, []uint64{11, 13}, budgets(Filter{Capabilities: chain.Compute, MinBudget: 10, MaxBudget: 14}))
		assert.Empty(s, budgets(Filter{Requester: "bob"}))
	})
}
