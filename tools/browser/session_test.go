package browser

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/store/memstore"
	"github.com/agenc-go/agenc/tools/handles"
	"github.com/agenc-go/agenc/tools/internal/tooltest"
)

// shop is a site with a login, and an agent that can be restarted.
type shop struct {
	*tooltest.Agent
	site     *site
	db       store.Store
	profiles string
	logins   atomic.Int32
}

func newShop(t *testing.T, c Config) *shop {
	s := &shop{site: newSite(t, c), db: memstore.New(), profiles: t.TempDir()}
	s.site.mux.HandleFunc("/login", func(w http.ResponseWriter, r *http.Request) {
		s.logins.Add(1)
		http.SetCookie(w, &http.Cookie{Name: "user", Value: r.FormValue("user"), HttpOnly: true})
		http.Redirect(w, r, "/account", http.StatusFound)
	})
	s.site.mux.HandleFunc("/account", func(w http.ResponseWriter, r *http.Request) {
		_, _ = fmt.Fprintf(w, `<p>[%s]<form method=post action=/login><input name=user><button>Go</button></form>`, r.Header.Get("Cookie"))
	})
	s.boot()
	return s
}

func (s *shop) boot() {
	s.Agent = tooltest.Boot(s.site.t, s.db, handles.New(Sessions(s.profiles, s.site.config)))
}

func (s *shop) start(label string) string {
	return s.Text("browser_session_start", args{"url": s.site.url + "/account", "label": label})
}

func inA(actions ...action) args { return args{"id": "a", "actions": actions} }

var (
	typeName = action{Type: "type", Selector: "input", Text: "orchard"}
	send     = action{Type: "click", Selector: "button"}
)

func TestASessionKeepsItsLoginAcrossARestart(t *testing.T) {
	s := newShop(t, Config{})
	assert.Contains(t, s.start("a"), `input[name="user"] — text`)
	s.Text("browser_session_act", inA(typeName))
	assert.Contains(t, s.Text("browser_session_act", inA(send, action{Type: "evaluate", Text: "localStorage.basket = 'quince'"})), "[user=orchard]")

	s.Close()
	s.boot()
	got := s.Text("browser_session_act", inA(action{Type: "evaluate", Text: "localStorage.basket"}, typeName))
	assert.Contains(t, got, "[user=orchard]")
	assert.Contains(t, got, `Value: "quince"`)

	s.Close()
	s.boot()
	s.Refuses("browser_session_act", inA(send), "what had been entered on the page is gone")
	assert.EqualValues(t, 1, s.logins.Load())
	logs := s.Text("handle_logs", args{"id": "a"})
	assert.Contains(t, logs, "type input\nclick button")
	assert.NotContains(t, logs, "orchard")

	s.Call.Session = "another"
	s.Refuses("browser_session_act", inA(), "not_found")
	s.Call.Session = "main"
	s.Text("handle_stop", args{"id": "a"})
	s.Refuses("browser_session_act", inA(), "has ended")
	left, _ := filepath.Glob(filepath.Join(s.profiles, "*"))
	assert.Empty(t, left)
	assert.Eventually(t, func() bool { return len(processesIn(s.profiles)) == 0 }, 10*time.Second, 50*time.Millisecond)
}

func TestSessionsShareFewBrowsersButNoCookies(t *testing.T) {
	s := newShop(t, Config{MaxBrowsers: 1, IdleTimeout: time.Second})
	s.start("a")
	s.Text("browser_session_act", inA(typeName, send))
	assert.Contains(t, s.start("b"), "[]")
	assert.Contains(t, s.Text("browser_session_act", inA()), "[user=orchard]")
	if runtime.GOOS == "linux" {
		assert.Eventually(t, func() bool { return len(processesIn(s.profiles)) == 0 }, 20*time.Second, 50*time.Millisecond)
	}
}

func TestDownloads(t *testing.T) {
	s := newShop(t, Config{MaxTransfer: 1 << 20})
	hungUp := make(chan struct{})
	s.site.mux.HandleFunc("/files/{name}", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Disposition", "attachment")
		w.Header().Set("Content-Type", "application/octet-stream")
		switch r.PathValue("name") {
		case "small":
			_, _ = io.WriteString(w, "two crates")
		case "large":
			_, _ = w.Write(make([]byte, 2<<20))
		case "endless":
			_, _ = w.Write(make([]byte, 64<<10))
			<-r.Context().Done()
			close(hungUp)
		}
	})
	get := func(name string) action { return action{Type: "navigate", URL: s.site.url + "/files/" + name} }
	s.start("a")
	s.Text("browser_session_act", inA(get("small"), get("large"), get("endless"), action{Type: "screenshot", Path: "page.png"}))
	require.Eventually(t, func() bool {
		return len(tooltest.Decode[struct{ Detail session }](s.Set, "handle_status", args{"id": "a"}).Detail.Downloads) == 3
	}, 20*time.Second, 50*time.Millisecond)

	s.Refuses("browser_download_save", args{"id": "a", "download": "large", "path": "large"}, "more than the limit")
	s.Refuses("browser_download_save", args{"id": "a", "download": "small", "path": "../small"}, "outside the working folder")
	assert.Contains(t, s.Text("browser_download_cancel", args{"id": "a", "download": "endless"}), `"state":"cancelled"`)
	<-hungUp

	s.Close()
	s.boot()
	s.Text("browser_download_save", args{"id": "a", "download": "small", "path": "in/list.txt"})
	content, err := os.ReadFile(filepath.Join(s.site.config.Dir, "in/list.txt"))
	require.NoError(t, err)
	assert.Equal(t, "two crates", string(content))
	artifacts := tooltest.Decode[struct{ Detail session }](s.Set, "handle_status", args{"id": "a"}).Detail.Artifacts
	require.Len(t, artifacts, 2)
	assert.Equal(t, "page.png", artifacts[0].Path)
	assert.Equal(t, artifact{"download", "in/list.txt", 10}, artifacts[1])
}

func TestASessionOutlivesItsBrowser(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the browser's processes are found through /proc")
	}
	s := newShop(t, Config{})
	s.start("a")
	s.Text("browser_session_act", inA(typeName, send))
	for _, each := range processesIn(s.profiles) {
		pid, _ := strconv.Atoi(filepath.Base(each))
		if process, err := os.FindProcess(pid); err == nil {
			_ = process.Kill()
		}
	}
	require.Eventually(t, func() bool { return len(processesIn(s.profiles)) == 0 }, 10*time.Second, 50*time.Millisecond)
	assert.Contains(t, s.Text("browser_session_act", inA()), "[user=orchard]")
}
