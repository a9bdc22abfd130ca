//go:build linux

package releasetest

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

const (
	// These make the test binary a daemon.
	homeVariable, bankVariable = "RELEASETEST_HOME", "RELEASETEST_BANK"
	// patience is spent only by a test that is about to fail.
	patience = 2 * time.Minute
)

func TestMain(m *testing.M) {
	if os.Getenv(homeVariable) == "" {
		os.Exit(m.Run())
	}
	if err := serve(context.Background()); err != nil {
		log.Fatal(err)
	}
}

// serve prints the daemon's address, and ends with its input.
func serve(ctx context.Context) error {
	p, err := launch(ctx, os.Getenv(homeVariable), os.Getenv(bankVariable))
	if err != nil {
		return err
	}
	fmt.Println(p.assembly.Gateway.Addr())
	_, _ = io.Copy(io.Discard, os.Stdin)
	return p.close(ctx)
}

// daemon is the test binary, run again.
type daemon struct {
	front
	t      testing.TB
	bank   *bank
	cmd    *exec.Cmd
	input  io.Closer
	stderr bytes.Buffer
}

// start returns once the daemon serves. The wrapper, if any, is a command that runs its arguments.
func (w *world) start(wrapper ...string) *daemon {
	self, err := os.Executable()
	require.NoError(w.t, err)
	wrapper = append(wrapper, self)
	d := &daemon{t: w.t, bank: w.bank, cmd: exec.Command(wrapper[0], wrapper[1:]...)}
	d.cmd.Env = append(os.Environ(), homeVariable+"="+w.home, bankVariable+"="+w.bank.url)
	d.cmd.Stderr = &d.stderr
	d.input, err = d.cmd.StdinPipe()
	require.NoError(w.t, err)
	output, err := d.cmd.StdoutPipe()
	require.NoError(w.t, err)
	require.NoError(w.t, d.cmd.Start())
	w.t.Cleanup(d.end)
	address, err := bufio.NewReader(output).ReadString('\n')
	if err != nil {
		d.end()
		w.t.Fatalf("the daemon did not start:\n%s", &d.stderr)
	}
	d.front = frontAt(w.t, strings.TrimSpace(address))
	return d
}

func (d *daemon) end() {
	_ = d.cmd.Process.Kill() // it may have ended already
	_ = d.cmd.Wait()         // the state says how
}

// kill is kill -9, of a daemon that must have been alive until then.
func (d *daemon) kill() {
	d.bank.cutOff(d.cmd.Process.Pid)
	d.end()
	require.Equal(d.t, syscall.SIGKILL, d.cmd.ProcessState.Sys().(syscall.WaitStatus).Signal(), "the daemon ended by itself:\n%s", &d.stderr)
	require.NotContains(d.t, d.stderr.String(), "DATA RACE")
}

func (d *daemon) stop() {
	require.NoError(d.t, d.input.Close())
	require.NoError(d.t, d.cmd.Wait(), "%s", &d.stderr)
}
