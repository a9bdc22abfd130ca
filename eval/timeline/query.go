package timeline

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/store/stored"
)

// Query selects entries. The zero Query is all of them.
type Query struct {
	Task    chain.Address   `json:"taskPda,omitempty"`
	Dispute chain.Address   `json:"disputePda,omitempty"`
	Actor   chain.Address   `json:"actorPubkey,omitempty"`
	Wallets []chain.Address `json:"walletSet,omitempty"` // one of them takes part
	Type    string          `json:"eventType,omitempty"` // an entry's Type or Name
	// Severity and Codes select by an entry's anomaly.
	Severity Severity  `json:"severity,omitempty"`
	Codes    []Code    `json:"anomalyCodes,omitempty"`
	FromSlot uint64    `json:"fromSlot,omitempty"`
	ToSlot   uint64    `json:"toSlot,omitempty"`
	Since    time.Time `json:"since,omitzero"`
	Until    time.Time `json:"until,omitzero"`
	// Offset and Limit choose a page. A Limit of 0 is all.
	Offset int `json:"offset,omitempty"`
	Limit  int `json:"limit,omitempty"`
}

func (q Query) matches(e Entry) bool {
	takesPart := func(who chain.Address) bool { return e.Actors[who] != "" }
	var anomaly Anomaly
	if e.Anomaly != nil {
		anomaly = *e.Anomaly
	}
	return (q.Dispute == "" || e.Dispute == q.Dispute) && (q.Type == "" || e.Type == q.Type || e.Name == q.Type) &&
		(q.Actor == "" || takesPart(q.Actor)) && (q.Wallets == nil || slices.ContainsFunc(q.Wallets, takesPart)) &&
		(q.Severity == "" || anomaly.Severity() == q.Severity) && (q.Codes == nil || slices.Contains(q.Codes, anomaly.Code)) &&
		e.Slot >= q.FromSlot && (q.ToSlot == 0 || e.Slot <= q.ToSlot) &&
		!e.Time.Before(q.Since) && (q.Until.IsZero() || e.Time.Before(q.Until))
}

// Query yields entries in the chain's order. An error is the last element.
func (t *Timeline) Query(ctx context.Context, q Query) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		var slot []Entry // whose keys are not in the chain's order
		matched := 0
		flush := func() bool {
			slices.SortFunc(slot, func(a, b Entry) int { return compare(a.Event, b.Event) })
			for _, e := range slot {
				if matched++; matched > q.Offset && (!yield(e, nil) || matched == q.Offset+q.Limit) {
					return false
				}
			}
			slot = slot[:0]
			return true
		}
		for doc, err := range t.candidates(ctx, q) {
			var e Entry
			if err == nil {
				e, err = t.decode(doc)
			}
			switch {
			case errors.Is(err, store.ErrNotFound): // pruned meanwhile
			case err != nil:
				yield(Entry{}, err)
				return
			case len(slot) > 0 && slot[0].Slot != e.Slot && !flush():
				return
			case q.matches(e):
				slot = append(slot, e)
			}
		}
		flush()
	}
}

func (t *Timeline) candidates(ctx context.Context, q Query) iter.Seq2[store.Document, error] {
	if q.Task == "" {
		r := t.entries.All()
		if r.After = t.entries.Key(fmt.Sprintf("%020d", q.FromSlot)); q.ToSlot > 0 {
			r.Before = t.entries.Key(fmt.Sprintf("%020dz", q.ToSlot))
		}
		return store.Documents(ctx, t.db, r)
	}
	return func(yield func(store.Document, error) bool) {
		doc, err := stored.Get[task](ctx, t.db, t.tasks.Key(string(q.Task)))
		if err != nil {
			yield(store.Document{}, err)
		}
		for _, own := range doc.Value.Entries {
			if !yield(t.db.Get(ctx, t.entries.Key(own))) {
				return
			}
		}
	}
}
