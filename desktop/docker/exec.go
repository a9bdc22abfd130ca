package docker

import (
	"cmp"
	"context"
	"io"
	"time"

	"github.com/moby/moby/api/pkg/stdcopy"
	"github.com/moby/moby/client"

	"github.com/agenc-go/agenc/core/container"
)

const removeTime = 30 * time.Second

func (e *engine) Exec(ctx context.Context, name string, c container.Command) (int, error) {
	made, err := e.api.ExecCreate(ctx, namePrefix+name, client.ExecCreateOptions{
		Cmd: c.Args, AttachStdin: c.Stdin != nil, AttachStdout: !c.Detach, AttachStderr: !c.Detach,
	})
	if err != nil {
		return 0, e.explainAbout(err)
	}
	if c.Detach {
		_, err = e.api.ExecStart(ctx, made.ID, client.ExecStartOptions{Detach: true})
		return 0, e.explainAbout(err)
	}
	attached, err := e.api.ExecAttach(ctx, made.ID, client.ExecAttachOptions{})
	if err != nil {
		return 0, e.explainAbout(err)
	}
	if err := relay(ctx, &attached.HijackedResponse, c); err != nil {
		return 0, err
	}
	for { // the engine notes the exit a moment after the streams close
		state, err := e.api.ExecInspect(ctx, made.ID, client.ExecInspectOptions{})
		if err != nil || !state.Running {
			return state.ExitCode, e.explain(err)
		}
		time.Sleep(10 * time.Millisecond)
	}
}

func (e *engine) Run(ctx context.Context, s container.Spec, c container.Command) (_ int, err error) {
	options := describe(s)
	// Its input closes and it is removed also if the agent is killed.
	options.Config.AttachStdin, options.Config.OpenStdin, options.Config.StdinOnce, options.HostConfig.AutoRemove = true, true, true, true
	options.Config.Cmd = c.Args
	defer func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), removeTime)
		defer cancel()
		err = cmp.Or(err, e.Remove(ctx, s.Name))
	}()
	if err := e.create(ctx, s, options); err != nil {
		return 0, err
	}
	attached, err := e.api.ContainerAttach(ctx, options.Name, client.ContainerAttachOptions{Stream: true, Stdin: true, Stdout: true, Stderr: true})
	if err != nil {
		return 0, e.explain(err)
	}
	defer attached.Close()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	ended := e.api.ContainerWait(ctx, options.Name, client.ContainerWaitOptions{Condition: "removed"})
	if _, err = e.api.ContainerStart(ctx, options.Name, client.ContainerStartOptions{}); err == nil {
		err = relay(ctx, &attached.HijackedResponse, c)
	}
	if err != nil {
		cancel()
	}
	select { // the client's goroutine ends only when it is heard
	case end := <-ended.Result:
		return int(end.StatusCode), e.explain(err)
	case unheard := <-ended.Error:
		return 0, e.explain(cmp.Or(err, unheard))
	}
}

// relay copies c's streams until the output ends. The copying of the input
// cannot be interrupted: it ends when the caller closes that.
func relay(ctx context.Context, stream *client.HijackedResponse, c container.Command) error {
	defer stream.Close()
	defer context.AfterFunc(ctx, stream.Close)()
	if c.Stdin != nil {
		go func() {
			_, _ = io.Copy(stream.Conn, c.Stdin) // a program need not read it all
			_ = stream.CloseWrite()
		}()
	}
	_, err := stdcopy.StdCopy(cmp.Or(c.Stdout, io.Discard), cmp.Or(c.Stderr, io.Discard), stream.Reader)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}
