//go:build unix

package guest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/agenc-go/agenc/desktop/internal/clip"
	"github.com/agenc-go/agenc/desktop/internal/wire"
)

// command leads a session of its own, so it has no terminal, and the end of ctx kills its whole group.
func (s *server) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "AGENC_GUEST_") })
	cmd.Env = append(cmd.Env, "DISPLAY="+s.Display, "LC_ALL=C.UTF-8")
	cmd.Dir, cmd.SysProcAttr = s.Roots[0], &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = 250 * time.Millisecond // for what it leaves in the background with its output open
	return cmd
}

// output runs a program that should succeed.
func (s *server) output(ctx context.Context, program string, args ...string) (string, error) {
	var stdout, stderr clip.Buffer
	cmd := s.command(ctx, program, args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); err != nil {
		return "", fmt.Errorf("%s: %w: %s", program, err, strings.TrimSpace(stderr.String()))
	}
	return stdout.String(), nil
}

func (s *server) bash(ctx context.Context, in wire.Bash) (clip.Outcome, error) {
	limit, err := within("timeoutSeconds", in.TimeoutSeconds, 600, 600)
	if err != nil {
		return clip.Outcome{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, seconds(limit))
	defer cancel()
	var stdout, stderr clip.Buffer
	cmd := s.command(ctx, "bash", "-c", "--", in.Command)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		return clip.Outcome{}, err
	}
	return clip.Report(cmd.ProcessState.ExitCode(), &stdout, &stderr, errors.Is(ctx.Err(), context.DeadlineExceeded)), nil
}
