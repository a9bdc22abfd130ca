//go:build unix

package clitest

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/core/model"
)

func TestASkillIsInstalledUsedInATurnAndRemoved(t *testing.T) {
	t.Parallel()
	u := newUser(t, coretest.Script(coretest.Call("load_skill", `{"name":"haiku"}`), coretest.Say("Done.")))
	u.write("haiku.md", "---\nname: haiku\ndescription: Write a haiku.\n---\nCount the syllables.")
	u.agenc("skill", "validate", "haiku.md").exits(done)
	u.agenc("skill", "install", "haiku.md").exits(done)
	assert.Contains(t, u.agenc("skill", "install", "haiku.md").exits(failed).stderr, "installed already")

	u.elsewhere().agenc("run", "A poem, please.").exits(done)
	assert.Contains(t, u.lastHeard(model.User)[0], "- haiku: Write a haiku.")
	assert.Equal(t, []string{"Count the syllables."}, u.lastHeard(model.Tool))

	for _, name := range []string{"haiku", "sysadmin"} {
		u.agenc("skill", "disable", name).exits(done)
		assert.Regexp(t, name+` +disabled`, u.agenc("skill", "list").exits(done).stdout)
		u.agenc("skill", "enable", name).exits(done)
		assert.Regexp(t, name+` +ready`, u.agenc("skill", "list").exits(done).stdout)
	}
	u.agenc("skill", "uninstall", "haiku").exits(done)
	u.agenc("skill", "info", "haiku").exits(failed)
	u.agenc("skill", "create", "limerick").exits(done)
	assert.Contains(t, u.agenc("skill", "list", "--json").exits(done).stdout, `"name":"limerick"`)
	u.agenc("skill", "frobnicate").exits(wrongUsage)

	require.NoError(t, os.Mkdir(filepath.Join(u.dir, "skills"), 0o700))
	u.write("skills/broken.md", "Only a body.")
	assert.Contains(t, u.agenc("run", "Hi.").exits(done).stderr, "broken.md: it must begin with")
}

func TestImportingASkillShowsItsInstallStepsAndRunsNone(t *testing.T) {
	t.Parallel()
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, `---
name: weather
description: Tell the weather.
metadata: {"openclaw": {"requires": {"bins": ["no-such-program"]}, "install": [{"kind": "brew", "formula": "wttr"}]}}
---
Ask it.`)
		if r.URL.Path == "/huge" {
			_, _ = io.WriteString(w, strings.Repeat("x", 2<<20))
		}
	}))
	defer site.Close()
	u := newUser(t, coretest.Script())
	assert.Contains(t, u.agenc("skill", "import-openclaw", site.URL+"/huge").exits(failed).stderr, "larger than")
	u.agenc("skill", "import-openclaw", site.URL).exits(done)
	info := u.agenc("skill", "info", "weather").exits(done).stdout
	assert.Regexp(t, `(?s)unavailable.*no-such-program is not installed.*brew: wttr.*Ask it\.`, info)
}

func TestPlugins(t *testing.T) {
	t.Parallel()
	u := newUser(t, coretest.Script())
	manifest := func(id, version string) string {
		u.write(id+".json", `{"id":"`+id+`","version":"`+version+`","schemaVersion":1,"displayName":"A plugin"}`)
		return id + ".json"
	}
	assert.Equal(t, "[]\n", u.agenc("plugin", "list", "--json").exits(done).stdout)
	u.agenc("plugin", "install", manifest("a", "1"), "--slot", "memory").exits(done)
	assert.Contains(t, u.agenc("plugin", "install", manifest("b", "1"), "--slot", "memory").exits(done).stderr, "b is not in use: a holds the slot memory")
	u.agenc("plugin", "disable", "a").exits(done)
	manifest("b", "2")
	u.elsewhere().agenc("plugin", "reload", "b").exits(done)
	assert.Regexp(t, `a +1 +user +memory +disabled\nb +2 +user +memory +active`, u.agenc("plugin", "list").exits(done).stdout)
	assert.Regexp(t, `^{.*"id":"a".*}\n{.*"id":"b".*}\n$`, u.agenc("plugin", "list", "--output", "jsonl").exits(done).stdout)
	assert.Contains(t, u.agenc("plugin", "list", "--json=false").exits(done).stdout, "PRECEDENCE")
	u.agenc("plugin", "enable", "c").exits(failed)
}
