//go:build linux

package desktoptest

import (
	"context"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/desktop"
)

// TestTheImage takes the file that "docker save" has written of it. "make test-desktop" does both.
func TestTheImage(t *testing.T) {
	saved, err := os.Open(os.Getenv("AGENC_DESKTOP_IMAGE"))
	if err != nil {
		t.Skip("this needs the built image: run make test-desktop")
	}
	defer saved.Close()
	e := newEngine(t).start()
	loaded := must(e.api.ImageLoad(t.Context(), saved))
	defer loaded.Close()
	must(io.ReadAll(loaded))

	desktops := desktop.New(desktop.Config{Unattended: true, Network: "none", Size: desktop.Size{Width: 1024, Height: 768}})
	c := chatWith(t, build(t, obliging(newStore()).Use(e.driver(), desktops)), "main")
	defer func() { assert.NoError(t, c.Forget(t.Context())) }()
	c.typeInATerminal(1024, 768)

	c.bash("pkill openbox; pkill x11vnc; pkill websockify; rm -rf /tmp/*; sleep 5")

	browser, closeBrowser := chromedp.NewExecAllocator(t.Context(), append(chromedp.DefaultExecAllocatorOptions[:], chromedp.NoSandbox)...)
	defer closeBrowser()
	tab, closeTab := chromedp.NewContext(browser)
	defer closeTab()
	tab, giveUp := context.WithTimeout(tab, patience)
	defer giveUp()
	link := must(desktops.View(t.Context(), identity.Scope{Tenant: identity.DefaultTenant, Session: "main"}, ""))
	require.NoError(t, chromedp.Do(tab, chromedp.Navigate(link), chromedp.WaitReady(chromedp.CSS(`html.noVNC_connected canvas[width="1024"]`))))

	assert.Contains(t, c.do("desktop_mcp_tools", args{"server": "playwright"}), "browser_navigate")
	c.do("desktop_mcp_call", args{"server": "playwright", "tool": "browser_navigate", "arguments": args{"url": "data:text/html,<title>Seen</title>Hello"}})
	until(t, "the browser shows", func() bool { return strings.Contains(c.do("desktop_window_list", nil), "Seen") })
}
