// Package mcp gives an agent the tools, resources and prompts of MCP servers.
//
//	builder.Use(mcp.Command("git", "uvx", "mcp-server-git"))
//	builder.Use(mcp.File("mcp.json")...)
//
// Each server is a module of its own. Its tools are named mcp_SERVER_TOOL, and
// pass the gate like any other. A server that fails costs only its own tools.
package mcp

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/agenc-go/agenc/core/action"
	"github.com/agenc-go/agenc/core/container"
	"github.com/agenc-go/agenc/core/module"
	"github.com/agenc-go/agenc/core/tool"
)

// All servers are launched before any is awaited, and all are awaited before runs begin.
const (
	launchPriority = 10
	awaitPriority  = 20
)

// Client is the module that keeps one server connected. Add it to one agent with Use.
type Client struct {
	server Server
	notes  []string // on the file that described the server

	host    module.Host
	current atomic.Pointer[link]

	registry tool.Registry
	mu       sync.Mutex
	offered  []*remote
	skipped  []string // why some of the server's tools are not offered
}

// New returns a client of server.
func New(server Server) *Client {
	server.ListTimeout = cmp.Or(server.ListTimeout, defaultListTimeout)
	server.CallTimeout = cmp.Or(server.CallTimeout, defaultCallTimeout)
	return &Client{server: server}
}

// Command returns a client of a server that runs as a child process.
func Command(name, program string, args ...string) *Client {
	return New(Server{Name: name, Command: program, Args: args})
}

// URL returns a client of a server that speaks streamable HTTP.
func URL(name, endpoint string) *Client { return New(Server{Name: name, URL: endpoint}) }

// Manifest implements [module.Module].
func (c *Client) Manifest() module.Manifest {
	return module.Manifest{
		Name: c.server.prefix(), Config: c.server,
		Requires: []module.Key{tool.RegistryToken}, Uses: []module.Key{action.VetterToken, container.Token},
	}
}

// Register implements [module.Module].
func (c *Client) Register(_ context.Context, host module.Host) (err error) {
	if l := c.current.Load(); l != nil && !errors.Is(l.down, errStopped) {
		return errors.New("it belongs to another agent: make a client for each")
	}
	if c.registry, err = tool.RegistryToken.Resolve(host); err != nil {
		return err
	}
	c.host = host
	host.Secrets().Add(c.server.secrets()...)
	starting := broken(errors.New("it has not started yet"))
	c.current.Store(starting)
	host.Defer(func() {
		c.offer(nil)
		c.publish(broken(errStopped))
	})

	// Only once the agent has booted is its policy there to vet the server.
	return host.On(
		module.Booted.Observe(host.Module()+":launch", func(context.Context, string) error {
			host.Go("the connection", c.keepConnected)
			return nil
		}).At(launchPriority),
		module.Booted.Observe(host.Module()+":await", func(ctx context.Context, _ string) error {
			select {
			case <-starting.replaced:
			case <-ctx.Done():
			}
			return nil
		}).At(awaitPriority),
	)
}

// Check implements [module.Checker].
func (c *Client) Check(context.Context) (warnings []string, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if l := c.current.Load(); l != nil && l.down != nil {
		err = c.unavailable(l.down)
	}
	return slices.Concat(c.notes, c.skipped), err
}
