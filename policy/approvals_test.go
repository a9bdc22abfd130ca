package policy_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/core/action"
	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/core/tool"
	"github.com/agenc-go/agenc/policy"
	"github.com/agenc-go/agenc/policy/audit"
)

var reviewer = operator("reviewer")

func TestWhichCallsAsk(t *testing.T) {
	over := policy.Review("refund").Over("order.cents", 5000)
	where := policy.Review("bash").Where("command", "*rm *")
	for _, c := range []struct {
		option          policy.Option
		tool, arguments string
		asks            bool
	}{
		{over, "refund", `{"order":{"cents":5000}}`, false},
		{over, "refund", `{"order":{"cents":"5000"}}`, false},
		{over, "refund", `{"order":{"cents":5001}}`, true},
		{over, "refund", `{"order":{"cents":1e2}}`, true},
		{over, "refund", `{"order":{"cents":-1}}`, true},
		{over, "refund", `{"order":{"cents":null}}`, true},
		{over, "refund", `{"order":{"cents":18446744073709551617}}`, true},
		{over, "refund", `{"order":{"cents":1,"Cents":9000}}`, true},
		{over, "refund", `{"order":{"cents":9000,"cents":1}}`, true},
		{over, "refund", `{"order":[{"cents":3000},{"cents":3000}]}`, true},
		{over, "refund", `{"order":[{"cents":1},{}]}`, true},
		{over, "refund", `{"order":[{"cents":1},{"cents":2}]}`, false},
		{over, "refund", `{}`, true},
		{where, "bash", `{"command":"ls"}`, false},
		{where, "bash", `{"command":"ls;\n\u0072m -r /x"}`, true},
		{where, "bash", `{"command":["ls","rm x"]}`, true},
		{where, "bash", `{}`, false},
		{where, "delete_file", `{}`, true},
		{where, "transfer_sol", `{"lamports":100000000}`, false},
		{where, "transfer_sol", `{"lamports":100000001}`, true},
		{where, "transfer_sol", `{}`, true},
		{where, "agenc_create_task", `{"lamports":1000000000}`, false},
		{where, "agenc_create_task", `{"lamports":1000000001}`, true},
		{where, "desktop_mouse_click", `{}`, false},
		{policy.Config{Approvals: policy.Approvals{Desktop: true}}, "desktop_mouse_click", `{}`, true},
		{policy.Config{Approvals: policy.Approvals{NoDefaults: true}}, "delete_file", `{}`, false},
		{policy.InShadow(), "delete_file", `{}`, true},
	} {
		a := start(t, c.option)
		assert.Equal(t, c.asks, asked(a.run(a.attempt(acme, c.tool, c.arguments))) != nil, c.tool+c.arguments)
	}
}

func TestARuleKeepsItsNameWhereverItStands(t *testing.T) {
	large, small := policy.Review("refund").Over("cents", 100).By("manager"), policy.Review("refund", "note")
	a, b := start(t, large, small), start(t, policy.Review("bash"), large)
	first := a.pause(a.attempt(acme, "refund", `{"cents":101}`))
	assert.Equal(t, []string{"manager"}, first.Roles)
	assert.Equal(t, first.Rule, b.pause(b.attempt(acme, "refund", `{"cents":101}`)).Rule)
	assert.Equal(t, "policy:review:refund", a.pause(a.attempt(acme, "refund", `{"cents":1}`)).Rule)
	assert.NotEqual(t, "policy:review:refund", first.Rule)
}

func TestWhoMayAnswer(t *testing.T) {
	bob, nobody := identity.Caller{ID: "bob"}, identity.Caller{Roles: []string{"reviewer", "admin"}}
	plain, approvers := start(t, policy.Review("refund").By("reviewer")), start(t, policy.Approvers("reviewer"))
	owned := run.Approval{Kind: run.Permission, Scope: acme, Tool: "note", Arguments: []byte("{}")}
	unowned, reviewed, unknown := owned, owned, owned
	unowned.Scope, reviewed.Roles, unknown.Kind = other, []string{"reviewer"}, run.OutcomeUnknown
	unknownRefund := unknown
	unknownRefund.Tool = "refund"
	for i, c := range []struct {
		agent    *agent
		approval run.Approval
		verdict  run.Verdict
		by       identity.Caller
		may      bool
	}{
		{plain, owned, run.Approved, alice, true},
		{plain, owned, run.Approved, bob, false},
		{plain, owned, run.Denied, bob, false},
		{plain, owned, run.Approved, admin, false},
		{plain, unowned, run.Approved, bob, true},
		{plain, unowned, run.Approved, nobody, false},
		{plain, unowned, run.Denied, nobody, false},
		{plain, reviewed, run.Approved, reviewer, true},
		{plain, reviewed, run.Approved, identity.Caller{ID: "reviewer"}, false},
		{plain, reviewed, run.Approved, nobody, false},
		{plain, reviewed, run.Approved, alice, false},
		{plain, reviewed, run.Denied, alice, true},
		{approvers, owned, run.Approved, alice, false},
		{approvers, owned, run.Approved, reviewer, true},
		{plain, unknown, run.Retried, alice, true},
		{plain, unknown, run.Retried, bob, false},
		{plain, unknown, run.Succeeded, admin, true},
		{plain, unknownRefund, run.Retried, alice, false},
		{plain, unknownRefund, run.Retried, reviewer, true},
	} {
		if err := c.agent.decide(c.approval, c.verdict, c.by); c.may {
			assert.NoError(t, err, i)
		} else {
			assert.ErrorIs(t, err, policy.ErrForbidden, i)
		}
	}
}

func TestNoBlocksTheRuleUntilItIsLifted(t *testing.T) {
	a := start(t, policy.Review("refund", "note").By("reviewer"))
	sibling := a.attempt(acme, "refund", "{}")
	approval := a.pause(a.attempt(acme, "refund", "{}"))
	_, err := a.decideAndCrash(approval, run.Denied, reviewer)
	require.NoError(t, err)

	assert.Equal(t, []action.Code{action.ApprovalDenied}, codes(t, a.call(acme, "refund")))
	assert.NotNil(t, asked(a.call(acme, "note")))
	assert.NotNil(t, asked(a.call(other, "refund")))
	sibling.Grants = []tool.Grant{{ID: "ap2", Rule: approval.Rule, By: reviewer}}
	assert.NoError(t, a.run(sibling), "a yes to another call stands")

	session, rule := run.Session{Tenant: "acme", Name: "s1"}, a.status(acme).Blocks[0].Rule
	require.ErrorIs(t, a.Lift(a.ctx, alice, session, rule), policy.ErrForbidden)
	require.NoError(t, a.Lift(a.ctx, reviewer, session, rule))
	require.ErrorIs(t, a.Lift(a.ctx, admin, session, rule), run.ErrNotFound)
	require.NoError(t, a.decide(a.pause(a.attempt(acme, "refund", "{}")), run.Denied, reviewer))

	require.NoError(t, run.Forgetting.Fire(a.ctx, a.host.Hooks(), &identity.Scope{Tenant: "acme", Session: "s1"}))
	assert.Empty(t, a.status(acme).Blocks)
}

func TestAnApprovedCallCannotRunOffTheRecord(t *testing.T) {
	s, options := newStore(t), []policy.Option{policy.Review("refund"), policy.SignDecisions(signingKey)}
	a := startOn(t, s, options...)
	attempt := a.attempt(acme, "refund", `{"note": "<b>"}`)
	approval := a.pause(attempt)
	ruling, err := a.decideAndCrash(approval, run.Approved, alice)
	require.NoError(t, err)

	a = startOn(t, s, options...)
	attempt.Grants = []tool.Grant{{ID: approval.ID, Rule: approval.Rule, By: alice}}
	s.full.Store(true)
	require.ErrorIs(t, a.admit(attempt), errFull)
	s.full.Store(false)
	require.NoError(t, a.admit(attempt))
	require.NoError(t, a.admit(attempt))
	run.Resolved.Notify(a.ctx, a.host.Hooks(), ruling)
	records := a.records(audit.ApprovalResolved)
	require.Len(t, records, 1)
	assert.Contains(t, string(records[0].Payload), `"signature":"`+ruling.Decision.Signature)
	assert.Empty(t, a.documents("jobs/"))

	assert.True(t, policy.VerifyDecision(signingKey, approval, ruling.Decision))
	assert.False(t, policy.VerifyDecision(signingKey+"2", approval, ruling.Decision))
	assert.False(t, policy.VerifyDecision(signingKey, approval, ruling.Decision.As(reviewer)))
	approval.Arguments = []byte(`{"note":"<i>"}`)
	assert.False(t, policy.VerifyDecision(signingKey, approval, ruling.Decision))
}

func TestAnAnswerThatAvoidedThePolicyDoesNotCount(t *testing.T) {
	a := start(t, policy.Review("refund").By("reviewer"))
	attempt := a.attempt(acme, "refund", "{}")
	attempt.Grants = []tool.Grant{{ID: "ap1", Rule: a.pause(attempt).Rule, By: alice}}
	assert.Equal(t, []action.Code{action.ApprovalDenied}, codes(t, a.run(attempt)))
}

func TestADenialLostToACrashIsRecordedByItsJob(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := start(t)
		_, err := a.decideAndCrash(a.pause(a.attempt(acme, "delete_file", "{}")), run.Denied, alice)
		require.NoError(t, err)
		require.Empty(t, a.records(audit.ApprovalResolved))
		time.Sleep(time.Minute)
		require.NoError(t, a.host.Sweep(a.ctx))
		assert.Len(t, a.records(audit.ApprovalResolved), 1)
		assert.Empty(t, a.documents("jobs/"))
	})
}

func TestOnlyWhatStillWaitsEscalatesAndOnlyOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := start(t, policy.Review("refund").Escalate(time.Hour))
		var escalated []string
		require.NoError(t, a.host.On(run.Escalated.Observe("test", func(_ context.Context, approval run.Approval) error {
			escalated = append(escalated, approval.ID)
			return nil
		})))
		waiting, answered, withdrawn := a.pause(a.attempt(acme, "refund", "{}")), a.pause(a.attempt(acme, "refund", "{}")), a.pause(a.attempt(acme, "refund", "{}"))
		require.NoError(t, a.decide(answered, run.Approved, alice))
		run.Asked.Notify(a.ctx, a.host.Hooks(), answered) // an observer may be slower than a person
		run.Resolved.Notify(a.ctx, a.host.Hooks(), run.Ruling{Approval: withdrawn, Decision: run.Decision{Verdict: run.Withdrawn}})
		for _, want := range [][]string{nil, {waiting.ID}, {waiting.ID}} {
			time.Sleep(40 * time.Minute)
			require.NoError(t, a.host.Sweep(a.ctx))
			assert.Equal(t, want, escalated)
		}
		assert.Len(t, a.records(audit.ApprovalEscalated), 1)
		assert.Len(t, a.records(audit.ApprovalResolved), 2)
		assert.Empty(t, a.documents("jobs/"))
		assert.Empty(t, a.documents("test/policy/escalations/"))
	})
}
