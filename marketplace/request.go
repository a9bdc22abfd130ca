package marketplace

import (
	"slices"
	"time"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/peer"
)

// Need is a service that someone wants.
type Need struct {
	Title        string             `json:"title"`
	Description  string             `json:"description,omitempty"`
	Deliverables []string           `json:"deliverables"`
	Capabilities chain.Capabilities `json:"capabilities" jsonschema:"which the worker needs, such as compute,inference"`
	Budget       uint64             `json:"budget,string" jsonschema:"in base units"`
	Mint         chain.Address      `json:"mint,omitempty" jsonschema:"the token; leave it out for SOL"`
	// Deadline ends the bidding. With escrow it is needed, and the work too is due by then.
	Deadline time.Time `json:"deadline,omitzero"`
	Rules
	// Escrow locks the budget in a task on the chain, which pays the winner.
	Escrow bool `json:"escrow,omitempty" jsonschema:"lock the budget on the chain, which then pays the winner; without it nothing is paid"`
}

// Request is a [Need] with its book, as far as it has come.
type Request struct {
	Book
	Need   Need   `json:"need,omitzero"`
	Status Status `json:"status,omitempty"`
	// Proof and Dispute are shown only to the parties, resolvers and operators.
	Proof      string     `json:"proof,omitempty"`
	ReviewEnds time.Time  `json:"reviewEnds,omitzero"`
	Dispute    string     `json:"dispute,omitempty"`
	Resolution Resolution `json:"resolution,omitempty"`
	Task       *Task      `json:"task,omitempty"` // if it has escrow
	// Payment says in words where the money is.
	Payment string `json:"payment,omitempty"`
}

// Status is how far a request has come.
type Status string

// The statuses. Completed, Cancelled and Resolved are final.
const (
	Opened    Status = "open"
	Bidding   Status = "bidding"
	Awarded   Status = "awarded"
	Active    Status = "active"
	Delivered Status = "delivered"
	Completed Status = "completed"
	Cancelled Status = "cancelled"
	Disputed  Status = "disputed"
	Resolved  Status = "resolved"
)

func (s Status) in(any ...Status) bool { return slices.Contains(any, s) }

// Ended reports whether s is final.
func (s Status) Ended() bool { return s.in(Completed, Cancelled, Resolved) }

// Resolution is how a dispute was settled.
type Resolution string

// The resolutions.
const (
	Refund   Resolution = "refund"
	PayAgent Resolution = "pay_agent"
	Split    Resolution = "split"
)

const unpaid = "This request has no escrow, so nothing has been paid through it."

func (n Need) check(now time.Time) (_ Need, err error) {
	if n.Rules, err = n.clean(); err != nil {
		return n, err
	}
	var f faults
	n.Deadline = n.Deadline.UTC()
	f.text("title", n.Title, 1, longestTitle)
	f.text("description", n.Description, 0, longestText)
	f.require(1 <= len(n.Deliverables) && len(n.Deliverables) <= mostDeliverables, "there must be 1 to %d deliverables", mostDeliverables)
	for _, deliverable := range n.Deliverables {
		f.text("deliverable", deliverable, 1, longestLine)
	}
	f.require(n.Capabilities != 0, "it must need some capability")
	f.require(n.Budget > 0, "the budget must be above 0")
	f.require(n.Mint == "" || n.Mint.Plausible(), "the mint %.80q is not an address", n.Mint)
	f.require(!lapsed(n.Deadline, now), "the deadline has passed")
	f.require(!n.Escrow || n.Mint == "" && n.Policy == BestPrice, "with escrow, a request pays in SOL and goes to the best price")
	return n, f.err()
}

// age applies what time alone decides. With escrow the chain does.
func (r *Request) age(now time.Time) {
	switch {
	case r.Task != nil:
		return
	case r.Status.in(Opened, Bidding) && lapsed(r.Need.Deadline, now):
		r.Status, r.Closed = Cancelled, r.Need.Deadline
	case r.Status == Delivered && lapsed(r.ReviewEnds, now):
		r.Status = Completed
	default:
		return
	}
	r.Version++
}

func (r *Request) wonBy(actor peer.Actor) bool { return r.Winner != nil && r.Winner.Bidder == actor }
