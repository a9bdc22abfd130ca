package all

import (
	"cmp"

	"github.com/agenc-go/agenc/desktop"
	"github.com/agenc-go/agenc/desktop/docker"
	"github.com/agenc-go/agenc/desktop/sandbox"
)

// addContainers adds the Docker driver only if something needs it.
func addContainers(a *Assembly, c Config) {
	sandboxed := cmp.Or(c.CommandSandbox.Mode, sandbox.Off) != sandbox.Off
	needed := sandboxed || c.Desktop != nil && c.Desktop.Guest == nil || len(c.Tools.Images) > 0
	for _, server := range c.MCPServers {
		needed = needed || server.Image != ""
	}
	if needed {
		a.Use(docker.New(c.Docker))
	}
	if c.Desktop != nil {
		a.Use(desktop.New(*c.Desktop))
	}
	if sandboxed {
		a.Use(sandbox.New(c.CommandSandbox))
	}
}
