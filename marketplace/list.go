package marketplace

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/peer"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/store/stored"
)

const (
	listKind   = "list"
	pageSize   = 20
	mostSifted = 500 // for one page, however few match
)

// Filter selects requests. The zero Filter selects all.
type Filter struct {
	Status    []Status   `json:"status,omitempty" jsonschema:"any of open, bidding, awarded, active, delivered, completed, cancelled, disputed, resolved"`
	Requester peer.Actor `json:"requester,omitempty"`
	// Capabilities keeps the requests that someone with these could do.
	Capabilities chain.Capabilities `json:"capabilities,omitempty" jsonschema:"only those that need no more than these"`
	MinBudget    uint64             `json:"minBudget,omitempty,string"`
	MaxBudget    uint64             `json:"maxBudget,omitempty,string"`
	After        string             `json:"after,omitempty" jsonschema:"the next of the page before"`
}

func (f Filter) matches(r *Request) bool {
	return (len(f.Status) == 0 || r.Status.in(f.Status...)) && (f.Requester == "" || f.Requester == r.Owner) &&
		(f.Capabilities == 0 || f.Capabilities.Has(r.Need.Capabilities)) && r.Need.Budget >= f.MinBudget && (f.MaxBudget == 0 || r.Need.Budget <= f.MaxBudget)
}

// Page is at most 20 requests, oldest first. While it has a Next there may be more, even after an empty one.
type Page struct {
	Requests []Request `json:"requests"`
	Next     string    `json:"next,omitempty"`
}

// The indexes of requests. Bidders ask often for the second, which so does not grow with history.
const allRequests, openRequests = "all", "open"

func (s *service) indexOf(tenant, which string) store.Space {
	return s.space.Sub("index", tenant, which)
}

func (t *turn) place(which string) string {
	return t.indexOf(t.desk.scope.Tenant, which).Key(t.Opened.Format("20060102T150405.000000000") + "." + chain.HashOf([]byte(t.ID)).String()[:16]) // a cursor must not name a private request
}

func (t *turn) index(was Status) (err error) {
	if was == "" && t.Status != "" {
		err = stored.Unread(t.place(allRequests), t.ID).Put(t.batch)
	}
	switch before, after := was.in(Opened, Bidding), t.Status.in(Opened, Bidding); {
	case after && !before:
		err = errors.Join(err, stored.Unread(t.place(openRequests), t.ID).Put(t.batch))
	case before && !after:
		t.batch.Delete(t.place(openRequests), store.AnyVersion)
	}
	return err
}

// Requests lists a page. Those with escrow are as the chain was last read.
func (d Desk) Requests(ctx context.Context, f Filter) (page Page, _ error) {
	s, err := d.market.service()
	if err != nil {
		return page, err
	}
	if i := slices.IndexFunc(f.Status, func(s Status) bool { return !s.Ended() && !s.in(Opened, Bidding, Awarded, Active, Delivered, Disputed) }); i >= 0 {
		return page, ErrValidation.Because("%.80q is no status of a request", f.Status[i])
	}
	if d.host != "" {
		err = d.Once("").ask(ctx, s, listKind, f, &page)
		return page, err
	}
	which := allRequests
	if len(f.Status) > 0 && !slices.ContainsFunc(f.Status, func(s Status) bool { return !s.in(Opened, Bidding) }) {
		which = openRequests
	}
	index := string(s.indexOf(d.scope.Tenant, which))
	page.Requests = []Request{}
	sifted, last := 0, ""
	for entry, err := range stored.All[string](ctx, s.store, store.Range{Prefix: index, After: index + f.After}) {
		if err != nil || len(page.Requests) == pageSize || sifted == mostSifted {
			page.Next = last
			return page, err
		}
		sifted, last = sifted+1, strings.TrimPrefix(entry.Key, index)
		if _, err := s.take(ctx, d, entry.Value, func(t *turn) error {
			if t.sees() && f.matches(t.Request) {
				page.Requests = append(page.Requests, t.view())
			}
			if which == openRequests && t.Task == nil && t.Status == Cancelled { // by its deadline, which no write has followed
				t.batch.Delete(entry.Key, store.AnyVersion)
			}
			return nil
		}); err != nil {
			return Page{}, err
		}
	}
	return page, nil
}

// latest returns the newest requests that have not ended, and then some that have.
func (d Desk) latest(ctx context.Context, most int) (shown []Request, _ error) {
	for f := (Filter{}); ; {
		page, err := d.Requests(ctx, f)
		shown = append(shown, page.Requests...)
		slices.SortStableFunc(shown, func(a, b Request) int { return cmp.Or(cmp.Compare(ended(a), ended(b)), b.Opened.Compare(a.Opened)) })
		if shown, f.After = shown[:min(len(shown), most)], page.Next; err != nil || page.Next == "" {
			return shown, err
		}
	}
}

func ended(r Request) int {
	if r.Status.Ended() {
		return 1
	}
	return 0
}
