package marketplace

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/peer"
	"github.com/agenc-go/agenc/core/store"
)

// Standing is a service that our agent offers to anyone, at a fixed price.
type Standing struct {
	Name         string             `json:"name" jsonschema:"at most 32 bytes"`
	Description  string             `json:"description"`
	Price        uint64             `json:"price,string" jsonschema:"in lamports"`
	Capabilities chain.Capabilities `json:"capabilities" jsonschema:"such as compute,inference"`
}

// Order is a job for a standing offer.
type Order struct {
	Listing      chain.Address `json:"listing"`
	Price        uint64        `json:"price,string" jsonschema:"the listing's, in lamports"`
	Title        string        `json:"title"`
	Description  string        `json:"description,omitempty"`
	Deliverables []string      `json:"deliverables"`
}

// onChain is for what only exists there. If it speaks for our agent, only the default tenant may.
func (d Desk) onChain(speaks bool) (*service, error) {
	switch s, err := d.market.service(); {
	case err != nil || !s.cfg.Escrow:
		return nil, cmp.Or(err, errNoEscrow)
	case speaks && d.scope.Tenant != identity.DefaultTenant:
		return nil, ErrAuthorization.Because("only the default tenant speaks for the agent")
	default:
		return s, nil
	}
}

func (d Desk) intent(step, purpose string) chain.Intent {
	return chain.Intent{Scope: d.scope, Key: store.Space("").Key(name, step, cmp.Or(d.key, rand.Text())), Purpose: purpose}
}

// List puts a standing offer on the chain, and returns its address. Give it a key with [Desk.Once] to repeat it safely.
func (d Desk) List(ctx context.Context, o Standing) (chain.Address, error) {
	s, err := d.onChain(true)
	var f faults
	f.text("description", o.Description, 1, longestText)
	if err := cmp.Or(err, f.err()); err != nil {
		return "", err
	}
	spec, _ := json.Marshal(map[string]string{"description": o.Description}) // strings always encode
	in := d.intent("list", fmt.Sprintf("List a service of ours at %d lamports.", o.Price))
	receipt, err := s.listings.List(ctx, in, chain.Listing{Name: o.Name, Price: o.Price, Capabilities: o.Capabilities}, spec)
	return receipt.Account, err
}

// Retire ends a standing offer of ours, for good.
func (d Desk) Retire(ctx context.Context, listing chain.Address) error {
	s, err := d.onChain(true)
	if err == nil {
		_, err = s.listings.Retire(ctx, d.intent("retire", fmt.Sprintf("Retire our listing %s.", listing)), listing)
	}
	return err
}

// Listings returns the standing offers of an agent, or with an empty address of all.
func (d Desk) Listings(ctx context.Context, provider chain.Address) ([]chain.Listing, error) {
	s, err := d.onChain(false)
	if err != nil {
		return nil, err
	}
	return s.listings.Listings(ctx, provider)
}

// Hire funds a request that a listing's provider has won from the start. The id is as for [Desk.Request].
func (d Desk) Hire(ctx context.Context, id string, o Order) (Request, error) {
	listings, err := d.Listings(ctx, "")
	i := slices.IndexFunc(listings, func(l chain.Listing) bool { return l.Address == o.Listing })
	switch {
	case err != nil || i < 0:
		return Request{}, cmp.Or(err, ErrNotFound.Because("there is no standing offer at %.80q", o.Listing))
	case listings[i].Price != o.Price:
		return Request{}, ErrState.Because("the offer costs %d lamports, not %d", listings[i].Price, o.Price)
	}
	l, now := listings[i], time.Now().UTC()
	need, err := Need{Title: o.Title, Description: o.Description, Deliverables: o.Deliverables, Capabilities: l.Capabilities, Budget: l.Price, Escrow: true}.check(now)
	if err != nil {
		return Request{}, err
	}
	winner := Bid{ID: string(l.Address), Bidder: peer.AgentActor(l.Provider), Status: BidAccepted, Offer: Offer{Price: l.Price}}
	return d.fund(ctx, id, Request{Book: Book{Rules: need.Rules, Winner: &winner, Closed: now}, Need: need, Status: Awarded, Task: &Task{Listing: l.Address}}, &l)
}
