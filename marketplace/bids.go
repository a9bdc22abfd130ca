package marketplace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/store/stored"
)

type revision struct {
	Bid string `json:"bid" jsonschema:"the bid's id"`
	Offer
}

// tab is what a book knows of one bidder, so that a new bid need not read the others.
type tab struct {
	Active map[string]time.Time `json:"active,omitempty"` // each bid's expiry
	Recent []time.Time          `json:"recent,omitempty"`
}

func (t *turn) shelf(what string) store.Space { return t.space.Sub(what, t.desk.scope.Tenant, t.ID) }

// allBids reads them after the book, whose version then guards what is made of them.
func (t *turn) allBids(ctx context.Context) ([]Bid, error) {
	docs, err := stored.List[Bid](ctx, t.store, t.shelf("bids"))
	bids := make([]Bid, len(docs))
	for i, doc := range docs {
		bids[i] = t.judge(doc.Value, t.now)
	}
	return bids, err
}

func (t *turn) visibleBids(ctx context.Context, _ none) ([]Bid, error) {
	bids, err := t.allBids(ctx)
	oversees := t.oversees()
	return slices.DeleteFunc(bids, func(b Bid) bool { return !oversees && b.Bidder != t.desk.actor }), err
}

func (t *turn) rank(ctx context.Context, _ none) ([]Ranked, error) {
	if !t.oversees() {
		return nil, ErrAuthorization.Because("only the owner of %q sees how its bids rank", t.ID)
	}
	bids, err := t.allBids(ctx)
	if err != nil {
		return nil, err
	}
	return t.Rank(slices.DeleteFunc(bids, func(b Bid) bool { return b.Status != BidActive }))
}

func (t *turn) findBid(ctx context.Context, id string) (Bid, error) {
	if id = strings.TrimSpace(id); t.Task == nil { // with escrow it is an address
		id = tidy(id)
	}
	doc, err := stored.Get[Bid](ctx, t.store, t.shelf("bids").Key(id))
	if err == nil && !doc.Exists() {
		err = ErrNotFound.Because("%q has no bid %.100q", t.ID, id)
	}
	return t.judge(doc.Value, t.now), err
}

func (t *turn) ownBid(ctx context.Context, id string) (Bid, error) {
	bid, err := t.findBid(ctx, id)
	if err == nil && bid.Bidder != t.desk.actor {
		err = ErrAuthorization.Because("only its bidder may change the bid %q", bid.ID)
	}
	return bid, err
}

func (t *turn) keepBid(bid Bid) error {
	t.change()
	return stored.Unread(t.shelf("bids").Key(bid.ID), bid).Put(t.batch)
}

// enter stores a bid of the actor's, once check has agreed to the actor's tab.
func (t *turn) enter(ctx context.Context, bid Bid, check func(*tab) error) (Bid, error) {
	doc, err := stored.Get[tab](ctx, t.store, t.shelf("bidders").Key(string(bid.Bidder)))
	if err != nil {
		return bid, err
	}
	own := &doc.Value
	maps.DeleteFunc(own.Active, func(id string, expires time.Time) bool { return id == bid.ID || lapsed(expires, t.now) })
	if check != nil {
		if err := check(own); err != nil {
			return bid, err
		}
	}
	if own.Active == nil {
		own.Active = map[string]time.Time{}
	}
	if bid.Status == BidActive {
		own.Active[bid.ID] = bid.Expires
	}
	return bid, errors.Join(doc.Put(t.batch), t.keepBid(bid))
}

func (t *turn) bid(ctx context.Context, offer Offer) (Bid, error) {
	limits := t.cfg.Limits
	offer, err := offer.check(t.Request, limits, t.now)
	switch agent := t.desk.registration; {
	case t.Task != nil && t.wonBy(t.desk.actor): // its bid on the chain won before its words came
		return *t.Winner, nil
	case !t.Closed.IsZero():
		return Bid{}, ErrState.Because("%q takes no more bids", t.ID)
	case t.Status != "" && t.desk.actor == t.Owner:
		return Bid{}, ErrAuthorization.Because("a requester cannot bid for its own request")
	case agent != nil && !agent.Capabilities.Has(t.Need.Capabilities):
		return Bid{}, ErrAuthorization.Because("%q needs %s, which the bidder's registration lacks", t.ID, t.Need.Capabilities&^agent.Capabilities)
	case err != nil:
		return Bid{}, err
	case t.Task != nil:
		return t.annotate(ctx, offer)
	case t.Bids >= limits.PerBook:
		return Bid{}, ErrState.Because("%q has had %d bids, which is the limit", t.ID, t.Bids)
	}
	if t.Bids++; t.Status == Opened {
		t.Status = Bidding
	}
	bid := Bid{ID: fmt.Sprintf("bid-%06d", t.Bids), Bidder: t.desk.actor, Status: BidActive, Placed: t.now, Offer: offer}
	return t.enter(ctx, bid, func(own *tab) error {
		own.Recent = slices.DeleteFunc(own.Recent, func(placed time.Time) bool { return lapsed(placed.Add(limits.Window), t.now) })
		switch {
		case len(own.Active) >= limits.PerBidder:
			return ErrState.Because("a bidder may have %d active bids in %q: update or cancel one", limits.PerBidder, t.ID)
		case limits.Rate > 0 && len(own.Recent) >= limits.Rate:
			return ErrState.Because("a bidder may place %d bids in %v", limits.Rate, limits.Window)
		case limits.Rate > 0:
			own.Recent = append(own.Recent, t.now)
		}
		return nil
	})
}

func (t *turn) update(ctx context.Context, r revision) (Bid, error) {
	bid, err := t.ownBid(ctx, r.Bid)
	switch {
	case err != nil:
		return bid, err
	case bid.Status != BidActive:
		return bid, ErrState.Because("the bid %q is %s", bid.ID, bid.Status)
	case t.Task != nil:
		return bid, ErrState.Because("a bid on the chain cannot be updated: cancel it, and bid again")
	}
	if bid.Offer, err = r.check(t.Request, t.cfg.Limits, t.now); err != nil {
		return bid, err
	}
	return t.enter(ctx, bid, nil)
}

func (t *turn) cancelBid(ctx context.Context, id string) (Bid, error) {
	bid, err := t.ownBid(ctx, id)
	switch {
	case err != nil || bid.Status == BidCancelled:
		return bid, err
	case t.Task != nil && bid.Status == BidActive:
		return bid, errNotOnChain
	case t.Task != nil && bid.Status != BidAccepted:
		return bid, nil
	case bid.Status != BidActive:
		return bid, ErrState.Because("the bid %q is %s", bid.ID, bid.Status)
	}
	bid.Status = BidCancelled
	return t.enter(ctx, bid, nil)
}

// accept takes the best bid if id is empty.
func (t *turn) accept(ctx context.Context, id string) (Request, error) {
	switch {
	case !t.selects():
		return Request{}, ErrAuthorization.Because("only the owner of %q, or a selector, may accept a bid", t.ID)
	case t.Winner != nil && (id == "" || tidy(id) == tidy(t.Winner.ID)):
		return t.view(), nil
	case t.Winner != nil:
		return Request{}, ErrState.Because("the bid %q has won %q already", t.Winner.ID, t.ID)
	case !t.Closed.IsZero():
		return Request{}, ErrState.Because("%q is closed", t.ID)
	case t.Task != nil:
		return Request{}, errNotOnChain
	}
	winner, err := t.choose(ctx, id)
	if err != nil {
		return Request{}, err
	}
	if t.award(winner); t.Status != "" {
		t.Status = Awarded
	}
	t.change()
	return t.view(), nil
}

func (t *turn) choose(ctx context.Context, id string) (Bid, error) {
	if id != "" {
		bid, err := t.findBid(ctx, id)
		if err == nil && bid.Status != BidActive {
			err = ErrState.Because("the bid %q is %s", bid.ID, bid.Status)
		}
		return bid, err
	}
	ranked, err := t.rank(ctx, none{})
	if err != nil || len(ranked) == 0 {
		return Bid{}, cmp.Or(err, ErrMatching.Because("%q has no live bid", t.ID))
	}
	return *ranked[0].Bid, nil
}

func (t *turn) award(winner Bid) {
	winner.Status = BidAccepted
	t.Winner, t.Closed = &winner, t.now
}
