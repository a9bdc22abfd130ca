// Package browsertest has a whole agent use a real Chromium.
package browsertest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/store/memstore"
	"github.com/agenc-go/agenc/policy"
	agenc "github.com/agenc-go/agenc/runtime"
	"github.com/agenc-go/agenc/tools/browser"
	"github.com/agenc-go/agenc/tools/handles"
)

// shop has a form, and thanks for an order with a green page.
type shop struct {
	url    string
	config browser.Config // of a browser that may reach nothing else
	orders chan url.Values
}

func newShop(t *testing.T) shop {
	mux, orders := http.NewServeMux(), make(chan url.Values, 10)
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `<!doctype html><meta charset=utf-8><form method=post action=/order>
			<label>Your name <input name=who></label> <select name=fruit aria-label=Fruit><option>Apple<option>Quince</select>
			<button>Order</button></form>`)
	})
	mux.HandleFunc("POST /order", func(w http.ResponseWriter, r *http.Request) {
		assert.NoError(t, r.ParseForm())
		orders <- r.PostForm
		_, _ = io.WriteString(w, `<!doctype html><body style="background:#0f0">Thank you.`)
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	only := []string{server.Listener.Addr().String()}
	return shop{server.URL, browser.Config{Dir: t.TempDir(), AllowHosts: only, AllowPrivate: only}, orders}
}

func build(t *testing.T, b *agenc.AgentBuilder) *agenc.Agent {
	agent, err := b.Build(t.Context())
	require.NoError(t, err)
	t.Cleanup(func() { _ = agent.Close(t.Context()) })
	if warnings := strings.Join(agent.Health(t.Context()).Module("browser").Warnings, " "); strings.Contains(warnings, "not offered") {
		require.Empty(t, os.Getenv("CI"), warnings)
		t.Skip("run .ci/install chromium: ", warnings)
	}
	return agent
}

func lastMessage(req *model.Request) *model.Message { return req.Messages[len(req.Messages)-1] }

// fillIn returns the actions for the form, with the selectors that the page's description gives for its labels.
func fillIn(page string) string {
	selector := func(label string) []byte {
		quoted, _ := json.Marshal(regexp.MustCompile(`(?m)^(.+) — \w+ "` + label + `"|\z`).FindStringSubmatch(page)[1])
		return quoted
	}
	return fmt.Sprintf(`[{"type":"type","selector":%s,"text":"Café Größe"}, {"type":"select","selector":%s,"text":"Quince"},
		{"type":"click","selector":%s}, {"type":"screenshot"}]`, selector("Your name"), selector("Fruit"), selector("Order"))
}

func (s shop) assertOrderedOnceAndSeen(t *testing.T, m *coretest.Model) {
	requests := m.Requests()
	result := lastMessage(&requests[len(requests)-1])
	assert.Contains(t, result.Text, "Thank you.")
	require.Len(t, s.orders, 1)
	assert.Equal(t, url.Values{"who": {"Café Größe"}, "fruit": {"Quince"}}, <-s.orders)

	require.Len(t, result.Files, 1)
	assert.Equal(t, "image/png", result.Files[0].MediaType)
	picture, err := png.Decode(bytes.NewReader(result.Files[0].Data))
	require.NoError(t, err)
	assert.Equal(t, image.Pt(1280, 800), picture.Bounds().Size())
	r, g, b, _ := picture.At(640, 400).RGBA()
	assert.Equal(t, []uint32{0, 0xffff, 0}, []uint32{r, g, b}, "the picture shows the page after the order")
}

func TestTheAgentFillsInAFormAndSeesAScreenshot(t *testing.T) {
	s := newShop(t)
	m := coretest.Respond(func(req *model.Request) coretest.Reply {
		return []coretest.Reply{
			coretest.Call("browser_action", `{"url":"`+s.url+`"}`),
			coretest.Call("browser_action", `{"url":"`+s.url+`","actions":`+fillIn(lastMessage(req).Text)+`}`),
			coretest.Say("Ordered."),
		}[coretest.Step(req)]
	})
	agent := build(t, agenc.NewAgentBuilder("buyer").Model(m).Use(browser.New(s.config)).Allow("browser_action"))
	_, err := agent.Run(t.Context(), "Order a quince.")
	require.NoError(t, err)
	s.assertOrderedOnceAndSeen(t, m)
}

func TestASessionWaitsForApprovalAcrossARestart(t *testing.T) {
	s, db, profiles, ctx := newShop(t), memstore.New(), t.TempDir(), t.Context()
	m := coretest.Respond(func(req *model.Request) coretest.Reply {
		return []coretest.Reply{
			coretest.Call("browser_session_start", `{"url":"`+s.url+`","label":"shop"}`),
			coretest.Call("browser_session_act", `{"id":"shop","actions":`+fillIn(lastMessage(req).Text)+`}`),
			coretest.Say("Ordered."),
		}[coretest.Step(req)]
	})
	start := func() *agenc.Agent {
		return build(t, agenc.NewAgentBuilder("buyer").Model(m).Store(store.Borrow(db)).
			Use(browser.New(s.config), handles.New(browser.Sessions(profiles, s.config))))
	}

	agent := start()
	_, err := agent.Session("a").Run(ctx, "Order a quince.")
	var paused *agenc.PausedError
	require.ErrorAs(t, err, &paused)
	assert.Empty(t, s.orders)
	require.NoError(t, agent.Close(ctx))

	agent = start()
	run, err := agent.Decide(ctx, paused.Approvals[0].ID, agenc.Approve("reviewer"))
	require.NoError(t, err)
	_, err = run.Wait(ctx)
	require.NoError(t, err)
	s.assertOrderedOnceAndSeen(t, m)

	kept := func() []string {
		found, _ := filepath.Glob(filepath.Join(profiles, "*"))
		return found
	}
	require.Len(t, kept(), 1)
	require.NoError(t, agent.Session("a").Forget(ctx))
	assert.Empty(t, kept())
}

func TestThePolicyBindsAPageAndItsCredentialsStayOut(t *testing.T) {
	t.Setenv("BROWSER_TEST_TOKEN", "token-for-the-tests")
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		assert.NotEqual(t, "/picture", r.URL.Path)
		// The picture is on this very server, under a name that the policy does not allow.
		_, _ = fmt.Fprintf(w, "<p>[%s]<img src=//%s/picture>", r.Header.Get("Authorization"), strings.Replace(r.Host, "127.0.0.1", "localhost", 1))
	}))
	defer server.Close()
	address := server.Listener.Addr().String()
	both := []string{address, strings.Replace(address, "127.0.0.1", "localhost", 1)}
	m := coretest.Script(coretest.Call("browser_action", `{"url":"`+server.URL+`"}`), coretest.Say("Seen."))
	agent := build(t, agenc.NewAgentBuilder("reader").Model(m).Allow("browser_action").Use(
		browser.New(browser.Config{Dir: t.TempDir(), AllowHosts: both, AllowPrivate: both}),
		policy.New(policy.AllowHosts("127.0.0.1"), policy.Credential{
			Name: "crm", Env: "BROWSER_TEST_TOKEN", Domains: []string{"127.0.0.1"}, Tools: []string{"browser_*"},
		}),
	))
	res, err := agent.Run(t.Context(), "Look.")
	require.NoError(t, err)
	assert.Contains(t, res.Calls[0].Result, "network_access_denied")
	assert.Contains(t, res.Calls[0].Result, "Text:\n[]")
}
