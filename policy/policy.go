// Package policy decides what an agent may do, asks a person when a rule says
// so, and keeps a tamper-evident record.
//
//	p := policy.New(
//		policy.EachTenant(policy.Spend(5*policy.Dollar, policy.PerDay)),
//		policy.Review("refund").By("reviewer"),
//		policy.DenyTools("bash"),
//	)
//	agent, err := builder.Use(p).Build(ctx)
//
// It fails closed: if it cannot start, decide or record, what it guards is denied.
//
// An [Option] is a rule ([DenyTools], [AllowHosts]), a budget ([Spend], [Calls]),
// a call that waits for a person ([Review]), or a [Credential], [Breaker] or
// [Audit]. [Tenant] and [Project] tighten rules for some, and [File] reads it all
// from YAML. Try a policy with [Policy.Simulate] or [InShadow].
//
// The methods of [Policy] are for operators, who hold [identity.RoleRead] and the
// roles above it. Package audit checks an exported log anywhere.
package policy

import (
	"context"
	"errors"
	"fmt"

	"github.com/agenc-go/agenc/core/action"
	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/core/module"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/core/schedule"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/tool"
)

const moduleName = "policy"

// The places of the policy's hooks among others'.
const (
	rulesPriority     = 3
	approvalsPriority = 5
	lastPriority      = 1_000_000
)

// Policy is a module for one agent at a time. While that agent runs, its
// methods serve operators: each takes the caller, and checks their role.
type Policy struct {
	config Config
	live   module.Live[enforcer]
}

var (
	_ module.Starter = (*Policy)(nil)
	_ module.Stopper = (*Policy)(nil)
	_ module.Checker = (*Policy)(nil)
)

// New returns a policy. What is wrong with it is reported when the agent is built.
func New(options ...Option) *Policy { return &Policy{config: configure(options)} }

// Manifest implements [module.Module].
func (p *Policy) Manifest() module.Manifest {
	return module.Manifest{
		Name:      moduleName,
		Provides:  []module.Key{action.Token, action.VetterToken, tool.EgressToken},
		Requires:  []module.Key{store.Token, schedule.Token, model.Token, tool.RegistryToken},
		Config:    p.config,
		OnFailure: module.Abort,
		Guards:    []string{tool.Before.Name(), tool.Admit.Name(), model.Before.Name(), run.Deciding.Name()},
	}
}

// Register implements [module.Module].
func (p *Policy) Register(_ context.Context, host module.Host) error {
	e, err := newEnforcer(host)
	if err != nil {
		return err
	}
	book, err := e.compile(p.config)
	if err != nil {
		return err
	}
	e.book.Store(book)
	if err := p.live.Begin(host, e); err != nil {
		return err
	}
	return errors.Join(
		action.Token.Provide(host, e),
		action.VetterToken.Provide(host, e),
		tool.EgressToken.Provide(host, e),
		p.serve(host),
		host.On(
			tool.Before.Gate("policy", e.judgeCall).At(rulesPriority),
			tool.Before.Gate("policy's approvals", e.askApproval).At(approvalsPriority),
			tool.Admit.Gate("policy", e.admitCall).At(rulesPriority),
			tool.After.Observe("policy", e.settleCall),
			model.Before.Rewrite("policy's output limit", e.boundOutput).At(lastPriority),
			model.Before.Gate("policy", e.admitRequest).At(rulesPriority),
			model.After.Observe("policy", e.settleRequest),
			run.Asking.Rewrite("policy", e.nameApprovers).At(approvalsPriority),
			run.Asked.Observe("policy", e.noteRequest).At(approvalsPriority),
			run.Rising.Rewrite("policy", e.repeatRefusal).At(approvalsPriority),
			run.Deciding.Rewrite("policy's signature", e.signDecision).At(lastPriority),
			run.Deciding.Gate("policy", e.judgeDecision).At(approvalsPriority),
			run.Resolved.Observe("policy", e.noteResolution).At(approvalsPriority),
			run.Finished.Observe("policy", e.endRun),
			run.SessionEnd.Observe("policy", func(ctx context.Context, t run.Transcript) error { return e.reset(ctx, t.Scope) }),
			run.Forgetting.Gate("policy", e.forget).At(lastPriority),
			module.Booted.Observe("policy", e.warnOfStrayNames),
		),
	)
}

// Start implements [module.Starter].
func (p *Policy) Start(context.Context) error {
	e, err := p.live.Get(moduleName)
	if err != nil {
		return err
	}
	e.host.Defer(e.scheduler.Handle(escalationJob, e.escalate))
	e.host.Defer(e.scheduler.Handle(answerJob, e.recordLeftAnswer))
	e.host.Go("pruning the audit log", e.keepPruning)
	return nil
}

// Stop implements [module.Stopper].
func (p *Policy) Stop(ctx context.Context) error {
	e, err := p.live.Get(moduleName)
	if err != nil {
		return err
	}
	// Leases and settled reservations expire by themselves, so a Store that has gone does not fail the stop.
	if err := errors.Join(e.endOwnLeases(ctx), e.writer.Flush(ctx)); err != nil {
		e.host.Logger().WarnContext(ctx, "the policy could not tidy up", "error", err)
	}
	return nil
}

// Check implements [module.Checker].
func (p *Policy) Check(ctx context.Context) (warnings []string, err error) {
	e, err := p.live.Get(moduleName)
	if err != nil {
		return nil, err
	}
	book := e.book.Load()
	warnings = append(e.strayNames(book.Config), book.unusableCredentials()...)
	if book.metered && !e.store.Guarantees().Durable {
		warnings = append(warnings, "budgets are counted in memory, so a restart refills them: give the agent a Store")
	}
	state, err := e.breaker(ctx, e.store)
	if err != nil {
		return warnings, err
	}
	if state.Mode != action.Normal {
		warnings = append(warnings, fmt.Sprintf("the circuit breaker is in %s: %s", state.Mode, state.Reason))
	}
	if _, err := book.log.Head(ctx, e.store); err != nil {
		return warnings, err
	}
	return warnings, e.checkRecording(ctx)
}
