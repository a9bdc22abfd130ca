package marketplace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/agenc-go/agenc/core/action"
	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/peer"
	"github.com/agenc-go/agenc/core/schedule"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/store/stored"
	"github.com/agenc-go/agenc/core/tool"
)

const (
	commitmentJob = "marketplace-commitment"
	mostPages     = 10 // of one host at one look
)

// Bidder bids by itself for other daemons' open requests that our registration is capable of, and does those that it wins.
type Bidder struct {
	// Hosts are the agents whose markets it watches: by address, wallet or alias.
	Hosts []string `json:"hosts" validate:"min=1"`
	// Strategy is "balanced", the default, or "conservative". Own replaces it.
	Strategy string   `json:"strategy" validate:"omitempty,oneof=balanced conservative"`
	Own      Strategy `json:"-"`
	// Estimate holds for every job, unless Assess is set.
	Estimate Estimate                                         `json:"estimate"`
	Assess   func(context.Context, Request) (Estimate, error) `json:"-"`
	Proposal string                                           `json:"proposal"`
	// EscrowOnly passes over requests that promise payment without locking it.
	EscrowOnly bool `json:"escrowOnly"`
	// MaxOpen bounds the bids and jobs that have not been delivered or lost: 3.
	MaxOpen int `json:"maxOpen" validate:"gte=0"`
	// Patience is how long a bid waits for an award: 24 h.
	Patience time.Duration `json:"patience" validate:"gte=0"`

	// Work returns the proof. After a crash it is called again with the same key. By default the agent answers.
	Work func(ctx context.Context, r Request, key string) (proof string, _ error) `json:"-"`
	// Tools are those that the agent may use for that. The request is a stranger's text, so by default it has none.
	Tools []string `json:"tools"`
}

// Validate implements the check of a module's config.
func (b Bidder) Validate() error {
	if b.Assess == nil && (b.Estimate.ETASeconds == 0 || b.Estimate.Confidence == 0) {
		return errors.New("the bidder's estimate needs etaSeconds and confidence")
	}
	return nil
}

// bidder is a [Bidder] at work.
type bidder struct {
	Bidder
	*service
	market   *Market
	register chain.Agents
}

func (m *Market) startBidder(ctx context.Context, s *service) error {
	if m.cfg.Bidder == nil {
		return nil
	}
	b := &bidder{Bidder: *m.cfg.Bidder, service: s, market: m}
	b.MaxOpen, b.Patience = cmp.Or(b.MaxOpen, 3), cmp.Or(b.Patience, 24*time.Hour)
	if b.Own == nil {
		b.Own = map[string]Strategy{"": Balanced, "balanced": Balanced, "conservative": Conservative}[b.Strategy]
	}
	if b.Work == nil {
		b.Work = b.askAgent
	}
	return errors.Join(
		chain.AgentsToken.Into(s.host, &b.register),
		schedule.Serve(s.host, commitmentJob, b.pursue),
		schedule.Every(ctx, s.host, "marketplace-bidder", s.cfg.Poll, b.look),
	)
}

func bidderScope() identity.Scope {
	return identity.Scope{Tenant: identity.DefaultTenant, Caller: identity.Caller{ID: "bidder", Channel: name}}
}

func (b *bidder) permit(ctx context.Context, kind action.Type, key string) error {
	return action.Admit(ctx, b.host, action.Action{Scope: bidderScope(), Key: name + "/" + key + "/" + string(kind), Type: kind, Name: name, Class: tool.Reversible})
}

// look commits to what is new in each host's market, while there is room.
func (b *bidder) look(ctx context.Context) error {
	open, err := stored.List[commitment](ctx, b.store, b.commitments())
	room := b.MaxOpen
	for _, c := range open {
		if !c.Value.Delivered {
			room--
		}
	}
	if err != nil || room <= 0 {
		return err
	}
	self, err := b.register.Self(ctx)
	if err != nil {
		return fmt.Errorf("reading our registration: %w", err)
	}
	for _, host := range b.Hosts {
		if failure := b.lookAt(ctx, host, self, &room); failure != nil {
			err = errors.Join(err, fmt.Errorf("the market of %s: %w", host, failure))
		}
	}
	return err
}

func (b *bidder) lookAt(ctx context.Context, name string, self chain.Agent, room *int) error {
	network, err := peer.Token.Resolve(b.host)
	if err != nil {
		return err
	}
	host, err := network.Find(ctx, name)
	if err != nil {
		return err
	}
	open := Filter{Status: []Status{Opened, Bidding}, Capabilities: self.Capabilities}
	for range mostPages {
		page, err := b.market.At(string(host.Address)).Requests(ctx, open)
		if err != nil {
			return err
		}
		for _, r := range page.Requests {
			if *room <= 0 {
				return nil
			}
			escrowed := r.Task != nil
			if !validID.MatchString(r.ID) || !open.matches(&r) || escrowed && (!b.cfg.Escrow || !r.Task.Published || r.Task.Address == "") || !escrowed && b.EscrowOnly {
				continue
			}
			if err := b.consider(ctx, host.Address, r, room); err != nil {
				return err
			}
		}
		if open.After = page.Next; page.Next == "" {
			break
		}
	}
	return nil
}

// consider decides on a request once. The commitment is stored before the bid is made.
func (b *bidder) consider(ctx context.Context, host chain.Address, r Request, room *int) error {
	key := string(host) + "/" + r.ID
	seen, err := stored.Get[bool](ctx, b.store, b.space.Key("seen", key))
	if err != nil || seen.Exists() {
		return err
	}
	own := b.Estimate
	if b.Assess != nil {
		if own, err = b.Assess(ctx, r); err != nil {
			return fmt.Errorf("assessing %q: %w", r.ID, err)
		}
	}
	var batch store.Batch
	offer := Offer{Confidence: own.Confidence, Reliability: own.Reliability, Proposal: cmp.Or(b.Proposal, "An agent will do this as described.")}
	var bids bool
	if offer.Price, offer.ETASeconds, bids = b.Own(r.Need.Budget, own); bids {
		if err := b.permit(ctx, action.TaskClaim, key); err != nil {
			return err
		}
		*room--
		c := commitment{Host: host, Request: r.ID, Offer: offer, Task: cmp.Or(r.Task, &Task{}).Address, Made: time.Now(), Heard: time.Now()}
		err = stored.Unread(b.commitments().Key(key), c).Put(&batch)
		b.scheduler.Put(&batch, schedule.Job{Kind: commitmentJob, ID: key})
	}
	if err := errors.Join(err, seen.Put(&batch)); err != nil {
		return err
	}
	return b.store.Commit(ctx, &batch)
}
