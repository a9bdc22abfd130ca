// Package redistest runs a real redis-server for a test, on a loopback port of its own.
//
// Give the URL of what [Start] returns to redis.URL. [Server.Stop] and
// [Server.Restart] show what an outage does.
package redistest

import (
	"bytes"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"
)

// Server is a redis-server that ends with its test.
type Server struct {
	// URL is the server's address, with no user or password. A restart keeps it.
	URL string

	t       testing.TB
	dir     string
	args    []string
	process *os.Process
	exited  chan struct{}
}

// Start runs a server with the durable settings, unless extraArgs such as
// "--appendonly", "no" change them. Without redis-server on the PATH it skips
// the test, or fails it if the variable CI is set.
func Start(t testing.TB, extraArgs ...string) *Server {
	t.Helper()
	if _, err := exec.LookPath("redis-server"); err != nil {
		const missing = "redis-server is not on the PATH: install Redis 7.0 or later"
		if os.Getenv("CI") != "" {
			t.Fatal(missing)
		}
		t.Skip(missing)
	}
	s := &Server{t: t, dir: t.TempDir()}
	t.Cleanup(s.Stop)
	var err error
	for range 3 { // another process may take the port before the server does
		port := freePort(t)
		s.URL = "redis://127.0.0.1:" + port
		s.args = append([]string{
			"--bind", "127.0.0.1", "--port", port, "--dir", s.dir,
			"--save", "", "--appendonly", "yes", "--appendfsync", "always",
		}, extraArgs...)
		if err = s.launch(); err == nil {
			return s
		}
	}
	t.Fatal(err)
	return nil
}

// Stop kills the server, as a crash would. What it had saved stays for [Server.Restart].
func (s *Server) Stop() {
	if s.process != nil {
		_ = s.process.Kill() // it may have ended by itself
		<-s.exited
		s.process = nil
	}
}

// Restart stops the server if it runs, and starts it on the same port and data.
func (s *Server) Restart() {
	s.t.Helper()
	s.Stop()
	if err := s.launch(); err != nil {
		s.t.Fatal(err)
	}
}

// launch waits on the server's log, since whatever answers on the port may be somebody else's.
func (s *Server) launch() error {
	log, err := os.Create(filepath.Join(s.dir, "log"))
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := exec.Command("redis-server", s.args...)
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		return err
	}
	exited := make(chan struct{})
	s.process, s.exited = cmd.Process, exited
	go func() {
		defer close(exited)
		_ = cmd.Wait() // its log says why it ended
	}()
	for timeout := time.After(time.Minute); ; {
		select {
		case <-time.After(5 * time.Millisecond):
			if said, _ := os.ReadFile(log.Name()); bytes.Contains(said, []byte("Ready to accept connections")) {
				return nil
			}
			continue
		case <-exited:
		case <-timeout:
		}
		s.Stop()
		said, _ := os.ReadFile(log.Name())
		return fmt.Errorf("redis-server did not start:\n%s", said)
	}
}

func freePort(t testing.TB) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}
