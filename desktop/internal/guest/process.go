//go:build unix

package guest

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/agenc-go/agenc/desktop/internal/wire"
)

const (
	running = "running"

	maxLog   = 12 << 20
	shownLog = 8 << 10
)

// keeper leads the program's group. It holds the lock that it has as file 3, which
// tells a live process from a reused pid, and waits for a line, which comes once it is
// on record. It writes the exit code to $0, and then ends what is left of the group.
const keeper = `trap : TERM; read -r _ || exit; "$@" 3>&- </dev/null; echo $? >"$0"; kill -KILL 0`

type process struct {
	wire.Exit
	Program  []string  `json:"program"`
	Group    int       `json:"group"`
	Started  time.Time `json:"started"`
	Stopping bool      `json:"stopping,omitempty"`
	ExitCode *int      `json:"exitCode,omitempty"`

	dir string
}

type status struct {
	ID       string `json:"id"`
	Label    string `json:"label,omitempty"`
	State    string `json:"state"`
	ExitCode *int   `json:"exitCode,omitempty"`
	Log      string `json:"log,omitempty"`
}

func (p *process) file(extension string) string { return filepath.Join(p.dir, p.ID+extension) }

func (p *process) status() status { return status{p.ID, p.Label, p.State, p.ExitCode, p.tail()} }

func (p *process) save() error {
	data, err := json.Marshal(p)
	if err = cmp.Or(err, os.WriteFile(p.file(".new"), data, 0o600)); err != nil {
		return err
	}
	return os.Rename(p.file(".new"), p.file(".json"))
}

func (p *process) launch(command func(context.Context, string, ...string) *exec.Cmd) error {
	lock, err := p.lock()
	if err != nil {
		return err
	}
	defer lock.Close()
	log, err := os.OpenFile(p.file(".log"), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := command(context.Background(), "sh", append([]string{"-c", keeper, p.file(".exit")}, p.Program...)...)
	cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = log, log, []*os.File{lock}
	leave, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	defer leave.Close()
	if err := cmd.Start(); err != nil {
		return err
	}
	go cmd.Wait() //nolint:errcheck // it lasts as long as the process, and only reaps it
	p.Group = cmd.Process.Pid
	if err := p.save(); err != nil {
		return err
	}
	_, err = io.WriteString(leave, "\n")
	return err
}

func (p *process) lock() (*os.File, error) {
	file, err := os.OpenFile(p.file(".lock"), os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

func (p *process) alive() bool {
	if p.State != running {
		return false
	}
	lock, err := p.lock()
	if err == nil {
		lock.Close()
	}
	return errors.Is(err, syscall.EWOULDBLOCK)
}

func (p *process) end(seq int64) {
	p.Seq, p.State, p.Reason = seq, "failed", "it was killed, or the desktop was restarted"
	text, _ := os.ReadFile(p.file(".exit")) // a keeper that was killed leaves none
	if code, err := strconv.Atoi(strings.TrimSpace(string(text))); err == nil {
		if p.ExitCode, p.Reason = &code, fmt.Sprintf("it exited with code %d", code); code == 0 {
			p.State = "exited"
		}
	}
	if p.Stopping {
		p.State = "stopped"
	}
}

func (p *process) tail() string {
	log, err := os.Open(p.file(".log"))
	if err != nil {
		return ""
	}
	defer log.Close()
	_, _ = log.Seek(-shownLog, io.SeekEnd) // it stays at the start of a shorter one
	text, _ := io.ReadAll(io.LimitReader(log, shownLog))
	return strings.ToValidUTF8(string(text), "\uFFFD")
}

func (p *process) trimLog() error {
	if info, err := os.Stat(p.file(".log")); err == nil && info.Size() > maxLog {
		return os.WriteFile(p.file(".log"), []byte(p.tail()), 0o600)
	}
	return nil
}
