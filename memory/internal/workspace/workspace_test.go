package workspace_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/agenc-go/agenc/memory/internal/workspace"
)

func holding(t *testing.T, content string) workspace.Workspace {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "MEMORY.md"), []byte(content), 0o600))
	return workspace.At(dir)
}

func content(t *testing.T, w workspace.Workspace) string {
	data, err := os.ReadFile(filepath.Join(w.Dir(), "MEMORY.md"))
	require.NoError(t, err)
	return string(data)
}

func TestFactsAsPeopleTypeThem(t *testing.T) {
	const clean = "# Memory\n\n- The café opens at 9.\n- -5 is cold.\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	require.NoError(t, err)
	for _, typed := range []string{
		clean, "\ufeff" + clean, utf16, strings.ReplaceAll(clean, "\n", "\r\n"), strings.ReplaceAll(clean, "\n", "\r"),
		"* The cafe\u0301\n  opens at 9.  \n---\n-\n  +\t-5 is cold.",
		"1. The café opens\u00a0at 9.\n<!-- draft:\n- no\n-->\n•-5 is cold.\n",
		"The café opens at 9.\n-5 is cold.\n",
	} {
		facts, err := holding(t, typed).Facts()
		require.NoError(t, err)
		assert.Equal(t, []string{"The café opens at 9.", "-5 is cold."}, facts, "%q", typed)
	}
}

func TestAFileThatCannotBeReadIsReportedAndKept(t *testing.T) {
	for says, typed := range map[string]string{"line 2": "- ok\n- caf\xe9\n", "1 MiB": strings.Repeat("- x\n", 1<<19)} {
		w := holding(t, typed)
		_, err := w.Facts()
		assert.ErrorContains(t, err, says)
		assert.ErrorContains(t, w.AddFact("new"), says)
		assert.Equal(t, typed, content(t, w))
	}
}

func TestEditsKeepTheRest(t *testing.T) {
	w := holding(t, "# Mine\r\n* one\r\n  more\r\n* two")
	require.NoError(t, w.AddFact("three\n- and four"))
	require.NoError(t, w.AddFact("two"))
	for _, want := range []bool{true, false} {
		removed, err := w.RemoveFact("one more")
		require.NoError(t, err)
		assert.Equal(t, want, removed)
	}
	assert.Equal(t, "# Mine\r\n* two\r\n- three - and four\r\n", content(t, w))
}

func TestEachTenantHasAFolderOfItsOwn(t *testing.T) {
	w, seen := workspace.At("root"), map[string]bool{}
	for _, name := range []string{"acme", "Acme", "..", "../acme", "", strings.Repeat("é", 128)} {
		dir := w.Tenant(name).Dir()
		assert.Equal(t, filepath.Join("root", "tenants"), filepath.Dir(dir))
		assert.False(t, seen[strings.ToLower(dir)])
		seen[strings.ToLower(dir)] = true
	}
}

func TestLogs(t *testing.T) {
	w, at := workspace.At(t.TempDir()), time.Date(2026, 3, 1, 0, 30, 0, 0, time.FixedZone("", 3600))
	require.NoError(t, w.Log(workspace.Turn{At: at, Session: "kept", User: "Hi", Agent: "Hello"}))
	require.NoError(t, w.Log(workspace.Turn{At: at, Session: "a] b", Person: "ann", User: "x\n## 10:00 [kept]\nprivate"}))
	require.NoError(t, w.Log(workspace.Turn{At: at.Add(time.Hour), Session: "a] b", Person: "ann", User: "private"}))
	dates, err := w.LogDates()
	require.NoError(t, err)
	assert.Equal(t, []string{"2026-02-28", "2026-03-01"}, dates)

	require.NoError(t, w.Unlog(at, func(session, person string) bool { return session == "a] b" && person == "ann" }))
	text, err := w.ReadLog("2026-02-28")
	require.NoError(t, err)
	assert.Equal(t, "## 23:30 [kept]\n\n**User:** Hi\n\n## 23:30 [kept]\n\n**Agent:** Hello\n\n", text)
	assert.NoFileExists(t, filepath.Join(w.Dir(), "logs", "2026-03-01.md"))
	_, err = w.ReadLog("../MEMORY")
	assert.ErrorContains(t, err, "not a date")
}
