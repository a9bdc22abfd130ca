package skills

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/agenc-go/agenc/core/channel"
	"github.com/agenc-go/agenc/core/coretest"
)

const sample = `---
name: café-report
description: Write the café's report.
version: 1.10
metadata:
  agenc:
    tags: [sales, weekly]
    requires: {binaries: [sh], env: [HOME], os: [linux, macos]}
    install: [{type: brew, package: dash}]
    requiredCapabilities: "18446744073709551615"
---

Step one.

---

Step two.
`

func named(name, extra string) string {
	return "---\nname: " + name + "\ndescription: About " + name + ".\n" + extra + "\n---\nBody."
}

func write(t *testing.T, dir string, files map[string]string) string {
	for name, text := range files {
		path := filepath.Join(dir, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
		require.NoError(t, os.WriteFile(path, []byte(text), 0o700))
	}
	return dir
}

func TestASkillAsPeopleSaveIt(t *testing.T) {
	want := &Skill{
		Name: "café-report", Description: "Write the café's report.", Version: "1.10", Tags: []string{"sales", "weekly"},
		Requires: Requirements{Binaries: []string{"sh"}, Env: []string{"HOME"}, OS: []string{"linux", "macos"}, Capabilities: 1<<64 - 1},
		Install:  []InstallStep{{Type: "brew", Package: "dash"}}, Body: "Step one.\n\n---\n\nStep two.",
	}
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sample)
	require.NoError(t, err)
	replace := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(sample) }
	for name, text := range map[string]string{
		"clean":               sample,
		"a BOM and CRLF":      "\ufeff" + replace("\n", "\r\n"),
		"UTF-16":              wide,
		"stray space":         "\n \n" + replace("---\nname", "--- \nname", "\"\n---", "\"\n---\t"),
		"no-break spaces":     replace("  ", "\u00a0\u00a0"),
		"a folded line":       replace("Write the café's", ">\n  Write the\n  café's"),
		"tags on one line":    replace("[sales, weekly]", "sales, weekly"),
		"a bare number":       replace(`"`, ""),
		"other tools' keys":   replace("version:", "license: MIT\nallowed-tools: Read\nversion:"),
		"OpenClaw's spelling": replace("agenc:", "openclaw:", "binaries", "bins", "type: brew, package", "kind: brew, formula"),
	} {
		got, err := Parse(strings.NewReader(text))
		require.NoError(t, err, name)
		assert.Equal(t, want, got, name)
	}
}

func TestABrokenSkillNamesTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"# No frontmatter":                      "must begin with a name and a description",
		"---\nname: a\n---\n":                   "no description",
		named("../up", ""):                      `its name is "../up"`,
		"\n" + named("a", "use: when: it fits"): `line 5: mapping values are not allowed in this context: put a value that has ": " in quotes`,
		named("a", "metadata: {agenc: {requiredCapabilities: all}}"): "decimal bitmask",
		named("caf\xe9", ""):                          "not UTF-8",
		named("a", "") + strings.Repeat("x", maxFile): "larger than",
	} {
		_, err := Parse(strings.NewReader(text))
		assert.ErrorContains(t, err, want)
	}
}

func TestDiscovery(t *testing.T) {
	first := write(t, t.TempDir(), map[string]string{
		"one/SKILL.md": named("one", ""), "off.md": named("off", ""), "off.md.disabled": "",
		"bad.md": "no frontmatter", "README.md": "About these.", "notes.txt": "", "empty/file": "",
		"needy.md": named("needy", "metadata: {agenc: {requiredCapabilities: 6, requires: {binaries: [no-such], anyBins: [nor-this], env: [NO_SUCH], os: [plan9], channels: [chat, mail]}}}"),
	})
	second := write(t, t.TempDir(), map[string]string{"one.md": named("ONE", ""), "off.md": named("off", ""), "gh.md": named("github", "")})
	c := Discover(Config{Dirs: []string{first, filepath.Join(first, "absent"), second}, Capabilities: 2, Channels: []string{"chat"}})

	assert.Len(t, c.Entries, 3+len(Discover(Config{}).Entries))
	assert.Equal(t, filepath.Join(first, "one"), c.Find("One").Folder)
	assert.Equal(t, filepath.Join(second, "gh.md"), c.Find("github").File)
	assert.Equal(t, runtime.GOOS != "windows", c.Find("sysadmin").Usable())
	assert.False(t, c.Find("off").Usable(), "the next folder's does not take its place")
	assert.Equal(t, []string{
		"the program no-such is not installed", "none of the programs nor-this is installed", "the variable NO_SUCH is not set",
		"it is only for plan9", "the agent lacks the channel mail", "the agent lacks the capabilities 4",
	}, c.Find("needy").Unmet)
	require.Len(t, c.Broken, 1)
	assert.ErrorContains(t, c.Broken[0], filepath.Join(first, "bad.md"))
	assert.Empty(t, Discover(Config{}).Broken, "the built-in skills parse")
}

func TestInstallingIsWholeAndOverwritesNothing(t *testing.T) {
	source := write(t, t.TempDir(), map[string]string{"SKILL.md": named("tidy", ""), "scripts/run.sh": "true"})
	dir := filepath.Join(t.TempDir(), "skills")
	e, err := Install(dir, source)
	require.NoError(t, err)
	script, err := os.Stat(filepath.Join(e.Folder, "scripts", "run.sh"))
	require.NoError(t, err)
	assert.NotZero(t, script.Mode()&0o100)

	_, err = Create(dir, "TIDY")
	require.ErrorContains(t, err, "installed already")
	_, err = Import(dir, strings.NewReader("not a skill"))
	require.Error(t, err)
	_, err = Install(filepath.Join(source, "skills"), source)
	require.ErrorContains(t, err, "holds the folder of skills itself")
	left, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Len(t, left, 1)

	require.NoError(t, Uninstall(dir, "tidy"))
	require.NoError(t, os.Symlink(source, filepath.Join(dir, "linked")))
	write(t, dir, map[string]string{"SKILL.md": named("loose", "")})
	require.NoError(t, Uninstall(dir, "loose"))
	require.NoError(t, Uninstall(dir, "tidy"))
	assert.FileExists(t, filepath.Join(source, "SKILL.md"))
	assert.ErrorContains(t, Uninstall(dir, ".."), "no skill named")
}

type telegram struct{ channel.Channel }

func (telegram) Name() string { return "telegram" }

func TestASkillKnowsTheChannelsOfItsAgent(t *testing.T) {
	dir, host := t.TempDir(), coretest.NewHost()
	defer host.Close()
	for _, name := range []string{"telegram", "slack"} {
		_, err := Import(dir, strings.NewReader("---\nname: "+name+"\ndescription: d\nmetadata: {agenc: {requires: {channels: "+name+"}}}\n---\nSteps."))
		require.NoError(t, err)
	}
	require.NoError(t, host.Boot(t.Context(), New(Config{Dirs: []string{dir}})))
	require.NoError(t, channel.Channels.Add(host, telegram{}))
	_, err := host.Call(t.Context(), "load_skill", `{"name": "telegram"}`)
	require.NoError(t, err)
	_, err = host.Call(t.Context(), "load_skill", `{"name": "slack"}`)
	require.ErrorContains(t, err, "lacks the channel slack")
}
