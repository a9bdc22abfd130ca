package mcp

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/agenc-go/agenc/core/container"
	"github.com/agenc-go/agenc/core/module"
)

// inherited are the variables that a child gets unasked. The agent's keys are not among them.
var inherited = []string{
	"PATH", "HOME", "USER", "LOGNAME", "SHELL", "LANG", "TERM", "TMPDIR",
	"APPDATA", "LOCALAPPDATA", "USERPROFILE", "TEMP", "PATHEXT", "PROGRAMFILES", "SYSTEMDRIVE",
}

func (s Server) variables(base ...string) []string {
	for name, value := range s.Env {
		base = append(base, name+"="+value)
	}
	return base
}

// launchChild gives the server a process group of its own: a launcher such as npx starts the real one as a grandchild.
func (s Server) launchChild(streams [3]*os.File) (running, error) {
	defer closeAll(streams[:]...)
	env := []string{}
	for _, name := range inherited {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	cmd := exec.Command(s.Command, s.Args...)
	cmd.Dir, cmd.SysProcAttr, cmd.Env = s.Dir, ownGroup(), s.variables(env...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = streams[0], streams[1], streams[2]
	return running{
		wait: func() string {
			_ = cmd.Wait() // which only repeats the state
			return cmd.ProcessState.String()
		},
		terminate: func() { terminateGroup(cmd.Process) },
		kill:      func() { killGroup(cmd.Process) },
	}, cmd.Start()
}

type contained struct {
	host module.Host
	Server
}

func (c contained) launch(streams [3]*os.File) (running, error) {
	engine, err := container.Token.Resolve(c.host)
	if err != nil {
		return running{}, fmt.Errorf("a server with an image needs the docker module: %w", err)
	}
	spec := container.Spec{
		Name: "mcp-" + strings.ToLower(rand.Text()), Group: "mcp", Image: c.Image, Env: c.variables("HOME=/tmp"), Network: c.Network,
	}
	if c.Command != "" {
		spec.Program = []string{c.Command}
	}
	if c.Dir != "" {
		if spec.Workspace, err = filepath.Abs(c.Dir); err != nil {
			return running{}, err
		}
	}
	ctx, cancel := context.WithCancel(context.Background())
	return running{terminate: cancel, kill: cancel, wait: func() string {
		defer closeAll(streams[:]...)
		exit, err := engine.Run(ctx, spec, container.Command{Args: c.Args, Stdin: streams[0], Stdout: streams[1], Stderr: streams[2]})
		if err != nil {
			return err.Error()
		}
		return fmt.Sprint("exit status ", exit)
	}}, nil
}
