// Package process is two families of handles: programs that run in the
// background, and servers. They outlive the agent, and need a Unix system.
//
//	builder.Use(handles.New(process.Family(shell.Bash(dir), logDir))).Allow("process_start")
package process

import (
	"context"
	"errors"
	"path/filepath"
	"time"

	"github.com/agenc-go/agenc/core/tool"
	"github.com/agenc-go/agenc/tools/handles"
	"github.com/agenc-go/agenc/tools/internal/background"
	"github.com/agenc-go/agenc/tools/internal/checked"
	"github.com/agenc-go/agenc/tools/shell"
)

// Option changes a limit.
type Option func(*family)

// StopGrace is the time that a program gets to end before it is killed. The default is 5 s.
func StopGrace(d time.Duration) Option { return func(f *family) { f.grace = d } }

// ReadyTimeout is the time that a server gets to answer before it is stopped. The default is 20 s.
func ReadyTimeout(d time.Duration) Option { return func(f *family) { f.readyTime = d } }

// Family offers process_start and, if commands have the network, server_start.
// They need approval unless the agent allows them. Programs run by the rules of
// bash, with its folder, variables, lists and sandbox. Their output is kept in
// logDir, which is created, and belongs outside the working folder.
func Family(bash *shell.Shell, logDir string, options ...Option) handles.Family {
	f := family{bash: bash, logDir: logDir, grace: 5 * time.Second, readyTime: 20 * time.Second}
	for _, option := range options {
		option(&f)
	}
	return f
}

type family struct {
	bash               *shell.Shell
	logDir             string
	grace, readyTime   time.Duration
	processes, servers *handles.Book[program]
}

func (f family) Validate() error {
	if f.bash == nil || f.logDir == "" {
		return errors.New("process.Family needs the bash tool, and a folder for output")
	}
	return errors.Join(f.bash.Validate(), checked.Positive("process.StopGrace", f.grace), checked.Positive("process.ReadyTimeout", f.readyTime))
}

type program struct {
	Command   string         `json:"command"`
	Args      []string       `json:"args,omitempty"`
	HealthURL string         `json:"health_url,omitempty"`
	ReadyBy   time.Time      `json:"ready_by,omitzero"`
	Job       background.Job `json:"job"`
}

type handle = handles.Handle[program]

func (f family) Open(_ context.Context, k *handles.Keeper) ([]tool.Tool, error) {
	if err := background.Available(); err != nil {
		return nil, err
	}
	f.processes, f.servers = handles.Keep(k, f.kind("process", f.refresh)), handles.Keep(k, f.kind("server", f.refreshServer))
	tools := []tool.Tool{
		starter(handles.NewTool("process", "process_start", "Run a command in the background.", f.start)).Touches(f.footprint),
	}
	if f.bash.Networked() {
		tools = append(tools, starter(handles.NewTool("server", "server_start", "Run a server in the background, and wait until it answers.", f.serve)).
			Touches(f.serverFootprint).Timeout(f.readyTime+f.grace+time.Minute))
	}
	return tools, nil
}

func starter[In any](t tool.Func[In]) tool.Func[In] {
	return t.Class(tool.Privileged).NeedsApproval().Idempotent().Local()
}

func (f family) kind(name string, refresh func(context.Context, *handle) error) handles.Kind[program] {
	return handles.Kind[program]{
		Name: name, Local: true, Watched: true, Refresh: refresh, Describe: describe,
		Stop: func(ctx context.Context, h *handle) error {
			h.Data.Job.Stop(ctx, f.grace)
			return nil
		},
		Remove: func(_ context.Context, h *handle) error { return h.Data.Job.Remove() },
		Logs:   func(_ context.Context, h *handle, bytes int) (string, error) { return h.Data.Job.Tail(bytes) },
	}
}

type detail struct {
	Command   string   `json:"command"`
	Args      []string `json:"args,omitempty"`
	HealthURL string   `json:"healthUrl,omitempty"`
	PID       int      `json:"pid,omitempty"` // of the leader of its session
	ExitCode  *int     `json:"exitCode,omitempty"`
}

func describe(h *handle) any {
	p := h.Data
	return detail{p.Command, p.Args, p.HealthURL, p.Job.Process.PID, p.Job.ExitCode}
}

type startInput struct {
	Command string   `json:"command" jsonschema:"a command line, or with args a program's name"`
	Args    []string `json:"args,omitempty"`
	handles.Request
}

func (f family) footprint(in startInput) (tool.Footprint, error) {
	footprint, err := f.bash.Footprint(in.Command, in.Args)
	footprint.Processes = f.processes.Watching() + f.servers.Watching() + 1
	return footprint, err
}

func (f family) start(ctx context.Context, in startInput) (handles.Status, error) {
	return f.processes.Start(ctx, in.Request, program{Command: in.Command, Args: in.Args}, func(ctx context.Context, h *handle) error {
		if err := f.launch(ctx, h); err != nil {
			return err
		}
		h.State = handles.Running
		return nil
	})
}

func (f family) launch(ctx context.Context, h *handle) error {
	cmd, err := f.bash.Command(context.WithoutCancel(ctx), h.Data.Command, h.Data.Args)
	if err != nil {
		return handles.Errorf(handles.Invalid, "%v", err)
	}
	return h.Data.Job.Launch(ctx, filepath.Join(f.logDir, h.ID), cmd, f.bash.Start, h.Save)
}

func (family) refresh(ctx context.Context, h *handle) error {
	if state, reason := h.Data.Job.Outcome(ctx); !state.Live() {
		h.State, h.Reason = state, reason
	}
	return nil
}
