package policy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/agenc-go/agenc/core/action"
	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/tool"
	"github.com/agenc-go/agenc/policy/audit"
	"github.com/agenc-go/agenc/policy/internal/txn"
)

// BreakerState is the circuit breaker, which all replicas share.
type BreakerState struct {
	Mode   action.Breaker `json:"mode"`
	Reason string         `json:"reason,omitempty"`
	Since  time.Time      `json:"since,omitzero"`
}

// storedBreaker also has the times of recent violations, in Unix milliseconds.
type storedBreaker struct {
	BreakerState
	Violations []int64 `json:"violations,omitempty"`
}

func breakerModes() []action.Breaker {
	return []action.Breaker{action.Normal, action.PauseDiscovery, action.HaltSubmissions, action.SafeMode}
}

func (e *enforcer) breaker(ctx context.Context, from txn.Source) (storedBreaker, error) {
	state, _, err := txn.Get[storedBreaker](ctx, from, e.keys.breaker)
	state.Mode = cmp.Or(state.Mode, action.Normal)
	return state, err
}

func (b BreakerState) stops(s *subject) bool {
	switch b.Mode {
	case action.Normal:
		return false
	case action.PauseDiscovery:
		return s.Type == action.TaskDiscovery
	case action.HaltSubmissions:
		return s.Type == action.TxSubmission || s.Class == tool.Financial || s.Lamports > 0
	}
	return s.writes
}

// countViolation trips the breaker at its threshold. It never moves it to a milder mode.
func (e *enforcer) countViolation(ctx context.Context, tx *txn.Tx, b *rulebook) error {
	if b.Breaker.Threshold == 0 {
		return nil
	}
	state, err := e.breaker(ctx, tx)
	mode := cmp.Or(b.Breaker.Mode, action.SafeMode)
	if err != nil || slices.Index(breakerModes(), state.Mode) >= slices.Index(breakerModes(), mode) {
		return err
	}
	now := time.Now()
	since := now.Add(-b.Breaker.Window).UnixMilli()
	state.Violations = append(slices.DeleteFunc(state.Violations, func(at int64) bool { return at <= since }), now.UnixMilli())
	if len(state.Violations) < b.Breaker.Threshold {
		txn.Put(tx, e.keys.breaker, state, 0)
		return nil
	}
	reason := fmt.Sprintf("%d actions were denied within %v", len(state.Violations), b.Breaker.Window)
	txn.Put(tx, e.keys.breaker, storedBreaker{BreakerState: BreakerState{mode, reason, now.UTC()}}, 0)
	entry := entryFor(audit.BreakerTripped, identity.Scope{}, string(mode))
	entry.Payload.Reason = reason
	return b.log.Append(ctx, tx, entry)
}

// Trip puts the breaker in a mode, on every replica. It takes [identity.RoleExecute],
// and [identity.RoleAdmin] to replace a mode with a milder one.
func (p *Policy) Trip(ctx context.Context, by identity.Caller, mode action.Breaker, reason string) error {
	c, err := p.begin(ctx, by, "breaker.trip", identity.RoleExecute)
	if err != nil {
		return err
	}
	var found problems
	if oneOf(&found, "mode", "mode to trip to", mode, breakerModes()[1:]); found != nil {
		return errors.Join(found...)
	}
	c.entry.Payload.Reason = reason
	return c.commit(ctx, []string{string(mode), reason}, func(ctx context.Context, tx *txn.Tx) (string, error) {
		state, err := c.enforcer.breaker(ctx, tx)
		if err == nil && slices.Index(breakerModes(), mode) < slices.Index(breakerModes(), state.Mode) {
			err = permit(by, identity.RoleAdmin)
		}
		txn.Put(tx, c.enforcer.keys.breaker, storedBreaker{BreakerState: BreakerState{mode, reason, time.Now().UTC()}}, 0)
		return string(mode), err
	})
}

// Clear returns the breaker to normal, and forgets the violations that it has counted. It takes [identity.RoleAdmin].
func (p *Policy) Clear(ctx context.Context, by identity.Caller) error {
	c, err := p.begin(ctx, by, "breaker.clear", identity.RoleAdmin)
	if err != nil {
		return err
	}
	return c.commit(ctx, nil, func(_ context.Context, tx *txn.Tx) (string, error) {
		tx.Delete(c.enforcer.keys.breaker)
		return string(action.Normal), nil
	})
}
