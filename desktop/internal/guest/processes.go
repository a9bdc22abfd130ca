//go:build unix

package guest

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/agenc-go/agenc/desktop/internal/wire"
)

const (
	maxRunning = 128
	poll       = 50 * time.Millisecond
)

// processes are the programs that the agent has left running. Their files are the truth, so they survive the server.
type processes struct {
	dir     string
	command func(context.Context, string, ...string) *exec.Cmd

	mu      sync.Mutex
	all     []*process // oldest first
	exits   int64
	changed chan struct{} // closed and replaced at each exit
}

func openProcesses(dir string, command func(context.Context, string, ...string) *exec.Cmd) (*processes, error) {
	ps := &processes{dir: dir, command: command, changed: make(chan struct{})}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != ".json" {
			continue
		}
		p := &process{dir: dir}
		data, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		if err = cmp.Or(err, json.Unmarshal(data, p)); err != nil {
			return nil, fmt.Errorf("reading the record %s: %w", entry.Name(), err)
		}
		ps.all, ps.exits = append(ps.all, p), max(ps.exits, p.Seq)
	}
	slices.SortFunc(ps.all, func(a, b *process) int { return a.Started.Compare(b.Started) })
	return ps, err
}

// find takes the newest with that label. The caller holds mu.
func (ps *processes) find(name string) (*process, error) {
	for _, p := range slices.Backward(ps.all) {
		if p.ID == name || p.Label == name && name != "" {
			return p, nil
		}
	}
	return nil, fmt.Errorf("no process has the id or label %.80q", name)
}

func (ps *processes) start(_ context.Context, c call, in wire.Start) (status, error) {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	id := fmt.Sprintf("proc_%.8x", sha256.Sum256([]byte(cmp.Or(in.IdempotencyKey, c.key, rand.Text()))))
	program := append([]string{in.Command}, in.Args...)
	live := 0
	for _, p := range ps.all {
		if p.State == running {
			live++
		}
		if p.ID != id && (p.State != running || p.Label == "" || p.Label != in.Label) {
			continue
		}
		if !slices.Equal(p.Program, program) {
			return status{}, fmt.Errorf("that key or label belongs to %s, which is %q", p.ID, p.Program)
		}
		return p.status(), nil
	}
	if live >= maxRunning {
		return status{}, fmt.Errorf("%d processes are running: stop one", live)
	}
	if found := ps.command(context.Background(), in.Command); found.Err != nil {
		return status{}, fmt.Errorf("%w: command is a program, and its arguments go in args", found.Err)
	}
	p := &process{Exit: wire.Exit{ID: id, Label: in.Label, Session: c.session, State: running}, Program: program, Started: time.Now(), dir: ps.dir}
	if err := p.launch(ps.command); err != nil {
		return status{}, err
	}
	ps.all = append(ps.all, p)
	return p.status(), nil
}

func (ps *processes) status(_ context.Context, in wire.Process) (status, error) {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	p, err := ps.find(in.ID)
	if err != nil {
		return status{}, err
	}
	err = ps.refresh(p)
	return p.status(), err
}

func (ps *processes) stop(ctx context.Context, in wire.Stop) (status, error) {
	grace, err := within("graceSeconds", in.GraceSeconds, 2, 30)
	if err == nil {
		err = ps.signal(in.ID, syscall.SIGTERM)
	}
	for deadline := time.Now().Add(seconds(grace)); err == nil; time.Sleep(poll) {
		if now, err := ps.status(ctx, in.Process); err != nil || now.State != running {
			return now, err
		}
		if err = ctx.Err(); time.Now().After(deadline) {
			err = errors.Join(err, ps.signal(in.ID, syscall.SIGKILL))
		}
	}
	return status{}, err
}

func (ps *processes) signal(name string, signal syscall.Signal) error {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	p, err := ps.find(name)
	if err != nil || !p.alive() {
		return err
	}
	p.Stopping = true
	if err := syscall.Kill(-p.Group, signal); err != nil && !errors.Is(err, syscall.ESRCH) {
		return err
	}
	return p.save()
}

// refresh notes p's end, if it has come. The caller holds mu.
func (ps *processes) refresh(p *process) error {
	if p.State != running {
		return nil
	}
	if p.alive() {
		return p.trimLog()
	}
	ps.exits++
	p.end(ps.exits)
	close(ps.changed)
	ps.changed = make(chan struct{})
	return p.save()
}

func (ps *processes) watch(ctx context.Context) {
	for ; ctx.Err() == nil; time.Sleep(2 * poll) {
		ps.mu.Lock()
		for _, p := range ps.all {
			_ = ps.refresh(p) // with a full disk, the end is still known here
		}
		ps.mu.Unlock()
	}
}
