package policy

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sort"

	"github.com/agenc-go/agenc/core/action"
	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/core/tool"
	"github.com/agenc-go/agenc/policy/internal/glob"
	"github.com/agenc-go/agenc/policy/internal/ledger"
)

// This file is the hooks on requests to a model.

const (
	// minOutput is the fewest tokens of output that are worth a request.
	minOutput = 64
	// maxTokens and maxPrice keep a request's cost within 63 bits.
	maxTokens = 1_000_000_000
	maxPrice  = 4000 * Dollar
)

// price looks in the policy's table first, and then asks the model.
func (e *enforcer) price(b *rulebook, name model.Name) (model.Price, bool) {
	best, found := "", false
	for pattern := range b.Prices {
		if !glob.Match(pattern, name.String()) && !glob.Match(pattern, name.Model) {
			continue
		}
		exact := cmp.Compare(rank(glob.Literal(pattern)), rank(glob.Literal(best)))
		if !found || cmp.Or(exact, len(pattern)-len(best), cmp.Compare(pattern, best)) > 0 {
			best, found = pattern, true
		}
	}
	if p := b.Prices[best]; found {
		return model.Price{Input: model.MicroUSD(*p.Input), Output: model.MicroUSD(*p.Output), CachedInput: model.MicroUSD(p.CachedInput)}, true
	}
	if priced, ok := model.As[model.Priced](e.model); ok {
		p, known := priced.Price(name)
		return p, known && min(p.Input, p.Output, p.CachedInput) >= 0 && max(p.Input, p.Output, p.CachedInput) <= model.MicroUSD(maxPrice)
	}
	return model.Price{}, false
}

func rank(b bool) int {
	if b {
		return 1
	}
	return 0
}

func (e *enforcer) checkPriced(b *rulebook) error {
	var name model.Name
	if named, ok := model.As[model.Named](e.model); ok {
		name = named.Name()
	}
	if _, known := e.price(b, name); known {
		return nil
	}
	for _, r := range b.allRules {
		if slices.ContainsFunc(r.Budgets, func(budget Budget) bool { return budget.Spend != nil }) {
			return errUnpriced(name)
		}
	}
	return nil
}

func errUnpriced(name model.Name) error {
	return fmt.Errorf("a budget counts money, and the model's price is not known: give the model a providers.Price, which results show too, or the policy a policy.Price(%q, input, output), or one under prices",
		cmp.Or(name.String(), "*"))
}

func requestAction(p model.Planned, price model.Price, u model.Usage) action.Action {
	u.Input, u.Output = min(max(u.Input, 0), maxTokens), min(max(u.Output, 0), maxTokens)
	return action.Action{
		Scope: p.Scope, Key: p.Key, Type: action.ModelCall, Name: p.Model.String(), Class: tool.ReadOnly,
		Tokens: uint64(u.Total()), Cost: price.Cost(u),
	}
}

// atMost is the usage of a request that writes as much as it may.
func (b *rulebook) atMost(p model.Planned) model.Usage {
	return model.Usage{Input: p.EstimatedInput, Output: int64(cmp.Or(max(p.Options.MaxOutputTokens, 0), b.MaxOutputTokens))}
}

// boundOutput gives a request without a limit on its output one that its budgets can bear, so that what is reserved is a real bound.
func (e *enforcer) boundOutput(ctx context.Context, p *model.Planned) error {
	b := e.book.Load()
	if !b.metered || b.Mode != Enforce || p.Options.MaxOutputTokens > 0 {
		return nil
	}
	price, _ := e.price(b, p.Model) // the gate refuses if it needs one
	s := b.subject(requestAction(*p, price, model.Usage{}))
	claims := slices.DeleteFunc(e.bill(s).claims, func(c ledger.Claim) bool { return c.Unit == inCalls })
	if len(claims) == 0 {
		return nil
	}
	used, err := e.ledger.Used(ctx, "", claims)
	if err != nil {
		return undecided(err)
	}
	affordable := sort.Search(b.MaxOutputTokens, func(n int) bool {
		s.Action = requestAction(*p, price, model.Usage{Input: p.EstimatedInput, Output: int64(n) + 1})
		for i, c := range claims {
			if s.amount(c.Unit) > c.Room(used[i]) {
				return true
			}
		}
		return false
	})
	p.Options.MaxOutputTokens = max(affordable, min(minOutput, b.MaxOutputTokens))
	return nil
}

func (e *enforcer) admitRequest(ctx context.Context, p model.Planned) error {
	b := e.book.Load()
	price, known := e.price(b, p.Model)
	s := b.subject(requestAction(p, price, b.atMost(p)))
	if !known && b.Mode != Off && slices.ContainsFunc(e.bill(s).claims, func(c ledger.Claim) bool { return c.Unit == inMoney }) {
		return errUnpriced(p.Model)
	}
	return e.admit(ctx, b, s)
}

func (e *enforcer) settleRequest(ctx context.Context, answered model.Answered) error {
	b := e.book.Load()
	if !b.metered {
		return nil
	}
	price, known := e.price(b, answered.By)
	if !known || answered.By == (model.Name{}) {
		price, known = e.price(b, answered.Model)
	}
	// A part that was not reported stays as it was reserved.
	used, most := answered.Usage, b.atMost(answered.Planned)
	if used.Input <= 0 {
		used.Input = most.Input
	}
	if used.Output <= 0 {
		used.Output = most.Output
	}
	s := b.subject(requestAction(answered.Planned, price, used))
	claims := e.bill(s).claims
	switch {
	case len(claims) == 0:
		return nil
	case !answered.Sent:
		return e.Refund(ctx, s.Action)
	case !slices.ContainsFunc(claims, func(c ledger.Claim) bool { return c.Unit == inTokens || c.Unit == inMoney && known }):
		e.ledger.Keep(e.holdKey(s.Action))
		return nil
	}
	return e.Settle(ctx, s.Action)
}
