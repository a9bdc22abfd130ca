//go:build linux

package desktoptest

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	containers "github.com/agenc-go/agenc/core/container"
	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/desktop"
)

// This takes two minutes, of waiting, so its two halves wait side by side.
func TestThePoolAndTheWatchdogInRealTime(t *testing.T) {
	e, driver := newEngine(t).start(), &bystander{}
	watched := desktop.New(desktop.Config{Image: image, Unattended: true, Network: "none"})
	scarce := desktop.New(desktop.Config{Image: image, Unattended: true, Network: "none", Pool: 1, Idle: time.Minute})
	first := func(of *desktop.Desktops) desktop.Desktop {
		return must(of.List(t.Context(), identity.Scope{Tenant: identity.DefaultTenant}))[0]
	}
	becomes := func(of *desktop.Desktops, state desktop.State) {
		require.Eventually(t, func() bool { return first(of).State == state }, 5*time.Minute, 100*time.Millisecond, state)
	}
	hung := chatWith(t, build(t, obliging(newStore()).Use(e.driver(), driver, watched)), "main")
	hung.bash("echo kept >/tmp/file")
	require.Zero(t, must(driver.Exec(t.Context(), first(watched).ID, containers.Command{Args: []string{"busybox", "killall", "-STOP", "agenc-guest"}})))

	crowded := build(t, obliging(newStore()).Use(e.driver(), scarce))
	chatWith(t, crowded, "first").bash("ls")
	chatWith(t, crowded, "second").refuses("desktop_bash", args{"command": "ls"}, "every desktop is in use")

	becomes(watched, desktop.Unhealthy)
	becomes(watched, desktop.Ready)
	assert.Equal(t, "kept\n", hung.bash("cat /tmp/file").Stdout)
	require.NoError(t, hung.Forget(t.Context()))

	becomes(scarce, desktop.Stopped)
	assert.Contains(t, first(scarce).Reason, "idle")
	assert.Empty(t, e.containers())
}
