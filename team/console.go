package team

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/agenc-go/agenc/core/command"
	"github.com/agenc-go/agenc/core/gateway"
	"github.com/agenc-go/agenc/core/identity"
)

func (c Contract) payoutInWords() string {
	switch p := c.Payout; {
	case c.Launch != nil:
		return spell(c.Launch.Reward, c.Launch.Mint) + ", through tasks on the chain"
	case p == nil:
		return "not final"
	case p.Owed() > 0:
		return spell(p.Owed(), p.Mint) + " owed"
	default:
		return spell(p.Total-p.Unallocated, p.Mint) + " settled"
	}
}

func (t *Teams) command() command.Command {
	return command.Command{Name: "teams", Summary: "List your team contracts", Run: func(ctx context.Context, call command.Call) (string, error) {
		list, err := t.For(call.Scope).summaries(ctx, "")
		var text strings.Builder
		for _, c := range list {
			fmt.Fprintf(&text, "    %s: %s, %d members, payout %s\n", c.ID, c.Status, c.Members, c.Payout)
		}
		return cmp.Or(text.String(), "There are no team contracts."), err
	}}
}

func (t *Teams) panel() gateway.Panel {
	desk := func(by gateway.Login) Desk { return t.For(identity.Scope{Tenant: by.Tenant, Caller: by.Caller}) }
	return gateway.Panel{
		Name: "teams", Title: "Teams",
		View: func(ctx context.Context, by gateway.Login) (view gateway.View, _ error) {
			d := desk(by)
			contracts, err := d.Contracts(ctx, "")
			for _, c := range contracts {
				view.Sections = append(view.Sections, c.section(c.Creator == d.actor))
			}
			switch len(contracts) {
			case 0:
				view.Sections = []gateway.Section{{Text: "There are no team contracts."}}
			case PageSize:
				view.Sections = append(view.Sections, gateway.Section{Text: `"agenc team list" has any others.`})
			}
			return view, err
		},
		Act: func(ctx context.Context, by gateway.Login, a gateway.Action) (_ string, err error) {
			switch a.Name {
			case "start":
				_, err = desk(by).Start(ctx, a.Target)
				return "It has started.", err
			case "cancel":
				_, err = desk(by).Cancel(ctx, a.Target, "in the console")
				return "It is cancelled.", err
			}
			return "", ErrValidation.Because("the panel has no action %.80q", a.Name)
		},
	}
}

func (c Contract) section(own bool) gateway.Section {
	s := gateway.Section{
		Title: c.ID, Text: c.Template.Title, Columns: []string{"Member", "Roles", "Wallet", "Share"},
		Facts: []gateway.Fact{{Name: "Status", Value: string(c.Status)}, {Name: "Creator", Value: string(c.Creator)}, {Name: "Payout", Value: c.payoutInWords()}},
	}
	for i, checkpoint := range c.Template.Checkpoints {
		step := c.Steps[i]
		s.Graph = append(s.Graph, gateway.Node{ID: checkpoint.ID, Label: checkpoint.Label, State: string(step.Status), After: checkpoint.After})
		if step.Outsider != "" {
			s.Facts = append(s.Facts, gateway.Fact{Name: checkpoint.ID, Value: "completed by no member of its role: " + step.Outsider})
		} else if step.Reason != "" {
			s.Facts = append(s.Facts, gateway.Fact{Name: checkpoint.ID, Value: step.Reason})
		}
	}
	shares := map[string]string{}
	if c.Payout != nil {
		for _, share := range c.Payout.Members {
			shares[share.Member] = spell(share.Amount, c.Payout.Mint)
		}
	}
	for _, m := range c.Members {
		s.Rows = append(s.Rows, gateway.Row{Cells: []string{m.ID, strings.Join(m.Roles, ", "), string(m.Wallet), shares[m.ID]}})
	}
	if own && c.Status == Draft {
		s.Actions = append(s.Actions, gateway.Action{Name: "start", Target: c.ID, Label: "Start"})
	}
	if own && (c.Status == Draft || c.Status == Active) {
		s.Actions = append(s.Actions, gateway.Action{Name: "cancel", Target: c.ID, Label: "Cancel", Confirm: "Cancel this contract, without a payout?"})
	}
	return s
}
