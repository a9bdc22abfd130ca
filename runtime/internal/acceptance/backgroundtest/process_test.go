//go:build unix

package backgroundtest

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/autonomous/background"
	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/core/tool"
	"github.com/agenc-go/agenc/kernel/gateway"
	"github.com/agenc-go/agenc/memory/sqlite"
	agenc "github.com/agenc-go/agenc/runtime"
	"github.com/agenc-go/agenc/tools/files"
	"github.com/agenc-go/agenc/tools/handles"
	"github.com/agenc-go/agenc/tools/handles/process"
	"github.com/agenc-go/agenc/tools/sandbox"
	"github.com/agenc-go/agenc/tools/shell"
)

func onDisk(dir string, m model.Model) *agenc.AgentBuilder {
	return with(m).Store(sqlite.File(filepath.Join(dir, "agent.db"))).Tools(tool.New("pay", "Pay.", func(context.Context, struct{}) (string, error) {
		receipt, err := os.CreateTemp(dir, "payment")
		if err != nil {
			return "", err
		}
		return "paid", receipt.Close()
	}))
}

func TestAKilledDaemonFinishesAndConsumesItsWebhookOnce(t *testing.T) {
	const variable = "BACKGROUNDTEST_DAEMON"
	if dir := os.Getenv(variable); dir != "" { // the daemon, which stalls once it has paid
		stalled, gw := make(chan struct{}), gateway.New(gateway.Config{Listen: "127.0.0.1:0"})
		r := newRig(t, onDisk(dir, coretest.Respond(func(req *model.Request) coretest.Reply {
			if coretest.Step(req) == 0 {
				return paying
			}
			close(stalled)
			return coretest.Reply{Hang: true}
		})).Use(gw), background.Config{})
		id := r.start(paid)
		<-stalled
		fmt.Println(id, gw.Addr())
		_, _ = io.Copy(io.Discard, os.Stdin)
		return
	}
	t.Parallel()
	dir, daemon := t.TempDir(), exec.CommandContext(t.Context(), os.Args[0], "-test.run", "^"+t.Name()+"$")
	daemon.Env = append(os.Environ(), variable+"="+dir)
	hold, err := daemon.StdinPipe()
	require.NoError(t, err)
	defer hold.Close()
	out, err := daemon.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, daemon.Start())
	var id, address string
	_, err = fmt.Fscanln(bufio.NewReader(out), &id, &address)
	require.NoError(t, err)
	event := `{"runId":"` + id + `","eventId":"7","text":"shipped"}`
	require.Equal(t, http.StatusAccepted, post(t, address, event))
	require.NoError(t, daemon.Process.Kill())
	require.ErrorContains(t, daemon.Wait(), "killed")

	gw := gateway.New(gateway.Config{Listen: "127.0.0.1:0"})
	r := newRig(t, onDisk(dir, paysThenWaitsFor("shipped")).Use(gw), background.Config{})
	assert.Equal(t, background.Completed, r.wait(id).State)
	assert.Equal(t, http.StatusAccepted, post(t, gw.Addr(), event))
	assert.Equal(t, 1, r.heard(id, "shipped"))
	payments, _ := filepath.Glob(filepath.Join(dir, "payment*"))
	assert.Len(t, payments, 1)
}

func TestAWatchedProcessWakesItsRun(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		command string
		policy  background.WatchPolicy
		want    background.State
	}{
		{"true", background.UntilExit, background.Completed},
		{"false", background.UntilExit, background.Failed},
		{"true", background.KeepRunning, background.Blocked},
	} {
		t.Run(c.command+" "+string(c.policy), func(t *testing.T) {
			t.Parallel()
			r := newRig(t, with(coretest.Respond(func(req *model.Request) coretest.Reply {
				if strings.Contains(coretest.Prompt(req), "is cycle 1.") && coretest.Step(req) == 0 {
					return coretest.Call("process_start", `{"label":"job","command":"sleep 0.3; `+c.command+`"}`)
				}
				return working
			})).Use(handles.New(process.Family(shell.Bash(t.TempDir()), t.TempDir()))).Allow("process_start"), background.Config{})
			kind := map[bool]background.Kind{true: background.UntilCondition, false: background.UntilStopped}[c.policy == background.UntilExit]
			found := r.wait(r.start(background.Contract{Kind: kind, Domain: background.ManagedProcess, Process: &background.Process{Label: "job", Policy: c.policy}}))
			assert.Equal(t, c.want, found.State, found.Reason)
		})
	}
}

func TestARealProcessIsRestartedWithItsCommand(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	r := newRig(t, with(coretest.Respond(func(req *model.Request) coretest.Reply {
		if strings.Contains(coretest.Prompt(req), "is cycle 1.") && coretest.Step(req) == 0 {
			// Its first life outlasts the gap between two starts, so nothing else is waited for.
			return coretest.Call("process_start", `{"label":"job","command":"test -e lives || sleep 5; echo lived >> lives"}`)
		}
		return working
	})).Use(handles.New(process.Family(shell.Bash(dir), t.TempDir()))).Allow("process_start"), background.Config{})
	found := r.wait(r.start(background.Contract{
		Kind: background.UntilStopped, Budget: background.Budget{Restarts: 1}, Process: &background.Process{Label: "job", Policy: background.RestartOnExit},
	}))
	assert.Contains(t, found.Reason, "after 1 restarts")
	lives, err := os.ReadFile(filepath.Join(dir, "lives"))
	require.NoError(t, err)
	assert.Equal(t, "lived\nlived\n", string(lives))
}

func TestToolsAndTheSandboxAreRootedInTheRunsFolder(t *testing.T) {
	t.Parallel()
	checkout, home := t.TempDir(), t.TempDir()
	own, other := filepath.Join(home, "worktrees", "own"), filepath.Join(home, "worktrees", "other")
	require.NoError(t, os.MkdirAll(own, 0o700))
	require.NoError(t, os.MkdirAll(other, 0o700))
	confined := sandbox.Config{Hidden: []string{home}, Scratch: t.TempDir()}
	if _, err := sandbox.New(checkout, confined).Backend(); err != nil {
		t.Skip(err)
	}
	m := coretest.Script(
		coretest.Call("write_file", `{"path":"a","content":"x"}`).And("write_file", `{"path":"../other/a","content":"x"}`).And("write_file", `{"path":"`+checkout+`/a","content":"x"}`),
		coretest.Call("bash", `{"command":"touch b ../other/b `+checkout+`/b"}`).And("apply_patch", `{"patch":"--- /dev/null\n+++ b/c\n@@ -0,0 +1 @@\n+x\n"}`).And("fixed", "{}"),
		done)
	fixed := tool.New("fixed", "Works in the checkout.", func(context.Context, struct{}) (string, error) {
		return "", os.WriteFile(filepath.Join(checkout, "d"), nil, 0o600)
	}).Local()
	r := newRig(t, with(m).Tools(shell.Bash(checkout, shell.Sandbox(confined)), fixed).Use(files.Module(checkout, files.Hidden(home))), background.Config{})
	found := r.wait(r.must(r.Start(t.Context(), ann, background.Request{Dir: own, Allow: []string{"write_file", "bash", "apply_patch"}, Contract: background.Contract{
		Objective: "Write.", Checks: []background.Check{{Command: "test -e a -a -e b -a -e c", Approved: true}}, Budget: background.Budget{Claims: 1},
	}})).ID)
	assert.Equal(t, background.Completed, found.State, found.Evidence)
	for _, dir := range []string{checkout, other} {
		entries, err := os.ReadDir(dir)
		require.NoError(t, err)
		assert.Empty(t, entries, dir)
	}
}
