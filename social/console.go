package social

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/command"
	"github.com/agenc-go/agenc/core/gateway"
	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/store/stored"
)

func (m *Social) command() command.Command {
	return command.Command{Name: "mail", Summary: "List the latest messages with other agents", Role: identity.RoleRead, Run: func(ctx context.Context, _ command.Call) (string, error) {
		messages, err := m.Messages(ctx, Filter{})
		var text strings.Builder
		for _, message := range messages {
			fmt.Fprintf(&text, "    %s %s: %.200q\n", message.Direction, message.Peer, message.Text) // as code, so that it stays text
		}
		return cmp.Or(text.String(), "The mailbox is empty."), err
	}}
}

func (m *Social) panel() gateway.Panel {
	return gateway.Panel{
		Name: name, Title: "Peers", Role: identity.RoleRead,
		View: func(ctx context.Context, _ gateway.Login) (gateway.View, error) {
			return with(m, func(s *service) (gateway.View, error) { return s.view(ctx) })
		},
		Act: func(ctx context.Context, by gateway.Login, a gateway.Action) (_ string, err error) {
			if !by.Allows(identity.RoleExecute) {
				return "", fmt.Errorf("%w: it takes the role %s", gateway.ErrForbidden, identity.RoleExecute)
			}
			switch a.Name {
			case "spam":
				return "It is counted against its sender.", m.ReportSpam(ctx, a.Target)
			case "form":
				_, err = m.Form(ctx, chain.Address(a.Target))
				return "The team is formed.", err
			case "cancel":
				_, err = m.Cancel(ctx, chain.Address(a.Target))
				return "It is cancelled.", err
			}
			return "", ErrValidation.Because("the panel has no action %.80q", a.Name)
		},
	}
}

func (s *service) view(ctx context.Context) (gateway.View, error) {
	messages, err := s.messages(ctx, mostListed, func(Message) bool { return true })
	if err != nil {
		return gateway.View{}, err
	}
	mail := gateway.Section{Title: "Mailbox", Columns: []string{"Time", "Way", "Peer", "Thread", "Text"}}
	for _, m := range messages {
		row := gateway.Row{Cells: []string{m.Time.Format(time.DateTime), fmt.Sprintf("%s, %s", m.Direction, m.Mode), string(m.Peer), m.Thread, fmt.Sprintf("%.500s", m.Text)}}
		if m.Direction == In {
			row.Actions = []gateway.Action{{Name: "spam", Target: m.ID, Label: "Spam"}}
		}
		mail.Rows = append(mail.Rows, row)
	}
	ours, err := stored.List[Collaboration](ctx, s.store, s.space.Sub("collaborations"))
	calls := gateway.Section{Title: "Our calls for collaborators", Columns: []string{"Title", "Stage", "Members", "Contract"}}
	for _, doc := range ours {
		c := doc.Value
		c.age()
		row := gateway.Row{Cells: []string{c.Title, string(c.Stage), fmt.Sprintf("%d of %d", len(c.members()), c.Members), c.Contract}}
		if c.gathering() {
			row.Actions = []gateway.Action{{Name: "form", Target: string(c.ID), Label: "Form"}, {Name: "cancel", Target: string(c.ID), Label: "Cancel", Confirm: "Withdraw this call?"}}
		}
		calls.Rows = append(calls.Rows, row)
	}
	return gateway.View{Sections: []gateway.Section{mail, calls}}, err
}
