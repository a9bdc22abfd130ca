package monetization

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/schedule"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/store/stored"
)

// A period is paid for in three steps, each safe to repeat: its terms are stored with a job, each
// share is sent under a key made of the subscription and the period's number, and the time is granted.

const (
	renewalJob = "monetization.renew"
	renewAhead = time.Hour // so that access has no gap
	retryAfter = 10 * time.Minute
	giveUp     = 3 * day // after the expiry, a refused renewal ends the subscription
)

// charge is a period that is being paid for. Its terms outlast a change of plan, as its keys require.
type charge struct {
	Period  Period            `json:"period"`
	Shares  [2]chain.Transfer `json:"shares"` // by shareNames
	Renewal bool              `json:"renewal,omitempty"`
	// Takers counts the attempts at it. Only a lone one can know that nothing has been sent.
	Takers int `json:"takers"`
}

var shareNames = [2]string{"developer", "protocol"}

// take joins r's charge, or opens one for the period that it renews by.
func (b *books) take(r *record, p Plan, renewal bool) error {
	if r.Due == nil {
		developer, protocol, err := p.Split.Shares(p.price(r.Renews))
		if err != nil {
			return err
		}
		r.Due = &charge{Period: r.Renews, Renewal: renewal, Shares: [2]chain.Transfer{
			{To: p.Developer, Mint: p.Mint, Units: developer}, {To: b.cfg.Treasury, Mint: p.Mint, Units: protocol},
		}}
	}
	r.Due.Takers++
	r.Next = time.Now().Add(retryAfter)
	return nil
}

// collect pays the charge that taken holds, and records how that went.
func (b *books) collect(ctx context.Context, taken record, reserved uint64) (record, error) {
	moved, failure := b.pay(ctx, taken, reserved)
	r, err := b.update(context.WithoutCancel(ctx), taken, func(r *record, batch *store.Batch) error {
		switch {
		case r.Paid != taken.Paid || r.Due == nil: // another has finished it
			return nil
		case failure == nil:
			return b.grant(ctx, r, batch)
		}
		if r.Failure = failure.Error(); moved || r.Due.Takers > 1 {
			return nil
		}
		if !r.Due.Renewal || r.Renews == "" || time.Since(r.Expires) > giveUp {
			r.Renews, r.Next = "", time.Time{}
		}
		r.Due = nil
		return nil
	})
	switch {
	case err != nil || r.Paid > taken.Paid:
		return r, err
	case r.Due != nil:
		return r, fmt.Errorf("paying for the skill %s, which will be tried again: %w", r.Skill, failure)
	}
	return r, fmt.Errorf("paying for the skill %s: %w", r.Skill, failure)
}

// pay sends each share, and reports whether any may have left the wallet.
func (b *books) pay(ctx context.Context, r record, reserved uint64) (moved bool, _ error) {
	for i, share := range r.Due.Shares {
		if share.Units == 0 {
			continue
		}
		amount, err := b.inWords(ctx, share)
		if err != nil {
			return moved, err
		}
		in := chain.Intent{
			Scope:    identity.Scope{Tenant: r.Tenant},
			Key:      b.space.Key(r.Skill, strconv.Itoa(r.Paid+1), shareNames[i]),
			Purpose:  fmt.Sprintf("Send %s to %s, for the %s subscription to the skill %s.", amount, share.To, r.Due.Period, r.Skill),
			Reserved: min(reserved, share.Units),
		}
		if _, err := b.wallet.Transfer(ctx, in, share); err != nil {
			return moved || errors.Is(err, chain.ErrOutcomeUnknown) || ctx.Err() != nil, err
		}
		moved, reserved = true, reserved-in.Reserved
	}
	return moved, nil
}

func (b *books) inWords(ctx context.Context, t chain.Transfer) (string, error) {
	if t.Mint == "" {
		return chain.FormatAmount(t.Units, chain.SOLDecimals) + " SOL", nil
	}
	held, err := b.wallet.Balance(ctx, b.wallet.Address(), t.Mint)
	return fmt.Sprintf("%s of the token %s", chain.FormatAmount(t.Units, held.Decimals), t.Mint), err
}

// grant adds the period that r's charge has paid for, and counts its revenue in the same batch.
func (b *books) grant(ctx context.Context, r *record, batch *store.Batch) error {
	paid := r.Due
	if now := time.Now(); now.After(r.Expires) {
		r.Expires = now
	}
	r.Expires = r.Expires.Add(paid.Period.length())
	r.Paid, r.Due, r.Failure, r.Next = r.Paid+1, nil, "", time.Time{}
	if r.Renews != "" {
		r.Next = r.Expires.Add(-renewAhead)
	}
	revenue := chain.Balance{Mint: paid.Shares[0].Mint, Units: paid.Shares[0].Units + paid.Shares[1].Units}
	return b.note(context.WithoutCancel(ctx), batch, r.Skill, event{At: time.Now(), Revenue: &revenue})
}

// renew is a subscription's job.
func (b *books) renew(ctx context.Context, claim *schedule.Claim) error {
	doc, err := stored.Get[record](ctx, b.db, claim.Job.ID)
	if err != nil {
		return err
	}
	taken := false
	r, err := b.update(ctx, doc.Value, func(r *record, batch *store.Batch) error {
		b.scheduler.Delete(batch, claim.Job)
		p := b.cfg.Plans[r.Skill]
		switch taken = false; {
		case !r.Next.Equal(claim.Job.At): // it was moved while this delivery was on its way
		case r.Due == nil && p.price(r.Renews) == 0:
			r.Renews, r.Next, r.Failure = "", time.Time{}, "its plan is no longer on offer"
		default:
			taken = true
			return b.take(r, p, true)
		}
		return nil
	})
	if err != nil || !taken {
		return err
	}
	if _, err := b.collect(ctx, r, 0); err != nil { // the record has its next job
		b.host.Logger().WarnContext(ctx, "a subscription is not renewed", "tenant", r.Tenant, "skill", r.Skill, "error", err)
	}
	return nil
}
