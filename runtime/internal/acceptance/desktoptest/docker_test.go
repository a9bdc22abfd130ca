//go:build linux

package desktoptest

import (
	"archive/tar"
	"bytes"
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/moby/moby/client"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	containers "github.com/agenc-go/agenc/core/container"
	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/module"
	"github.com/agenc-go/agenc/desktop"
	"github.com/agenc-go/agenc/desktop/docker"
	"github.com/agenc-go/agenc/desktop/sandbox"
	"github.com/agenc-go/agenc/kernel/mcp"
	"github.com/agenc-go/agenc/policy"
	agenc "github.com/agenc-go/agenc/runtime"
	"github.com/agenc-go/agenc/tools/handles"
	"github.com/agenc-go/agenc/tools/handles/container"
	"github.com/agenc-go/agenc/tools/handles/process"
	"github.com/agenc-go/agenc/tools/shell"
)

const image = "busybox:test"

// engine is a Docker engine of the test's own, which need not be running.
type engine struct {
	*testing.T
	dir string
	api *client.Client
}

func newEngine(t *testing.T) *engine {
	t.Parallel()
	e := &engine{T: t, dir: must(os.MkdirTemp(scratch, ""))}
	e.api = must(client.New(client.WithHost("unix://" + e.dir + "/socket")))
	t.Cleanup(func() { e.api.Close() })
	return e
}

func (e *engine) driver() module.Module { return docker.New(docker.Config{Host: e.api.DaemonHost()}) }

// start gives dockerd a network and a /run of its own, so that it meets none that the machine has.
func (e *engine) start() *engine {
	_, noEngine := exec.LookPath("dockerd")
	busybox, noImage := exec.LookPath("busybox-static")
	if noEngine != nil || noImage != nil || exec.Command("unshare", "--net", "--mount", "true").Run() != nil {
		e.Skip("this needs root, and a Docker engine: run .ci/install docker")
	}
	daemon := exec.Command("unshare", "--net", "--mount", "sh", "-c", `mount -t tmpfs run /run && echo {} >/run/config &&
		exec dockerd --config-file /run/config --host "$0" --data-root "$1/data" --bridge none --iptables=false`, e.api.DaemonHost(), e.dir)
	require.NoError(e, daemon.Start())
	ended := make(chan error, 1)
	go func() { ended <- daemon.Wait() }()
	e.Cleanup(func() {
		_ = daemon.Process.Signal(syscall.SIGTERM)
		<-ended
	})
	until(e.T, "the engine answers", func() bool {
		if len(ended) > 0 {
			e.Skip("this machine does not let a Docker engine start")
		}
		_, err := e.api.Ping(e.Context(), client.PingOptions{})
		return err == nil
	})

	var files bytes.Buffer
	archive := tar.NewWriter(&files)
	add := func(header tar.Header, data []byte) {
		header.Size = int64(len(data))
		require.NoError(e, archive.WriteHeader(&header))
		must(archive.Write(data))
	}
	add(tar.Header{Name: "tmp/", Mode: 0o1777}, nil)
	add(tar.Header{Name: "bin/", Mode: 0o755}, nil)
	add(tar.Header{Name: "bin/busybox", Mode: 0o755}, must(os.ReadFile(busybox)))
	add(tar.Header{Name: "bin/agenc-guest", Mode: 0o755}, must(os.ReadFile(guestProgram())))
	add(tar.Header{Name: "bin/bash", Mode: 0o755}, []byte("#!/bin/sh\nexec sh \"$@\"\n"))
	for name := range strings.FieldsSeq("sh sleep cat ls ps id tail mkdir dd grep") {
		add(tar.Header{Name: "bin/" + name, Typeflag: tar.TypeSymlink, Linkname: "busybox"}, nil)
	}
	require.NoError(e, archive.Close())
	imported := must(e.api.ImageImport(e.Context(), client.ImageImportSource{Source: &files, SourceName: "-"}, image,
		client.ImageImportOptions{Changes: []string{`CMD ["agenc-guest"]`}}))
	defer imported.Close()
	must(io.ReadAll(imported))
	return e
}

func (e *engine) containers() (names []string) {
	for _, c := range must(e.api.ContainerList(e.Context(), client.ContainerListOptions{All: true})).Items {
		names = append(names, strings.TrimPrefix(c.Names[0], "/agenc-"))
	}
	return names
}

func (e *engine) kill(name string) {
	must(e.api.ContainerKill(e.Context(), "agenc-"+name, client.ContainerKillOptions{}))
}

func TestDesktopsArePrivateLimitedAndAdoptedAgain(t *testing.T) {
	e, db := newEngine(t).start(), newStore()
	cfg := desktop.Config{Image: image, Unattended: true, Network: "none", Size: desktop.Size{MemoryMiB: 96, CPUs: 1}, Processes: 64}
	desktops := desktop.New(cfg)
	agent := build(t, obliging(db).Use(e.driver(), desktops))
	ann, bob := chatWith(t, agent, "ann"), chatWith(t, agent, "bob")
	ann.bash("echo ann >/tmp/private")
	assert.Contains(t, bob.bash("cat /tmp/private").Stderr, "No such file")
	bob.bash("echo bob >/tmp/private")

	assert.Equal(t, "lo\n", ann.bash("ls /sys/class/net").Stdout)
	assert.NotEqual(t, "0\n", ann.bash("id -u").Stdout)
	assert.Equal(t, "CapBnd:\t0000000000000000\nNoNewPrivs:\t1\nSeccomp:\t2\n", ann.bash(`grep -E '^(CapBnd|NoNewPrivs|Seccomp):' /proc/self/status`).Stdout)
	assert.Equal(t, "0\n", ann.bash("dd if=/dev/zero of=/dev/null bs=20M count=1; echo $?").Stdout)
	assert.Equal(t, "137\n", ann.bash("dd if=/dev/zero of=/dev/null bs=200M count=1; echo $?").Stdout)
	forked := ann.bash(`sh -c 'for i in $(busybox seq 100); do sleep 3 & echo; done'; sleep 4`)
	assert.Contains(t, forked.Stderr, "can't fork")
	assert.Less(t, len(forked.Stdout), 64)

	var first sync.WaitGroup
	for range 10 {
		first.Go(func() {
			_, err := desktops.Open(t.Context(), identity.Scope{Tenant: identity.DefaultTenant, Session: "dead"}, desktop.Size{})
			assert.NoError(t, err)
		})
	}
	first.Wait()
	require.Len(t, e.containers(), 3, "ten first calls share one")
	scope := identity.Scope{Tenant: identity.DefaultTenant}
	before := must(desktops.List(t.Context(), scope))
	require.NoError(t, agent.Close(t.Context()))
	e.kill(before[2].ID)
	stranger := build(t, obliging(newStore()).Use(e.driver(), desktop.New(cfg)))
	chatWith(t, stranger, "ann").bash("echo stranger >/tmp/private")
	require.Len(t, e.containers(), 4, "another installation touches none of them")

	desktops = desktop.New(cfg)
	agent = build(t, obliging(db).Use(e.driver(), desktops))
	until(t, "the dead one is removed", func() bool { return len(e.containers()) == 3 })
	assert.Equal(t, before[:2], must(desktops.List(t.Context(), scope))[:2])
	for _, name := range []string{"ann", "bob"} {
		assert.Equal(t, name+"\n", chatWith(t, agent, name).bash("cat /tmp/private").Stdout)
		require.NoError(t, agent.Session(name).Forget(t.Context()))
	}
	assert.Len(t, e.containers(), 1)
	assert.Equal(t, "stranger\n", chatWith(t, stranger, "ann").bash("cat /tmp/private").Stdout)
	require.NoError(t, stranger.Session("ann").Forget(t.Context()))
}

func TestWithoutAnEngineNothingRunsOnTheHostUntilOneAppears(t *testing.T) {
	e, work := newEngine(t), t.TempDir()
	bash := shell.Bash(work)
	agent := build(t, agenc.NewAgentBuilder("test").Model(obligingModel()).Allow("bash", "process_start", "sandbox_start").Tools(bash).Use(
		e.driver(), desktop.New(desktop.Config{Image: image, Unattended: true, Network: "none"}),
		sandbox.New(sandbox.Config{Mode: sandbox.NonMain, Image: image, Setup: "echo set up >>/tmp/setup"}),
		handles.New(process.Family(bash, t.TempDir()), container.Family(container.Config{Images: []string{image}})),
	))
	assert.Contains(t, agent.Health(t.Context()).Module("docker").Warnings[0], "no container engine answers")
	group, other, alone := chatWith(t, agent, "group", agenc.InGroup()), chatWith(t, agent, "other", agenc.InGroup()), chatWith(t, agent, "alone")
	group.refuses("bash", args{"command": "touch ran"}, "the command was not run: it needs a container: no container engine answers")
	group.refuses("process_start", args{"command": "touch ran"}, "only in a container")
	alone.refuses("desktop_bash", args{"command": "touch " + work + "/ran"}, "no container engine answers")
	alone.refuses("sandbox_start", nil, "no container engine answers")
	assert.NoFileExists(t, filepath.Join(work, "ran"))
	alone.do("bash", args{"command": "touch ran"})
	assert.FileExists(t, filepath.Join(work, "ran"))

	e.start()
	assert.Equal(t, "hi\n", alone.bash("echo hi").Stdout)
	assert.Equal(t, result{ExitCode: 3, Stdout: "set up\nlo\n"}, group.get("bash", args{"command": "cat /tmp/setup -; ls /sys/class/net; echo x >/tmp/mine; exit 3"}))
	assert.Equal(t, "set up\nx\n", group.get("bash", args{"command": "cat", "args": []string{"/tmp/setup", "/tmp/mine"}}).Stdout)
	assert.Equal(t, 1, other.get("bash", args{"command": "cat /tmp/mine"}).ExitCode)
	late := group.get("bash", args{"command": "echo begun; sleep 601 & sleep 602", "timeoutSeconds": 2})
	assert.Equal(t, result{ExitCode: 137, TimedOut: true, Stdout: "begun\n"}, late)
	until(t, "the command is ended", func() bool { return !strings.Contains(group.get("bash", args{"command": "ps"}).Stdout, "sleep 60") })

	assert.Len(t, e.containers(), 3)
	require.NoError(t, agent.Close(t.Context()))
	assert.Empty(t, e.containers(), "no later start could have found them")
}

func TestTheCommandSandboxMakesRoomAndReportsItsSetup(t *testing.T) {
	e := newEngine(t).start()
	boot := func(cfg sandbox.Config) *agenc.Agent {
		cfg.Mode, cfg.Image = sandbox.All, image
		return build(t, agenc.NewAgentBuilder("test").Model(obligingModel()).Allow("bash").Tools(shell.Bash(t.TempDir())).Use(e.driver(), sandbox.New(cfg)))
	}
	agent := boot(sandbox.Config{Max: 2})
	for _, name := range []string{"a", "b", "a", "c"} {
		chatWith(t, agent, name).do("bash", args{"command": "echo " + name + " >>/tmp/log"})
	}
	assert.Len(t, e.containers(), 2)
	assert.Equal(t, "a\na\n", chatWith(t, agent, "a").get("bash", args{"command": "cat /tmp/log"}).Stdout)
	chatWith(t, boot(sandbox.Config{Setup: "echo no package; exit 7"}), "a").refuses("bash", args{"command": "ls"}, "its setup exited with code 7: no package")
}

func TestSandboxHandles(t *testing.T) {
	e, db, work := newEngine(t).start(), newStore(), filepath.Join(t.TempDir(), `a "b", c`)
	require.NoError(t, os.Mkdir(work, 0o700))
	boot := func() (*agenc.Agent, chat) {
		family := container.Family(container.Config{Images: []string{image}, Workspace: work, StopGrace: time.Second})
		agent := build(t, obliging(db).Allow("sandbox_start", "sandbox_job_start").Use(e.driver(), handles.New(family)))
		return agent, chatWith(t, agent, "main")
	}
	agent, c := boot()
	finish := func(in args) (job result, log string) {
		job = c.get("sandbox_job_start", in)
		until(t, "the job ends", func() bool { job = c.get("handle_status", args{"id": job.ID}); return job.State != "running" })
		return job, c.do("handle_logs", args{"id": job.ID})
	}
	c.refuses("sandbox_start", args{"image": "other"}, "is not allowed")
	c.refuses("sandbox_start", args{"network": true}, "cannot have the network")
	start := args{"workspace": "readwrite", "label": "rw", "idempotencyKey": "k"}
	box := c.get("sandbox_start", start)
	first, output := finish(args{"sandbox": "rw", "command": "echo made > file; ls /sys/class/net; exit 5"})
	assert.Equal(t, []string{"it exited with code 5", "lo\n"}, []string{first.Reason, output})
	assert.FileExists(t, filepath.Join(work, "file"))

	stubborn := c.get("sandbox_job_start", args{"sandbox": "rw", "command": `trap "" TERM; echo ready; sleep 601 & sleep 602`})
	until(t, "it is ready", func() bool { return c.do("handle_logs", args{"id": stubborn.ID}) == "ready\n" })
	require.NoError(t, agent.Close(t.Context()))
	_, c = boot()
	assert.Equal(t, box.ID, c.get("sandbox_start", start).ID)
	assert.Equal(t, "running", c.get("handle_resume", args{"id": stubborn.ID}).State)
	assert.Equal(t, "stopped", c.get("handle_stop", args{"id": stubborn.ID}).State)
	_, output = finish(args{"sandbox": "rw", "command": "ps", "args": []string{"-o", "args"}})
	assert.Contains(t, output, "sleep 86400")
	assert.NotContains(t, output, "sleep 60")
	assert.Equal(t, "stopped", c.get("handle_stop", args{"id": "rw"}).State)
	c.refuses("sandbox_job_start", args{"sandbox": "rw", "command": "ls"}, `"code":"ended"`)
	assert.Equal(t, "lo\n", c.do("handle_logs", args{"id": first.ID}), "the output outlives the container")

	box = c.get("sandbox_start", args{"workspace": "readonly"})
	_, output = finish(args{"sandbox": box.ID, "command": "cat file; echo changed > file"})
	assert.Contains(t, output, "made\n")
	assert.Contains(t, output, "Read-only file system")
	e.kill(box.ID)
	assert.Equal(t, "failed", c.get("handle_status", args{"id": box.ID, "waitSeconds": 60}).State)
	require.NoError(t, c.Forget(t.Context()))
	assert.Empty(t, e.containers())
}

func TestAnUntrustedServerRunsInAContainer(t *testing.T) {
	e := newEngine(t).start()
	rules := policy.New(policy.Config{MCPServers: map[string]policy.MCPServer{"box": {Trust: "sandboxed"}}})
	server := mcp.New(mcp.Server{Name: "box", Image: image, Command: "sh", Args: []string{"-c", echoServer}, Allow: []string{"*"}})
	agent := build(t, obliging(newStore()).Use(rules, e.driver(), server))
	assert.Regexp(t, `^[1-9]\d* lo$`, chatWith(t, agent, "main").do("mcp_box_where", nil))
	assert.Len(t, e.containers(), 1)
	require.NoError(t, agent.Close(t.Context()))
	until(t, "it is removed", func() bool { return len(e.containers()) == 0 })
}

// bystander uses the driver as the watchdog does.
type bystander struct{ containers.Engine }

func (*bystander) Manifest() module.Manifest {
	return module.Manifest{Name: "bystander", Requires: []module.Key{containers.Token}}
}

func (b *bystander) Register(_ context.Context, host module.Host) error {
	return containers.Token.Into(host, &b.Engine)
}

func TestARestartMendsAHungGuestAndKeepsItsFiles(t *testing.T) {
	e, driver, desktops := newEngine(t).start(), &bystander{}, desktop.New(desktop.Config{Image: image, Unattended: true, Network: "none"})
	c := chatWith(t, build(t, obliging(newStore()).Use(e.driver(), driver, desktops)), "main")
	defer func() { assert.NoError(t, c.Forget(t.Context())) }()
	c.bash("echo kept >/tmp/file")
	id := must(desktops.List(t.Context(), identity.Scope{Tenant: identity.DefaultTenant}))[0].ID
	require.Zero(t, must(driver.Exec(t.Context(), id, containers.Command{Args: []string{"busybox", "killall", "-STOP", "agenc-guest"}})))

	require.NoError(t, driver.Restart(t.Context(), id))
	until(t, "it answers", func() bool {
		return !c.call("desktop_process_start", args{"command": "ls", "idempotencyKey": "k"}).IsError
	})
	assert.Equal(t, "kept\n", c.bash("cat /tmp/file").Stdout)
}
