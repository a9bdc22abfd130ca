package chat

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/agenc-go/agenc/core/channel"
	"github.com/agenc-go/agenc/core/command"
	"github.com/agenc-go/agenc/core/gateway"
	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/kernel/internal/panics"
)

var slash = regexp.MustCompile(`^\s*/([A-Za-z0-9_-]{0,32})(?:\s|$)`)

// messageKey gives the hub's own commands more of a message than a [command.Call] has.
type messageKey struct{}

// commandIn returns nil unless m gives a command that the agent has.
func (h *hub) commandIn(m *message) errand {
	said := slash.FindStringSubmatch(m.Text)
	if said == nil {
		return nil
	}
	name, args := strings.ToLower(said[1]), strings.TrimSpace(m.Text[len(said[0]):])
	if name == "" && args == "" {
		name = "help"
	}
	c, found := command.Commands.Of(h.host).Find(name)
	if !found {
		return nil
	}
	return func(ctx context.Context) (channel.Receipt, error) {
		if !c.Allows(m.Tenant, m.Caller) {
			return channel.Receipt{}, fmt.Errorf("%w: /%s takes the role %s", gateway.ErrForbidden, name, c.Role)
		}
		var receipt channel.Receipt
		err := panics.Contain(func() (err error) {
			receipt.Reply, err = c.Run(context.WithValue(ctx, messageKey{}, m), command.Call{Scope: m.scope(), Args: args, ReplyTo: m.address()})
			return err
		})
		return receipt, err
	}
}

type handler func(ctx context.Context, m *message, args string) (string, error)

func own(name, usage, summary string, f handler) command.Command {
	return command.Command{Name: name, Usage: usage, Summary: summary, Run: func(ctx context.Context, call command.Call) (string, error) {
		m, ok := ctx.Value(messageKey{}).(*message)
		if !ok {
			return "", errors.New("this command must be sent as a message")
		}
		return f(ctx, m, call.Args)
	}}
}

// changing keeps a command from changing everybody's conversation, unless an operator gives it.
func changing(f handler) handler {
	return func(ctx context.Context, m *message, args string) (string, error) {
		if m.shared() && !m.Caller.Holds(identity.RoleExecute) {
			return "", fmt.Errorf("%w: everyone shares this conversation, so that takes the role %s", gateway.ErrForbidden, identity.RoleExecute)
		}
		return f(ctx, m, args)
	}
}

func (h *hub) commands() []command.Command {
	return []command.Command{
		own("help", "", "List the commands", h.help),
		own("status", "", "Show who you are here, and what the agent is doing", h.status),
		own("new", "", "Begin a new conversation", changing(h.renew)),
		own("reset", "", "Clear this conversation, and keep its model", changing(h.reset)),
		own("restart", "", "The same as /reset", changing(h.reset)),
		own("stop", "", "Cancel what is running, and pause replies", changing(h.stop)),
		own("start", "", "Reply again after /stop", changing(h.resume)),
		own("compact", "", "Replace the older messages with a summary", changing(h.compact)),
		own("context", "", "Show how much of the model's window is in use", h.contextUse),
		own("model", "[NAME]", "Show or choose this conversation's model", h.switchModel),
		own("progress", "", "List the latest steps", h.showProgress),
		own("link", "[CODE | wallet ADDRESS | signed SIGNATURE]", "Join your accounts, or bind a Solana wallet", h.link),
		own("unlink", "[ACCOUNT]", "Part this account, or another of yours, from the rest", h.unlink),
	}
}

func (h *hub) help(_ context.Context, m *message, _ string) (string, error) {
	var lines []string
	for _, c := range command.Commands.Of(h.host).All {
		if c.Allows(m.Tenant, m.Caller) {
			lines = append(lines, fmt.Sprintf("- `%s`: %s", strings.TrimSpace("/"+c.Name+" "+c.Usage), c.Summary))
		}
	}
	slices.Sort(lines)
	return strings.Join(lines, "\n"), nil
}
