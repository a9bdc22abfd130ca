package policy

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/agenc-go/agenc/core/action"
	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/core/tool"
	"github.com/agenc-go/agenc/policy/audit"
)

// Status is the state of a policy, as it bears on one scope.
type Status struct {
	Mode    Mode         `json:"mode"`
	Breaker BreakerState `json:"breaker"`
	Budgets []Usage      `json:"budgets,omitempty"`
	Blocks  []Block      `json:"blocks,omitempty"` // of the scope's session

	Audit     audit.Head `json:"audit"`
	LegalHold string     `json:"legalHold,omitempty"` // its reason
	// OtherLogs counts the audit logs of other signing keys, or of none, that the Store holds.
	OtherLogs int `json:"otherLogs,omitempty"`
}

// Usage is how much of a budget is used or reserved.
type Usage struct {
	Budget Budget `json:"budget"`
	Party  string `json:"party"` // whose rules have the budget: "agent", "tenant" or "project"
	// Used is in the budget's own unit: micro-dollars, tokens, calls or lamports.
	Used uint64 `json:"used"`
}

// String describes u, as "$1.25 of the tenant's $5 per day".
func (u Usage) String() string {
	unit, _ := u.Budget.limit()
	return fmt.Sprintf("%s of the %s's %v", quantity(unit, u.Used), u.Party, u.Budget)
}

// Status reports on the policy and on the budgets of a scope. It takes [identity.RoleRead].
func (p *Policy) Status(ctx context.Context, by identity.Caller, scope identity.Scope) (Status, error) {
	c, err := p.begin(ctx, by, "policy.status", identity.RoleRead)
	if err != nil {
		return Status{}, err
	}
	e, log := c.enforcer, c.book.log
	status := Status{Mode: c.book.Mode}
	bl := e.fullBill(c.book, scope)
	var errs [6]error
	var breaker storedBreaker
	var used []uint64
	var logs []string
	breaker, errs[0] = e.breaker(ctx, e.store)
	used, errs[1] = e.ledger.Used(ctx, "", bl.claims)
	status.Blocks, errs[2] = list[Block](ctx, e.store, e.keys.blocks.Sub(tenantOf(scope), scope.Session))
	status.Audit, errs[3] = log.Head(ctx, e.store)
	status.LegalHold, errs[4] = log.Hold(ctx, e.store)
	logs, errs[5] = log.IDs(ctx)
	status.Breaker = breaker.BreakerState
	status.OtherLogs = len(slices.DeleteFunc(logs, func(id string) bool { return id == log.ID() }))
	for i, n := range used {
		status.Budgets = append(status.Budgets, Usage{bl.lines[i].budget, string(bl.lines[i].party), n})
	}
	return status, errors.Join(errs[:]...)
}

// Simulation is what would become of a tool call.
type Simulation struct {
	action.Decision
	// Approval is what a person would be asked, unless they have answered "always"
	// or, for a tool that always asks, the agent allows the tool.
	Approval *tool.Ask `json:"approval,omitempty"`
}

// Simulate judges a call of one of the agent's tools. It runs, spends and records nothing. It takes [identity.RoleRead].
func (p *Policy) Simulate(ctx context.Context, by identity.Caller, call tool.Call) (Simulation, error) {
	c, err := p.begin(ctx, by, "policy.simulate", identity.RoleRead)
	if err != nil {
		return Simulation{}, err
	}
	attempt, err := c.enforcer.attemptAt(call)
	if err != nil {
		return Simulation{}, run.Invalidf("%w", err)
	}
	s := c.book.subjectOf(attempt)
	decision, err := c.enforcer.decide(ctx, c.book, s, false)
	if err != nil || !decision.Allowed {
		return Simulation{Decision: decision}, err
	}
	ask, found, err := c.enforcer.review(ctx, c.book, s, nil)
	decision.Allowed, decision.Violations = found == nil && err == nil, append(decision.Violations, found...)
	if ask == nil && decision.Allowed && (attempt.Traits.NeedsApproval || attempt.Footprint.NeedsApproval) {
		ask = &tool.Ask{Rule: "tool:" + call.Tool, Reason: call.Tool + " needs approval", Roles: c.book.Approvals.Roles}
	}
	return Simulation{decision, ask}, err
}

// SimulateAction is [Policy.Simulate] for any action, such as a transaction.
func (p *Policy) SimulateAction(ctx context.Context, by identity.Caller, a action.Action) (action.Decision, error) {
	c, err := p.begin(ctx, by, "policy.simulate", identity.RoleRead)
	if err != nil {
		return action.Decision{}, err
	}
	return c.enforcer.Check(ctx, a)
}

// Reload replaces this process's policy with the one that options make, and
// keeps all usage. After an error the old one stands. It takes [identity.RoleAdmin].
func (p *Policy) Reload(ctx context.Context, by identity.Caller, options ...Option) error {
	c, err := p.begin(ctx, by, "policy.reload", identity.RoleAdmin)
	if err != nil {
		return err
	}
	config := configure(options)
	if err := config.check(); err != nil {
		return err
	}
	book, err := c.enforcer.compile(config)
	if err != nil {
		return err
	}
	text, err := json.Marshal(config) // which masks the keys
	if err != nil {
		return err
	}
	if err := c.commit(ctx, []string{string(text)}, nil); err != nil {
		return err
	}
	c.enforcer.book.Store(book)
	return c.enforcer.warnOfStrayNames(ctx, "")
}
