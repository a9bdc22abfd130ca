package background

import (
	"context"
	"fmt"
	"slices"

	"github.com/agenc-go/agenc/core/gateway"
	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/store/stored"
)

// admits reports whether by owns r, or has role. Anonymous callers are told apart by their conversations.
func (r Run) admits(by identity.Scope, role string) bool {
	owns := by.Caller.ID == r.Owner.Caller.ID && (by.Caller.ID != "" || by.Session == r.Owner.Session)
	return owns || by.Caller.Holds(role)
}

// find returns a run on which by may use role.
func (r *Runs) find(ctx context.Context, by identity.Scope, id, role string) (*service, *record, error) {
	s, err := r.live.Get(name)
	if err != nil {
		return nil, nil, err
	}
	doc, err := s.load(ctx, ref{tenantOf(by), id})
	switch {
	case err != nil:
		return nil, nil, err
	case !doc.Value.admits(by, identity.RoleRead):
		return nil, nil, notFound(id)
	case !doc.Value.admits(by, role):
		return nil, nil, fmt.Errorf("%w: another's run takes the role %s", gateway.ErrForbidden, role)
	}
	return s, &doc.Value, nil
}

// Get returns a run.
func (r *Runs) Get(ctx context.Context, by identity.Scope, id string) (Run, error) {
	_, found, err := r.find(ctx, by, id, identity.RoleRead)
	if err != nil {
		return Run{}, err
	}
	return found.Run, nil
}

// Wait returns a run once it is [Run.AtRest]: over, blocked or paused. Ending ctx stops nothing.
func (r *Runs) Wait(ctx context.Context, by identity.Scope, id string) (Run, error) {
	s, found, err := r.find(ctx, by, id, identity.RoleRead)
	if err == nil {
		found, err = s.until(ctx, found.ref(), (*record).AtRest)
	}
	if err != nil {
		return Run{}, err
	}
	return found.Run, nil
}

// List returns the runs that by may see, newest first.
func (r *Runs) List(ctx context.Context, by identity.Scope) (runs []Run, _ error) {
	s, err := r.live.Get(name)
	if err != nil {
		return nil, err
	}
	for doc, err := range store.Documents(ctx, s.store, s.space.Sub("runs", tenantOf(by)).All()) {
		if err != nil {
			return nil, err
		}
		if found, err := stored.Decode[record](doc.Key, doc.Value); err != nil {
			s.host.Logger().WarnContext(ctx, "a background run is left out of a listing", "error", err)
		} else if found.admits(by, identity.RoleRead) {
			runs = append(runs, found.Run)
		}
	}
	slices.SortFunc(runs, func(a, b Run) int { return b.Started.Compare(a.Started) })
	return runs, nil
}

// Events returns a run's log after the event with that Seq. The last 1,000 are kept.
func (r *Runs) Events(ctx context.Context, by identity.Scope, id string, after int64) (events []Event, _ error) {
	s, found, err := r.find(ctx, by, id, identity.RoleRead)
	if err != nil {
		return nil, err
	}
	for rec, err := range store.Records(ctx, s.store, s.log(found.ref()), store.Span{After: max(after, 0)}) {
		var event Event
		if err == nil {
			event, err = stored.Decode[Event](s.log(found.ref()), rec.Data)
		}
		if err != nil {
			return nil, err
		}
		events = append(events, event)
	}
	return events, nil
}
