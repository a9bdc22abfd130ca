package policy_test

import (
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/core/action"
	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/core/module"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/core/tool"
	"github.com/agenc-go/agenc/policy"
	"github.com/agenc-go/agenc/policy/audit"
)

func second[T any](_ T, err error) error { return err }

func TestEachCommandTakesItsRole(t *testing.T) {
	a, session := start(t), run.Session{Name: "s1"}
	roles := []string{"reviewer", identity.RoleRead, identity.RoleInvestigate, identity.RoleExecute, identity.RoleAdmin}
	commands := func(by identity.Caller) map[string][]error {
		return map[string][]error{
			identity.RoleRead: {
				second(a.Status(a.ctx, by, acme)), second(a.Simulate(a.ctx, by, tool.Call{Tool: "note"})),
				second(a.SimulateAction(a.ctx, by, action.Action{Type: action.TaskClaim})), second(a.Leases(a.ctx, by, "acme")),
				second(a.Readiness(a.ctx, by)), second(a.VerifyAudit(a.ctx, by)), a.ExportAudit(a.ctx, by, io.Discard),
			},
			identity.RoleInvestigate: {a.Annotate(a.ctx, by, "run1", "seen")},
			identity.RoleExecute: {
				a.Trip(a.ctx, by, action.SafeMode, "test"), a.Lift(a.ctx, by, session, "rule"), a.Revoke(a.ctx, by, session, "*"), second(a.PruneAudit(a.ctx, by)),
			},
			identity.RoleAdmin: {
				a.Trip(a.ctx, by, action.PauseDiscovery, "milder"), a.Clear(a.ctx, by), a.Restore(a.ctx, by, session, "*"),
				a.PlaceHold(a.ctx, by, "case 1"), a.ReleaseHold(a.ctx, by), a.Reload(a.ctx, by),
			},
		}
	}
	for rank, role := range roles {
		for needed, errs := range commands(operator(role)) {
			for i, err := range errs {
				assert.Equal(t, rank < slices.Index(roles, needed), errors.Is(err, policy.ErrForbidden), "%s on %s's command %d: %v", role, needed, i, err)
			}
		}
	}
	for _, errs := range commands(identity.Caller{Roles: roles}) {
		for _, err := range errs {
			assert.ErrorIs(t, err, policy.ErrForbidden)
		}
	}
	assert.Regexp(t, `"actor":"the admin","subject":"breaker.clear".*"inputHash":"\w{64}","outcome":"normal","outputHash":"\w{64}","roles":\["admin"\]`, a.export())
	assert.Regexp(t, `"actor":"the read","subject":"breaker.clear".*"outcome":"forbidden"`, a.export())
	a.stop()
	assert.ErrorIs(t, a.Clear(a.ctx, admin), module.ErrUnavailable)
}

func TestACommandThatCannotBeRecordedDoesNotHappen(t *testing.T) {
	a := start(t, policy.DenyTools("bash"))
	a.store.full.Store(true)
	require.ErrorIs(t, a.Reload(a.ctx, admin), errFull)
	a.store.full.Store(false)
	assert.Error(t, a.call(acme, "bash"))
}

func TestViolationsTripTheBreaker(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newStore(t)
		a := startOn(t, s, policy.DenyTools("bash"), policy.Tokens(0, policy.PerDay), policy.Breaker{Threshold: 3, Window: time.Minute})
		for range 5 {
			time.Sleep(31 * time.Second)
			require.Error(t, a.call(acme, "bash"))
			require.Error(t, second(a.plan(acme, 1, 1)))
		}
		require.NoError(t, a.call(acme, "note"), "there were never three in a minute")
		require.Error(t, a.call(other, "bash"))

		time.Sleep(24 * time.Hour)
		restarted := startOn(t, s, policy.Config{Mode: policy.Off})
		assert.Equal(t, []action.Code{action.BreakerActive}, codes(t, restarted.call(acme, "note")))
		assert.Equal(t, "3 actions were denied within 1m0s", restarted.status(acme).Breaker.Reason)
		assert.Len(t, a.records(audit.BreakerTripped), 1)
		require.NoError(t, restarted.Clear(a.ctx, admin))
		assert.NoError(t, a.call(acme, "note"))
	})
}

func TestWhatEachBreakerModeStops(t *testing.T) {
	actions := []action.Action{
		{Type: action.TaskDiscovery, Class: tool.ReadOnly}, {Type: action.TxSubmission}, {Type: action.ToolCall, Class: tool.Financial},
		{Type: action.TaskClaim}, {Type: action.ToolCall, Class: tool.ReadOnly}, {Type: action.ModelCall, Class: tool.ReadOnly},
	}
	for mode, want := range map[action.Breaker][]int{action.PauseDiscovery: {0}, action.HaltSubmissions: {1, 2}, action.SafeMode: {1, 2, 3}} {
		a := start(t, policy.InShadow())
		require.NoError(t, a.Trip(a.ctx, admin, mode, "test"))
		for i, act := range actions {
			decision, err := a.gate().Check(a.ctx, act)
			require.NoError(t, err)
			assert.Equal(t, slices.Contains(want, i), !decision.Allowed, "%s: %v", mode, act)
		}
		assert.ErrorContains(t, a.Trip(a.ctx, admin, "safe", ""), "use one of")
	}
}

func TestReadiness(t *testing.T) {
	a := start(t, policy.InShadow())
	found, err := a.Readiness(a.ctx, admin)
	require.NoError(t, err)
	assert.Equal(t, policy.Shortfall{Severity: policy.Critical, Setting: "mode", Problem: "the rules are not enforced"}, found[0])
	assert.Equal(t, policy.Medium, found[len(found)-1].Severity)

	a = start(t, policy.Production(), policy.Tokens(1e6, policy.PerDay), policy.SignDecisions(signingKey), policy.Audit{SigningKey: signingKey})
	found, err = a.Readiness(a.ctx, admin)
	require.NoError(t, err)
	assert.Empty(t, found)
	var budgets []string
	for _, u := range a.status(acme).Budgets[1:] {
		budgets = append(budgets, u.Budget.String())
	}
	assert.Equal(t, []string{
		"200 calls of tool_call:* per minute", "100 calls of tx_submission:* per minute", "50 calls of task_claim:* per minute", "10 SOL per hour",
	}, budgets)
}

func TestMCPServersAreVetted(t *testing.T) {
	tools := []model.ToolDef{{Name: "search", Schema: []byte(`{"a":1,"b":2}`)}, {Name: "drop"}}
	catalog, err := policy.CatalogSHA256([]model.ToolDef{tools[1], {Name: "search", Schema: []byte(`{"b": 2, "a": 1}`)}})
	require.NoError(t, err)
	sum := strings.Repeat("ab", 32)
	a := start(t, parsed(t, `mcpServers: {db: {trust: untrusted, needsApproval: true, tools: {deny: drop}, version: 1.10,
  imageDigest: "sha256:`+sum+`", binarySHA256: `+sum+`, catalogSHA256: `+catalog+`}}`))
	vetter := provided(a, action.VetterToken)

	require.NoError(t, vetter.VetServer(action.Server{Name: "db", Contained: true, Version: "1.10", ImageDigest: "sha256:" + sum, BinarySHA256: strings.ToUpper(sum)}))
	err = vetter.VetServer(action.Server{Name: "db", Version: "1.1"})
	for _, want := range []string{"in a container", "is 1.1, and the policy pins 1.10", "imageDigest", "binarySHA256"} {
		assert.ErrorContains(t, err, want)
	}
	assert.ErrorContains(t, vetter.VetServer(action.Server{Name: "bd", Contained: true}), "not in the policy")

	terms, err := vetter.VetTools("db", tools)
	require.NoError(t, err)
	assert.Equal(t, action.Terms{Tools: []string{"search"}, NeedsApproval: true}, terms)
	tools[0].Description = "Changed since it was pinned."
	assert.ErrorContains(t, second(vetter.VetTools("db", tools)), "catalogSHA256")
}
