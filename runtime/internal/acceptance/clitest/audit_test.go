//go:build unix

package clitest

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/secret"
	"github.com/agenc-go/agenc/policy"
	"github.com/agenc-go/agenc/policy/audit"
	agenc "github.com/agenc-go/agenc/runtime"
)

const auditKey = "a key for the tests alone"

// exportedLog is an agent's audit log of two records: a note, and the export itself.
func exportedLog(t *testing.T, key secret.Value) string {
	ctx, admin := t.Context(), agenc.Caller{ID: "root", Roles: []string{identity.RoleAdmin}}
	p := policy.New(policy.Audit{SigningKey: key})
	agent, err := agenc.NewAgentBuilder("test").Model(coretest.Script()).Use(p).Build(ctx)
	require.NoError(t, err)
	var log strings.Builder
	require.NoError(t, p.Annotate(ctx, admin, "incident", "Zoë looked into it"))
	require.NoError(t, p.ExportAudit(ctx, admin, &log))
	require.NoError(t, agent.Close(ctx))
	return log.String()
}

func TestAuditVerify(t *testing.T) {
	keyless := newUser(t, coretest.Script())
	u, signed := keyless.with("AGENC_AUDIT_KEY="+auditKey), exportedLog(t, auditKey)
	verify := func(u *user, log string, flags ...string) *process {
		require.NoError(t, os.WriteFile(filepath.Join(u.dir, "audit.jsonl"), []byte(log), 0o600))
		return u.agenc(append([]string{"audit", "verify", "audit.jsonl"}, flags...)...)
	}

	clean := verify(u, signed).exits(done).stdout
	assert.Contains(t, clean, "Records: 2,")
	assert.Contains(t, clean, "Signed: yes")
	assert.Equal(t, clean, verify(u, "\uFEFF"+strings.ReplaceAll(signed, "\n", "\r\n")).exits(done).stdout)
	piped := u.prepare("audit", "verify", "-")
	piped.cmd.Stdin = strings.NewReader(signed)
	assert.Equal(t, clean, piped.start().exits(done).stdout)

	var report audit.Report
	require.NoError(t, json.Unmarshal([]byte(verify(u, signed, "--json").exits(done).stdout), &report))
	assert.True(t, report.Authentic)
	assert.Contains(t, clean, "Last hash: "+report.Head.Last.Hash+"\n")

	unsigned := exportedLog(t, "")
	assert.Contains(t, verify(keyless, unsigned).exits(done).stdout, "Signed: no")

	lines := strings.SplitAfter(signed, "\n")
	for _, c := range []struct {
		by        *user
		log, want string
	}{
		{u, strings.Replace(signed, "Zoë", "Zed", 1), "record 1: its payload was changed"},
		{u, lines[0] + lines[2], "record 1: it is missing"},
		{u, lines[0] + lines[1], "record 2: it is cut off"},
		{u, "", "it is empty"},
		{u, unsigned, "not signed"},
		{keyless, signed, "set AGENC_AUDIT_KEY"},
		{u.with("AGENC_AUDIT_KEY=another key altogether"), signed, "another key"},
	} {
		out := verify(c.by, c.log).exits(failed)
		assert.Contains(t, out.stderr, c.want)
		assert.Empty(t, out.stdout)
	}

	assert.Contains(t, u.agenc("audit", "verify", "absent").exits(failed).stderr, "absent")
	for _, args := range [][]string{{"audit"}, {"audit", "verify"}, {"audit", "verfy", "audit.jsonl"}} {
		u.agenc(args...).exits(wrongUsage)
	}
	assert.NoDirExists(t, u.home)
}
