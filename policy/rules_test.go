package policy_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"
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

func TestEachCheckOnToolCalls(t *testing.T) {
	for _, c := range []struct {
		policy, tool, arguments string
		want                    action.Code
	}{
		{`{}`, "bash", `{}`, ""},
		{`tools: {deny: [bash]}`, "bash", `{}`, action.ToolDenied},
		{`tools: {allow: ["*"], deny: ["b*"]}`, "bash", `{}`, action.ToolDenied},
		{`tools: {allow: []}`, "lookup", `{}`, action.ToolDenied},
		{`tools: {allow: ["look*"]}`, "lookup", `{}`, ""},
		{`actions: {deny: ["tool_call:re*"]}`, "refund", `{}`, action.ActionDenied},
		{`actions: {allow: ["model_call:*"]}`, "refund", `{}`, action.ActionDenied},
		{`denyClasses: [destructive_side_effect]`, "refund", `{}`, action.ClassDenied},
		{`classRiskCeilings: {reversible_side_effect: 0.5}`, "note", `{}`, ""},
		{`classRiskCeilings: {reversible_side_effect: 0.5}`, "note", `{"hosts":["a.test"]}`, action.ClassRiskExceeded},
		{`maxRiskScore: 0.75`, "refund", `{}`, ""},
		{`maxRiskScore: 0.74`, "refund", `{}`, action.RiskExceeded},
		{`maxRiskScore: 0`, "lookup", `{}`, action.RiskExceeded},
		{`{maxRiskScore: 0.5, overrides: [{tool: refund, class: reversible_side_effect}]}`, "refund", `{}`, ""},
		{`{maxRiskScore: 0.5, overrides: [{tool: lookup, risk: 0.6}]}`, "lookup", `{}`, action.RiskExceeded},
		{`{networkAccess: {deny: [a.test]}, overrides: [{tool: bash, hosts: [a.test]}]}`, "bash", `{}`, action.NetworkDenied},
		{`networkAccess: {allow: ["*.Good.test"]}`, "http_get", `{"hosts":["a.b.GOOD.test."]}`, ""},
		{`networkAccess: {allow: ["*.good.test"]}`, "http_get", `{"hosts":["a.good.test","notgood.test"]}`, action.NetworkDenied},
		{`networkAccess: {allow: ["*.good.test"]}`, "http_get", `{"hosts":["bad.test/.good.test"]}`, action.NetworkDenied},
		{`networkAccess: {deny: [bad.test]}`, "http_get", `{"hosts":["BAD.test."]}`, action.NetworkDenied},
		{`networkAccess: {deny: [bad.test]}`, "http_get", `{"hosts":["ｂad.test"]}`, action.NetworkDenied},
		{`networkAccess: {deny: [192.0.2.1]}`, "http_get", `{"hosts":["::ffff:192.0.2.1"]}`, action.NetworkDenied},
		{`networkAccess: {deny: [192.0.2.1]}`, "http_get", `{"hosts":["3221225985"]}`, action.NetworkDenied},
		{`networkAccess: {deny: ["192.0.2.*"]}`, "http_get", `{"hosts":["198.51.100.1"]}`, ""},
		{`budgets: [{calls: 0, per: day}]`, "lookup", `{}`, action.CountExceeded},
		{`budgets: [{lamports: 5, per: day}]`, "refund", `{"lamports":5}`, ""},
		{`budgets: [{lamports: 5, per: day}]`, "refund", `{"lamports":6}`, action.SpendExceeded},
		{`toolRules: [{tool: lookup}]`, "note", `{}`, action.ToolDenied},
		{`toolRules: [{tool: note, channels: [web], sessions: ["s*"]}]`, "note", `{}`, ""},
		{`toolRules: [{tool: note, channels: [cli]}]`, "note", `{}`, action.ToolDenied},
		{`toolRules: [{tool: note, sessions: [s2]}]`, "note", `{}`, action.ToolDenied},
		{`toolRules: [{tool: note, heartbeatOnly: true}]`, "note", `{}`, action.ToolDenied},
		{`toolRules: [{tool: bash, sandboxOnly: true}]`, "bash", `{}`, action.ToolDenied},
		{`{toolRules: [{tool: bash, sandboxOnly: true}], overrides: [{tool: bash, sandboxed: true}]}`, "bash", `{}`, ""},
		{`toolRules: [{tool: "*"}, {tool: note, deny: true, channels: web}, {tool: note}]`, "note", `{}`, action.ToolDenied},
		{`{tools: {deny: [note]}, tenants: {acme: {tools: {allow: [note]}}}}`, "note", `{}`, action.ToolDenied},
		{`{maxRiskScore: 0.5, tenants: {acme: {maxRiskScore: 1}}}`, "refund", `{}`, action.RiskExceeded},
		{`tenants: {"ac*": {tools: {deny: [note]}}}`, "note", `{}`, action.ToolDenied},
		{`tenants: {other: {tools: {deny: [note]}}}`, "note", `{}`, ""},
		{`{mode: off, tools: {allow: []}, budgets: [{calls: 0, per: day}]}`, "note", `{}`, ""},
		{`{production: true, mode: off}`, "refund", `{}`, action.RiskExceeded},
	} {
		t.Run(c.policy+c.arguments, func(t *testing.T) {
			a := start(t, parsed(t, c.policy))
			got := codes(t, a.run(a.attempt(acme, c.tool, c.arguments)))
			if c.want == "" {
				assert.Empty(t, got)
			} else {
				assert.Equal(t, []action.Code{c.want}, got)
			}
		})
	}
}

func TestADecisionGivesEveryViolationInOrder(t *testing.T) {
	c := parsed(t, `
actions: {deny: "*"}
denyClasses: irreversible_financial_action
classRiskCeilings: {irreversible_financial_action: 0.5}
maxRiskScore: 0.7
networkAccess: {allow: []}
writeScope: {allow: []}
budgets: [{calls: 0, of: "tx_submission:*", per: hour}, {lamports: 1, per: hour}, {tokens: 1, per: hour}]
maxRunTime: 1m
maxProcesses: 2
`)
	a := start(t, c)
	require.NoError(t, a.Trip(a.ctx, admin, action.HaltSubmissions, "test"))
	err := a.gate().Admit(a.ctx, action.Action{
		Key: "k", Type: action.TxSubmission, Name: "pay", Class: tool.Financial,
		Hosts: []string{"rpc.test"}, Writes: []string{t.TempDir()}, Lamports: 2, Tokens: 2, Elapsed: time.Hour, Processes: 3,
	})
	assert.Equal(t, []action.Code{
		action.BreakerActive, action.ActionDenied, action.ClassDenied, action.ClassRiskExceeded, action.RiskExceeded, action.NetworkDenied,
		action.WriteDenied, action.CountExceeded, action.SpendExceeded, action.TokensExceeded, action.RuntimeExceeded, action.ProcessesExceeded,
	}, codes(t, err))
	assert.ErrorIs(t, err, run.ErrOverBudget)
	assert.ErrorContains(t, a.gate().Admit(a.ctx, action.Action{Key: "k", Type: "tx_submision"}), "no type of action")
	assert.ErrorContains(t, a.gate().Admit(a.ctx, action.Action{Type: action.TaskClaim}), "no Key")
}

func TestWriteScopeFollowsLinks(t *testing.T) {
	dir, outside := t.TempDir(), t.TempDir()
	work, alias := filepath.Join(dir, "work"), filepath.Join(dir, "alias")
	require.NoError(t, os.MkdirAll(filepath.Join(work, "app", "keys"), 0o700))
	if err := os.Symlink(work, alias); err != nil {
		t.Skip("no symbolic links here:", err)
	}
	require.NoError(t, os.Symlink(outside, filepath.Join(work, "out")))
	require.NoError(t, os.Symlink(filepath.Join(outside, "new"), filepath.Join(work, "dangling")))
	a := start(t, policy.AllowWrites(alias), policy.DenyWrites(filepath.Join(alias, "app", "keys"), "*.env"))
	write := func(paths ...string) error {
		arguments, _ := json.Marshal(touches{Writes: paths})
		return a.run(a.attempt(acme, "note", string(arguments)))
	}
	assert.NoError(t, write(work+"/new/file", alias+"/app/keys2"))
	for _, path := range []string{
		work + "2/file", work + "/../file", work + "/out/file", work + "/out/../file", work + "/new/../../file", work + "/dangling",
		work + "/app/keys/k", work + "/app", work + "/a/prod.env", "relative",
	} {
		assert.Equal(t, []action.Code{action.WriteDenied}, codes(t, write(work+"/from", path)), path)
	}
}

func TestShadowModeRecordsAndLetsThrough(t *testing.T) {
	a := start(t, policy.InShadow(), policy.DenyTools("note"), policy.Calls("lookup", 1, policy.PerDay), policy.Tokens(1, policy.PerDay),
		policy.Breaker{Threshold: 1, Window: time.Minute})
	for _, name := range []string{"note", "lookup", "lookup"} {
		require.NoError(t, a.call(acme, name))
	}
	planned, err := a.plan(acme, 10, 0)
	require.NoError(t, err)
	assert.Zero(t, planned.Options.MaxOutputTokens, "a shadow changes nothing")
	assert.Len(t, a.records(audit.ShadowDenied), 3)
	assert.Empty(t, a.records(audit.Denied))
	assert.EqualValues(t, 2, a.used(acme)[0])
	assert.Equal(t, action.Normal, a.status(acme).Breaker.Mode)

	a.store.full.Store(true)
	assert.ErrorIs(t, a.call(acme, "note"), errFull, "what cannot be recorded is not let through")
}

func TestSimulationHasNoEffects(t *testing.T) {
	a := start(t, policy.DenyTools("bash"), policy.Review("refund").By("reviewer"), policy.Calls("*", 1, policy.PerDay))
	simulate := func(name string) policy.Simulation {
		s, err := a.Simulate(a.ctx, operator(identity.RoleRead), tool.Call{Scope: acme, Tool: name})
		require.NoError(t, err)
		return s
	}
	assert.Equal(t, policy.Simulation{Decision: action.Decision{Allowed: true, Breaker: action.Normal}}, simulate("note"))
	assert.Equal(t, []string{"reviewer"}, simulate("refund").Approval.Roles)
	assert.False(t, simulate("bash").Allowed)
	decision, err := a.SimulateAction(a.ctx, admin, action.Action{Type: action.TaskClaim})
	require.NoError(t, err)
	assert.True(t, decision.Allowed)
	assert.Zero(t, a.store.commits.Load())
}

func TestAPermittedCallWithoutBudgetsWritesNothing(t *testing.T) {
	a := start(t, policy.DenyTools("bash"), policy.Breaker{Threshold: 3, Window: time.Minute})
	planned, err := a.plan(acme, 10, 0)
	require.NoError(t, err)
	a.answer(planned, 10, 10)
	require.NoError(t, a.call(acme, "refund"))
	run.Finished.Notify(a.ctx, a.host.Hooks(), run.Ending{Scope: acme, Stop: run.Completed})
	require.NoError(t, run.Forgetting.Fire(a.ctx, a.host.Hooks(), &identity.Scope{Tenant: "acme", Session: "s1"}))
	a.stop()
	assert.Zero(t, a.store.commits.Load())
	assert.Zero(t, planned.Options.MaxOutputTokens)
}
