package marketplace

import (
	"cmp"
	"context"
	"crypto/rand"
	"reflect"
	"time"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/peer"
)

// Desk is a market as one actor has it. Its options return changed copies.
type Desk struct {
	market  *Market
	scope   identity.Scope
	actor   peer.Actor
	host    string
	version int64
	key     string

	registration *chain.Agent  // of a peer
	task         chain.Address // if set, the escrow that the request must still have
	reserved     uint64        // lamports that the policy has counted for the tool call
}

// As returns the desk of a caller of the default tenant, whom the program has authenticated. With "" it is the program's own.
func (m *Market) As(caller string) Desk {
	return m.For(identity.Scope{Caller: identity.Caller{ID: caller}})
}

// For returns the desk of a scope's caller.
func (m *Market) For(scope identity.Scope) Desk {
	scope.Tenant = cmp.Or(scope.Tenant, identity.DefaultTenant)
	return Desk{market: m, scope: scope, actor: peer.CallerActor(scope.Caller)}
}

// At returns our agent's desk in the market of another: by its address, its wallet or an alias.
func (m *Market) At(host string) Desk {
	d := m.As("")
	d.host = host
	return d
}

// Expect has a call refused unless the record is at that version.
func (d Desk) Expect(version int64) Desk {
	d.version = version
	return d
}

// Once has a call that is repeated with the key, within 30 days, return its first result. Only [Desk.Bid] and [Desk.List] are not safe to repeat without.
func (d Desk) Once(key string) Desk {
	d.key = key
	return d
}

// OpenBook opens a book for the task with that id, which is made up if it is empty.
func (d Desk) OpenBook(ctx context.Context, id string, rules Rules) (Book, error) {
	rules, err := rules.clean()
	if err != nil {
		return Book{}, err
	}
	r, err := d.create(ctx, id, Request{Book: Book{Rules: rules}}, nil)
	return r.Book, err
}

// Request asks for a service. The id is made up if it is empty. With escrow, repeat a call that failed with the same id.
func (d Desk) Request(ctx context.Context, id string, need Need) (Request, error) {
	need, err := need.check(time.Now())
	switch {
	case err != nil:
		return Request{}, err
	case need.Escrow:
		return d.fund(ctx, id, Request{Book: Book{Rules: need.Rules}, Need: need, Status: Opened, Task: &Task{}}, nil)
	}
	return d.create(ctx, id, Request{Book: Book{Rules: need.Rules}, Need: need, Status: Opened, Payment: unpaid}, nil)
}

// create stores fresh, once first has agreed, or returns the same record that its owner has made before.
func (d Desk) create(ctx context.Context, id string, fresh Request, first func(*turn) error) (Request, error) {
	s, err := d.market.service()
	if err != nil {
		return Request{}, err
	}
	if id = tidy(id); id == "" {
		id = chain.HashOf([]byte(cmp.Or(d.key, rand.Text()))).String()[:20]
	}
	var f faults
	f.require(validID.MatchString(id), "the id %.100q must be 1 to 96 of a-z, 0-9, colon, underscore and dash", id)
	f.require(d.host == "", "a book or request is made in one's own market")
	f.require(!fresh.Public || d.scope.Tenant == identity.DefaultTenant, "only the default tenant's can be public")
	if err := f.err(); err != nil {
		return Request{}, err
	}
	return s.take(ctx, d, id, func(t *turn) error {
		switch {
		case t.Version == 0:
		case t.Owner == d.actor && t.Rules == fresh.Rules && reflect.DeepEqual(t.Need, fresh.Need):
			return nil
		default:
			return ErrState.Because("another book or request has the id %q", id)
		}
		*t.Request = fresh
		t.ID, t.Owner, t.Opened = id, d.actor, t.now
		if t.change(); first != nil {
			return first(t)
		}
		return nil
	})
}

// Get returns a request, or a plain book in one that has no Status.
func (d Desk) Get(ctx context.Context, id string) (Request, error) {
	return getOp.call(ctx, d, id, none{})
}

// Bids lists a book's bids, oldest first. A bidder sees only its own.
func (d Desk) Bids(ctx context.Context, id string) ([]Bid, error) {
	return bidsOp.call(ctx, d, id, none{})
}

// Rank previews how the book's policy orders its live bids.
func (d Desk) Rank(ctx context.Context, id string) ([]Ranked, error) {
	return rankOp.call(ctx, d, id, none{})
}

// Bid places one.
func (d Desk) Bid(ctx context.Context, id string, offer Offer) (Bid, error) {
	return bidOp.call(ctx, d, id, offer)
}

// UpdateBid replaces the offer of the actor's active bid.
func (d Desk) UpdateBid(ctx context.Context, id, bid string, offer Offer) (Bid, error) {
	return updateOp.call(ctx, d, id, revision{bid, offer})
}

// CancelBid withdraws the actor's bid. With escrow it also recovers the bond of one that has lost.
func (d Desk) CancelBid(ctx context.Context, id, bid string) (Bid, error) {
	return cancelBidOp.call(ctx, d, id, bid)
}

// Accept makes a bid the winner, rejects the others and closes the book.
func (d Desk) Accept(ctx context.Context, id, bid string) (Request, error) {
	if tidy(bid) == "" {
		return Request{}, ErrValidation.Because("name the bid, or have the best one matched")
	}
	return acceptOp.call(ctx, d, id, bid)
}

// Match accepts the best bid by the book's policy.
func (d Desk) Match(ctx context.Context, id string) (Request, error) {
	return acceptOp.call(ctx, d, id, "")
}

// Start is the winner's word that it has begun.
func (d Desk) Start(ctx context.Context, id string) (Request, error) {
	return startOp.call(ctx, d, id, none{})
}

// Deliver is the winner's word that it has finished, with the work or a pointer to it.
func (d Desk) Deliver(ctx context.Context, id, proof string) (Request, error) {
	return deliverOp.call(ctx, d, id, proof)
}

// Complete is the requester's acceptance of a delivery. With escrow it pays, and so it does for a winner whose review has ended unanswered.
func (d Desk) Complete(ctx context.Context, id string) (Request, error) {
	return completeOp.call(ctx, d, id, none{})
}

// Cancel ends a request on which no work has begun, or closes a plain book without a winner.
func (d Desk) Cancel(ctx context.Context, id string) (Request, error) {
	return cancelOp.call(ctx, d, id, none{})
}

// Dispute stops an active or delivered request, for either party.
func (d Desk) Dispute(ctx context.Context, id, reason string) (Request, error) {
	return disputeOp.call(ctx, d, id, reason)
}

// Resolve ends a dispute, for one of [Config.Resolvers].
func (d Desk) Resolve(ctx context.Context, id string, resolution Resolution) (Request, error) {
	return resolveOp.call(ctx, d, id, resolution)
}
