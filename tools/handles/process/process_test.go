//go:build unix

package process_test

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/core/hook"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/store/memstore"
	"github.com/agenc-go/agenc/core/tool"
	"github.com/agenc-go/agenc/tools/handles"
	"github.com/agenc-go/agenc/tools/handles/process"
	"github.com/agenc-go/agenc/tools/internal/proc"
	"github.com/agenc-go/agenc/tools/internal/tooltest"
	"github.com/agenc-go/agenc/tools/sandbox"
	"github.com/agenc-go/agenc/tools/shell"
)

// TestMain is also the server that the tests start.
func TestMain(m *testing.M) {
	if len(os.Args) == 3 && os.Args[1] == "serve" {
		fmt.Println("listening")
		fmt.Println(http.ListenAndServe(os.Args[2], http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})))
		return
	}
	m.Run()
}

type args = tooltest.Args

type status struct {
	handles.Header
	Logs   string
	Detail struct {
		PID      int
		ExitCode *int
	}
}

type machine struct {
	*tooltest.Agent
	t          *testing.T
	db         store.Store
	work, logs string
	family     handles.Family
}

func newMachine(t *testing.T, rules []shell.Option, options ...process.Option) *machine {
	m := &machine{t: t, db: memstore.New(), work: t.TempDir(), logs: t.TempDir()}
	m.family = process.Family(shell.Bash(m.work, rules...), m.logs, options...)
	m.Agent = tooltest.Boot(t, m.db, handles.New(m.family))
	t.Cleanup(func() {
		assert.NoError(t, run.Forgetting.Fire(context.Background(), m.Hooks(), &m.Call.Scope))
		left, _ := os.ReadDir(m.logs)
		assert.Empty(t, left, "forgetting a session deletes its output")
	})
	return m
}

func (m *machine) restart(db store.Store, handlers ...hook.Handler) {
	m.Close()
	m.Agent = tooltest.Boot(m.t, db, handles.New(m.family), handlers...)
}

func (m *machine) call(name string, in args) status { return tooltest.Decode[status](m.Set, name, in) }

func (m *machine) finish(in args) status {
	return m.call("handle_status", args{"id": m.call("process_start", in).ID, "waitSeconds": 60})
}

func (m *machine) awaitLog(id, text string) {
	require.Eventually(m.t, func() bool {
		return strings.Contains(m.Text("handle_logs", args{"id": id}), text)
	}, 30*time.Second, 10*time.Millisecond)
}

func TestAProgramEndsWithItsCodeAndOutput(t *testing.T) {
	t.Parallel()
	m := newMachine(t, []shell.Option{shell.Except("kill")})
	failed := m.finish(args{"command": "echo out; echo err >&2; cat; exit 3"})
	assert.Equal(t, handles.Failed, failed.State)
	assert.Equal(t, new(3), failed.Detail.ExitCode)
	assert.Equal(t, "out\nerr\n", m.Text("handle_logs", args{"id": failed.ID}))

	exited := m.finish(args{"command": "echo", "args": []string{"$HOME;", "*"}})
	assert.Equal(t, handles.Exited, exited.State)
	assert.Equal(t, "$HOME; *\n", m.Text("handle_logs", args{"id": exited.ID}))

	parent := m.finish(args{"command": "sleep 600 &"})
	assert.Eventually(t, func() bool { return !proc.Populated(parent.Detail.PID) }, 20*time.Second, 10*time.Millisecond)
	assert.Contains(t, m.finish(args{"command": "kill -KILL 0"}).Reason, "it was killed")

	m.Refuses("process_start", args{"command": "true && rm x"}, "deny list")
	m.Refuses("process_start", args{"command": "no-such-program", "args": []string{"x"}}, `"code":"invalid"`)
}

func TestEndlessOutputTakesBoundedSpace(t *testing.T) {
	t.Parallel()
	m := newMachine(t, nil)
	id := m.finish(args{"command": "yes | head -c 30000000; echo end"}).ID
	assert.Equal(t, strings.Repeat("y\n", 32766)+"end\n", m.Text("handle_logs", args{"id": id, "bytes": 65536}))
	files, err := filepath.Glob(filepath.Join(m.logs, id, "*"))
	require.NoError(t, err)
	var size int64
	for _, file := range files {
		info, err := os.Stat(file)
		require.NoError(t, err)
		size += info.Size()
	}
	assert.LessOrEqual(t, size, int64(12<<20))
}

func TestStopAsksAndThenForces(t *testing.T) {
	t.Parallel()
	for _, backend := range append(tooltest.Sandboxes(t), "") {
		t.Run(string(backend), func(t *testing.T) {
			t.Parallel()
			config := sandbox.Config{Backend: backend, Scratch: t.TempDir()}
			if backend == "" {
				config.Mode = sandbox.Off
			}
			m := newMachine(t, []shell.Option{shell.Sandbox(config)}, process.StopGrace(2*time.Second))
			assert.Equal(t, new(7), m.finish(args{"command": "exit 7"}).Detail.ExitCode)

			started := m.call("process_start", args{"command": `trap 'echo asked' TERM; echo ready; while :; do sleep 0.05; done`})
			m.awaitLog(started.ID, "ready")
			footprint, err := m.Inspect("process_start", args{"command": "true"})
			require.NoError(t, err)
			assert.Equal(t, tool.Footprint{Processes: 2, Sandboxed: backend != ""}, footprint)
			assert.Equal(t, backend == "", m.Tools["server_start"] != nil, "a server without the network could not be reached")

			assert.Equal(t, handles.Stopped, m.call("handle_stop", args{"id": started.ID}).State)
			assert.False(t, proc.Populated(started.Detail.PID))
			assert.Contains(t, m.Text("handle_logs", args{"id": started.ID}), "asked")
		})
	}
}

func TestAnExitWhileNoAgentRanIsAnnounced(t *testing.T) {
	t.Parallel()
	m := newMachine(t, nil)
	started := m.call("process_start", args{"command": "until [ -e go ]; do sleep 0.02; done; exit 4"})
	m.Close()
	require.NoError(t, os.WriteFile(filepath.Join(m.work, "go"), nil, 0o600))
	ends := make(chan tool.HandleEnd, 1)
	m.restart(m.db, tool.HandleEnded.Observe("test", func(_ context.Context, end tool.HandleEnd) error {
		ends <- end
		return nil
	}))
	assert.Equal(t, tool.HandleEnd{Scope: m.Call.Scope, ID: started.ID, Family: "process", State: "failed", Reason: "it exited with code 4"}, <-ends)
}

func TestAReusedPIDIsNotTakenForTheProgram(t *testing.T) {
	t.Parallel()
	m := newMachine(t, nil)
	started := m.call("process_start", args{"command": "sleep 600"})
	defer proc.Kill(started.Detail.PID)
	m.Close()
	// To the next agent, the process with that pid was born at another time.
	born := strconv.Quote(proc.Identify(started.Detail.PID).Born)
	for doc, err := range store.Documents(t.Context(), m.db, store.Range{}) {
		require.NoError(t, err)
		var batch store.Batch
		batch.Put(doc.Key, doc.Version, []byte(strings.Replace(string(doc.Value), born, `"earlier"`, 1)))
		require.NoError(t, m.db.Commit(t.Context(), &batch))
	}
	m.restart(m.db)
	assert.Equal(t, handles.Failed, m.call("handle_stop", args{"id": started.ID}).State)
	assert.True(t, proc.Populated(started.Detail.PID), "a stranger's process is left alone")
}

func TestAStartThatIsCutAtAnyWriteRunsOnce(t *testing.T) {
	t.Parallel()
	start := args{"command": "echo ran >> runs"}
	for writes := range 3 {
		for _, applied := range []bool{false, true} {
			m := newMachine(t, nil)
			m.restart(tooltest.DyingStore(m.db, writes, applied))
			m.Call.Key = "call"
			_, err := m.Run("process_start", start)
			require.Error(t, err)

			m.restart(m.db)
			m.Call.Key = "call"
			assert.Equal(t, handles.Exited, m.finish(start).State)
			runs, err := os.ReadFile(filepath.Join(m.work, "runs"))
			require.NoError(t, err)
			assert.Equal(t, "ran\n", string(runs), "after %d writes, the last applied: %t", writes, applied)
		}
	}
}

func freeAddress(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	return listener.Addr().String()
}

func TestAServerOutlivesARestart(t *testing.T) {
	t.Parallel()
	m, address := newMachine(t, nil), freeAddress(t)
	start := args{"command": os.Args[0], "args": []string{"serve", address}, "healthUrl": "http://" + address, "idempotencyKey": "web"}
	started := m.call("server_start", start)
	require.Equal(t, handles.Running, started.State)
	m.awaitLog(started.ID, "listening")

	m.restart(m.db)
	assert.Equal(t, started, m.call("server_start", start))
	resumed := m.call("handle_resume", args{"id": started.ID})
	assert.Equal(t, handles.Running, resumed.State)
	assert.Equal(t, "listening\n", resumed.Logs)
	m.Text("handle_stop", args{"id": started.ID})
	assert.False(t, proc.Populated(started.Detail.PID))
}

func TestAServerThatNeverAnswersIsStopped(t *testing.T) {
	t.Parallel()
	m := newMachine(t, nil, process.ReadyTimeout(300*time.Millisecond))
	silent := m.call("server_start", args{"command": "sleep 600", "healthUrl": "http://" + freeAddress(t)})
	assert.Equal(t, handles.Failed, silent.State)
	assert.Contains(t, silent.Reason, "not ready in 300ms")
	assert.False(t, proc.Populated(silent.Detail.PID))
}

func TestAServerProbesOnlyItsOwnPort(t *testing.T) {
	t.Parallel()
	var requests atomic.Int32
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
	defer other.Close()
	m := newMachine(t, nil)
	m.Refuses("server_start", args{"command": "touch ran", "healthUrl": other.URL}, "is not free")
	assert.Zero(t, requests.Load())
	assert.NoFileExists(t, filepath.Join(m.work, "ran"))
	for _, url := range []string{"", "http://example.invalid:80/", "http://localhost/", "file:///x"} {
		_, err := m.Inspect("server_start", args{"command": "true", "healthUrl": url})
		assert.ErrorContains(t, err, "own port")
	}
}
