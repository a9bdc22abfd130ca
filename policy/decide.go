package policy

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agenc-go/agenc/core/action"
	"github.com/agenc-go/agenc/core/trace"
	"github.com/agenc-go/agenc/policy/audit"
	"github.com/agenc-go/agenc/policy/internal/auditlog"
	"github.com/agenc-go/agenc/policy/internal/txn"
)

// decide applies every check, in order, and has no effects. If reserving follows at once, it leaves the budgets to that.
func (e *enforcer) decide(ctx context.Context, b *rulebook, s *subject, reserving bool) (action.Decision, error) {
	var found violations
	state, err := e.breaker(ctx, e.store)
	if err != nil {
		return action.Decision{}, undecided(err)
	}
	if state.stops(s) {
		found.add(action.BreakerActive, "the circuit breaker is in %s until an operator clears it", state.Mode)
	}
	stopped := len(found) > 0
	if b.Mode != Off {
		found.run(s, (*bundle).checkTool, (*bundle).checkAction, (*bundle).checkClass, (*bundle).checkRisk, (*bundle).checkHosts, (*bundle).checkWrites)
		var late violations
		late.run(s, (*bundle).checkLimits)
		if !reserving || b.Mode == Shadow || len(found)+len(late) > 0 {
			if err := e.checkBudgets(ctx, s, &found); err != nil {
				return action.Decision{}, undecided(err)
			}
		}
		found = append(found, late...)
	}
	return action.Decision{Allowed: len(found) == 0 || b.Mode == Shadow && !stopped, Breaker: state.Mode, Violations: found}, nil
}

func undecided(cause error) error { return fmt.Errorf("the policy cannot decide: %w", cause) }

// admit decides, reserves and records: all that comes just before an action.
func (e *enforcer) admit(ctx context.Context, b *rulebook, s *subject) error {
	if err := e.checkRecording(ctx); err != nil {
		return err
	}
	decision, err := e.decide(ctx, b, s, true)
	if err != nil {
		return err
	}
	if decision.Allowed && b.Mode != Off {
		over, err := e.reserve(ctx, s, b.Mode == Shadow)
		if err != nil {
			return undecided(err)
		}
		if len(over) > 0 && len(decision.Violations) == 0 {
			decision.Allowed, decision.Violations = b.Mode == Shadow, over
		}
	}
	return e.enforce(ctx, b, s, decision)
}

// enforce records a decision that has violations, and returns an error unless the action may go ahead.
func (e *enforcer) enforce(ctx context.Context, b *rulebook, s *subject, decision action.Decision) error {
	if len(decision.Violations) == 0 {
		return nil
	}
	entry := entryFor(audit.Denied, s.Scope, s.id)
	entry.Payload.Key, entry.Payload.InputHash = s.Key, b.digest(s.input)
	for _, v := range decision.Violations { // not their messages, which quote hosts and paths
		if !slices.Contains(entry.Payload.Codes, string(v.Code)) {
			entry.Payload.Codes = append(entry.Payload.Codes, string(v.Code))
		}
	}
	trace.Noted.Notify(ctx, e.host.Hooks(), trace.Note{Scope: s.Scope, Type: trace.Violation, Detail: strings.Join(entry.Payload.Codes, ",")})
	if decision.Allowed {
		entry.Type = audit.ShadowDenied
		return e.record(ctx, entry)
	}
	// A breaker that counted its own denials could never be cleared, and a model that has run out of budget has done no wrong.
	counts := b.Mode == Enforce && s.Type != action.ModelCall && slices.ContainsFunc(decision.Violations, func(v action.Violation) bool {
		return v.Code != action.BreakerActive && v.Code != action.ApprovalDenied
	})
	denial := &action.Denial{Decision: decision}
	err := e.commit(ctx, func(ctx context.Context, tx *txn.Tx, log *auditlog.Log) error {
		if err := log.Append(ctx, tx, entry); err != nil || !counts {
			return err
		}
		return e.countViolation(ctx, tx, b)
	})
	if err != nil {
		return fmt.Errorf("%w; also, %w", denial, err)
	}
	return denial
}

// deny enforces violations that no mode lets through.
func (e *enforcer) deny(ctx context.Context, b *rulebook, s *subject, found violations) error {
	state, _ := e.breaker(ctx, e.store) // it only informs a denial that is already certain
	return e.enforce(ctx, b, s, action.Decision{Breaker: state.Mode, Violations: found})
}

// Check implements [action.Gate].
func (e *enforcer) Check(ctx context.Context, a action.Action) (action.Decision, error) {
	if err := checkAction(a); err != nil {
		return action.Decision{}, err
	}
	b := e.book.Load()
	return e.decide(ctx, b, b.subject(a), false)
}

// Admit implements [action.Gate].
func (e *enforcer) Admit(ctx context.Context, a action.Action) error {
	if err := checkAction(a); err != nil {
		return err
	}
	if a.Key == "" {
		return errors.New("the action has no Key to reserve under")
	}
	b := e.book.Load()
	return e.admit(ctx, b, b.subject(a))
}

// Settle implements [action.Gate].
func (e *enforcer) Settle(ctx context.Context, a action.Action) error {
	if err := checkAction(a); err != nil {
		return err
	}
	b := e.book.Load()
	if !b.metered {
		return nil
	}
	return e.ledger.Settle(context.WithoutCancel(ctx), e.holdKey(a), b.subject(a).amount)
}

// Refund implements [action.Gate].
func (e *enforcer) Refund(ctx context.Context, a action.Action) error {
	if !e.book.Load().metered {
		return nil
	}
	return e.ledger.Refund(context.WithoutCancel(ctx), e.holdKey(a))
}

func checkAction(a action.Action) error {
	switch {
	case !slices.Contains(action.Types(), a.Type):
		return fmt.Errorf("%q is no type of action: use one of package action's", a.Type)
	case a.Cost < 0:
		return errors.New("an action cannot cost less than nothing")
	}
	return nil
}
