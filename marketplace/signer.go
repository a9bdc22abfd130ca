package marketplace

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/store"
)

// signer takes a step on the chain with our wallet: as the requester in our own market, and as the worker in another's.
// A step that the record shows as taken signs nothing, and one that makes no sense is left for the record to refuse.
type signer struct {
	*service
	Request
	desk Desk
}

func (s *service) signerFor(ctx context.Context, d Desk, id string) (by signer, err error) {
	by = signer{service: s, desk: d}
	reading := d.Expect(0)
	if d.host == "" {
		by.Request, err = reading.read(ctx, s, id)
	} else {
		err = reading.Once("").ask(ctx, s, "get", message[none]{ID: id}, &by.Request)
	}
	switch {
	case err == nil && d.task != "" && (by.Task == nil || by.Task.Address != d.task):
		return by, ErrValidation.Because("the host's request %q no longer has the task %s", id, d.task)
	case err != nil || by.Task == nil:
		return by, err
	case by.Task.Address == "":
		return by, ErrState.Because("the escrow of %q is not funded", id)
	case d.host != "":
		err = by.checkHost(ctx)
	}
	return by, cmp.Or(err, d.checkVersion(by.Book))
}

func (d Desk) read(ctx context.Context, s *service, id string) (Request, error) {
	if err := s.follow(ctx, d, id); err != nil {
		return Request{}, err
	}
	return s.take(ctx, d, id, func(*turn) error { return nil })
}

// checkHost keeps a host from having us sign for somebody else's task, or believe in a budget that is not there.
func (by signer) checkHost(ctx context.Context) error {
	network, err := by.network()
	if err != nil {
		return err
	}
	host, err := network.Find(ctx, by.desk.host)
	if err != nil {
		return err
	}
	task, err := by.tasks.Task(ctx, by.Task.Address)
	if err == nil && (task.Creator != host.Wallet || task.Mint != "" || !by.Status.Ended() && task.Reward < by.Need.Budget) {
		err = ErrValidation.Because("the task %s is not what the host's request %q says", task.Address, by.ID)
	}
	return err
}

func (by signer) intent(step, purpose string) chain.Intent {
	return chain.Intent{Scope: by.desk.scope, Key: store.Space("").Key(name, string(by.Task.Address), step), Purpose: fmt.Sprintf(purpose, by.Task.Address)}
}

func (by signer) requests() bool { return by.desk.host == "" && by.desk.actor == by.Owner }

func (by signer) works() bool { return by.desk.host != "" }

// anew is for a step that can be undone and taken again. The chain refuses it while the last one stands.
func (by signer) anew(step string) string { return step + "/" + cmp.Or(by.desk.key, rand.Text()) }

func (by signer) ownBid(ctx context.Context) (*chain.Bid, error) {
	register, err := chain.AgentsToken.Resolve(by.host)
	if err != nil {
		return nil, err
	}
	self, err := register.Self(ctx)
	if err != nil {
		return nil, err
	}
	bids, err := by.bids.Bids(ctx, by.Task.Address)
	if i := slices.IndexFunc(bids, func(b chain.Bid) bool { return b.Bidder == self.Address }); i >= 0 {
		return &bids[i], nil
	}
	return nil, err
}

func (by signer) bid(ctx context.Context, offer Offer) error {
	offer, err := offer.check(&by.Request, Limits{}, time.Now())
	if err != nil || !by.works() || !by.Closed.IsZero() {
		return err
	}
	if placed, err := by.ownBid(ctx); err != nil || placed != nil && placed.Price == offer.Price {
		return err
	}
	bid := chain.Bid{Task: by.Task.Address, Price: offer.Price, ETA: time.Duration(offer.ETASeconds) * time.Second, ConfidenceBps: offer.Confidence}
	_, err = by.bids.Bid(ctx, by.intent(by.anew("bid"), "As a worker, bid for the task %s, with the marketplace's bond."), bid)
	return err
}

func (by signer) cancelBid(ctx context.Context, id string) error {
	if !by.works() {
		return nil
	}
	_, err := by.bids.Withdraw(ctx, by.intent(by.anew("withdraw/"+id), "Withdraw our bid for the task %s, and recover its bond."), by.Task.Address)
	if errors.Is(err, chain.ErrNotFound) {
		return nil
	}
	return err
}

func (by signer) accept(ctx context.Context, id string) error {
	if by.works() || by.Winner != nil || !by.Closed.IsZero() || !by.requests() && !slices.Contains(by.cfg.Selectors, by.desk.actor) {
		return nil
	}
	live, err := by.bids.Bids(ctx, by.Task.Address)
	id = strings.TrimSpace(id)
	i := slices.IndexFunc(live, func(b chain.Bid) bool { return id == "" || id == string(b.Address) })
	if err != nil || i < 0 {
		return cmp.Or(err, ErrMatching.Because("%q has no such live bid on the chain", by.ID))
	}
	_, err = by.bids.Award(ctx, by.intent(by.anew("award"), "Give our task %s to its best bid."), live[i].Address)
	return err
}

func (by signer) start(ctx context.Context, _ none) (err error) {
	if by.works() && by.Task.Listing != "" && by.Status == Awarded {
		_, err = by.tasks.Claim(ctx, by.intent("claim", "As a worker, claim the task %s, for which we were hired."), by.Task.Address)
	}
	return err
}

// deliver does not go by the host's word: the work leaves only once the chain has its hash.
func (by signer) deliver(ctx context.Context, proof string) error {
	switch err := checkProof(proof); {
	case err != nil || !by.works():
		return err
	case by.Status == Awarded:
		return ErrState.Because("%q must be started first", by.ID)
	}
	hash := chain.HashOf([]byte(proof))
	_, err := by.tasks.Deliver(ctx, by.intent("deliver/"+hash.String(), "As a worker, submit our result for the task %s."), by.Task.Address, chain.Work{Proof: hash, Result: hash})
	return err
}

func (by signer) worker() chain.Address {
	if by.Winner == nil {
		return ""
	}
	return by.Winner.Bidder.Agent()
}

func (by signer) complete(ctx context.Context, _ none) (err error) {
	switch {
	case by.Status != Delivered:
	case by.works():
		_, err = by.tasks.Collect(ctx, by.intent("collect", "As a worker, collect the payment for the task %s, whose review has ended."), by.Task.Address)
	case by.requests():
		_, err = by.tasks.Accept(ctx, by.intent("accept", "Accept the result of our task %s, and pay its worker."), by.Task.Address, by.worker())
	}
	return err
}

func (by signer) cancel(ctx context.Context, _ none) (err error) {
	if by.requests() && !by.Status.Ended() {
		_, err = by.tasks.Cancel(ctx, by.intent("cancel", "Cancel our task %s, and take back its escrow."), by.Task.Address)
	}
	return err
}

func (by signer) dispute(ctx context.Context, reason string) error {
	if err := checkReason(reason); err != nil || !by.Status.in(Active, Delivered) || !by.works() && !by.requests() {
		return err
	}
	_, err := by.tasks.Dispute(ctx, by.intent(by.anew("dispute"), "Open a dispute on the task %s."), by.Task.Address, by.worker(), reason)
	return err
}
