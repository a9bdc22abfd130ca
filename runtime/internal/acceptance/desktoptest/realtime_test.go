//go:build linux

package desktoptest

import (
	"flag"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	containers "github.com/agenc-go/agenc/core/container"
	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/desktop"
)

var slow = flag.Bool("slow", false, "also run the tests that wait for minutes")

func TestThePoolAndTheWatchdogInRealTime(t *testing.T) {
	if !*slow {
		t.Skip("pass -slow, as make chaos does")
	}
	e, driver := newEngine(t).start(), &bystander{}
	desktops := desktop.New(desktop.Config{Image: image, Unattended: true, Network: "none", Pool: 1, Idle: 150 * time.Second})
	agent := build(t, obliging(newStore()).Use(e.driver(), driver, desktops))
	first := func() desktop.Desktop {
		return must(desktops.List(t.Context(), identity.Scope{Tenant: identity.DefaultTenant}))[0]
	}
	becomes := func(state desktop.State) {
		require.Eventually(t, func() bool { return first().State == state }, 5*time.Minute, 100*time.Millisecond, state)
	}
	c := chatWith(t, agent, "main")
	c.bash("echo kept >/tmp/file")
	chatWith(t, agent, "second").refuses("desktop_bash", args{"command": "ls"}, "every desktop is in use")

	c.bash("ls")
	require.Zero(t, must(driver.Exec(t.Context(), first().ID, containers.Command{Args: []string{"busybox", "killall", "-STOP", "agenc-guest"}})))
	becomes(desktop.Unhealthy)
	becomes(desktop.Ready)
	assert.Equal(t, "kept\n", c.bash("cat /tmp/file").Stdout)

	becomes(desktop.Stopped)
	assert.Contains(t, first().Reason, "idle")
	assert.Empty(t, e.containers())
}
