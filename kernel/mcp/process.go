package mcp

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"
)

const (
	// grace is how long a server has to obey each request to end.
	grace     = 2 * time.Second
	keptWords = 2000 // bytes of its output
)

// process is a server that speaks on its input and output.
type process struct {
	running
	stdin, stdout, stderr *os.File
	said                  tail
	ending                string // how it ended, once exited is closed
	exited                chan struct{}
	silent                chan struct{} // closed when every process that inherited stderr has gone
	stopping              sync.Once
}

// running is a child or a container.
type running struct {
	wait            func() (ending string)
	terminate, kill func()
}

// startProcess has launch start a server on three streams, which it must close.
func startProcess(launch func(streams [3]*os.File) (running, error)) (_ *process, err error) {
	// Not the pipes of exec, which Wait would close under the server's last answer.
	p := &process{exited: make(chan struct{}), silent: make(chan struct{})}
	var theirs [3]*os.File
	var errs [3]error
	theirs[0], p.stdin, errs[0] = os.Pipe()
	p.stdout, theirs[1], errs[1] = os.Pipe()
	p.stderr, theirs[2], errs[2] = os.Pipe()
	if err = errors.Join(errs[:]...); err == nil {
		p.running, err = launch(theirs)
	}
	if err != nil {
		closeAll(append(theirs[:], p.stdin, p.stdout, p.stderr)...)
		return nil, fmt.Errorf("starting it: %w", err)
	}
	go func() {
		defer close(p.exited)
		p.ending = p.wait()
	}()
	go func() {
		defer close(p.silent)
		_, _ = io.Copy(&p.said, p.stderr) // until stop closes it, at the latest
	}()
	return p, nil
}

func closeAll(files ...*os.File) {
	for _, f := range files {
		f.Close()
	}
}

// exit returns a channel that is closed when the child has ended, and is nil without one.
func (p *process) exit() <-chan struct{} {
	if p == nil {
		return nil
	}
	return p.exited
}

// stop closes the server's input, then terminates its group, then kills it.
func (p *process) stop() {
	p.stopping.Do(func() {
		p.stdin.Close()
		within(grace, p.exited)
		p.terminate()
		within(grace, p.silent)
		p.kill()
		<-p.exited
		within(grace, p.silent)
		closeAll(p.stdout, p.stderr)
	})
}

func within(limit time.Duration, done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	case <-time.After(limit):
		return false
	}
}

// explain adds to cause how the process ended, if it has or is about to, and what it last printed.
func (p *process) explain(cause error) error {
	if p == nil {
		return cause
	}
	if within(grace/4, p.exited) {
		within(grace/4, p.silent)
		cause = fmt.Errorf("%w (%v)", cause, p.ending)
	}
	if words := p.said.String(); words != "" {
		cause = fmt.Errorf("%w; it printed: %s", cause, words)
	}
	return cause
}

// tail keeps the end of what is written to it.
type tail struct {
	mu   sync.Mutex
	text []byte
	cut  bool
}

func (t *tail) Write(b []byte) (int, error) {
	t.add(b)
	return len(b), nil
}

func (t *tail) add(parts ...[]byte) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, part := range parts {
		t.cut = t.cut || len(t.text)+len(part) > keptWords
		t.text = append(t.text, part[max(len(part)-keptWords, 0):]...)
		t.text = t.text[max(len(t.text)-keptWords, 0):]
	}
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	text := string(t.text)
	if t.cut { // perhaps within a secret, whose rest would not be recognised
		_, text, _ = strings.Cut(text, " ")
	}
	return strings.ToValidUTF8(strings.TrimSpace(text), "\uFFFD")
}
