package timeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/store/stored"
	"github.com/agenc-go/agenc/eval/internal/canon"
)

const maxIncident = 100_000 // events

// Incident is a case: what a query finds, and how far the looking into it has come.
type Incident struct {
	// ID follows from the query, so the same question opens the same case.
	ID string `json:"id"`
	// Status is open, investigating, resolved or archived.
	Status      string                   `json:"status"`
	Query       Query                    `json:"query"`
	FromSlot    uint64                   `json:"fromSlot"`
	ToSlot      uint64                   `json:"toSlot"`
	Transitions []Transition             `json:"transitions,omitempty"`
	Anomalies   []Anomaly                `json:"anomalies,omitempty"`
	Actors      map[chain.Address]string `json:"actors,omitempty"`
	Entries     []Entry                  `json:"-"`
}

// Transition is a step of a task. From is empty for the first in the case.
type Transition struct {
	Task chain.Address `json:"task"`
	Slot uint64        `json:"slot"`
	From string        `json:"from,omitempty"`
	To   string        `json:"to"`
}

// Incident gathers the case for a query. A status that is not empty is stored as its new one.
func (t *Timeline) Incident(ctx context.Context, q Query, status string) (*Incident, error) {
	c := &Incident{ID: canon.Hash(q)[:16], Query: q, Actors: map[chain.Address]string{}}
	if err := oneOf(&c.Status, cmp.Or(status, "open"), "open", "investigating", "resolved", "archived"); err != nil {
		return nil, fmt.Errorf("the status %.40q: %w", status, err)
	}
	last := map[chain.Address]string{}
	for e, err := range t.Query(ctx, q) {
		if err != nil {
			return nil, err
		}
		if c.add(e, last); len(c.Entries) > maxIncident {
			return nil, fmt.Errorf("the query finds over %d events: narrow it with slotRange", maxIncident)
		}
	}
	if len(c.Entries) == 0 {
		return nil, errors.New("the query finds no event: has the backfill come so far?")
	}
	err := stored.Change(ctx, t.db, t.incidents.Key(c.ID), func(kept *string) {
		*kept = cmp.Or(status, *kept, "open")
		c.Status = *kept
	})
	return c, err
}

func (c *Incident) add(e Entry, last map[chain.Address]string) {
	c.Entries, c.FromSlot, c.ToSlot = append(c.Entries, e), cmp.Or(c.FromSlot, e.Slot), e.Slot
	if _, moving := moves[e.Name]; moving && e.Task != "" {
		c.Transitions, last[e.Task] = append(c.Transitions, Transition{e.Task, e.Slot, last[e.Task], e.Type}), e.Type
	}
	if e.Anomaly != nil {
		c.Anomalies = append(c.Anomalies, *e.Anomaly)
	}
	for who, role := range e.Actors {
		if c.Actors[who] == "" || role != "participant" {
			c.Actors[who] = role
		}
	}
}
