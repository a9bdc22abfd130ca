package team

import (
	"context"
	"fmt"
	"strings"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/tool"
)

// The arguments of the tools.
type (
	reference struct {
		ID string `json:"id" jsonschema:"the contract's id"`
	}
	hosted struct {
		reference
		Host string `json:"host,omitempty" jsonschema:"the agent whose daemon keeps the contract, if it is not ours"`
	}
	listing struct {
		After string `json:"after,omitempty" jsonschema:"the last id of the page before"`
	}
	creation struct {
		reference
		Template Template `json:"template"`
	}
	joining struct {
		reference
		Joining
	}
	naming struct {
		reference
		Member string `json:"member"`
	}
	assigning struct {
		naming
		Role string `json:"role"`
	}
	addressing struct {
		reference
		Wallet chain.Address `json:"wallet"`
	}
	cancelling struct {
		reference
		Reason string `json:"reason,omitempty"`
	}
	completing struct {
		hosted
		Checkpoint string `json:"checkpoint"`
		Digest     string `json:"digest,omitempty" jsonschema:"a hash of the output"`
	}
	failing struct {
		hosted
		Checkpoint string `json:"checkpoint"`
		Reason     string `json:"reason"`
	}
	amount struct {
		reference
		Total uint64        `json:"total,string" jsonschema:"in base units"`
		Mint  chain.Address `json:"mint,omitempty" jsonschema:"the token; leave it out for SOL"`
	}
	launching struct {
		reference
		Terms
	}
	summary struct {
		ID      string `json:"id"`
		Title   string `json:"title"`
		Status  Status `json:"status"`
		Members int    `json:"members"`
		Payout  string `json:"payout"`
	}
)

func lamports(units uint64, mint chain.Address) uint64 {
	if mint != "" {
		return 0
	}
	return units
}

// at makes a tool that works at its caller's desk.
func at[In, Out any](t *Teams, verb, description string, f func(context.Context, Desk, In) (Out, error)) tool.Func[In] {
	made := tool.New(name+"_"+verb, description, func(ctx context.Context, in In) (Out, error) {
		return f(ctx, t.For(tool.CallFrom(ctx).Scope), in)
	}).Class(tool.Reversible).Idempotent().Family(name)
	if t.cfg.NoTools {
		return made.Hidden()
	}
	return made
}

// reporter is a [Desk] or a [Remote].
type reporter interface {
	Contract(ctx context.Context, id string) (Contract, error)
	Complete(ctx context.Context, id, checkpoint, digest string) (Contract, error)
	Fail(ctx context.Context, id, checkpoint, reason string) (Contract, error)
}

func (h hosted) do(d Desk, f func(reporter) (Contract, error)) (Contract, error) {
	switch {
	case h.Host == "":
		return f(d)
	case d.scope.Tenant != identity.DefaultTenant:
		return Contract{}, ErrAuthorization.Because("only the default tenant speaks for the agent to its peers")
	}
	return f(d.teams.At(h.Host))
}

// Tools returns those that the module adds to its agent.
func (t *Teams) Tools() []tool.Tool {
	return []tool.Tool{
		at(t, "create", "Draft a team contract: its roles, checkpoints and shares.", func(ctx context.Context, d Desk, in creation) (Contract, error) {
			return d.Create(ctx, in.ID, in.Template)
		}),
		at(t, "list", "List team contracts.", func(ctx context.Context, d Desk, in listing) ([]summary, error) {
			return d.summaries(ctx, in.After)
		}).ReadOnly(),
		at(t, "get", "Show a team contract.", func(ctx context.Context, d Desk, in hosted) (Contract, error) {
			return in.do(d, func(r reporter) (Contract, error) { return r.Contract(ctx, in.ID) })
		}).ReadOnly().Poll(),
		at(t, "join", "Join a draft team contract, with any roles.", func(ctx context.Context, d Desk, in joining) (Contract, error) {
			return d.Join(ctx, in.ID, in.Joining)
		}),
		at(t, "leave", "Leave a draft team contract.", func(ctx context.Context, d Desk, in reference) (Contract, error) {
			return d.Leave(ctx, in.ID)
		}),
		at(t, "dismiss", "Take a member out of your draft team contract.", func(ctx context.Context, d Desk, in naming) (Contract, error) {
			return d.Dismiss(ctx, in.ID, in.Member)
		}),
		at(t, "assign", "Give a member of your draft team contract a role.", func(ctx context.Context, d Desk, in assigning) (Contract, error) {
			return d.Assign(ctx, in.ID, in.Member, in.Role)
		}),
		at(t, "set_wallet", "Say where you are paid, if you joined a team without a wallet.", func(ctx context.Context, d Desk, in addressing) (Contract, error) {
			return d.SetWallet(ctx, in.ID, in.Wallet)
		}).NeedsApproval(),
		at(t, "start", "Start your team contract, once its roles are filled.", func(ctx context.Context, d Desk, in reference) (Contract, error) {
			return d.Start(ctx, in.ID)
		}),
		at(t, "complete", "Report that a checkpoint of your role is done.", func(ctx context.Context, d Desk, in completing) (Contract, error) {
			return in.do(d, func(r reporter) (Contract, error) { return r.Complete(ctx, in.ID, in.Checkpoint, in.Digest) })
		}).NeedsApproval(),
		at(t, "fail", "Report that a checkpoint of your role cannot be done.", func(ctx context.Context, d Desk, in failing) (Contract, error) {
			return in.do(d, func(r reporter) (Contract, error) { return r.Fail(ctx, in.ID, in.Checkpoint, in.Reason) })
		}).Class(tool.Destructive).NeedsApproval(),
		at(t, "cancel", "Cancel your team contract, without a payout.", func(ctx context.Context, d Desk, in cancelling) (Contract, error) {
			return d.Cancel(ctx, in.ID, in.Reason)
		}).Class(tool.Destructive).NeedsApproval(),
		at(t, "preview", "Show how a total would be shared in a team as things stand.", func(ctx context.Context, d Desk, in amount) (Payout, error) {
			c, err := d.Contract(ctx, in.ID)
			p := c.Divide(in.Total)
			p.Mint = in.Mint
			return p, err
		}).ReadOnly(),
		at(t, "finalize", "Fix the payout of your ended team contract, for good. Nothing is paid yet.", func(ctx context.Context, d Desk, in amount) (Payout, error) {
			return d.Finalize(ctx, in.ID, in.Total, in.Mint)
		}).Class(tool.Destructive).NeedsApproval(),
		at(t, "settle", "Pay the members of your team. Give the final payout's total and mint.", settleTool).
			Touches(func(in amount) (tool.Footprint, error) {
				return tool.Footprint{Lamports: lamports(in.Total, in.Mint)}, nil
			}).
			Previews(t.payees).Class(tool.Financial).NeedsApproval(),
		at(t, "launch", "Post your active team contract's checkpoints as paid, public tasks.", func(ctx context.Context, d Desk, in launching) (Contract, error) {
			return d.launch(ctx, in.ID, in.Terms, chain.IntentOf(ctx, lamports(in.Reward, in.Mint)))
		}).Touches(func(in launching) (tool.Footprint, error) {
			return tool.Footprint{Lamports: lamports(in.Reward, in.Mint)}, nil
		}).
			Class(tool.Financial).NeedsApproval(),
		at(t, "audit", "List all that has happened to a team contract.", func(ctx context.Context, d Desk, in reference) ([]Event, error) {
			return d.Audit(ctx, in.ID)
		}).ReadOnly(),
	}
}

// settleTool takes the total so that whoever approves the call sees it.
func settleTool(ctx context.Context, d Desk, in amount) (Payout, error) {
	c, err := d.Contract(ctx, in.ID)
	if err != nil {
		return Payout{}, err
	}
	if p := c.Payout; p != nil && (p.Total != in.Total || p.Mint != in.Mint) {
		return Payout{}, ErrValidation.Because("the payout of %q is %s", c.ID, spell(p.Total, p.Mint))
	}
	return d.settle(ctx, in.ID, true)
}

func (t *Teams) payees(ctx context.Context, in amount) (string, error) {
	c, err := t.For(tool.CallFrom(ctx).Scope).Contract(ctx, in.ID)
	if err != nil || c.Payout == nil {
		return "", err
	}
	var lines strings.Builder
	for _, share := range c.Payout.Members {
		if !share.Settled && share.Amount > 0 {
			fmt.Fprintf(&lines, "+%s to %s (%s)\n", spell(share.Amount, c.Payout.Mint), c.memberNamed(share.Member).Wallet, share.Member)
		}
	}
	return lines.String(), nil
}

func (d Desk) summaries(ctx context.Context, after string) ([]summary, error) {
	contracts, err := d.Contracts(ctx, after)
	list := make([]summary, len(contracts))
	for i, c := range contracts {
		list[i] = summary{c.ID, c.Template.Title, c.Status, len(c.Members), c.payoutInWords()}
	}
	return list, err
}
