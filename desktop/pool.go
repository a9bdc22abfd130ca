package desktop

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/core/store/stored"
)

const keptEnded = 16

var errNone = fmt.Errorf("%w: you have no such desktop running", run.ErrNotFound)

// pool is one document, so that two processes cannot both take the last place, or serve one conversation twice.
type pool struct {
	Live  []record  `json:"live,omitempty"`
	Ended []Desktop `json:"ended,omitempty"` // the latest first
}

type record struct {
	Desktop
	Token string `json:"token"`
	// Terms stand for what it was allowed when it was made.
	Terms string `json:"terms"`
	// Tended is renewed by the process that starts or restarts it.
	Tended time.Time `json:"tended,omitzero"`
	Exits  int64     `json:"exits,omitempty"` // the last of the guest's that has been announced
}

func (p *pool) find(match func(record) bool) *record {
	if i := slices.IndexFunc(p.Live, match); i >= 0 {
		return &p.Live[i]
	}
	return nil
}

func (p *pool) byID(id string) *record { return p.find(func(r record) bool { return r.ID == id }) }

func (p *pool) serving(scope identity.Scope) *record {
	return p.find(func(r record) bool { return r.State != Stopping && r.serves(scope) })
}

func (p *pool) detach(tenant, session string) {
	for i, r := range p.Live {
		if r.Tenant == tenant {
			p.Live[i].Sessions = slices.DeleteFunc(r.Sessions, func(s string) bool { return s == session })
		}
	}
}

func (p *pool) end(id string, state State, reason string) Desktop {
	r := p.byID(id)
	if r == nil {
		return Desktop{}
	}
	r.State, r.Reason = state, reason
	p.Ended = append([]Desktop{r.Desktop}, p.Ended[:min(len(p.Ended), keptEnded-1)]...)
	p.Live = slices.DeleteFunc(p.Live, func(r record) bool { return r.ID == id })
	return p.Ended[0]
}

func (m *manager) read(ctx context.Context) (pool, error) {
	doc, err := stored.Get[pool](ctx, m.db, m.key)
	return doc.Value, err
}

// change may call f more than once.
func (m *manager) change(ctx context.Context, f func(*pool)) error {
	return stored.Change(ctx, m.db, m.key, f)
}

// update changes a desktop that has not begun to stop.
func (m *manager) update(ctx context.Context, id string, f func(*record)) error {
	var found bool
	err := m.change(ctx, func(p *pool) {
		r := p.byID(id)
		if found = r != nil && r.State != Stopping; found {
			f(r)
		}
	})
	if err == nil && !found {
		return fmt.Errorf("%w: the desktop %s has been stopped", run.ErrNotFound, id)
	}
	return err
}

func (m *manager) mark(ctx context.Context, id string, state State, reason string) error {
	return m.update(ctx, id, func(r *record) { r.State, r.Reason = state, reason })
}
