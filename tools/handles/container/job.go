package container

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/agenc-go/agenc/core/container"
	"github.com/agenc-go/agenc/core/tool"
	"github.com/agenc-go/agenc/tools/handles"
)

const (
	maxJobs = 64 // in one container
	keptLog = 64 << 10
	killed  = "killed\n"
)

// The scripts run in the container, and get the job's folder as $0. The engine makes each the leader of a process group.
const (
	// runScript does nothing a second time, since mkdir then fails. It ends what the job leaves behind.
	runScript = `mkdir "$0" || exit
echo $$ >"$0/pid"; trap : TERM
"$@" >"$0/log" 2>&1; echo $? >"$0/exit"; kill -KILL 0`
	// begun gives a job a moment to begin.
	begun = `[ -s "$0/pid" ] || sleep 1; read -r pid <"$0/pid" || { echo killed; exit; }; `
	// stateScript prints "running", an exit code, or "killed". In a container that is out of room it may not run at all.
	stateScript = begun + `if [ ! -s "$0/exit" ] && kill -0 "$pid"; then echo running; else read -r code <"$0/exit"; echo "${code:-killed}"; fi`
	// stopScript gives a job $1 seconds to end.
	stopScript = begun + `kill -TERM "-$pid"
left=$1
while [ "$left" -gt 0 ] && [ ! -s "$0/exit" ]; do sleep 1; left=$((left - 1)); done
[ -s "$0/exit" ] || kill -KILL "-$pid"
echo killed`
	logScript = `tail -c "$1" "$0/log"`
)

// job runs inside its container, and so outlives the agent.
type job struct {
	jobDetail
	Log *string `json:"log,omitempty"` // its end, once the job is over
}

type jobHandle = handles.Handle[job]

type jobDetail struct {
	Sandbox  string   `json:"sandbox"`
	Command  string   `json:"command"`
	Args     []string `json:"args,omitempty"`
	ExitCode *int     `json:"exitCode,omitempty"`
}

func (f family) jobKind() handles.Kind[job] {
	return handles.Kind[job]{
		Name: "sandbox_job", Local: true, Watched: true, Refresh: f.refreshJob, Stop: f.stopJob, Logs: f.jobLog,
		Describe: func(h *jobHandle) any { return h.Data.jobDetail },
	}
}

type jobInput struct {
	Sandbox string   `json:"sandbox" jsonschema:"the container's id or label"`
	Command string   `json:"command" jsonschema:"a command line for sh, or with args a program's name"`
	Args    []string `json:"args,omitempty"`
	handles.Request
}

func (f family) jobFootprint(jobInput) (tool.Footprint, error) {
	return tool.Footprint{Sandboxed: true, Processes: f.jobs.Watching() + 1}, nil
}

func (f family) startJob(ctx context.Context, in jobInput) (handles.Status, error) {
	if strings.TrimSpace(in.Command) == "" {
		return handles.Status{}, handles.Errorf(handles.Invalid, "the command is empty: give a command line")
	}
	b, err := f.boxes.Get(ctx, in.Sandbox)
	if err != nil {
		return handles.Status{}, err
	}
	return f.jobs.Start(ctx, in.Request, job{jobDetail: jobDetail{Sandbox: b.ID, Command: in.Command, Args: in.Args}}, f.launchJob)
}

func (f family) launchJob(ctx context.Context, h *jobHandle) error {
	j := &h.Data
	_, err := f.boxes.Update(ctx, j.Sandbox, func(_ context.Context, b *handles.Handle[box]) error {
		switch {
		case slices.Contains(b.Data.Jobs, h.ID):
		case len(b.Data.Jobs) >= maxJobs:
			return handles.Errorf(handles.Full, "%s has had its %d jobs: start another sandbox", b.ID, maxJobs)
		default:
			b.Data.Jobs = append(b.Data.Jobs, h.ID)
		}
		return nil
	})
	if err != nil {
		return err
	}
	program := append([]string{j.Command}, j.Args...)
	if len(j.Args) == 0 {
		program = []string{"sh", "-c", "--", j.Command}
	}
	if err = f.exec(ctx, h, container.Command{Args: program, Detach: true}, runScript); err == nil {
		h.State = handles.Running
	}
	return err
}

func (f family) exec(ctx context.Context, h *jobHandle, c container.Command, script string) error {
	engine, err := f.engine()
	if err != nil {
		return err
	}
	c.Args = append([]string{"sh", "-c", script, "/tmp/." + h.ID}, c.Args...)
	_, err = engine.Exec(ctx, h.Data.Sandbox, c)
	return unavailable(err)
}

// ask returns what a script prints, which is as little to be trusted as the job.
func (f family) ask(ctx context.Context, h *jobHandle, script string, number int) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, f.StopGrace+30*time.Second)
	defer cancel()
	var said bounded
	err := f.exec(ctx, h, container.Command{Args: []string{strconv.Itoa(number)}, Stdout: &said}, script)
	return strings.ToValidUTF8(string(said), "\uFFFD"), err
}

type bounded []byte

func (b *bounded) Write(p []byte) (int, error) {
	*b = append(*b, p[:min(len(p), keptLog-len(*b))]...)
	return len(p), nil
}

func (f family) refreshJob(ctx context.Context, h *jobHandle) error {
	said, err := f.ask(ctx, h, stateScript, 0)
	code, noCode := strconv.Atoi(strings.TrimSpace(said))
	if !errors.Is(err, container.ErrGone) && (err != nil || noCode != nil && said != killed) {
		return err
	}
	h.State, h.Reason = handles.Failed, "it was killed, or its container has ended"
	if noCode == nil {
		if h.Data.ExitCode, h.Reason = &code, fmt.Sprintf("it exited with code %d", code); code == 0 {
			h.State = handles.Exited
		}
	}
	f.keepLog(ctx, h)
	return nil
}

func (f family) stopJob(ctx context.Context, h *jobHandle) error {
	said, err := f.ask(ctx, h, stopScript, int((f.StopGrace+time.Second-1)/time.Second))
	if said != killed && !errors.Is(err, container.ErrGone) {
		return cmp.Or[error](err, handles.Errorf(handles.Unavailable, "the container has no room to stop the job: stop the sandbox"))
	}
	f.keepLog(ctx, h)
	return nil
}

func (f family) keepLog(ctx context.Context, h *jobHandle) {
	if log, gone := f.ask(ctx, h, logScript, keptLog); gone == nil {
		h.Data.Log = &log
	}
}

func (f family) jobLog(ctx context.Context, h *jobHandle, bytes int) (string, error) {
	if log := h.Data.Log; log != nil {
		return strings.ToValidUTF8((*log)[max(len(*log)-bytes, 0):], "\uFFFD"), nil
	}
	return f.ask(ctx, h, logScript, bytes)
}
