//go:build linux

package releasetest

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/core/module"
	"github.com/agenc-go/agenc/kernel/gateway/api"
	"github.com/agenc-go/agenc/kernel/gateway/client"
	"github.com/agenc-go/agenc/kernel/gateway/remote"
	agenc "github.com/agenc-go/agenc/runtime"
	"github.com/agenc-go/agenc/runtime/all"
	"github.com/agenc-go/agenc/workflow"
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

type order struct {
	Order string `json:"order"`
}

// charge has an effect that must not repeat.
func charge(ctx context.Context, in order) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, os.Getenv(bankVariable)+in.Order, nil)
	if err != nil {
		return "", err
	}
	request.Header.Set("Call", agenc.CallFrom(ctx).Key)
	request.Header.Set("Process", strconv.Itoa(os.Getpid()))
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	return "charged", response.Body.Close()
}

func shipping(o workflow.Node[order]) workflow.Node[string] {
	packed := workflow.Step("pack", workflow.Sleep("dry", o, time.Millisecond), func(ctx context.Context, o order) (order, error) {
		_, err := charge(ctx, order{o.Order + "-pack"})
		return o, err
	})
	return workflow.Step("send", packed, charge).NeedsApproval("Send it?")
}

// serve is a program that embeds the daemon. It prints its address, and ends with its input.
func serve(ctx context.Context) error {
	file := all.File(filepath.Join(os.Getenv(homeVariable), all.FileName))
	a, err := all.Load(file, all.Serving)
	if err != nil {
		return err
	}
	defer a.Close()
	agent, err := a.Workers(agenc.WorkerConfig{Poll: 100 * time.Millisecond, Host: "one machine"}).
		Tools(agenc.NewTool("charge", "Charge.", charge), agenc.NewTool("refund", "Refund.", charge).NeedsApproval()).
		Use(workflow.New("ship", shipping).AsTool("Ship."), probe{}).Build(ctx)
	if err != nil {
		return err
	}
	fmt.Println(a.Gateway.Addr())
	_, _ = io.Copy(io.Discard, os.Stdin)
	return agent.Close(ctx)
}

// daemon is the test binary, run again.
type daemon struct {
	*client.Client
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
	d.cmd.Env = append(os.Environ(), homeVariable+"="+w.home, "AGENC_HOME="+w.home, bankVariable+"="+w.bank.url)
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
	d.Client = client.New("http://"+strings.TrimSpace(address), "")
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

// frame asks on a socket of its own.
func (d *daemon) frame(ctx context.Context, frameType string, payload, out any) error {
	socket := remote.Dial(remote.Config{URL: d.URL})
	defer socket.Close()
	return socket.Call(ctx, frameType, payload, out)
}

func (d *daemon) requireHealth(ctx context.Context) api.Health {
	health, err := d.Health(ctx)
	require.NoError(d.t, err)
	for _, status := range health.Modules {
		require.Equal(d.t, module.Active, status.State, "%s: %s", status.Name, status.Error)
	}
	return health
}

func (d *daemon) post(ctx context.Context, path string, body io.Reader) (status int, answer string, _ error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, d.URL+path, body)
	if err != nil {
		return 0, "", err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, "", err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	return response.StatusCode, string(text), err
}
