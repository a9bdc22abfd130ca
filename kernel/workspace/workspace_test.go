package workspace

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/core/tool"
)

func withFiles(t *testing.T, cfg Config, files map[string]string) *Workspaces {
	cfg.Dir = t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(cfg.Dir, Default), 0o700))
	for name, text := range files {
		require.NoError(t, os.WriteFile(filepath.Join(cfg.Dir, Default, name), []byte(text), 0o600))
	}
	return New(cfg)
}

func options(t *testing.T, w *Workspaces) run.Options {
	space, err := w.Load(Default)
	require.NoError(t, err)
	return space.Apply(run.Input{}).Options
}

type registry struct {
	tool.Registry
	names []string
}

func (r registry) Definitions() (defs []*model.ToolDef) {
	for _, name := range r.names {
		defs = append(defs, &model.ToolDef{Name: name})
	}
	return defs
}

func TestThePromptJoinsTheFilesInOrder(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("üser\r\nnotes\r\n")
	require.NoError(t, err)
	w := withFiles(t, Config{Personality: "developer", Preamble: "first"}, map[string]string{
		"MEMORY.md": "memory", "user.md": utf16, "AGENT.md": "\uFEFFagent\n", "SOUL.md": "", "TOOLS.md": "tools", "IDENTITY.md": "chain", "NOTES.md": "no",
	})
	prompt, facts, _ := strings.Cut(options(t, w).Instructions, "\n\n# Runtime\n")
	assert.Equal(t, "first\n\nagent\n\nüser\nnotes\n\ntools\n\nmemory", prompt)
	assert.Contains(t, facts, "- System: ")

	require.NoError(t, w.running.Begin(coretest.NewHost(), &agent{tools: registry{names: []string{"agenc_get_task"}}}))
	assert.Contains(t, options(t, w).Instructions, "agent\n\nchain\n\nüser")
}

func TestWithNothingToSayTheAgentKeepsItsOwnSettings(t *testing.T) {
	assert.Zero(t, options(t, New(Config{})))
	assert.Zero(t, options(t, New(Config{Dir: filepath.Join(t.TempDir(), "absent")})))
}

func TestALongPromptIsCutBeforeItsFacts(t *testing.T) {
	prompt := options(t, withFiles(t, Config{}, map[string]string{"AGENT.md": strings.Repeat("é", 70_000)})).Instructions
	assert.Equal(t, 60_000, utf8.RuneCountInString(prompt))
	assert.Contains(t, prompt, "é"+cutMark+"\n\n# Runtime")
}

func TestSettingsAsPeopleWriteThem(t *testing.T) {
	w := withFiles(t, Config{}, map[string]string{SettingsFile: "\uFEFF" + `{ // ours
		"session": {"reset": "idle", "idleAfter": "90 minutes"}, "llm": null,
		"toolPermissions": {"allow": ["read_*", "bash"], "deny": "read_secret",},
		"skills": [], "capabilities": "0", "memoryNamespace": "agenc:memory:default:",
	} // the end`})
	require.NoError(t, w.running.Begin(coretest.NewHost(), &agent{tools: registry{names: []string{"bash", "read_file", "read_secret", "write_file"}}}))
	assert.Equal(t, []string{"bash", "read_file"}, options(t, w).Tools)
	space, err := w.Load(Default)
	require.NoError(t, err)
	assert.Equal(t, 90*time.Minute, space.Session.IdleAfter)

	assert.Equal(t, []string{}, options(t, withFiles(t, Config{}, map[string]string{SettingsFile: `{"toolPermissions": {"allow": []}}`})).Tools)
}

func TestABadFileSaysWhy(t *testing.T) {
	for want, file := range map[string][2]string{
		`line 2: llm: unknown key "models"`: {SettingsFile, "{\n\"llm\": {\"models\": \"x\"}}"},
		"line 1, column 2":                  {SettingsFile, "{name: 1}"},
		"given twice":                       {SettingsFile, `{"name": "a", "name": "b"}`},
		"llm.temperature must be at most":   {SettingsFile, `{"llm": {"temperature": 3}}`},
		"session.scope must be one of":      {SettingsFile, `{"session": {"scope": "all"}}`},
		`"skills" cannot be set`:            {SettingsFile, `{"skills": ["github"]}`},
		`"capabilities" cannot be set`:      {SettingsFile, `{"capabilities": "3"}`},
		`"memoryNamespace" cannot be`:       {SettingsFile, `{"memoryNamespace": "mine"}`},
		"SOUL.md: it is not UTF-8":          {"SOUL.md", "caf\xe9"},
		"larger than 1 MiB":                 {"SOUL.md", strings.Repeat("a", maxFile+1)},
	} {
		_, err := withFiles(t, Config{}, map[string]string{file[0]: file[1]}).Load(Default)
		require.ErrorIs(t, err, run.ErrInvalid, want)
		assert.ErrorContains(t, err, want)
	}
	assert.ErrorContains(t, New(Config{}).Reload(Config{HostPath: "/tmp/.."}), "root folder")
}

func TestCreateScaffoldsAndNeverOverwrites(t *testing.T) {
	w := withFiles(t, Config{}, map[string]string{"agent.md": "mine"})
	written, err := w.Create(Default, "developer")
	require.NoError(t, err)
	assert.Len(t, written, 2)
	assert.Regexp(t, `^mine\n\n# Manner`, options(t, w).Instructions)

	for _, id := range []string{"defi-analyst", "minimal"} {
		written, err = w.Create(id, id)
		require.NoError(t, err)
		assert.NotEmpty(t, written)
	}
	_, err = w.Create("../out", "")
	require.ErrorContains(t, err, "cannot name a workspace")
	_, err = w.Create("x", "pirate")
	require.ErrorContains(t, err, "must be one of")
	ids, err := w.List()
	require.NoError(t, err)
	assert.Equal(t, []string{"default", "defi-analyst", "minimal"}, ids)
}
