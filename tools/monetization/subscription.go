package monetization

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/schedule"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/store/stored"
)

// State is where a subscription stands.
type State string

// The states.
const (
	Trial     State = "trial"
	Active    State = "active"
	Cancelled State = "cancelled" // usable until it expires
	Expired   State = "expired"   // or never begun
)

// Subscription is a tenant's right to a skill.
type Subscription struct {
	Tenant  string    `json:"tenant"`
	Skill   string    `json:"skill"`
	State   State     `json:"state,omitempty"`
	Expires time.Time `json:"expires,omitzero"`
	// Renews is the period that is bought next, if any.
	Renews Period `json:"renews,omitempty"`
	// Paid counts the periods that have been paid for.
	Paid int `json:"paid"`
	// Failure says why the last charge has not gone through.
	Failure string `json:"failure,omitempty"`
}

// record is a subscription in the Store, where it has no State: that follows from the time.
type record struct {
	Subscription
	Due  *charge   `json:"due,omitempty"`
	Next time.Time `json:"next,omitzero"` // when its one job is due
}

func (r *record) view() Subscription {
	s := r.Subscription
	switch {
	case !time.Now().Before(s.Expires):
		s.State = Expired
	case s.Paid == 0:
		s.State = Trial
	case s.Renews == "":
		s.State = Cancelled
	default:
		s.State = Active
	}
	return s
}

// blank returns the record of a tenant that has never subscribed.
func (b *books) blank(tenant, skill string) (record, Plan, error) {
	skill, p, err := b.plan(skill)
	return record{Subscription: Subscription{Tenant: cmp.Or(tenant, identity.DefaultTenant), Skill: skill}}, p, err
}

func (b *books) key(r record) string { return b.space.Key("subscriptions", r.Tenant, r.Skill) }

func (b *books) subscription(ctx context.Context, tenant, skill string) (Subscription, error) {
	r, _, err := b.blank(tenant, skill)
	if err != nil {
		return r.view(), err
	}
	doc, err := b.load(ctx, r)
	return doc.Value.view(), err
}

func (b *books) startTrial(ctx context.Context, tenant, skill string) (Subscription, error) {
	r, p, err := b.blank(tenant, skill)
	if err != nil {
		return r.view(), err
	}
	r, err = b.update(ctx, r, func(r *record, _ *store.Batch) error {
		switch {
		case p.Trial == 0:
			return fmt.Errorf("%w: the skill %s has no trial", ErrNoPlan, r.Skill)
		case r.view().State == Trial:
		case !r.Expires.IsZero() || r.Due != nil:
			return ErrTrialUsed
		default:
			r.Expires = time.Now().Add(p.Trial)
		}
		return nil
	})
	return r.view(), err
}

func (b *books) subscribe(ctx context.Context, tenant, skill string, period Period, reserved uint64) (Subscription, error) {
	r, p, err := b.blank(tenant, skill)
	if err == nil && p.price(period) == 0 {
		err = fmt.Errorf("%w: the skill %s has no %q price", ErrNoPlan, r.Skill, period)
	}
	if err != nil {
		return r.view(), err
	}
	r, err = b.update(ctx, r, func(r *record, _ *store.Batch) error {
		r.Renews = period
		if state := r.view().State; r.Due == nil && (state == Active || state == Cancelled) {
			r.Next = r.Expires.Add(-renewAhead)
			return nil
		}
		return b.take(r, p, false)
	})
	if err == nil && r.Due != nil {
		r, err = b.collect(ctx, r, reserved)
	}
	return r.view(), err
}

func (b *books) cancel(ctx context.Context, tenant, skill string) (Subscription, error) {
	r, _, err := b.blank(tenant, skill)
	if err != nil {
		return r.view(), err
	}
	r, err = b.update(ctx, r, func(r *record, _ *store.Batch) error {
		if r.Renews = ""; r.Due == nil {
			r.Next = time.Time{}
		}
		return nil
	})
	return r.view(), err
}

// load returns the stored record with r's key, or else r.
func (b *books) load(ctx context.Context, r record) (stored.Doc[record], error) {
	doc, err := stored.Get[record](ctx, b.db, b.key(r))
	if !doc.Exists() {
		doc.Value = r
	}
	return doc, err
}

// update changes the record with of's key, and moves its job in the same batch. Of two that race, one starts again.
func (b *books) update(ctx context.Context, of record, change func(*record, *store.Batch) error) (record, error) {
	var before, after record
	err := stored.Update(ctx, b.db, func(batch *store.Batch) error {
		doc, err := b.load(ctx, of)
		if before = doc.Value; err == nil {
			err = change(&doc.Value, batch)
		}
		if err != nil {
			return err
		}
		if !before.Next.IsZero() {
			b.scheduler.Delete(batch, b.job(before))
		}
		if after = doc.Value; !after.Next.IsZero() {
			b.scheduler.Put(batch, b.job(after))
		}
		return doc.Put(batch)
	})
	if err != nil {
		return before, err
	}
	return after, nil
}

func (b *books) job(r record) schedule.Job {
	return schedule.Job{Kind: renewalJob, ID: b.key(r), At: r.Next}
}
