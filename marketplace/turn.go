package marketplace

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/peer"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/store/stored"
)

// turn is one actor's look at a record. If it has changed the record, that is stored with the batch.
type turn struct {
	*service
	*Request
	desk    Desk
	now     time.Time
	batch   *store.Batch
	changed bool
}

func (s *service) bookKey(tenant, id string) string { return s.space.Key("books", tenant, id) }

// take runs f on the record as it stands, again after a conflict. One that does not exist has Version 0.
func (s *service) take(ctx context.Context, d Desk, id string, f func(*turn) error) (Request, error) {
	var t turn
	err := stored.Update(ctx, s.store, func(batch *store.Batch) error {
		doc, err := stored.Get[Request](ctx, s.store, s.bookKey(d.scope.Tenant, id))
		if err != nil {
			return err
		}
		t = turn{service: s, Request: &doc.Value, desk: d, now: time.Now().UTC(), batch: batch}
		t.ID = id
		t.age(t.now)
		was, told := t.Status, t.news()
		if err := f(&t); err != nil || !t.changed {
			return err
		}
		return errors.Join(doc.Put(batch), t.index(was), t.notify(told))
	})
	if err != nil {
		return Request{}, err
	}
	if t.changed && s.host != nil {
		Changed.Notify(ctx, s.host.Hooks(), Change{d.scope.Tenant, d.actor, *t.Request})
	}
	return *t.Request, nil
}

func (t *turn) change() {
	if !t.changed {
		t.changed = true
		t.Version++
	}
}

// news is the last thing that a winner should have heard of.
func (t *turn) news() string {
	switch {
	case t.Winner == nil || t.Task != nil && !t.Task.Published:
		return ""
	case t.Status.Ended() || t.Status == Disputed:
		return fmt.Sprintf("The request %q is %s.", t.ID, t.Status)
	}
	return fmt.Sprintf("You have won %q, at %d.", t.ID, t.Winner.Price)
}

// notify tells a winner on another daemon of what somebody else has done.
func (t *turn) notify(told string) error {
	news := t.news()
	if news == "" || news == told || t.Winner.Bidder.Agent() == "" || t.wonBy(t.desk.actor) {
		return nil
	}
	if network, absent := t.network(); absent == nil { // or else the winner must ask
		return network.Tell(t.batch, t.Winner.Bidder.Agent(), t.ID, news)
	}
	return nil
}

func (t *turn) selects() bool {
	return t.desk.actor == t.Owner || slices.Contains(t.cfg.Selectors, t.desk.actor)
}

func (t *turn) oversees() bool {
	return t.selects() || t.desk.actor == peer.Self || t.desk.scope.Caller.Holds(identity.RoleRead) || slices.Contains(t.cfg.Resolvers, t.desk.actor)
}

// sees keeps what is not public from peers that have no part in it.
func (t *turn) sees() bool {
	return t.Version > 0 && (t.Public || t.desk.actor.Agent() == "" || t.oversees() || t.wonBy(t.desk.actor))
}

// view is the record without what is the parties' own.
func (t *turn) view() Request {
	r := *t.Request
	if t.desk.actor.Agent() != "" {
		r.Owner = "" // who asked on this daemon is no peer's business
	}
	if !t.oversees() && !t.wonBy(t.desk.actor) {
		if r.Proof, r.Dispute = "", ""; r.Winner != nil {
			r.Winner = &Bid{ID: r.Winner.ID, Bidder: r.Winner.Bidder, Status: BidAccepted, Offer: Offer{Price: r.Winner.Price, ETASeconds: r.Winner.ETASeconds}}
		}
	}
	return r
}
