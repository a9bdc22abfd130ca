//go:build unix

package guest

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/agenc-go/agenc/desktop/internal/clip"
	"github.com/agenc-go/agenc/desktop/internal/wire"
)

// mcpServers are those that have been used, and so started.
type mcpServers struct {
	mu       sync.Mutex
	sessions map[string]*mcp.ClientSession
}

func (m *mcpServers) close() {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, session := range m.sessions {
		session.Close()
	}
}

// session starts a server, or starts it again if it has ended.
func (s *server) session(ctx context.Context, name string) (*mcp.ClientSession, error) {
	m, program := &s.servers, s.Servers[name]
	if len(program) == 0 {
		return nil, fmt.Errorf("the desktop has no server %.80q, only %q", name, slices.Sorted(maps.Keys(s.Servers)))
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if session := m.sessions[name]; session != nil {
		if _, err := session.ListTools(ctx, nil); !errors.Is(err, mcp.ErrConnectionClosed) {
			return session, err
		}
		session.Close()
	}
	transport := &mcp.CommandTransport{Command: s.command(context.WithoutCancel(ctx), program[0], program[1:]...)}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "agenc-guest"}, nil).Connect(ctx, transport, nil)
	if err != nil {
		return nil, fmt.Errorf("starting the server %s: %w", name, err)
	}
	if m.sessions == nil {
		m.sessions = map[string]*mcp.ClientSession{}
	}
	m.sessions[name] = session
	return session, nil
}

func (s *server) serverTools(ctx context.Context, in wire.Server) (tools []mcp.Tool, _ error) {
	session, err := s.session(ctx, in.Server)
	if err != nil {
		return nil, err
	}
	for t, err := range session.Tools(ctx, nil) {
		if err != nil {
			return nil, err
		}
		tools = append(tools, mcp.Tool{Name: t.Name, Description: t.Description, InputSchema: t.InputSchema})
	}
	return tools, nil
}

func (s *server) serverCall(ctx context.Context, in wire.ServerCall) (reply wire.Reply, _ error) {
	session, err := s.session(ctx, in.Server.Server)
	if err != nil {
		return reply, err
	}
	params := &mcp.CallToolParams{Name: in.Tool}
	if in.Arguments != nil {
		params.Arguments = in.Arguments
	}
	result, err := session.CallTool(ctx, params)
	if err != nil {
		return reply, err
	}
	var text clip.Buffer
	for _, content := range result.Content {
		switch content := content.(type) {
		case *mcp.TextContent:
			fmt.Fprintln(&text, content.Text)
		case *mcp.ImageContent:
			reply.Images = append(reply.Images, content.Data)
		}
	}
	if reply.Text, reply.IsError = strings.TrimSuffix(text.String(), "\n"), result.IsError; text.Cut {
		reply.Text += "\n[cut at 100 KiB]"
	}
	return reply, nil
}
