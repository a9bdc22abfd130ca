// Package shell gives an agent the bash tool.
//
//	builder.Tools(shell.Bash(dir, shell.Sandbox(sandbox.Config{}))).Allow("bash")
//
// Lists of programs prevent accidents, and only [Sandbox] isolates. Without it, a
// command starts in the working folder and can do whatever the host process's user can.
package shell

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"strings"
	"time"

	"github.com/agenc-go/agenc/core/tool"
	"github.com/agenc-go/agenc/tools/internal/checked"
	"github.com/agenc-go/agenc/tools/internal/programs"
	"github.com/agenc-go/agenc/tools/internal/workdir"
	"github.com/agenc-go/agenc/tools/sandbox"
)

// Option changes how commands run.
type Option func(*Shell)

// Timeout is the time that a command gets unless its call asks otherwise. The default is 30 s.
func Timeout(d time.Duration) Option { return func(s *Shell) { s.timeout = d } }

// MaxTimeout is the most time that a call can ask for. The default is 10
// minutes. It is never less than [Timeout].
func MaxTimeout(d time.Duration) Option { return func(s *Shell) { s.maxTimeout = d } }

// MaxOutput limits the bytes kept of standard output and error together. The default is 100,000.
func MaxOutput(bytes int) Option { return func(s *Shell) { s.maxOutput = bytes } }

// Env adds variables to the few that commands inherit. "NAME=value" sets one,
// and "NAME" passes on the host's.
func Env(variables ...string) Option {
	return func(s *Shell) { s.variables = append(s.variables, variables...) }
}

// NoShell runs every command directly, as the name of a program.
func NoShell() Option { return func(s *Shell) { s.direct = true } }

// AllowOnly lets no other program run. A program that it names is off the default deny list.
func AllowOnly(names ...string) Option {
	return func(s *Shell) { s.lists.Allow = append(s.lists.Allow, names...) }
}

// Deny refuses more programs, whatever the other lists say.
func Deny(names ...string) Option {
	return func(s *Shell) { s.lists.Deny = append(s.lists.Deny, names...) }
}

// Except takes programs off the default deny list. "*" takes all of them.
func Except(names ...string) Option {
	return func(s *Shell) { s.lists.Except = append(s.lists.Except, names...) }
}

// Sandbox confines commands, with the working folder as their workspace. On a
// machine that has no sandbox, every command is then refused.
func Sandbox(config sandbox.Config) Option { return func(s *Shell) { s.confinement = config } }

// Shell is the bash tool. Other tools run commands by its rules through [Shell.Command] and [Shell.Start].
type Shell struct {
	dir                 workdir.Dir
	timeout, maxTimeout time.Duration
	maxOutput           int
	variables           []string
	direct              bool
	lists               programs.Lists
	confinement         sandbox.Config
	sandbox             *sandbox.Sandbox
	tool                tool.Func[input]
}

// Bash returns the bash tool, whose commands start in dir. It needs approval
// unless the agent allows it. A missing dir is reported when the agent is built.
func Bash(dir string, options ...Option) *Shell {
	s := &Shell{
		dir:         workdir.New(dir),
		timeout:     30 * time.Second,
		maxTimeout:  10 * time.Minute,
		maxOutput:   100_000,
		variables:   []string{"PATH", "HOME", "USER", "SHELL", "LANG", "TERM"},
		confinement: sandbox.Config{Mode: sandbox.Off},
	}
	for _, option := range options {
		option(s)
	}
	s.maxTimeout, s.sandbox = max(s.maxTimeout, s.timeout), sandbox.New(dir, s.confinement)
	return s.declared()
}

// In implements [tool.Mover]. The sandbox moves along.
func (s *Shell) In(dir string) tool.Tool {
	moved := *s
	moved.dir, moved.sandbox = workdir.New(dir), s.sandbox.In(dir)
	return moved.declared()
}

func (s *Shell) declared() *Shell {
	// The agent's deadline comes later than ours, so that a slow command has a result, not an unknown outcome.
	s.tool = tool.New("bash", s.description(), s.run).
		Class(tool.Privileged).NeedsApproval().Local().Essential().Family("system").Timeout(s.maxTimeout + 10*drainTime).
		Touches(func(in input) (tool.Footprint, error) { return s.Footprint(in.Command, in.Args) })
	return s
}

func (s *Shell) description() string {
	text := "Run a shell command in the working folder."
	if s.direct {
		text = "Run a program in the working folder. There is no shell: put its arguments in args."
	}
	switch s.confinement.Mode {
	case sandbox.Off:
	case sandbox.ReadOnly:
		text += " It can write only in $TMPDIR."
	default:
		text += " It can write only there and in $TMPDIR."
	}
	if !s.Networked() {
		text += " It has no network."
	}
	return text
}

// Networked reports whether commands share the machine's network.
func (s *Shell) Networked() bool { return s.confinement.Mode == sandbox.Off || s.confinement.Network }

// Spec implements [tool.Tool].
func (s *Shell) Spec() tool.Spec { return s.tool.Spec() }

// Run implements [tool.Tool].
func (s *Shell) Run(ctx context.Context, call tool.Call) (tool.Result, error) {
	return s.tool.Run(ctx, call)
}

// Inspect implements [tool.Inspector].
func (s *Shell) Inspect(arguments json.RawMessage) (tool.Footprint, error) {
	return s.tool.Inspect(arguments)
}

// environment is never nil, for that would pass on all of the host's.
func (s *Shell) environment() []string {
	env := make([]string, 0, len(s.variables))
	for _, variable := range s.variables {
		if strings.Contains(variable, "=") {
			env = append(env, variable)
		} else if value, ok := os.LookupEnv(variable); ok {
			env = append(env, variable+"="+value)
		}
	}
	return env
}

// Validate reports what would fail every call.
func (s *Shell) Validate() error {
	_, err := s.dir.Resolve()
	return errors.Join(err, checked.Positive("shell.Timeout", s.timeout), checked.Positive("shell.MaxOutput", s.maxOutput), s.confinement.Validate())
}
