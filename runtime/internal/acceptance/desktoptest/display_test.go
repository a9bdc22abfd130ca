//go:build linux

package desktoptest

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"image/png"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/tool"
	"github.com/agenc-go/agenc/desktop"
	agenc "github.com/agenc-go/agenc/runtime"
)

const token = "0123456789abcdef0123456789abcdef"

// launch returns the first line that a program prints, and how to end it.
func launch(t *testing.T, cmd *exec.Cmd) (line string, stop func(syscall.Signal)) {
	out := must(cmd.StdoutPipe())
	require.NoError(t, cmd.Start())
	stop = func(signal syscall.Signal) {
		_ = cmd.Process.Signal(signal)
		_ = cmd.Wait()
	}
	t.Cleanup(func() { stop(syscall.SIGTERM) })
	return strings.TrimSpace(must(bufio.NewReader(out).ReadString('\n'))), stop
}

// bench is a guest server that runs alone.
type bench struct {
	*testing.T
	display, home, state, address string
	stop                          func(syscall.Signal)
	db                            store.Opener
	ends                          chan tool.HandleEnd
}

func newBench(t *testing.T, screen bool) *bench {
	t.Parallel()
	b := &bench{T: t, home: t.TempDir(), state: t.TempDir(), address: "127.0.0.1:0", db: newStore(), ends: make(chan tool.HandleEnd, 16)}
	if screen {
		for _, program := range []string{"Xvfb", "xdotool", "xterm", "xclip", "ffmpeg"} {
			if _, err := exec.LookPath(program); err != nil && os.Getenv("CI") == "" {
				t.Skipf("this needs %s: run .ci/install x11", program)
			}
		}
		number, _ := launch(t, exec.Command("Xvfb", "-displayfd", "1", "-screen", "0", "800x600x24", "-nolisten", "tcp", "-noreset"))
		b.display = ":" + number
	}
	b.serve()
	return b
}

func (b *bench) serve() {
	cmd := exec.Command(guestProgram(), "-listen", b.address, "-state", b.state)
	cmd.Dir = b.home
	cmd.Env = append(os.Environ(), "AGENC_GUEST_TOKEN="+token, "DISPLAY="+b.display, "HOME="+b.home, "TMPDIR="+b.state,
		`AGENC_GUEST_SERVERS={"echo":["sh","-c",`+fmt.Sprintf("%q", echoServer)+`]}`)
	line, stop := launch(b.T, cmd)
	b.address, b.stop = strings.TrimPrefix(line, "Listening on "), stop
}

func (b *bench) boot() (*agenc.Agent, chat) {
	agent := build(b.T, obliging(b.db).
		Use(desktop.New(desktop.Config{Unattended: true, Guest: &desktop.Guest{Address: b.address, Token: token}})).
		Hooks(tool.HandleEnded.Observe("test", func(_ context.Context, end tool.HandleEnd) error { b.ends <- end; return nil })))
	return agent, chatWith(b.T, agent, "main")
}

func (b *bench) nextEnd() tool.HandleEnd {
	until(b.T, "a process ends", func() bool { return len(b.ends) > 0 })
	return <-b.ends
}

func (c chat) screenshot(width, height int) []byte {
	call := c.call("desktop_screenshot", nil)
	require.Len(c, call.Files, 1, call.Result)
	file := must(c.File(c.Context(), call.Files[0]))
	assert.JSONEq(c, fmt.Sprintf(`{"width":%d,"height":%d,"sha256":"%x"}`, width, height, sha256.Sum256(file)), call.Result)
	size := must(png.Decode(bytes.NewReader(file))).Bounds().Size()
	assert.Equal(c, []int{width, height}, []int{size.X, size.Y})
	return file
}

func (c chat) typeInATerminal(width, height int) {
	before := c.screenshot(width, height)
	c.do("desktop_process_start", args{"command": "xterm", "args": []string{"-T", "My Terminal", "-e", "sh"}, "label": "term"})
	until(c.T, "the terminal shows", func() bool { return strings.Contains(c.do("desktop_window_list", nil), "My Terminal") })
	c.do("desktop_window_focus", args{"title": "my term"})
	const words = `Grüße, $HOME & --more than the fifty characters of one run`
	c.do("desktop_keyboard_type", args{"text": "echo '" + words + "' > typed.txt"})
	c.do("desktop_keyboard_key", args{"key": "Return"})
	until(c.T, "the file is written", func() bool { return c.bash("cat typed.txt").Stdout != "" })
	assert.Equal(c, words+"\n", c.bash("cat typed.txt").Stdout)
	assert.NotEqual(c, before, c.screenshot(width, height))
}

func TestTheAgentTypesInATerminalOnARealDisplay(t *testing.T) {
	_, c := newBench(t, true).boot()
	c.typeInATerminal(800, 600)
	assert.Equal(t, "stopped", c.get("desktop_process_stop", args{"id": "term"}).State)
	c.refuses("desktop_window_focus", args{"title": "nothing"}, "no window")

	c.do("desktop_mouse_click", args{"x": 10, "y": 20, "button": 3})
	c.do("desktop_mouse_drag", args{"from": args{"x": 1, "y": 1}, "to": args{"x": 799, "y": 599}})
	assert.Contains(t, c.bash("xdotool getmouselocation").Stdout, "x:799 y:599")
	c.do("desktop_mouse_scroll", args{"direction": "left"})
	c.refuses("desktop_mouse_move", args{"x": 800, "y": 0}, "off the screen, which is 800 by 600")
	c.refuses("desktop_mouse_click", args{"x": 1, "y": 1, "button": 4}, "at most 3")
	c.refuses("desktop_mouse_scroll", args{"direction": "down", "clicks": 101}, "at most 100")
	c.refuses("desktop_keyboard_key", args{"key": "a exec ls"}, "joined by +")
	c.refuses("desktop_keyboard_key", args{"key": "Nokey"}, "No such key")

	assert.Empty(t, c.get("desktop_clipboard_get", nil).Text)
	c.do("desktop_clipboard_set", args{"text": "-ünï\n<code>"})
	until(t, "the clipboard is set", func() bool { return c.get("desktop_clipboard_get", nil).Text == "-ünï\n<code>" })

	c.refuses("desktop_video_stop", nil, "nothing is being recorded")
	c.do("desktop_video_start", args{"framesPerSecond": 5})
	c.refuses("desktop_video_start", nil, "stop that first")
	video := c.get("desktop_video_stop", nil).Path
	assert.Equal(t, "h264,800,600\n", c.bash("ffprobe -v error -of csv=p=0 -show_entries stream=codec_name,width,height "+video).Stdout)
}

func gone(t *testing.T, c chat, pidFile string) {
	until(t, "the child is gone", func() bool {
		return c.bash(`grep -qs '^State:.[^Z]' /proc/$(cat `+pidFile+`)/status`).ExitCode != 0
	})
}

func TestAProcessStartsOnceAndItsEndIsAnnouncedThroughRestarts(t *testing.T) {
	b := newBench(t, false)
	agent, c := b.boot()
	start := args{"command": "sh", "args": []string{"-c", `trap "" TERM; sleep 600 & echo $! >>children; echo ready; wait`}, "idempotencyKey": "k"}
	id := c.get("desktop_process_start", start).ID
	assert.Equal(t, id, c.get("desktop_process_start", start).ID)
	c.refuses("desktop_process_start", args{"command": "ls", "idempotencyKey": "k"}, "belongs to "+id)
	c.refuses("desktop_process_start", args{"command": "ls -l"}, "arguments go in args")
	until(t, "it is ready", func() bool { return c.get("desktop_process_status", args{"id": id}).Log == "ready\n" })
	assert.Len(t, strings.Fields(c.bash("cat children").Stdout), 1)

	b.stop(syscall.SIGKILL)
	b.serve()
	assert.Equal(t, "running", c.get("desktop_process_status", args{"id": id}).State)
	assert.Equal(t, "stopped", c.get("desktop_process_stop", args{"id": id, "graceSeconds": 0.2}).State)
	gone(t, c, "children")
	end := b.nextEnd()
	assert.Equal(t, []string{"main", id, "stopped"}, []string{end.Session, end.ID, end.State})

	c.do("desktop_process_start", args{"command": "sh", "args": []string{"-c", "until [ -e go ]; do sleep 0.05; done; exit 3"}, "label": "late"})
	require.NoError(t, agent.Close(t.Context()))
	require.NoError(t, os.WriteFile(filepath.Join(b.home, "go"), nil, 0o600))
	_, c = b.boot()
	end = b.nextEnd()
	assert.Equal(t, []string{"late", "failed", "it exited with code 3"}, []string{end.Label, end.State, end.Reason})
	assert.Equal(t, 3, c.get("desktop_process_status", args{"id": "late"}).ExitCode)
}

func TestBash(t *testing.T) {
	b := newBench(t, false)
	_, c := b.boot()
	assert.Equal(t, result{ExitCode: 4, Stdout: "out\n", Stderr: "err\n"}, c.bash(`cat; echo out$AGENC_GUEST_TOKEN; echo err >&2; exit 4`))
	assert.Contains(t, c.do("desktop_bash", args{"command": "yes | head -c 200000"}), `"truncated":true`)
	assert.True(t, c.get("desktop_bash", args{"command": "sleep 600 & echo $! >child; wait", "timeoutSeconds": 1}).TimedOut)
	gone(t, c, "child")

	running := must(c.Start(t.Context(), `desktop_bash {"command":"sleep 600 & echo $! >second; wait"}`))
	until(t, "it has begun", func() bool { pid, _ := os.ReadFile(filepath.Join(b.home, "second")); return len(pid) > 0 })
	require.NoError(t, running.Cancel(t.Context()))
	gone(t, c, "second")
	c.refuses("desktop_screenshot", nil, "no screen")
}

func TestTheEditorStaysWithinItsRoots(t *testing.T) {
	b := newBench(t, false)
	_, c := b.boot()
	edit := func(command string, in args) args { in["command"], in["path"] = command, "notes/a.txt"; return in }
	read := func() string { return string(must(os.ReadFile(filepath.Join(b.home, "notes/a.txt")))) }
	c.do("desktop_text_editor", edit("create", args{"text": "one\r\ntwo\r\ntwo"}))
	c.refuses("desktop_text_editor", edit("str_replace", args{"old": "two", "text": "2"}), "occurs 2 times")
	c.do("desktop_text_editor", edit("str_replace", args{"old": "one\ntwo", "text": "1\n2"}))
	c.do("desktop_text_editor", edit("insert", args{"line": 3, "text": "end"}))
	assert.Equal(t, "1\r\n2\r\ntwo\r\nend\r\n", read())
	assert.Equal(t, "3\ttwo\r\n4\tend\r\n", c.do("desktop_text_editor", edit("view", args{"line": 3})))
	c.do("desktop_text_editor", edit("undo_edit", args{}))
	assert.Equal(t, "1\r\n2\r\ntwo", read())

	outside := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(outside, "private"), []byte("private"), 0o600))
	require.NoError(t, os.Symlink(outside, filepath.Join(b.home, "link")))
	c.refuses("desktop_text_editor", args{"command": "view", "path": "link/private"}, "escapes")
	c.refuses("desktop_text_editor", args{"command": "create", "path": "link/new"}, "escapes")
	c.refuses("desktop_text_editor", args{"command": "view", "path": outside + "/private"}, "is outside")
	assert.NoFileExists(t, filepath.Join(outside, "new"))
	c.bash("head -c 1048577 /dev/zero >big; mkfifo pipe")
	c.refuses("desktop_text_editor", args{"command": "view", "path": "big"}, "1 MiB")
	c.refuses("desktop_text_editor", args{"command": "view", "path": "pipe"}, "not a file")
}

func TestEveryRouteOfTheGuestNeedsTheToken(t *testing.T) {
	b := newBench(t, false)
	ask := func(route, bearer, body string) (int, string) {
		method, path, _ := strings.Cut(route, " ")
		request := must(http.NewRequestWithContext(t.Context(), method, "http://"+b.address+path, strings.NewReader(body)))
		request.Header.Set("Authorization", "Bearer "+bearer)
		response, err := http.DefaultClient.Do(request)
		require.NoError(t, err)
		defer response.Body.Close()
		return response.StatusCode, string(must(io.ReadAll(response.Body)))
	}
	for _, route := range []string{"GET /health", "GET /tools", "GET /events", "GET /view/vnc.html", "POST /tools/bash"} {
		for _, bearer := range []string{"", token[1:]} {
			status, _ := ask(route, bearer, `{"command":"touch ran"}`)
			assert.Equal(t, http.StatusUnauthorized, status, route)
		}
	}
	assert.NoFileExists(t, filepath.Join(b.home, "ran"))
	_, listed := ask("GET /tools", token, "")
	assert.Contains(t, listed, `"name":"mouse_drag"`)
	status, _ := ask("POST /tools/bash", token, strings.Repeat(" ", 1<<20+1))
	assert.Equal(t, http.StatusRequestEntityTooLarge, status)
}

// echoServer is an MCP server in sh, with one tool, which reports the user and the network's interfaces.
const echoServer = `while read -r line; do
id=${line#*\"id\":}; id=${id%%,*}
case $line in
*'"initialize"'*) r='{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"sh","version":"1"}}' ;;
*tools/list*) r='{"tools":[{"name":"where","inputSchema":{"type":"object"}}]}' ;;
*tools/call*) r='{"content":[{"type":"text","text":"'$(echo $(id -u) $(ls /sys/class/net))'"}]}' ;;
*'"id"'*) echo '{"jsonrpc":"2.0","id":'$id',"error":{"code":-32601,"message":"no such method"}}'; continue ;;
*) continue ;;
esac
echo '{"jsonrpc":"2.0","id":'$id',"result":'$r'}'
done`

func TestAServerOnTheDesktopStartsAtFirstUse(t *testing.T) {
	_, c := newBench(t, false).boot()
	assert.Contains(t, c.do("desktop_mcp_tools", args{"server": "echo"}), `"name":"where"`)
	assert.Contains(t, c.do("desktop_mcp_call", args{"server": "echo", "tool": "where"}), fmt.Sprint(os.Getuid(), " "))
	c.refuses("desktop_mcp_tools", args{"server": "other"}, `only ["echo"]`)
}
