package sandbox

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/agenc-go/agenc/core/container"
	"github.com/agenc-go/agenc/core/tool"
	"github.com/agenc-go/agenc/desktop/internal/clip"
)

// watched runs "$@", and kills all that it has started when the input closes: at its end, at a
// timeout, and when the agent dies. The engine makes each command the leader of a process group.
const watched = `exec 3<&0; { read -r _ <&3; kill -KILL 0; } >/dev/null 2>&1 & exec "$@" </dev/null 3<&-`

func (b *boxes) run(ctx context.Context, call tool.Call) (tool.Result, error) {
	var in struct {
		Command        string
		Args           []string
		TimeoutSeconds float64
	}
	if err := json.Unmarshal(call.Arguments, &in); err != nil {
		return tool.Result{}, err
	}
	x, release := b.take(call.Scope)
	defer release()
	engine, err := b.engine()
	if err == nil {
		err = b.prepare(ctx, engine, x)
	}
	if err != nil {
		return tool.Result{}, fmt.Errorf("the command was not run: it needs a container: %w", err)
	}
	program, limit := []string{"sh", "-c", "--", in.Command}, b.cfg.Timeout
	if len(in.Args) > 0 {
		program = append([]string{in.Command}, in.Args...)
	}
	if in.TimeoutSeconds > 0 && in.TimeoutSeconds < limit.Seconds() {
		limit = time.Duration(in.TimeoutSeconds * float64(time.Second))
	}
	outcome, err := execute(ctx, engine, x.name, program, limit)
	if err != nil {
		return tool.Result{}, err
	}
	text, err := clip.JSON(outcome)
	return tool.Result{Text: text}, err
}

func execute(ctx context.Context, engine container.Engine, name string, program []string, limit time.Duration) (clip.Outcome, error) {
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	var stdout, stderr clip.Buffer
	exit, err := engine.Exec(limited, name, container.Command{
		Args: append([]string{"sh", "-c", watched, "sh"}, program...), Stdin: until{limited.Done()}, Stdout: &stdout, Stderr: &stderr,
	})
	switch {
	case err == nil:
		return clip.Report(exit, &stdout, &stderr, false), nil
	case ctx.Err() != nil || errors.Is(err, container.ErrGone):
		return clip.Outcome{}, err
	case limited.Err() != nil:
		return clip.Report(137, &stdout, &stderr, true), nil
	}
	return clip.Outcome{}, fmt.Errorf("%w: lost track of the command: %w", tool.ErrOutcomeUnknown, err)
}

// until is an input that says nothing, and then ends.
type until struct{ ended <-chan struct{} }

func (u until) Read([]byte) (int, error) {
	<-u.ended
	return 0, io.EOF
}
