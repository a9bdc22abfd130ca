package policytest

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/policy"
	"github.com/agenc-go/agenc/policy/audit"
	agenc "github.com/agenc-go/agenc/runtime"
	"github.com/agenc-go/agenc/tools/files"
)

func TestADeniedToolLeavesNoEffectAndTheModelIsToldWhy(t *testing.T) {
	dir := t.TempDir()
	p := policy.New(policy.AllowWrites(filepath.Join(dir, "out")), policy.DenyTools("list_dir"))
	require.NoError(t, os.Mkdir(filepath.Join(dir, "out"), 0o700))
	chat := build(t, with(p, files.Tools(dir)...).Allow("write_file")).Session("s")

	assert.Equal(t, "The call was not run: refused by policy: the tool list_dir is not permitted (tool_denied)", told(t, chat, `list_dir {"path":"."}`))
	assert.Contains(t, told(t, chat, `write_file {"path":"out/../a.txt","content":"x"}`), "write_scope_denied")
	assert.NoFileExists(t, filepath.Join(dir, "a.txt"))
	told(t, chat, `write_file {"path":"out/a.txt","content":"x"}`)
	assert.FileExists(t, filepath.Join(dir, "out", "a.txt"))
}

func TestAllowListsWithNothingInCommonPermitNoTool(t *testing.T) {
	var calls atomic.Int64
	p := policy.New(policy.Tenant("acme", policy.AllowTools("read")), policy.Project("shop", policy.AllowTools("write")))
	acme := build(t, with(p, counted("read", &calls), counted("write", &calls))).Tenant("acme")
	for _, name := range []string{"read", "write"} {
		res, err := acme.Run(t.Context(), name, agenc.Project("shop"))
		require.NoError(t, err)
		assert.Contains(t, res.Text, "tool_denied")
	}
	assert.Zero(t, calls.Load())
	assert.Equal(t, "done", told(t, acme.Session("s"), "read"), "outside the project")
}

func TestViolationsTripSafeModeUntilAnAdminClearsIt(t *testing.T) {
	onDurableStores(t, func(t *testing.T, shared store.Opener) {
		var calls atomic.Int64
		replica := func() (agenc.Session, *policy.Policy) {
			p := policy.New(policy.DenyTools("bash"), policy.Breaker{Threshold: 3, Window: time.Hour})
			return build(t, with(p, counted("bash", &calls), counted("read", &calls).ReadOnly(), counted("write", &calls)).Store(shared)).Session("s"), p
		}
		first, p := replica()
		for range 3 {
			require.Equal(t, "done", told(t, first, "write"))
			told(t, first, "bash")
		}
		second, _ := replica()
		assert.Contains(t, told(t, second, "write"), "safe_mode")
		assert.Equal(t, "done", told(t, second, "read"))
		require.ErrorIs(t, p.Clear(t.Context(), agenc.Caller{ID: "eve", Roles: []string{identity.RoleExecute}}), policy.ErrForbidden)
		assert.Contains(t, told(t, second, "write"), "safe_mode")
		require.NoError(t, p.Clear(t.Context(), admin))
		assert.Equal(t, "done", told(t, second, "write"))
	})
}

func TestEveryMistakeStopsTheStartAtOnce(t *testing.T) {
	p := policy.New(policy.DenyClasses("destructve"), policy.MaxRisk(7), policy.Tenant("acme", policy.Spend(policy.Dollar, 0)), policy.Approvers("amdin"))
	_, err := with(p).Build(t.Context())
	for _, want := range []string{`"destructve" is no class`, "policy.maxRiskScore must be at most 1", "policy.tenants[acme].budgets[0].per is missing: give such as", `slip for "admin"`} {
		assert.ErrorContains(t, err, want)
	}
	_, err = with(policy.New(policy.Review("refnud")), counted("refund", new(atomic.Int64))).Build(t.Context())
	assert.ErrorContains(t, err, `did you mean "refund"`)
}

func TestTamperingFailsVerificationAndPruningDoesNot(t *testing.T) {
	onDurableStores(t, func(t *testing.T, shared store.Opener) {
		p := policy.New(policy.DenyTools("bash"), policy.Audit{SigningKey: signingKey, MaxRecords: 3})
		chat := build(t, with(p, counted("bash", new(atomic.Int64))).Store(shared)).Session("s")
		for range 5 {
			told(t, chat, "bash")
		}
		removed, err := p.PruneAudit(t.Context(), admin)
		require.NoError(t, err)
		require.EqualValues(t, 2, removed)
		lines := slices.Collect(strings.Lines(export(t, p)))
		verify := func(lines []string) error {
			_, err := audit.Verify(strings.NewReader(strings.Join(lines, "")), signingKey)
			return err
		}
		require.NoError(t, verify(lines))
		assert.ErrorContains(t, verify(slices.Concat(lines[:2], lines[3:])), "record 4: it is missing")
		assert.ErrorContains(t, verify(lines[:3]), "record 5: it is cut off")
		lines[1] = strings.Replace(lines[1], "alice", "bob", 1)
		assert.ErrorContains(t, verify(lines), "record 3: it was changed")

		opened, err := shared.Open(context.Background())
		require.NoError(t, err)
		defer opened.Close()
		heads, err := opened.Scan(t.Context(), store.Range{Prefix: "test/policy/audit/heads/"})
		require.NoError(t, err)
		var batch store.Batch
		batch.Trim(strings.Replace(heads[0].Key, "heads", "records", 1), 5)
		require.NoError(t, opened.Commit(t.Context(), &batch))
		_, err = p.VerifyAudit(t.Context(), admin)
		assert.ErrorContains(t, err, "record 3: it is missing", "a trim that retention did not make")
	})
}
