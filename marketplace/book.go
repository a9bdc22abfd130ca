package marketplace

import (
	"cmp"
	"net/url"
	"time"

	"github.com/agenc-go/agenc/core/peer"
)

// Whole is 100%, in basis points.
const Whole = 10_000

// Book holds the bids for one task.
type Book struct {
	ID      string     `json:"id"`
	Owner   peer.Actor `json:"owner"`
	Version int64      `json:"version"` // rises with each change to it or to one of its bids
	Rules
	Opened time.Time `json:"opened"`
	Bids   int       `json:"bids"`
	Closed time.Time `json:"closed,omitzero"`
	Winner *Bid      `json:"winner,omitempty"`
}

// Rules are fixed when a book is opened.
type Rules struct {
	Policy  Policy  `json:"policy,omitempty" jsonschema:"best_price (the default), best_eta or weighted_score"`
	Weights Weights `json:"weights,omitzero" jsonschema:"for weighted_score, in basis points that sum to 10000"`
	// Public lets other daemons see it and bid, by signed messages. Only the default tenant's can be.
	Public bool `json:"public,omitempty" jsonschema:"let other agents see it and bid"`
}

// Offer is what a bidder says.
type Offer struct {
	Price       uint64 `json:"price,string" jsonschema:"in base units"`
	ETASeconds  uint32 `json:"etaSeconds" jsonschema:"the time to deliver"`
	Confidence  int    `json:"confidence,omitempty" jsonschema:"in basis points, 0 to 10000"`
	Reliability int    `json:"reliability,omitempty" jsonschema:"in basis points; by default the confidence"`
	// Expires is needed in a plain book. A bid for a service lasts as long as the request.
	Expires time.Time `json:"expires,omitzero" jsonschema:"not for a service"`
	// Bond is a declared figure, and locks nothing.
	Bond      uint64            `json:"bond,omitempty,string"`
	Guarantee string            `json:"guarantee,omitempty"`
	Metadata  map[string]string `json:"metadata,omitempty"`
	Proposal  string            `json:"proposal,omitempty" jsonschema:"how the service would be done"`
	Portfolio []string          `json:"portfolio,omitempty" jsonschema:"links to earlier work"`
}

// Bid is an offer in a book.
type Bid struct {
	ID     string     `json:"id"`
	Bidder peer.Actor `json:"bidder"`
	Status BidStatus  `json:"status"`
	Placed time.Time  `json:"placed,omitzero"`
	Offer
}

// BidStatus is what has become of a bid.
type BidStatus string

// The statuses of a bid.
const (
	BidActive    BidStatus = "active"
	BidAccepted  BidStatus = "accepted"
	BidRejected  BidStatus = "rejected"
	BidCancelled BidStatus = "cancelled"
	BidExpired   BidStatus = "expired"
)

func lapsed(expires, at time.Time) bool { return !expires.IsZero() && !at.Before(expires) }

// judge gives a stored bid the status that the book and the time make it. So one write accepts a bid and rejects the rest.
func (b *Book) judge(bid Bid, now time.Time) Bid {
	switch {
	case bid.Status != BidActive:
	case b.Winner != nil && b.Winner.ID == bid.ID:
		bid.Status = BidAccepted
	case lapsed(bid.Expires, cmp.Or(b.Closed, now)):
		bid.Status = BidExpired
	case !b.Closed.IsZero():
		bid.Status = BidRejected
	}
	return bid
}

// check returns o as it would stand in r.
func (o Offer) check(r *Request, limits Limits, now time.Time) (Offer, error) {
	var f faults
	o.Reliability, o.Expires = cmp.Or(o.Reliability, o.Confidence), o.Expires.UTC()
	f.require(0 <= min(o.Confidence, o.Reliability) && max(o.Confidence, o.Reliability) <= Whole, "confidence and reliability are 0 to %d", Whole)
	f.require(o.Bond >= limits.MinBond, "the bond must be at least %d", limits.MinBond)
	f.text("guarantee", o.Guarantee, 0, longestLine)
	f.require(len(o.Metadata) <= mostNotes && len(o.Portfolio) <= mostLinks, "a bid has at most %d entries of metadata and %d links", mostNotes, mostLinks)
	for key, value := range o.Metadata {
		f.text("entry of metadata", key+value, 0, longestLine)
	}
	for _, link := range o.Portfolio {
		u, err := url.Parse(link)
		f.require(err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Host != "" && len(link) <= longestLine, "%.80q is not a link", link)
	}
	if r.Status == "" {
		f.text("proposal", o.Proposal, 0, longestText)
		f.require(o.Expires.After(now), "the bid needs an expiry in the future")
		return o, f.err()
	}
	o.Expires = r.Need.Deadline
	f.text("proposal", o.Proposal, 1, longestText)
	f.require(0 < o.Price && o.Price <= r.Need.Budget, "the price %d must be above 0 and within the budget of %d", o.Price, r.Need.Budget)
	f.require(o.ETASeconds > 0, "the time to deliver must be above 0")
	return o, f.err()
}
