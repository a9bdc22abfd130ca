// Package mcpserver offers an agent's tools, and the agent itself, to MCP clients.
//
//	server := mcpserver.New(mcpserver.Config{})
//	agent, err := builder.Use(server).Build(ctx)
//	mux.Handle("/mcp", server)
//
// Each call is a run: it is journaled, and passes the gate like a model's.
package mcpserver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/module"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/core/tool"
	"github.com/agenc-go/agenc/kernel/internal/release"
)

// SessionPrefix begins the name of each session that a client's call makes.
const SessionPrefix = "mcp:"

// maxMessage leaves room for the envelope around the largest arguments that an agent takes by default.
const maxMessage = 5 << 20

// Config says what is offered, and to whom. The zero Config offers everything, to this machine only.
type Config struct {
	// Tools, unless nil, are the only ones that clients may call themselves. The agent keeps all of its own.
	Tools []string `json:"tools"`
	// ToolsOnly leaves out the tool that asks the agent itself.
	ToolsOnly bool `json:"toolsOnly"`
	// Authenticate says who sends an HTTP request, or refuses it. Without it,
	// only requests from this machine are served, for the default tenant.
	Authenticate func(*http.Request) (Client, error) `json:"-"`
	// Realm keeps apart servers that share a Store but whose tools differ, as in
	// their working folder: a call that paused in one realm cannot be finished in another.
	Realm string `json:"realm"`
	// Keep is how long a finished call stays on record. The default is 24 hours.
	Keep time.Duration `json:"keep" validate:"gte=0"`
}

// Client is whoever calls. The zero Client is anonymous, and of the default tenant.
type Client struct {
	Tenant string
	Caller identity.Caller
}

// Server is a module, and the [http.Handler] of its streamable HTTP endpoint.
type Server struct {
	cfg    Config
	active atomic.Pointer[service]
}

// New returns a Server, to be added to one agent with Use.
func New(cfg Config) *Server { return &Server{cfg: cfg} }

// Manifest implements [module.Module].
func (s *Server) Manifest() module.Manifest {
	return module.Manifest{Name: "mcpserver", Ring: module.Service, Config: s.cfg, Requires: []module.Key{run.Token, tool.RegistryToken}}
}

// Register implements [module.Module].
func (s *Server) Register(_ context.Context, host module.Host) error {
	svc := &service{cfg: s.cfg, host: host}
	svc.cfg.Keep = cmp.Or(svc.cfg.Keep, 24*time.Hour)
	err := errors.Join(
		run.Token.Into(host, &svc.engine),
		tool.RegistryToken.Into(host, &svc.registry),
	)
	if err != nil {
		return err
	}
	svc.mcp = sdk.NewServer(&sdk.Implementation{Name: host.Agent(), Version: release.Version()},
		&sdk.ServerOptions{Capabilities: &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{}}})
	svc.mcp.AddReceivingMiddleware(svc.withCurrentTools)
	svc.addOwnTools()
	svc.http = newHandler(svc.mcp)

	if !s.active.CompareAndSwap(nil, svc) {
		return errors.New("it belongs to another agent: make a server for each")
	}
	host.Defer(func() { s.active.Store(nil) })
	return nil
}

// Check implements [module.Checker]. A name that is no tool's is no error, since tools come and go.
func (s *Server) Check(context.Context) (warnings []string, _ error) {
	svc := s.active.Load()
	if svc == nil {
		return nil, errNoAgent
	}
	served := svc.servedTools()
	for _, name := range s.cfg.Tools {
		if !slices.Contains(served, name) && name != askTool && name != resultTool {
			warnings = append(warnings, fmt.Sprintf("Config.Tools names %q, but the agent has no such tool to serve", name))
		}
	}
	return warnings, nil
}

var errNoAgent = errors.New("the MCP server has no running agent: pass it to the builder's Use")

type clientKey struct{}

func withClient(ctx context.Context, c Client) context.Context {
	c.Tenant, c.Caller.Channel = cmp.Or(c.Tenant, identity.DefaultTenant), cmp.Or(c.Caller.Channel, "mcp")
	return context.WithValue(ctx, clientKey{}, c)
}

// clientFrom returns a Client without a tenant, which the engine refuses, if no transport has named one.
func clientFrom(ctx context.Context) Client {
	c, _ := ctx.Value(clientKey{}).(Client)
	return c
}
