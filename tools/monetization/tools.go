package monetization

import (
	"context"
	"fmt"
	"time"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/tool"
)

const (
	listTool      = "skill_subscriptions"
	subscribeTool = "skill_subscribe"
	cancelTool    = "skill_unsubscribe"
	family        = "skills"
)

func (b *books) tools() []tool.Tool {
	return []tool.Tool{
		tool.New(listTool, "List the skills that take a subscription, with their prices in base units and the state of yours.", b.list).ReadOnly().Family(family),
		tool.New(subscribeTool, "Begin a skill's free trial, or pay for a subscription, which renews until it is cancelled.", b.begin).
			Class(tool.Financial).Idempotent().NeedsApproval().Family(family).Timeout(5 * time.Minute).Touches(b.touchedByBegin),
		tool.New(cancelTool, "Stop renewing a subscription. The skill stays usable until it expires.", b.end).
			Class(tool.Reversible).Idempotent().NeedsApproval().Family(family),
	}
}

type terms struct {
	Subscription
	Monthly uint64        `json:"monthly,omitempty,string"`
	Yearly  uint64        `json:"yearly,omitempty,string"`
	Mint    chain.Address `json:"mint,omitempty"`
	Trial   bool          `json:"hasTrial"`
}

func (b *books) list(ctx context.Context, _ struct{}) (all []terms, _ error) {
	for _, skill := range b.cfg.skills() {
		s, err := b.subscription(ctx, tool.CallFrom(ctx).Tenant, skill)
		if err != nil {
			return nil, err
		}
		p := b.cfg.Plans[skill]
		all = append(all, terms{s, p.Monthly, p.Yearly, p.Mint, p.Trial > 0})
	}
	return all, nil
}

type skillArgs struct {
	Skill string `json:"skill" jsonschema:"the skill's name"`
}

type beginArgs struct {
	skillArgs
	Period Period `json:"period" jsonschema:"trial, monthly or yearly"`
}

func (b *books) touchedByBegin(in beginArgs) (f tool.Footprint, _ error) {
	_, p, err := b.plan(in.Skill)
	if err == nil && in.Period != Period(Trial) && p.price(in.Period) == 0 {
		err = fmt.Errorf("%w: %s gives the periods on offer", ErrNoPlan, listTool)
	}
	if p.Mint == "" {
		f.Lamports = p.price(in.Period)
	}
	return f, err
}

func (b *books) begin(ctx context.Context, in beginArgs) (Subscription, error) {
	tenant := tool.CallFrom(ctx).Tenant
	if in.Period == Period(Trial) {
		return b.startTrial(ctx, tenant, in.Skill)
	}
	declared, err := b.touchedByBegin(in)
	if err != nil {
		return Subscription{}, err
	}
	return b.subscribe(ctx, tenant, in.Skill, in.Period, declared.Lamports)
}

func (b *books) end(ctx context.Context, in skillArgs) (Subscription, error) {
	return b.cancel(ctx, tool.CallFrom(ctx).Tenant, in.Skill)
}
