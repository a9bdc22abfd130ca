//go:build linux

package releasetest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/command"
	"github.com/agenc-go/agenc/core/gateway"
	"github.com/agenc-go/agenc/core/heartbeat"
	"github.com/agenc-go/agenc/core/hook"
	"github.com/agenc-go/agenc/core/module"
	"github.com/agenc-go/agenc/core/run"
)

// witness is a module that notes events. Its first start fails, so it also shows that a retry is a whole start.
type witness struct {
	handlers func(note func(string)) []hook.Handler
	retried  bool

	mu    sync.Mutex
	notes []string
}

func (w *witness) Manifest() module.Manifest {
	return module.Manifest{Name: fmt.Sprintf("witness %p", w), OnFailure: module.Retry}
}

func (w *witness) Register(_ context.Context, host module.Host) error {
	if w.retried {
		w.retried = false
		return errors.New("not yet")
	}
	return host.On(w.handlers(func(note string) {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.notes = append(w.notes, note)
	})...)
}

func (w *witness) seen() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return strings.Join(w.notes, "\n")
}

func noting[T any](event hook.Event[T], note func(string)) hook.Handler {
	return event.Observe("witness", func(context.Context, T) error { note(event.Name()); return nil })
}

// Each of these is tested in its own module, against a fake of the other.
func TestModulesMeetOneAnother(t *testing.T) {
	w := newWorld(t, "heartbeat: {interval: 1s}\nlimits: {tools: 500}")
	require.NoError(t, os.CopyFS(filepath.Join(w.home, "workspaces", "default"), fstest.MapFS{"IDENTITY.md": {Data: []byte("You trade as Tides.")}}))
	early := &witness{handlers: func(note func(string)) []hook.Handler {
		return []hook.Handler{
			noting(gateway.Started, note), noting(gateway.Stopping, note), noting(run.SessionStart, note),
			noting(command.New, note), noting(command.Reset, note), noting(heartbeat.Before, note),
			heartbeat.After.Observe("witness", func(_ context.Context, report heartbeat.Report) error {
				for _, o := range report.Outcomes {
					note(fmt.Sprint(o.Action, ": ", o.Text, o.Err))
				}
				return nil
			}),
		}
	}}
	late := &witness{retried: true, handlers: func(note func(string)) []hook.Handler { return []hook.Handler{noting(module.Booted, note)} }}
	u := w.use(t, early, late)

	u.do(call("list_dir", `{}`))
	u.has(*w.script.system.Load(), "You trade as Tides.")
	task, err := w.postTask(u.ctx, "peru", "errand-task")
	require.NoError(t, err)
	for text, want := range map[string]string{
		"/balance": " SOL", "/reputation": "30", "/tasks completed": string(task), "/task " + string(task): "ompleted",
		"/delegation": "balanced", "/desktop list": "There is no desktop", "/new": "new conversation", "/reset": "cleared",
	} {
		assert.Contains(t, u.command(text), want, text)
	}

	u.sees(early.seen, "balance: <nil>", "claimable-tasks: ")
	w.cluster.Fund(keyOf("daemon").PublicKey(), 5*chain.SOL)
	u.sees(early.seen, "balance: The")
	u.sees(late.seen, "agent:bootstrap")
	require.NoError(t, u.agent.Close(u.ctx))
	u.has(early.seen(), "gateway:startup", "gateway:shutdown", "session:start", "command:new", "command:reset", "heartbeat:before")
}
