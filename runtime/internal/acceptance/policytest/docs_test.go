package policytest

import (
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/policy"
	agenc "github.com/agenc-go/agenc/runtime"
)

func TestTheFileInTheDocsGovernsAnAgent(t *testing.T) {
	page, err := os.ReadFile("../../../../docs/policy.md")
	require.NoError(t, err)
	_, rest, _ := strings.Cut(string(page), "```yaml")
	text, _, _ := strings.Cut(rest, "```")
	path := filepath.Join(t.TempDir(), "policy.yaml")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	t.Setenv("AGENC_AUDIT_KEY", signingKey)

	var calls atomic.Int64
	p := policy.New(policy.File(path), policy.Price("scripted", policy.Dollar, policy.Dollar))
	refund := counted("refund", &calls).Schema(`{"type":"object","properties":{"cents":{"type":"integer"}}}`)
	chat := build(t, with(p, counted("bash", &calls), refund)).Session("s")
	assert.Contains(t, told(t, chat, "bash"), "tool_denied")
	assert.Equal(t, []string{"reviewer"}, pause(t, chat, "refund", agenc.From(alice)).Roles)
	assert.Zero(t, calls.Load())
}
