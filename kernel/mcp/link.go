package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/agenc-go/agenc/core/module"
	"github.com/agenc-go/agenc/core/tool"
)

// link is one connection to the server, or the lack of one.
type link struct {
	down     error         // why there is no connection
	replaced chan struct{} // closed when the client has another link

	session *sdk.ClientSession
	process *process     // nil over HTTP
	http    *http.Client // nil for a process
	changed chan struct{}
	waiter  sync.WaitGroup

	alive   context.Context
	end     context.CancelCauseFunc
	expired context.Context // ends when an HTTP server has disowned the session
	expire  context.CancelFunc
}

func broken(cause error) *link { return &link{down: cause, replaced: make(chan struct{})} }

func newLink(ctx context.Context) *link {
	l := &link{replaced: make(chan struct{}), changed: make(chan struct{}, 1)}
	l.alive, l.end = context.WithCancelCause(ctx)
	l.expired, l.expire = context.WithCancel(context.Background())
	return l
}

func (l *link) open(host module.Host, s Server) (_ sdk.Transport, err error) {
	if s.URL == "" {
		launch := s.launchChild
		if s.Image != "" {
			launch = contained{host, s}.launch
		}
		l.process, err = startProcess(launch)
		return &pipes{process: l.process, writeTimeout: s.CallTimeout}, err
	}
	l.http = newHTTPClient(s.Headers, l.expire)
	if s.SSE {
		return &sdk.SSEClientTransport{Endpoint: s.URL, HTTPClient: l.http}, nil
	}
	return &sdk.StreamableClientTransport{Endpoint: s.URL, HTTPClient: l.http}, nil
}

// close ends the connection and the server's processes, and returns cause with what they last said.
func (l *link) close(cause error) error {
	cause = cmp.Or(context.Cause(l.alive), cause)
	if l.process != nil {
		l.process.stop()
		cause = l.process.explain(cause)
	}
	if l.session != nil {
		_ = l.session.Close() // it repeats why the connection broke
	}
	l.end(cause)
	l.waiter.Wait()
	if l.http != nil {
		l.http.CloseIdleConnections()
	}
	return cause
}

// delivery is what the transport knows of one request, and the SDK's errors do not tell.
type delivery struct {
	sent atomic.Bool // the server may have acted on it
}

type deliveryKey struct{}

func deliveryOf(ctx context.Context) *delivery {
	if d, ok := ctx.Value(deliveryKey{}).(*delivery); ok {
		return d
	}
	return new(delivery)
}

// request runs send on the current connection. It repeats only a request that
// an HTTP server turned away for its session, and so certainly did not run.
func request[R any](ctx context.Context, c *Client, send func(context.Context, *sdk.ClientSession) (R, error)) (none R, _ error) {
	for repeated := false; ; repeated = true {
		l := c.current.Load()
		if l == nil {
			return none, errors.New("the MCP client belongs to no agent: pass it to the builder's Use")
		}
		if l.down != nil {
			return none, c.unavailable(l.down)
		}
		var d delivery
		result, err := send(context.WithValue(ctx, deliveryKey{}, &d), l.session)
		if err == nil || ctx.Err() != nil {
			return result, err
		}
		// Deeper in the chain, this type is the SDK's own, a proxy's, or another request's that broke the connection.
		answer, _ := errors.Unwrap(err).(*jsonrpc.Error) //nolint:errorlint // only the server's answer is wrapped just once
		switch {
		case !d.sent.Load() && l.expired.Err() != nil && !repeated:
			select {
			case <-l.replaced:
			case <-ctx.Done():
			}
		case !d.sent.Load():
			return none, c.unavailable(err)
		case answer != nil:
			return none, fmt.Errorf("the MCP server %q answered: %w", c.server.Name, answer)
		default:
			return none, &unanswered{c.server.Name, l.process.explain(err)}
		}
	}
}

// unanswered is a request that was sent, and may have been carried out.
type unanswered struct {
	server string
	cause  error
}

func (u *unanswered) Error() string {
	return fmt.Sprintf("the MCP server %q gave no usable answer: %v", u.server, u.cause)
}

func (u *unanswered) Unwrap() []error { return []error{u.cause, tool.ErrOutcomeUnknown} }
