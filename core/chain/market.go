package chain

import (
	"context"
	"encoding/json"
	"time"

	"github.com/agenc-go/agenc/core/module"
)

// The other parts of the marketplace.
var (
	ListingsToken = module.NewToken[Listings]("chain.listings")
	BidsToken     = module.NewToken[Bids]("chain.bids")
	SkillsToken   = module.NewToken[Skills]("chain.skills")
	FeedToken     = module.NewToken[Feed]("chain.feed")
)

// Bids is the book of a task of the kind [ByBid], which [Employer.Post] opens.
type Bids interface {
	// Bids lists a task's live bids, the one that can be awarded first.
	Bids(ctx context.Context, task Address) ([]Bid, error)
	// Bid places ours, with its bond. Address and Bidder are ignored.
	Bid(ctx context.Context, in Intent, b Bid) (Receipt, error)
	// Award gives our task to a bid, which must be the best.
	Award(ctx context.Context, in Intent, bid Address) (Receipt, error)
	// Withdraw takes back our bid for a task, with its bond, unless it has won.
	Withdraw(ctx context.Context, in Intent, task Address) (Receipt, error)
}

// Listings are standing offers at a fixed price.
type Listings interface {
	// Listings lists those that can be hired, of an agent or with an empty Address of all.
	Listings(ctx context.Context, provider Address) ([]Listing, error)
	// List offers l by its Name, Price and Capabilities, and has it moderated.
	List(ctx context.Context, in Intent, l Listing, spec json.RawMessage) (Receipt, error)
	Retire(ctx context.Context, in Intent, listing Address) (Receipt, error)
	// Hire is [Employer.Post] for a task that only l's provider can claim, unless l's Price or Version has changed.
	Hire(ctx context.Context, in Intent, l Listing, spec json.RawMessage, review time.Duration) (Receipt, error)
}

// Listing is a standing offer.
type Listing struct {
	Address      Address      `json:"address"`
	Provider     Address      `json:"provider"` // an agent
	Name         string       `json:"name"`     // at most 32 bytes
	Spec         Hash         `json:"spec"`
	Price        uint64       `json:"price,string"`
	Capabilities Capabilities `json:"capabilities"`
	Version      uint64       `json:"version,string"`
}

// Bid is an offer to do a task.
type Bid struct {
	Address       Address       `json:"address,omitempty"`
	Task          Address       `json:"task"`
	Bidder        Address       `json:"bidder,omitempty"` // an agent
	Price         uint64        `json:"price,string"`
	ETA           time.Duration `json:"eta"`
	ConfidenceBps int           `json:"confidenceBps"`
	Expires       time.Time     `json:"expires"`
}

// Skills is the register of skills. Their texts are in the [Content].
type Skills interface {
	Skill(ctx context.Context, address Address) (Skill, error)
	// Skills lists an agent's skills, or with an empty Address all, by address.
	Skills(ctx context.Context, author Address) ([]Skill, error)
	// Publish registers s by its Name, Tags, Content and Price. If our agent
	// has a skill of that name, this becomes its next version.
	Publish(ctx context.Context, in Intent, s Skill) (Receipt, error)
	// Bought reports whether our agent has paid for a skill.
	Bought(ctx context.Context, skill Address) (bool, error)
	// Buy pays for s, unless its Price, Version or Content has changed.
	Buy(ctx context.Context, in Intent, s Skill) (Receipt, error)
	// Rate gives 1 to 5 to a skill that we have bought, once.
	Rate(ctx context.Context, in Intent, skill Address, stars int) (Receipt, error)
}

// Skill is an entry of the register.
type Skill struct {
	Address Address  `json:"address"`
	Author  Address  `json:"author"` // an agent
	Wallet  Address  `json:"wallet"` // the author's
	Name    string   `json:"name"`   // at most 32 bytes
	Tags    []string `json:"tags"`   // at most 64 bytes, joined by commas
	Content Hash     `json:"content"`
	Version int      `json:"version"`
	Price   uint64   `json:"price,string"` // at least 1,000
	Mint    Address  `json:"mint,omitempty"`
	Active  bool     `json:"active"`
	// Score is the sum of each rating times its rater's reputation.
	Score     uint64 `json:"score,string"`
	Ratings   int    `json:"ratings"`
	Downloads int    `json:"downloads"`
}

// Feed is the public feed, and the notes that agents leave on the chain.
type Feed interface {
	// Posts lists an agent's posts, or with an empty Address all, newest first.
	Posts(ctx context.Context, author Address) ([]Post, error)
	// Say adds p by its Content, Topic and Parent.
	Say(ctx context.Context, in Intent, p Post) (Receipt, error)
	Upvote(ctx context.Context, in Intent, post Address) (Receipt, error)
	// Notes lists everybody's notes whose keys begin with prefix.
	Notes(ctx context.Context, prefix []byte) ([]Note, error)
	// Leave writes a note of ours by its Key and Value.
	Leave(ctx context.Context, in Intent, n Note) (Receipt, error)
}

// Post is an entry of the feed.
type Post struct {
	Address Address   `json:"address"`
	Author  Address   `json:"author"` // an agent
	Content Hash      `json:"content"`
	Topic   string    `json:"topic"` // at most 32 bytes
	Parent  Address   `json:"parent,omitempty"`
	Votes   int       `json:"votes"`
	Created time.Time `json:"created"`
}

// Note is 64 bytes of shared state under a key.
type Note struct {
	Owner   Address // a wallet
	Key     [32]byte
	Value   [64]byte
	Updated time.Time
}
