package config_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/agenc-go/agenc/core/secret"
	"github.com/agenc-go/agenc/kernel/config"
)

type settings struct {
	Name    string            `json:"name"`
	Wait    time.Duration     `json:"wait"`
	Server  server            `json:"server"`
	Backups []server          `json:"backups" validate:"dive"`
	Extra   *server           `json:"extra"`
	Named   map[string]server `json:"named"`
	Args    []string          `json:"args"`
	Env     map[string]string `json:"env"`
	Free    map[string]any    `json:"free"`
}

type server struct {
	URL  string       `json:"url"`
	Port int          `json:"port" validate:"lte=65535"`
	Pass secret.Value `json:"pass"`
}

func (s server) Validate() error {
	if s.Port == 1 {
		return config.Errorf("port", "it is taken")
	}
	return nil
}

func fileOf(t *testing.T, text string) config.File[settings] {
	f := config.File[settings]{Path: filepath.Join(t.TempDir(), "config.yaml"), Deprecated: map[string]string{"server.address": "server.url"}, Verbatim: []string{"secret"}}
	require.NoError(t, os.WriteFile(f.Path, []byte(text), 0o644))
	return f
}

func load(t *testing.T, text string) *config.Document[settings] {
	t.Helper()
	doc, err := fileOf(t, text).Load()
	require.NoError(t, err)
	return doc
}

func saved(t *testing.T, path string) string {
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(data)
}

func patchOf(t *testing.T, text string) (patch config.Tree) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	require.NoError(t, decoder.Decode(&patch))
	return patch
}

func TestAFileAsPeopleTypeAndSaveIt(t *testing.T) {
	t.Setenv("CONFIG_PASS", "open sesame\n")
	t.Setenv("CONFIG_PORT", "8_080")
	const text = `configVersion: 1
name: Zoë $${HOME} ${secret} ${CONFIG_UNSET:-by default}
wait: 5 minutes
server:
  port: ${CONFIG_PORT}
  pass: $CONFIG_PASS
named:
  # nothing yet
extra:
args: lone
free: {big: 9007199254740993, text: "1", on: true, none: null}
`
	want := settings{
		Name: "Zoë ${HOME} ${secret} by default", Wait: 5 * time.Minute, Server: server{Port: 8080, Pass: "open sesame"}, Extra: &server{},
		Args: []string{"lone"}, Free: map[string]any{"big": json.Number("9007199254740993"), "text": "1", "on": true, "none": nil},
	}
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	require.NoError(t, err)
	for _, form := range []string{text, "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n"), utf16, "---\n" + text} {
		doc := load(t, form)
		assert.Equal(t, want, doc.Value)
		assert.Equal(t, []secret.Value{"open sesame"}, doc.Secrets)
	}
	assert.Nil(t, load(t, "extra: off").Value.Extra)
	assert.Zero(t, load(t, "# all\n# comments").Value)
}

func TestEveryProblemIsReportedAtOnce(t *testing.T) {
	t.Setenv("CONFIG_PASS", "open sesame")
	_, err := fileOf(t, `nama: a
wait: 60
server:
  address: here
  port: 70000
  pass: ${CONFIG_UNSET}
backups:
  - port: ${CONFIG_PASS}
  - url: there
    port: 1
args:
`).Load()
	wrong, ok := errors.AsType[*config.Error](err)
	require.True(t, ok, err)
	var got []string
	for _, p := range wrong.Problems {
		got = append(got, p.Error())
	}
	assert.Equal(t, []string{
		`line 1: unknown key "nama": the nearest known key is "name"`,
		`line 2: wait: "60" is not a length of time: write such as 90s, 5m, 1h, day or 30d`,
		`line 4: server: the key "address" is not in use: write "server.url" in its place`,
		`line 5: server.port: it must be at most 65535`,
		`line 6: server.pass: the environment variable CONFIG_UNSET is not set: set it, or write ${CONFIG_UNSET:-DEFAULT}`,
		`line 8: backups[0].port: the value of ${CONFIG_PASS} cannot be used here`,
		`line 10: backups[1].port: it is taken`,
		`line 11: args: it has no value: give one ([] is an empty list), or remove it`,
	}, got)
}

func TestFilesThatCannotBeRead(t *testing.T) {
	bomb := []byte("free:\n  a: &a [x, x, x, x, x, x, x, x]\n")
	for last := 'a'; last < 'k'; last++ {
		bomb = fmt.Appendf(bomb, "  %c: &%[1]c [%s*%c]\n", last+1, strings.Repeat("*"+string(last)+", ", 7), last)
	}
	for text, want := range map[string]string{
		strings.Repeat("#", 1<<20+1):                "1 MiB",
		"server:\n\tport: 1":                        "line 2: it is indented with a tab",
		"name: a\nwait:\u00a01h\nargs: []":          "line 2: it has a no-break space",
		"name: a\nname: b":                          "line 2",
		"env:\n" + strings.Repeat("  a: b\n", 2001): "line 2002: more than 2000 keys",
		"name: a\n\x00wait: 1h":                     "line 2: it is not UTF-8",
		"- a":                                       "keys with values",
		"configVersion: 2":                          "line 1: configVersion: it is 2, and this release reads up to 1",
		"configVersion: one":                        "a whole number",
		"server: {pass: '[redacted]'}":              "it is masked",
		string(bomb):                                "repeat too much",
	} {
		_, err := fileOf(t, text).Load()
		assert.ErrorContains(t, err, want, "%.40s", text)
	}
	missing := config.File[settings]{Path: filepath.Join(t.TempDir(), "none.yaml")}
	_, err := missing.Load()
	require.ErrorIs(t, err, os.ErrNotExist)
	missing.Optional = true
	_, err = missing.Load()
	assert.NoError(t, err)
}

func TestSecretsAreMaskedAndSurviveBeingSentBack(t *testing.T) {
	t.Setenv("CONFIG_PASS", "open sesame")
	const text = `server: {url: "redis://:hunter2@db", pass: 12345678}
extra:
  pass: ${CONFIG_PASS}
backups:
  - {url: one, pass: first}
  - {url: two, pass: "${CONFIG_UNSET:-second}"}
args: [--api-key, abc, --token=def, --verbose]
env: {PAT: ghi}
`
	f := fileOf(t, text)
	shown, err := json.Marshal(load(t, text).Masked())
	require.NoError(t, err)
	assert.JSONEq(t, strings.ReplaceAll(`{"server": {"url": "#", "pass": "#"}, "extra": {"pass": "${CONFIG_PASS}"},
		"backups": [{"url": "one", "pass": "#"}, {"url": "two", "pass": "#"}],
		"args": ["--api-key", "#", "#", "--verbose"], "env": {"PAT": "#"}}`, "#", secret.Mask), string(shown))

	_, err = f.Set(patchOf(t, string(shown)), nil)
	require.NoError(t, err)
	assert.Equal(t, text, saved(t, f.Path))

	doc, err := f.Set(patchOf(t, `{"server": {"port": 2, "pass": "[redacted]"}, "backups": [{"url": "two", "pass": "[redacted]"}, {"url": "one", "pass": "[redacted]"}]}`), nil)
	require.NoError(t, err)
	assert.Equal(t, []secret.Value{"12345678", "second", "first"}, []secret.Value{doc.Value.Server.Pass, doc.Value.Backups[0].Pass, doc.Value.Backups[1].Pass})

	_, err = f.Set(patchOf(t, `{"backups": [{"url": "a stranger's", "pass": "[redacted]"}]}`), nil)
	assert.ErrorContains(t, err, "backups[0].pass: it is masked")
}

func TestAnEditLeavesTheRestAsItWas(t *testing.T) {
	t.Setenv("CONFIG_PASS", "open sesame")
	const before = `# Heading

name: "a # b"   # why
server:
    # The port.
    port: 80  # usual
    pass: ${CONFIG_PASS}

    # url: later
backups:
  # near
  - url: one
  # far
  - url: two # slow
extra:
  # nothing yet
wait: 1h
`
	for patch, change := range map[string][2]string{
		`{"name": "no"}`:                              {`"a # b"`, `"no"`},
		`{"name": "a\nb"}`:                            {"\"a # b\"   # why\n", "|-   # why\n  a\n  b\n"},
		`{"server": {"port": 81}}`:                    {"80", "81"},
		`{"server": {"port": null}}`:                  {"    port: 80  # usual\n", ""},
		`{"server": {"url": "x"}}`:                    {"PASS}\n", "PASS}\n    url: x\n"},
		`{"extra": {"port": 2}}`:                      {"extra:\n", "extra:\n  port: 2\n"},
		`{"backups": [{"url": "two"}, {"url": "3"}]}`: {"  # near\n  - url: one\n  # far\n  - url: two # slow\n", "  # far\n  - url: two # slow\n  - url: \"3\"\n"},
		`{"free": {"n": 9007199254740993}}`:           {"wait: 1h\n", "wait: 1h\nfree:\n  \"n\": 9007199254740993\n"},
	} {
		for _, lineEnd := range []string{"\n", "\r\n"} {
			f := fileOf(t, strings.ReplaceAll(before, "\n", lineEnd))
			_, err := f.Set(patchOf(t, patch), nil)
			require.NoError(t, err, patch)
			assert.Equal(t, strings.ReplaceAll(strings.Replace(before, change[0], change[1], 1), "\n", lineEnd), saved(t, f.Path), patch)
		}
	}
}

func TestEditsOfOtherLayouts(t *testing.T) {
	for before, after := range map[string]string{
		"":                                       "server:\n  port: 2\n",
		"# only this":                            "# only this\nserver:\n  port: 2\n",
		`{"name": "a"}`:                          "{\n  \"name\": \"a\",\n  \"server\": {\n    \"port\": 2\n  }\n}\n",
		"server: {url: a} # flow\n":              "server: # flow\n  port: 2\n  url: a\n",
		"args:\n- a\nserver: {\n  url: a\n}\n":   "args:\n- a\nserver:\n  port: 2\n  url: a\n",
		"extra: &e\n  url: a\nserver: *e\n":      "extra: &e\n  url: a\nserver:\n  port: 2\n  url: a\n",
		"name: |\n  a\n  # b\n":                  "name: |\n  a\n  # b\nserver:\n  port: 2\n",
		"server: &s\n  url: a\nextra: *s\n":      "",
		"server:\n  port: 3\nbogus: not a key\n": "",
	} {
		f := fileOf(t, before)
		_, err := f.Set(config.Tree{"server": config.Tree{"port": 2}}, nil)
		if after == "" {
			require.Error(t, err, before)
			after = before
		} else {
			require.NoError(t, err, before)
		}
		assert.Equal(t, after, saved(t, f.Path))
	}
}

func TestASaveIsPrivateAndFollowsALink(t *testing.T) {
	target := fileOf(t, "name: a\n")
	link := config.File[settings]{Path: filepath.Join(t.TempDir(), "link.yaml")}
	require.NoError(t, os.Symlink(target.Path, link.Path))

	_, err := link.Set(config.Tree{"server": config.Tree{"port": 1}}, nil)
	require.ErrorContains(t, err, "it is taken")
	_, err = link.Set(config.Tree{"name": "c"}, func(settings) error { return errors.ErrUnsupported })
	require.ErrorIs(t, err, errors.ErrUnsupported)
	assert.Equal(t, "name: a\n", saved(t, target.Path))

	_, err = link.Set(config.Tree{"name": "b"}, nil)
	require.NoError(t, err)
	assert.Equal(t, "name: b\n", saved(t, target.Path))
	info, err := os.Stat(target.Path)
	require.NoError(t, err)
	assert.EqualValues(t, 0o600, info.Mode().Perm())
}

func TestMigrationsRunInTurnAndKeepABackup(t *testing.T) {
	const old = "# Mine.\ntitle: a\nwait: 1h # long\n"
	f := fileOf(t, old)
	rename := func(from, to string) config.Migration {
		return func(old config.Tree) config.Tree { return config.Tree{from: nil, to: old[from]} }
	}
	f.Version, f.Migrations = 3, map[int]config.Migration{1: rename("title", "label")}
	_, err := f.Load()
	require.ErrorContains(t, err, "nothing leads from 2 to 3")

	f.Migrations[2] = rename("label", "name")
	doc, err := f.Load()
	require.NoError(t, err)
	assert.Equal(t, "a", doc.Value.Name)
	assert.Equal(t, old, saved(t, f.Path), "reading writes nothing")

	require.NoError(t, f.Upgrade(doc))
	assert.Equal(t, "# Mine.\nwait: 1h # long\nconfigVersion: 3\nname: a\n", saved(t, f.Path))
	assert.Equal(t, old, saved(t, f.Path+".v1.bak"))
}

func FuzzSet(f *testing.F) {
	f.Add("name: a # b\nserver:\n  port: 3\nargs:\n- a\n", "x: y")
	f.Add("\rserver:", "a lone carriage return ends a line")
	f.Add("args:\n-\x00", "a NUL ends the parser's text")
	f.Add("args: &a\n  - >\n    b\nenv: {a: b}\n", "\n")
	f.Fuzz(func(t *testing.T, text, name string) {
		doc, err := fileOf(t, text).Set(config.Tree{"server": config.Tree{"port": 2}, "args": []any{"a", name}}, nil)
		if err == nil {
			assert.Equal(t, 2, doc.Value.Server.Port)
		}
	})
}

func TestAColonInAListWithinBracesIsText(t *testing.T) {
	doc := load(t, "free: {a: [http://h:1/x, 22:00, m:n:3b, b: c, \"d\":e, {f:g}], h: {i: j}}")
	want := `{"a": ["http://h:1/x", "22:00", "m:n:3b", {"b": "c"}, {"d": "e"}, {"f": "g"}], "h": {"i": "j"}}`
	got, err := json.Marshal(doc.Value.Free)
	require.NoError(t, err)
	assert.JSONEq(t, want, string(got))
}

func TestOnlyKeysOfOneMappingCountAsSideBySide(t *testing.T) {
	assert.Len(t, load(t, "backups:\n"+strings.Repeat("- url: a\n  port: 2\n", 1001)).Value.Backups, 1001)
	var braced []byte
	for i := range 2001 {
		braced = fmt.Appendf(braced, "  k%d: v,\n", i)
	}
	assert.Len(t, load(t, "env: {\n"+string(braced)+"}").Value.Env, 2001)
}
