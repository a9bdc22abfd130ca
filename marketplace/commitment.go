package marketplace

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/agenc-go/agenc/core/action"
	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/peer"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/core/schedule"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/store/stored"
)

const (
	mostAttempts = 3
	// silence is how long a host may go without an answer before its job is given up.
	silence = 7 * 24 * time.Hour
)

// commitment is a request that the bidder has decided to bid for, until it has ended.
type commitment struct {
	Host      chain.Address `json:"host"`
	Request   string        `json:"request"`
	Offer     Offer         `json:"offer"`
	Made      time.Time     `json:"made"`
	Heard     time.Time     `json:"heard"`
	Bid       string        `json:"bid,omitempty"`
	Refused   bool          `json:"refused,omitempty"`
	Task      chain.Address `json:"task,omitempty"`
	Attempts  int           `json:"attempts,omitempty"`
	Proof     string        `json:"proof,omitempty"`
	Delivered bool          `json:"delivered,omitempty"`
}

func (s *service) commitments() store.Space { return s.space.Sub("commitments") }

// pursue takes a commitment one step on.
func (b *bidder) pursue(ctx context.Context, key string) (again time.Time, _ error) {
	doc, err := stored.Get[commitment](ctx, b.store, b.commitments().Key(key))
	if err != nil || !doc.Exists() {
		return again, err
	}
	c := &doc.Value
	if c.Task != "" && !b.cfg.Escrow {
		return again, errNoEscrow
	}
	over, err := b.step(ctx, key, c)
	if ctx.Err() != nil {
		return again, ctx.Err()
	}
	if err != nil {
		b.host.Logger().WarnContext(ctx, "the bidder's step failed", "host", c.Host, "request", c.Request, "error", err)
		over = errors.Is(err, ErrNotFound) && c.Bid == "" || time.Since(c.Heard) > silence || b.collect(ctx, c)
	}
	var batch store.Batch
	if over {
		doc.Delete(&batch)
	} else if err := doc.Put(&batch); err != nil {
		return again, err
	} else {
		again = schedule.Next(b.cfg.Poll)
	}
	return again, b.store.Commit(ctx, &batch)
}

// collect takes the payment for delivered work whose review has ended, which needs no word from the host.
func (b *bidder) collect(ctx context.Context, c *commitment) (paid bool) {
	if c.Task == "" || c.Proof == "" {
		return false
	}
	by := signer{b.service, Request{Status: Delivered, Task: &Task{Address: c.Task}}, b.desk(c)}
	return by.complete(ctx, none{}) == nil // before its time it is refused, with nothing signed
}

func (b *bidder) desk(c *commitment) Desk {
	d := b.market.For(bidderScope())
	d.host, d.task = string(c.Host), c.Task
	return d
}

func (b *bidder) step(ctx context.Context, key string, c *commitment) (over bool, _ error) {
	d := b.desk(c)
	r, err := d.Get(ctx, c.Request)
	if err != nil {
		return false, err
	}
	self, err := b.register.Self(ctx)
	if err != nil {
		return false, err
	}
	won := r.wonBy(peer.AgentActor(self.Address))
	switch open := r.Status.in(Opened, Bidding); {
	case open && c.Bid == "" && !c.Refused:
		var bid Bid
		bid, err = d.Once("bid/"+key).Bid(ctx, r.ID, c.Offer)
		// Even after a refusal a bid may be on the chain, so only the next look ends the commitment.
		c.Bid, c.Refused = bid.ID, isRefusal(err) || err != nil && time.Since(c.Made) >= b.Patience
	case open && !c.Refused && time.Since(c.Made) < b.Patience:
	case !won && (c.Task == "" || c.Proof == ""):
		return true, b.withdraw(ctx, d, r, c.Bid)
	case c.Task == "" && r.Winner.Price < c.Offer.Price: // which is not what we bid
		return true, nil
	case r.Status == Awarded:
		_, err = d.Start(ctx, r.ID)
	case r.Status == Active && c.Proof == "":
		if err := b.checkClaim(ctx, c, self); err != nil {
			return false, err
		}
		return b.work(ctx, key, c, r)
	case r.Status == Active, c.Proof != "" && r.Proof == "" && r.Task != nil && r.Task.Result == chain.HashOf([]byte(c.Proof)):
		_, err = d.Deliver(ctx, r.ID, c.Proof)
	case r.Status == Delivered:
		c.Delivered, over = true, b.collect(ctx, c)
	default: // a host that only says that it has paid is not believed
		c.Delivered = true
		over, err = b.ended(ctx, c, r)
	}
	if err == nil {
		c.Heard = time.Now()
	}
	return over, err
}

func (b *bidder) ended(ctx context.Context, c *commitment, r Request) (bool, error) {
	if c.Task == "" {
		return r.Status.Ended(), nil
	}
	task, err := b.tasks.Task(ctx, c.Task)
	return task.Status == chain.Completed || task.Status == chain.Cancelled || b.collect(ctx, c), err
}

// checkClaim takes the chain's word for an award with escrow, and not the host's.
func (b *bidder) checkClaim(ctx context.Context, c *commitment, self chain.Agent) error {
	if c.Task == "" {
		return nil
	}
	claims, err := b.tasks.Claims(ctx, c.Task)
	if err == nil && !slices.ContainsFunc(claims, func(claim chain.Claim) bool { return claim.Worker == self.Address }) {
		err = fmt.Errorf("the host says that we have won, but the task %s is not ours", c.Task)
	}
	return err
}

func isRefusal(err error) bool {
	_, early := errors.AsType[*chain.TooSoon](err)
	return !early && (errors.Is(err, run.ErrInvalid) || errors.Is(err, chain.ErrRefused) || errors.Is(err, chain.ErrInvalid))
}

// withdraw cancels a bid that still stands, or recovers the bond of one on the chain.
func (b *bidder) withdraw(ctx context.Context, d Desk, r Request, bid string) error {
	if r.Task == nil && (bid == "" || !r.Closed.IsZero()) {
		return nil
	}
	if _, err := d.CancelBid(ctx, r.ID, bid); !errors.Is(err, run.ErrInvalid) {
		return err
	}
	return nil
}

func (b *bidder) work(ctx context.Context, key string, c *commitment, r Request) (over bool, _ error) {
	key = fmt.Sprintf("%s/%d", key, c.Attempts)
	if err := b.permit(ctx, action.TaskExecution, key); err != nil {
		return false, err
	}
	proof, err := b.Work(ctx, r, key)
	if err == nil {
		err = checkProof(proof)
	}
	switch c.Heard = time.Now(); {
	case err == nil:
		c.Proof = proof
		return false, nil
	case errors.Is(chain.Later(err), chain.ErrLater):
		return false, nil
	}
	if c.Attempts++; c.Attempts < mostAttempts {
		return false, err
	}
	b.host.Logger().ErrorContext(ctx, "the bidder gives up a job", "host", c.Host, "request", r.ID, "error", err)
	if r.Task == nil { // on the chain only its deadline frees the task
		_, _ = b.desk(c).Dispute(ctx, r.ID, "The worker could not do the job.") // the host may be gone
	}
	return true, nil
}

func (b *bidder) askAgent(ctx context.Context, r Request, key string) (string, error) {
	engine, err := run.Token.Resolve(b.host)
	if err != nil {
		return "", err
	}
	scope := bidderScope()
	started, err := engine.Start(ctx, run.Input{
		Session: run.Session{Tenant: scope.Tenant, Name: name + ":" + chain.HashOf([]byte(key)).String()[:32]}, RequestID: "work", Caller: scope.Caller,
		Group:   true, // a stranger wrote it, and reads the answer
		Options: run.Options{Tools: append([]string{}, b.Tools...), KeepFor: keyLife},
		Text: fmt.Sprintf("Do this job for a customer. Your answer is delivered to them as it is.\n\n%s\n\n%s\n\nDeliverables:\n- %s",
			r.Need.Title, r.Need.Description, strings.Join(r.Need.Deliverables, "\n- ")),
	})
	if err != nil {
		return "", err
	}
	if pool, ok := b.scheduler.(schedule.Pool); ok {
		defer pool.StandBy()()
	}
	res, err := started.Wait(ctx)
	if err != nil {
		return "", err
	}
	return res.Text, nil
}
