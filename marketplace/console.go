package marketplace

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/agenc-go/agenc/core/command"
	"github.com/agenc-go/agenc/core/gateway"
	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/store/stored"
)

const mostShown = 20

func (r Request) budget() string {
	if r.Need.Mint == "" {
		return fmt.Sprintf("%d lamports", r.Need.Budget)
	}
	return fmt.Sprintf("%d units of %s", r.Need.Budget, r.Need.Mint)
}

func (m *Market) command() command.Command {
	return command.Command{Name: "market", Summary: "List the latest requests for services", Run: func(ctx context.Context, call command.Call) (string, error) {
		requests, err := m.For(call.Scope).latest(ctx, mostShown)
		var text strings.Builder
		for _, r := range requests {
			fmt.Fprintf(&text, "    %s: %q is %s, with %d bids, for up to %s\n", r.ID, r.Need.Title, r.Status, r.Bids, r.budget()) // as code, so that it stays text
		}
		return cmp.Or(text.String(), "There are no requests."), err
	}}
}

func (m *Market) panel() gateway.Panel {
	desk := func(by gateway.Login) Desk { return m.For(identity.Scope{Tenant: by.Tenant, Caller: by.Caller}) }
	return gateway.Panel{
		Name: name, Title: "Marketplace",
		View: func(ctx context.Context, by gateway.Login) (view gateway.View, _ error) {
			s, err := m.service()
			if err != nil {
				return view, err
			}
			if view.Sections, err = desk(by).sections(ctx, s); err != nil || s.cfg.Bidder == nil || !by.Allows(identity.RoleRead) {
				return view, err
			}
			bidding, err := s.bidderSection(ctx)
			view.Sections = append(view.Sections, bidding)
			return view, err
		},
		Act: func(ctx context.Context, by gateway.Login, a gateway.Action) (_ string, err error) {
			var r Request
			switch id, bid, _ := strings.Cut(a.Target, "/"); a.Name {
			case "accept":
				r, err = desk(by).Accept(ctx, id, bid)
			case "complete":
				r, err = desk(by).Complete(ctx, id)
			case "cancel":
				r, err = desk(by).Cancel(ctx, id)
			default:
				err = ErrValidation.Because("the panel has no action %.80q", a.Name)
			}
			return fmt.Sprintf("It is %s. %s", r.Status, r.Payment), err
		},
	}
}

func (d Desk) sections(ctx context.Context, s *service) ([]gateway.Section, error) {
	requests, err := d.latest(ctx, mostShown)
	if err != nil || len(requests) == 0 {
		return []gateway.Section{{Text: "There are no requests."}}, err
	}
	sections := make([]gateway.Section, len(requests))
	for i, r := range requests {
		bids, err := (&turn{service: s, Request: &r, desk: d, now: time.Now()}).visibleBids(ctx, none{})
		if err != nil {
			return nil, err
		}
		sections[i] = r.section(bids[:min(len(bids), mostShown)], r.Owner == d.actor)
	}
	return sections, nil
}

func (r Request) section(bids []Bid, own bool) gateway.Section {
	s := gateway.Section{Title: r.Need.Title, Text: r.Need.Description, Code: r.Proof, Facts: []gateway.Fact{
		{Name: "Request", Value: r.ID}, {Name: "Status", Value: string(r.Status)}, {Name: "Requester", Value: string(r.Owner)},
		{Name: "Budget", Value: r.budget()}, {Name: "Bids", Value: fmt.Sprint(r.Bids)}, {Name: "Payment", Value: r.Payment},
	}}
	for _, b := range bids {
		s.Columns = []string{"Bidder", "Price", "Time", "Status", "Proposal"}
		row := gateway.Row{Cells: []string{string(b.Bidder), fmt.Sprint(b.Price), (time.Duration(b.ETASeconds) * time.Second).String(), string(b.Status), b.Proposal}}
		if own && b.Status == BidActive {
			row.Actions = []gateway.Action{{Name: "accept", Target: r.ID + "/" + b.ID, Label: "Accept", Confirm: "Award the request to this bid?"}}
		}
		s.Rows = append(s.Rows, row)
	}
	switch {
	case own && r.Status == Delivered:
		s.Actions = []gateway.Action{{Name: "complete", Target: r.ID, Label: "Complete", Confirm: "Accept this delivery? With escrow, that pays."}}
	case own && r.Status.in(Opened, Bidding, Awarded):
		s.Actions = []gateway.Action{{Name: "cancel", Target: r.ID, Label: "Cancel", Confirm: "Cancel this request?"}}
	}
	return s
}

func (s *service) bidderSection(ctx context.Context) (gateway.Section, error) {
	section := gateway.Section{Title: "Our automatic bids", Columns: []string{"Host", "Request", "Price", "Since", "Delivered"}}
	open, err := stored.List[commitment](ctx, s.store, s.commitments())
	for _, doc := range open {
		c := doc.Value
		section.Rows = append(section.Rows, gateway.Row{Cells: []string{string(c.Host), c.Request, fmt.Sprint(c.Offer.Price), c.Made.UTC().Format(time.DateTime), fmt.Sprint(c.Delivered)}})
	}
	return section, err
}
