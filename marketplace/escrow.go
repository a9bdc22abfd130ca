package marketplace

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/peer"
	"github.com/agenc-go/agenc/core/schedule"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/store/stored"
)

const escrowJob = "marketplace-escrow"

var (
	errNoEscrow   = ErrState.Because("that needs the chain: set escrow in the marketplace's config")
	errNotOnChain = ErrState.Because("the request has escrow, and the chain does not show that step: it takes a daemon with escrow on")
)

// Task is the chain's side of a request with escrow.
type Task struct {
	Address   chain.Address `json:"address,omitempty"` // once it is funded
	Listing   chain.Address `json:"listing,omitempty"` // if it is a hire
	Published bool          `json:"published,omitempty"`
	Result    chain.Hash    `json:"result,omitzero"` // of the proof
}

// funding is what a job needs to finish what a crash left.
type funding struct {
	Scope    identity.Scope `json:"scope"`
	Reserved uint64         `json:"reserved,string"`
	Review   time.Duration  `json:"review"`
	Listing  *chain.Listing `json:"listing,omitempty"`
}

func (s *service) fundingKey(tenant, id string) string { return s.space.Key("funding", tenant, id) }

// fund stores the request before it posts the task, so that no escrow is ever without its record.
func (d Desk) fund(ctx context.Context, id string, fresh Request, hired *chain.Listing) (Request, error) {
	s, err := d.market.service()
	if err != nil || !s.cfg.Escrow {
		return Request{}, cmp.Or(err, errNoEscrow)
	}
	terms := funding{Scope: d.scope, Reserved: d.reserved, Review: s.cfg.Review, Listing: hired}
	if hired == nil && fresh.Need.Deadline.IsZero() {
		return Request{}, ErrValidation.Because("with escrow, a request needs a deadline")
	}
	fresh.Payment = "The escrow is being funded."
	r, err := d.create(ctx, id, fresh, func(t *turn) error {
		if _, err := s.post(ctx, *t.Request, terms, true); err != nil {
			return err
		}
		s.scheduler.Put(t.batch, schedule.Job{Kind: escrowJob, ID: t.ID + "/" + d.scope.Tenant, At: time.Now().Add(s.cfg.Poll)})
		return stored.Unread(s.fundingKey(d.scope.Tenant, t.ID), terms).Put(t.batch)
	})
	if err != nil {
		return r, err
	}
	failure := s.publish(ctx, d, r)
	if r, err = s.take(ctx, d, r.ID, func(*turn) error { return nil }); err != nil {
		return r, fmt.Errorf("%w: %w", chain.ErrOutcomeUnknown, err)
	}
	switch {
	case r.Task.Address != "": // the job sees to what is left, and an error would invite a second escrow
		return r, nil
	case r.Status == Cancelled:
		return Request{}, cmp.Or(failure, ErrState.Because("the escrow of %q could not be funded: ask under another id", r.ID))
	}
	return Request{}, fmt.Errorf("%w: the funding of %q goes on: %w", chain.ErrOutcomeUnknown, r.ID, failure)
}

func (s *service) post(ctx context.Context, r Request, terms funding, dryRun bool) (chain.Receipt, error) {
	in := chain.Intent{Scope: terms.Scope, Key: store.Space("").Key(name, r.ID, "post"), Reserved: terms.Reserved, DryRun: dryRun}
	in.Purpose = fmt.Sprintf("Fund a request for a service with %d lamports.", r.Need.Budget)
	spec, err := json.Marshal(struct {
		Title        string   `json:"title"`
		Description  string   `json:"description"`
		Deliverables []string `json:"deliverables"`
	}{r.Need.Title, cmp.Or(r.Need.Description, r.Need.Title), r.Need.Deliverables})
	switch {
	case err != nil:
		return chain.Receipt{}, err
	case terms.Listing != nil:
		return s.listings.Hire(ctx, in, *terms.Listing, spec, terms.Review)
	}
	return s.tasks.Post(ctx, in, chain.Posting{Spec: spec, Kind: chain.ByBid, Reward: r.Need.Budget, Capabilities: r.Need.Capabilities, Deadline: r.Need.Deadline, Review: terms.Review})
}

// publish takes r's task as far as workers, under the one key that it has.
func (s *service) publish(ctx context.Context, d Desk, r Request) error {
	if r.Task.Published || r.Status.Ended() {
		return nil
	}
	terms, err := stored.Get[funding](ctx, s.store, s.fundingKey(d.scope.Tenant, r.ID))
	if err != nil {
		return err
	}
	receipt, failure := s.post(ctx, r, terms.Value, false)
	if receipt.Account == "" && (errors.Is(failure, chain.ErrOutcomeUnknown) || errors.Is(failure, chain.ErrUnreachable) || ctx.Err() != nil) {
		return failure
	}
	_, err = s.take(ctx, d, r.ID, func(t *turn) error {
		switch {
		case t.Task.Published:
		case receipt.Account != "":
			if t.Task.Address != receipt.Account || failure == nil {
				t.Task.Address, t.Task.Published, t.Status, t.Closed = receipt.Account, failure == nil, r.Status, r.Closed
				t.Payment = inEscrow(r.Need.Budget)
				t.change()
			}
		case t.Task.Address == "":
			t.Status, t.Closed, t.Payment = Cancelled, t.now, "Nothing has been paid: the escrow could not be funded."
			t.change()
		}
		return nil
	})
	return errors.Join(failure, err)
}

// watch follows a request's task until it ends, and takes back an escrow that nobody has won by the deadline.
func (s *service) watch(ctx context.Context, job string) (again time.Time, _ error) {
	id, tenant, _ := strings.Cut(job, "/")
	terms, err := stored.Get[funding](ctx, s.store, s.fundingKey(tenant, id))
	if err != nil {
		return again, err
	}
	d := Desk{scope: terms.Value.Scope, actor: peer.Self}
	r, err := s.take(ctx, d, id, func(*turn) error { return nil })
	if err != nil || r.Task == nil {
		return again, err
	}
	if err := s.publish(ctx, d, r); err != nil {
		s.host.Logger().WarnContext(ctx, "a request's task is not open to workers", "request", id, "error", err)
	}
	if r, err = d.read(ctx, s, id); err != nil || r.Status.Ended() {
		return again, err
	}
	return schedule.Next(s.cfg.Poll), s.reclaim(ctx, signer{s, r, d})
}

func (s *service) reclaim(ctx context.Context, by signer) error {
	if by.Task.Address == "" || !by.Status.in(Opened, Bidding) && (by.Status != Awarded || by.Task.Listing == "") {
		return nil
	}
	task, err := s.tasks.Task(ctx, by.Task.Address)
	if err != nil {
		return err
	}
	now, err := s.clock.Now(ctx)
	if err == nil && task.Status == chain.Open && lapsed(task.Deadline, now) {
		_, err = s.tasks.Cancel(ctx, by.intent("cancel", "Take back the escrow of the task %s, which nobody has taken by its deadline."), task.Address)
	}
	return err
}

// follow brings a request with escrow up to date with the chain.
func (s *service) follow(ctx context.Context, d Desk, id string) error {
	if !s.cfg.Escrow {
		return nil
	}
	asker := d
	d.actor = peer.Self
	_, err := s.take(ctx, d, id, func(t *turn) error {
		if t.Task == nil || t.Task.Address == "" || t.Status.Ended() || !(&turn{service: s, Request: t.Request, desk: asker}).sees() {
			return nil
		}
		before, task := *t.Request, *t.Task
		before.Task = &task
		if err := t.copyChain(ctx); err != nil {
			return fmt.Errorf("reading the task of %q: %w", id, err)
		}
		if !reflect.DeepEqual(before, *t.Request) {
			t.change()
		}
		return nil
	})
	return err
}

func inEscrow(lamports uint64) string { return fmt.Sprintf("%d lamports are in escrow.", lamports) }

func (t *turn) copyChain(ctx context.Context) error {
	task, err := t.tasks.Task(ctx, t.Task.Address)
	if err != nil {
		return err
	}
	t.Payment = inEscrow(task.Reward)
	if task.Status == chain.Open {
		return t.copyBids(ctx)
	}
	if err := t.copyClaim(ctx); err != nil {
		return err
	}
	switch task.Status {
	case chain.InProgress:
		if t.Task.Listing == "" && t.Status.in(Opened, Bidding, Awarded) {
			t.Status = Awarded
		} else {
			t.Status = Active
		}
	case chain.PendingValidation:
		t.Status = Delivered
	case chain.Disputed, chain.RejectFrozen:
		t.Status = Disputed
	case chain.Completed, chain.Cancelled:
		t.end(task)
	}
	return nil
}

func (t *turn) end(task chain.Task) {
	t.Closed = cmp.Or(t.Closed, t.now)
	switch {
	case t.Status == Disputed:
		t.Status, t.Payment = Resolved, "The dispute has ended on the chain, whose ruling has disposed of the escrow."
	case task.Status == chain.Cancelled:
		t.Status, t.Payment = Cancelled, "The escrow has gone back to the requester."
	default:
		t.Status, t.Payment, t.Task.Result = Completed, "The escrow has paid the winner.", cmp.Or(t.Task.Result, task.Result)
	}
}

// copyBids enters the chain's live bids, and cancels those of ours that are gone from it.
func (t *turn) copyBids(ctx context.Context) error {
	if t.Task.Listing != "" {
		t.Status = Awarded
		return nil
	}
	live, err := t.bids.Bids(ctx, t.Task.Address)
	if err != nil {
		return err
	}
	t.Winner, t.Closed = nil, time.Time{} // a winner's claim can lapse
	known, err := t.allBids(ctx)
	t.Bids = len(known)
	for _, b := range live {
		bid := Bid{ID: string(b.Address), Bidder: peer.AgentActor(b.Bidder), Status: BidActive, Placed: t.now}
		bid.Price, bid.ETASeconds, bid.Confidence, bid.Reliability = b.Price, uint32(b.ETA/time.Second), b.ConfidenceBps, b.ConfidenceBps
		switch i := slices.IndexFunc(known, func(k Bid) bool { return k.ID == bid.ID }); {
		case i < 0:
			t.Bids++
		case known[i].Status == BidActive && known[i].measures() == bid.measures():
			continue
		}
		err = errors.Join(err, t.keepBid(bid))
	}
	for _, bid := range known {
		if bid.Status == BidActive && !slices.ContainsFunc(live, func(b chain.Bid) bool { return string(b.Address) == bid.ID }) {
			bid.Status = BidCancelled
			err = errors.Join(err, t.keepBid(bid))
		}
	}
	if t.Status = Opened; t.Bids > 0 {
		t.Status = Bidding
	}
	return err
}

func (t *turn) copyClaim(ctx context.Context) error {
	claims, err := t.tasks.Claims(ctx, t.Task.Address)
	if err != nil || len(claims) == 0 {
		return err
	}
	claim := claims[len(claims)-1]
	t.Task.Result, t.ReviewEnds = cmp.Or(claim.Work.Result, t.Task.Result), cmp.Or(claim.ReviewEnds, t.ReviewEnds)
	if worker := peer.AgentActor(claim.Worker); !t.wonBy(worker) {
		bids, err := t.allBids(ctx)
		winner := Bid{Bidder: worker}
		if i := slices.IndexFunc(bids, func(b Bid) bool { return b.Bidder == worker }); i >= 0 {
			winner = bids[i]
		}
		t.award(winner)
		return err
	}
	return nil
}

// annotate adds the words of an offer to the bid that its bidder has on the chain.
func (t *turn) annotate(ctx context.Context, offer Offer) (Bid, error) {
	bids, err := t.allBids(ctx)
	i := slices.IndexFunc(bids, func(b Bid) bool { return b.Bidder == t.desk.actor && b.Status == BidActive && b.Price == offer.Price })
	if err != nil || i < 0 {
		return Bid{}, cmp.Or(err, errNotOnChain)
	}
	bid := bids[i]
	if bid.Proposal != "" {
		return bid, nil
	}
	bid.Proposal, bid.Portfolio, bid.Guarantee, bid.Metadata = offer.Proposal, offer.Portfolio, offer.Guarantee, offer.Metadata
	return bid, t.keepBid(bid)
}
