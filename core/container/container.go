// Package container is the contract with a container engine.
package container

import (
	"context"
	"errors"
	"io"

	"github.com/agenc-go/agenc/core/module"
)

// Token is the agent's Engine. It is provided even while no engine answers.
var Token = module.NewToken[Engine]("containers")

// Errors to match with [errors.Is].
var (
	ErrNoEngine = errors.New("no container engine answers")
	ErrGone     = errors.New("the container is not running")
)

// Engine runs containers. None has a published port: all that reaches one goes through Exec.
type Engine interface {
	// Start replaces any container of that name.
	Start(ctx context.Context, s Spec) error
	// Run is Start for a program that ends with its input, or with ctx. The container is then removed.
	Run(ctx context.Context, s Spec, c Command) (exit int, _ error)
	// Exec returns when the command ends, or ctx does, which does not end the command.
	Exec(ctx context.Context, name string, c Command) (exit int, _ error)
	// List says of each container in a group, by name, whether it is running.
	List(ctx context.Context, group string) (map[string]bool, error)
	Restart(ctx context.Context, name string) error
	// Remove is no error for one that does not exist.
	Remove(ctx context.Context, name string) error
}

// Spec describes a container. With only a name and an image, it has 512 MiB, 1 CPU, 512 processes, no network and no privileges.
type Spec struct {
	Name, Group, Image string
	// Program, if set, replaces the image's entry point and command.
	Program, Env []string

	MemoryMiB, Processes int
	CPUs                 float64
	Network              bool
	// Workspace is a folder of the engine's machine, to be at /workspace.
	Workspace string
	ReadOnly  bool
	// Root runs it as root, with the engine's usual capabilities, so that it can install packages.
	Root bool
}

// Command is a program with its arguments and streams, any of which may be nil.
type Command struct {
	Args           []string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	Detach         bool // Exec returns as soon as it has begun
}

// Idle is a Program that only keeps a container up. It needs sh and sleep, and reaps what commands leave.
func Idle() []string { return []string{"sh", "-c", "while sleep 86400; do :; done"} }
