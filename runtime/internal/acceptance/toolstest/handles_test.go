//go:build unix

package toolstest

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/memory/sqlite"
	"github.com/agenc-go/agenc/policy"
	agenc "github.com/agenc-go/agenc/runtime"
	"github.com/agenc-go/agenc/tools/handles"
	"github.com/agenc-go/agenc/tools/handles/process"
	"github.com/agenc-go/agenc/tools/shell"
)

func serve(args []string) error {
	fmt.Println("serving as", os.Getpid())
	return http.ListenAndServe(args[0], http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { fmt.Println("asked for", r.URL) }))
}

func startServer(address string) coretest.Reply {
	return call("server_start", args{
		"command": os.Args[0], "args": []string{"serve", address}, "healthUrl": "http://" + address + "/health", "label": "web", "idempotencyKey": "k",
	})
}

func operator(dir string, calls ...coretest.Reply) *agenc.AgentBuilder {
	return calling(calls...).Store(sqlite.File(filepath.Join(dir, "agent.db"))).
		Use(handles.New(process.Family(shell.Bash(dir), filepath.Join(dir, "logs")))).Allow("server_start", "process_start")
}

// dieServing starts a server, and then kills its own process.
func dieServing(args []string) error {
	agent, err := operator(args[0], startServer(args[1])).Build(context.Background())
	if err == nil {
		_, err = agent.Session("s").Run(context.Background(), "Go.")
	}
	if err != nil {
		return err
	}
	return syscall.Kill(os.Getpid(), syscall.SIGKILL)
}

func TestAServerOutlivesItsAgentUntilTheSessionIsForgotten(t *testing.T) {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	dir, address := t.TempDir(), free.Addr().String()
	require.NoError(t, free.Close())
	output, err := exec.Command(os.Args[0], "die-serving", dir, address).CombinedOutput()
	require.ErrorContains(t, err, "killed", "%s", output)
	assert.NoError(t, fetch([]string{"http://" + address + "/orphaned"}))

	chat := build(t, operator(dir, startServer(address), call("handle_resume", args{"id": "web"}), call("handle_status", args{}))).Session("s")
	res, err := chat.Run(t.Context(), "Again.")
	assert.NoError(t, chat.Forget(t.Context()))
	require.NoError(t, err)
	resumed := res.Calls[1].Result
	assert.Contains(t, resumed, `"state":"running"`)
	assert.Contains(t, resumed, `asked for /orphaned`)
	assert.Equal(t, 1, strings.Count(resumed, "serving as"))
	assert.Equal(t, 1, strings.Count(res.Calls[2].Result, `"id"`), "the same key has started no second copy")

	again, err := net.Listen("tcp", address)
	require.NoError(t, err, "the server has gone")
	assert.NoError(t, again.Close())
	assert.Empty(t, contentOf(t, filepath.Join(dir, "logs")))
}

func TestPolicyLimitsTheNumberOfProcesses(t *testing.T) {
	start := func(label string) coretest.Reply {
		return call("process_start", args{"command": "sleep 60", "label": label})
	}
	limit := policy.New(policy.Config{Rules: policy.Rules{MaxProcesses: new(1)}})
	chat := build(t, operator(t.TempDir(), start("a"), start("b"), call("handle_stop", args{"id": "a"}), start("c")).Use(limit)).Session("s")
	res, err := chat.Run(t.Context(), "Go.")
	assert.NoError(t, chat.Forget(t.Context()))
	require.NoError(t, err)
	assert.Contains(t, res.Calls[1].Result, "no more than 1 processes")
	assert.Contains(t, res.Calls[3].Result, `"state":"running"`)
}
