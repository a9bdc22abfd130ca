//go:build linux

// Package desktoptest runs whole agents with desktops: on a real X display, on a
// real Docker engine, and for what takes minutes, on a stand-in engine in simulated time.
package desktoptest

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/store/memstore"
	agenc "github.com/agenc-go/agenc/runtime"
)

const patience, tick = time.Minute, 50 * time.Millisecond

var scratch string

func TestMain(m *testing.M) {
	scratch = must(os.MkdirTemp("", "desk")) // short, for the sockets in it
	defer os.RemoveAll(scratch)
	m.Run()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// guestProgram is static, so that it runs in an image that has nothing else.
var guestProgram = sync.OnceValue(func() string {
	path := filepath.Join(scratch, "agenc-guest")
	build := exec.Command("go", "build", "-o", path, "github.com/agenc-go/agenc/desktop/cmd/agenc-guest")
	build.Env = append(os.Environ(), "CGO_ENABLED=0", "GOFLAGS=")
	if said, err := build.CombinedOutput(); err != nil {
		panic(fmt.Sprint(err, string(said)))
	}
	return path
})

// lasting is a Store that passes for one that outlives the agent.
type lasting struct{ store.Store }

func (lasting) Guarantees() store.Guarantees { return store.Guarantees{Durable: true} }

func newStore() store.Opener { return store.Borrow(lasting{memstore.New()}) }

func obliging(db store.Opener) *agenc.AgentBuilder {
	return agenc.NewAgentBuilder("test").Store(db).Model(obligingModel())
}

// obligingModel makes the call that it is told, as "tool {arguments}".
func obligingModel() model.Model {
	return coretest.Respond(func(req *model.Request) coretest.Reply {
		if coretest.Step(req) > 0 {
			return coretest.Say("Done.")
		}
		name, arguments, _ := strings.Cut(coretest.Prompt(req), " ")
		return coretest.Call(name, arguments)
	})
}

func build(t *testing.T, b *agenc.AgentBuilder) *agenc.Agent {
	t.Helper()
	agent, err := b.Build(t.Context())
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, agent.Close(context.Background())) })
	return agent
}

type args map[string]any

type chat struct {
	*testing.T
	agenc.Session
	options []agenc.RunOption
}

func chatWith(t *testing.T, agent *agenc.Agent, session string, options ...agenc.RunOption) chat {
	return chat{t, agent.Session(session), options}
}

func (c chat) call(tool string, in args) run.ToolCall {
	c.Helper()
	if in == nil {
		in = args{}
	}
	res, err := c.Session.Run(c.Context(), tool+" "+string(must(json.Marshal(in))), c.options...)
	require.NoError(c, err)
	require.Len(c, res.Calls, 1)
	return res.Calls[0]
}

func (c chat) do(tool string, in args) string {
	c.Helper()
	call := c.call(tool, in)
	require.False(c, call.IsError, call.Result)
	return call.Result
}

func (c chat) refuses(tool string, in args, why string) {
	c.Helper()
	call := c.call(tool, in)
	require.True(c, call.IsError, call.Result)
	require.Contains(c, call.Result, why)
}

// result has the fields of every tool's.
type result struct {
	ID, State, Reason, Log, Path, SHA256, Stdout, Stderr, Text string
	ExitCode, Width, Height                                    int
	TimedOut, Truncated                                        bool
}

func (c chat) get(tool string, in args) (r result) {
	c.Helper()
	text := c.do(tool, in)
	require.NoError(c, json.Unmarshal([]byte(text), &r), text)
	return r
}

func (c chat) bash(command string) result {
	c.Helper()
	return c.get("desktop_bash", args{"command": command})
}

// until is not require.Eventually, whose condition runs where it cannot fail the test.
func until(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(tick) {
		require.True(t, time.Now().Before(deadline), "waiting until "+what)
	}
}
