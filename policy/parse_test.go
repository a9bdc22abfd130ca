package policy_test

import (
	"context"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/goccy/go-yaml"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/core/tool"
	"github.com/agenc-go/agenc/policy"
)

func TestAFileAsPeopleSaveIt(t *testing.T) {
	data, err := os.ReadFile("testdata/policy.yaml")
	require.NoError(t, err)
	clean := string(data)
	c := parsed(t, clean)
	assert.Equal(t, []policy.Budget{policy.Spend(10*policy.Cent, policy.PerRun)}, c.Tenants["acme"].Budgets)
	assert.Equal(t, policy.Funds(math.MaxUint64, 30*policy.PerDay), c.Budgets[1])
	assert.Equal(t, []string{}, c.Tenants["acme"].Tools.Allow)
	assert.Nil(t, c.Tools.Allow)
	assert.Equal(t, 15*policy.Dollar, *c.Prices["xai:grok-*"].Output)
	assert.Equal(t, policy.SOL/10, *c.Approvals.Rules[0].Above)
	assert.Equal(t, 5*time.Minute, c.Breaker.Window)

	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	require.NoError(t, err)
	asJSON, err := yaml.YAMLToJSON(data)
	require.NoError(t, err)
	for _, text := range []string{"\uFEFF" + strings.ReplaceAll(clean, "\n", "\r\n"), utf16, "---\n" + clean + "...\n", string(asJSON)} {
		assert.Equal(t, c, parsed(t, text))
	}
}

func TestValuesAsPeopleTypeThem(t *testing.T) {
	for text, want := range map[string]policy.Budget{
		`{spend: 5, per: 24h}`:                 policy.Spend(5*policy.Dollar, policy.PerDay),
		`{spend: "$1,000.50", per: 30 days}`:   policy.Spend(100050*policy.Cent, 30*policy.PerDay),
		`{spend: .000001 USD, per: 1h 30m}`:    policy.Spend(1, policy.Per(90*time.Minute)),
		`{tokens: 1_000_000, per: Week}`:       policy.Tokens(1e6, policy.PerWeek),
		`{tokens: "010", per: 5 min}`:          policy.Tokens(10, 5*policy.PerMinute),
		`{lamports: 9007199254740993, per: d}`: policy.Funds(9007199254740993, policy.PerDay),
	} {
		assert.Equal(t, want, parsed(t, "budgets: ["+text+"]").Budgets[0], text)
	}
	c := parsed(t, "tenants:\n  a: &free\n    maxRiskScore: 0.5\n    requireHTTPS: yes\n  42:\n    <<: *free\n    maxRiskScore: 0.2\n  c: *free\n")
	assert.Equal(t, policy.Rules{MaxRiskScore: new(0.2), RequireHTTPS: true}, c.Tenants["42"])
	assert.Equal(t, c.Tenants["a"], c.Tenants["c"])

	t.Setenv("POLICY_TEST_KEY", signingKey)
	assert.EqualValues(t, signingKey, parsed(t, "audit:\n  signingKey: ${POLICY_TEST_KEY}").Audit.SigningKey)
}

func TestMistakesInAFile(t *testing.T) {
	for text, want := range map[string]string{
		"mode: enforce\ntols: {}":                           `line 2: unknown key "tols": the nearest known key is "tools"`,
		"tenants:\n  a:\n    max_risk_score: 1":             `line 3: tenants.a: unknown key "max_risk_score": the nearest known key is "maxRiskScore"`,
		"tools:\n  allow:\n  deny: [a]":                     "line 2: tools.allow: it has no value",
		"tools: {deny: [a]}\ntools: {}":                     "line 2",
		"tools:\n  deny:\n    - *_file":                     "line 3: tools.deny[0]: there is no anchor",
		"tools:\n  deny: a, b":                              `"a, b" can match no tool`,
		"tools: {deny: [system.bash]}":                      "can match no tool",
		"mode: off\n---\nmode: enforce":                     "line 3: a second document",
		"# nothing":                                         "it is empty",
		"- a":                                               "keys with values",
		"tools: [":                                          "line 1",
		"mode: shadwo":                                      "mode: it must be one of enforce, shadow, off",
		"maxRiskScore: 70":                                  "maxRiskScore: it must be at most 1",
		"maxRiskScore: NaN":                                 "maxRiskScore",
		"maxRunTime: 60":                                    "not a length of time",
		"denyClasses: [destructive]":                        `"destructive" is no class`,
		"budgets: [{calls: 1.5, per: day}]":                 "not a whole number",
		"budgets: [{calls: -1, per: day}]":                  "at least 0",
		"budgets: [{calls: 1}]":                             "budgets[0].per: it is missing",
		"budgets: [{calls: 1, per: 1M}]":                    "not a length of time",
		"budgets: [{calls: 1, per: month}]":                 "30d",
		"budgets: [{calls: 1, tokens: 1, per: day}]":        "exactly one of",
		"budgets: [{calls: 1, of: 'toolcall:*', per: day}]": "is no type of action",
		"budgets: [{calls: 1, of: refund, per: day}]":       "must be type:name",
		"budgets: [{spend: '5,50', per: day}]":              "not an amount of US dollars",
		"budgets: [{spend: €5, per: day}]":                  "not an amount of US dollars",
		"budgets: [{spend: $1,000, per: day}]":              "line 1",
		"budgets: [{lamports: 0.5, per: day}]":              "whole number of lamports",
		"budgets: [{lamports: 18446744073709551616}]":       "below 2^64",
		"prices: {m: {input: $1}}":                          "output: it is missing",
		"breaker: {threshold: 3}":                           "breaker.window: it is missing",
		"networkAccess: {deny: ['https://a.test']}":         "is no host",
		"writeScope: {allow: [out]}":                        "absolute path",
		"credentialAllowList: [crm]":                        "none of the credentials",
		"credentials: [{name: a, env: A, domains: 'a.*'}]":  "anybody's host",
		"approvals: {roles: [amdin]}":                       `a slip for "admin"`,
		"approvals: {knownRoles: [boss], roles: [bos]}":     `"bos" is no role`,
		"audit: {signingKey: '${POLICY_TEST_UNSET}'}":       "POLICY_TEST_UNSET is not set",
		"audit: {signingKey: short}":                        "at least 16",
		"audit: {redactFields: [sesion]}":                   "is no field",
		"audit: {redactPatterns: ['(']}":                    "missing closing )",
		"mcpServers: {a: {trust: trusted, version: ^1.2}}":  "version",
		"tenants: {a: &a {<<: *a}}":                         "line 1",
		"approvals: {rules: [{tools: a, reason: Zo\xeb}]}":  "line 1: it is not UTF-8",
		strings.Repeat("[", 100_000):                        "nested more than",
		strings.Repeat("#", 1<<20+1):                        "1 MiB",
	} {
		_, err := policy.Parse([]byte(text))
		assert.ErrorContains(t, err, want, "%.60s", text)
	}
}

func TestWhatStopsTheStart(t *testing.T) {
	path := filepath.Join(t.TempDir(), "policy.yaml")
	require.NoError(t, os.WriteFile(path, []byte("tols: {}\nmod: off\n"), 0o600))
	for want, options := range map[string][]policy.Option{
		`policy.yaml: line 2: unknown key "mod"`:       {policy.File(path)},
		"missing.yaml: ":                               {policy.File("missing.yaml")},
		"put it first":                                 {policy.DenyTools("bash"), policy.Config{}},
		"an option is nil":                             {nil},
		`no tool "bsah": did you mean "bash"`:          {policy.DenyTools("bsah")},
		`no tool "deleteFile": did you mean "delete_f`: {policy.Review("deleteFile")},
		`tenants.a.budgets: there is no tool "refunds`: {policy.Tenant("a", policy.Calls("refunds", 1, policy.PerDay))},
	} {
		_, err := boot(t, newStore(t), coretest.Script(), options...)
		assert.ErrorContains(t, err, want)
	}
}

func TestAToolThatIsAbsentIsWarnedOfUntilItComes(t *testing.T) {
	a := start(t, policy.DenyTools("launch", "bush"), policy.OptionalTools("bush"))
	warnings, err := a.Check(a.ctx)
	require.NoError(t, err)
	require.Len(t, warnings, 1)
	assert.Contains(t, warnings[0], `"launch" matches none of the agent's tools`)
	a.tools["launch"] = tool.New("launch", "", func(context.Context, touches) (string, error) { return "", nil })
	require.NoError(t, tool.Offer(a.host, a.tools["launch"]))
	warnings, _ = a.Check(a.ctx)
	assert.Empty(t, warnings)
	assert.Error(t, a.call(acme, "launch"))
	assert.ErrorContains(t, a.Register(a.ctx, a.host), "already serves")
}

func FuzzParse(f *testing.F) {
	data, _ := os.ReadFile("testdata/policy.yaml")
	f.Add(data)
	f.Add([]byte("tenants: {a: &a {tools: {deny: !!str x}}, b: {<<: [*a]}, ? c : *a}\nmode: |\n off\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if c, err := policy.Parse(data); err == nil {
			require.NoError(t, c.Validate())
		}
	})
}
