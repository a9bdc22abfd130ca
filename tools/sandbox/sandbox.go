// Package sandbox has the operating system confine a command: with bubblewrap
// or else Landlock on Linux, and with Seatbelt, which is untested, on macOS.
//
// A confined command reads the machine's files, apart from the hidden ones, and
// writes only where its mode allows. docs/sandbox.md says what each backend leaves open.
//
// The bash tool takes a [Config], by shell.Sandbox. For commands of your own, use [New] and [Sandbox.Start].
package sandbox

import (
	"errors"
	"fmt"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/agenc-go/agenc/tools/internal/workdir"
)

// ErrUnavailable is wrapped by the refusal of a command for which there is no sandbox.
var ErrUnavailable = errors.New("no sandbox is available")

// Mode says where a command may write. The zero Mode is [WorkspaceWrite].
type Mode string

// The modes.
const (
	ReadOnly       Mode = "read-only"       // only in its scratch folder
	WorkspaceWrite Mode = "workspace-write" // also in the workspace and in Config.Writable
	Off            Mode = "off"             // nothing is confined
)

// Backend is a mechanism of the operating system.
type Backend string

// The backends.
const (
	Bubblewrap Backend = "bubblewrap"
	Landlock   Backend = "landlock"
	Seatbelt   Backend = "seatbelt"
)

// Config says what a command may do. With the zero Config it writes in the workspace and has no network.
type Config struct {
	Mode    Mode
	Network bool
	// Writable are more paths to write in mode WorkspaceWrite.
	Writable []string
	// Hidden are more paths that can be neither read nor written, such as the
	// agent's database. The usual secrets of a home folder are always hidden.
	Hidden []string
	// Scratch holds a folder for each workspace, which is its commands' TMPDIR
	// and cache. The default is agenc-sandbox in the user's cache folder.
	Scratch string
	// Backend is the only one to use. The default is the best that works here.
	Backend Backend
}

// Sandbox confines commands to one workspace. It is safe for concurrent use.
type Sandbox struct {
	config    Config
	workspace workdir.Dir
	detect    func() (confiner, error)
}

// confiner is a backend that works on this machine.
type confiner interface {
	backend() Backend
	start(cmd *exec.Cmd, p plan) error
}

// candidate is a backend that may work on this system.
type candidate struct {
	backend Backend
	probe   func(Config) (confiner, error)
}

// New returns a sandbox for workspace. It looks for a backend at first use.
func New(workspace string, config Config) *Sandbox {
	return &Sandbox{config, workdir.New(workspace), sync.OnceValues(config.detect)}
}

// In returns the same sandbox for another workspace.
func (s *Sandbox) In(workspace string) *Sandbox {
	return &Sandbox{s.config, workdir.New(workspace), s.detect}
}

func (c Config) detect() (confiner, error) {
	var reasons []string
	for _, each := range candidates() {
		if c.Backend != "" && c.Backend != each.backend {
			continue
		}
		found, err := each.probe(c)
		if err == nil {
			return found, nil
		}
		reasons = append(reasons, fmt.Sprintf("%s: %v", each.backend, err))
	}
	if len(reasons) == 0 {
		reasons = []string{"there is none of that kind for " + runtime.GOOS}
	}
	return nil, fmt.Errorf("%w (%s)", ErrUnavailable, strings.Join(reasons, "; "))
}

// Validate reports a mode or a backend that does not exist.
func (c Config) Validate() (err error) {
	if !slices.Contains([]Mode{"", ReadOnly, WorkspaceWrite, Off}, c.Mode) {
		err = fmt.Errorf("the sandbox mode is %q: make it %s, %s or %s", c.Mode, ReadOnly, WorkspaceWrite, Off)
	}
	if !slices.Contains([]Backend{"", Bubblewrap, Landlock, Seatbelt}, c.Backend) {
		err = errors.Join(err, fmt.Errorf("the sandbox backend is %q: make it %s, %s or %s", c.Backend, Bubblewrap, Landlock, Seatbelt))
	}
	return err
}

// Backend returns what confines commands, which is "" in mode [Off], or why they are refused.
func (s *Sandbox) Backend() (Backend, error) {
	if err := s.config.Validate(); err != nil || s.config.Mode == Off {
		return "", err
	}
	found, err := s.detect()
	if err != nil {
		return "", err
	}
	return found.backend(), nil
}

// Start is cmd.Start inside the sandbox. It rewrites cmd, which must have no standard input.
func (s *Sandbox) Start(cmd *exec.Cmd) error {
	switch backend, err := s.Backend(); {
	case err != nil:
		return err
	case backend == "":
		return cmd.Start()
	case cmd.Stdin != nil:
		return errors.New("a sandboxed command cannot have a standard input")
	}
	p, err := s.plan()
	if err != nil {
		return fmt.Errorf("preparing the sandbox: %w", err)
	}
	cmd.Env = append(p.variables(), cmd.Environ()...) // the caller's come later, and so win
	found, _ := s.detect()
	return found.start(cmd, p)
}

// wrap makes cmd run under another program.
func wrap(cmd *exec.Cmd, program string, args ...string) {
	cmd.Path, cmd.Args = program, slices.Concat([]string{program}, args, []string{cmd.Path}, cmd.Args[1:])
}
