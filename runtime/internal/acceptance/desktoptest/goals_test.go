//go:build linux

package desktoptest

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/agenc-go/agenc/autonomous/goals"
	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/desktop"
	"github.com/agenc-go/agenc/desktop/sandbox"
	agenc "github.com/agenc-go/agenc/runtime"
	"github.com/agenc-go/agenc/tools/shell"
)

var reached = coretest.Say(`{"reached":true,"summary":"Done."}`)

func awaitGoal(t *testing.T, queue *goals.Queue) {
	until(t, "a goal is completed", func() bool {
		list := must(queue.List(t.Context(), identity.DefaultTenant))
		return slices.ContainsFunc(list, func(g goals.Goal) bool { return g.State == goals.Completed })
	})
}

func TestALookAtTheScreenBecomesAGoalThatIsReachedThere(t *testing.T) {
	b := newBench(t, true)
	m := coretest.Respond(func(req *model.Request) coretest.Reply {
		switch looking := strings.Contains(coretest.Prompt(req), "Look at the screen"); {
		case looking && coretest.Step(req) == 0:
			return coretest.Call("desktop_screenshot", "{}")
		case looking:
			assert.Len(t, req.Messages[len(req.Messages)-1].Files, 1)
			return coretest.Say(`{"goals":[{"text":"Mend it.","priority":"high"}]}`)
		case coretest.Step(req) == 0:
			return coretest.Call("desktop_bash", `{"command":"touch mended"}`)
		}
		return reached
	})
	queue := goals.New(goals.Config{Sources: goals.Sources{Screen: &goals.Source{Every: time.Second}}})
	desktops := desktop.New(desktop.Config{Unattended: true, Guest: &desktop.Guest{Address: b.address, Token: token}})
	build(t, agenc.NewAgentBuilder("test").Model(m).Use(queue, desktops))
	awaitGoal(t, queue)
	assert.Len(t, must(desktops.List(t.Context(), identity.Scope{Tenant: identity.DefaultTenant, Caller: identity.Caller{ID: "goals"}})), 1)
	assert.FileExists(t, filepath.Join(b.home, "mended"))
}

func TestAGroupsGoalRunsNothingOnTheHost(t *testing.T) {
	for _, group := range []bool{false, true} {
		work, queue := t.TempDir(), goals.New(goals.Config{})
		build(t, agenc.NewAgentBuilder("test").Model(coretest.Script(coretest.Call("bash", `{"command":"touch ran"}`), reached)).
			Allow("bash").Tools(shell.Bash(work)).Use(queue, sandbox.New(sandbox.Config{Mode: sandbox.NonMain})))
		must(queue.Add(t.Context(), goals.Goal{Text: "Run it.", Scope: identity.Scope{Group: group}}))
		awaitGoal(t, queue)
		assert.Equal(t, group, len(must(os.ReadDir(work))) == 0)
	}
}
