package mcp

import (
	"context"
	"errors"
	"fmt"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/agenc-go/agenc/kernel/internal/release"
)

const (
	firstDelay = time.Second
	maxDelay   = 30 * time.Second
)

var (
	errStopped = errors.New("the agent has been closed")
	errExpired = errors.New("the server no longer knows the session")
)

// keepConnected connects, and does so again whenever the connection is lost, until ctx ends.
func (c *Client) keepConnected(ctx context.Context) error {
	for delay := firstDelay; ; {
		l, err := c.connect(ctx)
		if err == nil {
			c.publish(l)
			began := time.Now()
			err = l.close(c.watch(ctx, l))
			if time.Since(began) >= maxDelay {
				delay = firstDelay
			}
			if l.expired.Err() != nil && ctx.Err() == nil {
				continue // the server is up, and callers are waiting for the new session
			}
		}
		if ctx.Err() != nil {
			return nil
		}
		c.publish(broken(err))
		c.host.Logger().WarnContext(ctx, "an MCP server is unavailable", "error", err, "retry_in", delay)
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(delay):
			delay = min(2*delay, maxDelay)
		}
	}
}

func (c *Client) publish(l *link) { close(c.current.Swap(l).replaced) }

// connect vets the server, starts it, and offers its tools.
func (c *Client) connect(alive context.Context) (*link, error) {
	if err := c.vetServer(); err != nil {
		c.offer(nil)
		return nil, err
	}
	l := newLink(alive)
	transport, err := l.open(c.host, c.server)
	if err != nil {
		return nil, l.close(err)
	}
	client := sdk.NewClient(&sdk.Implementation{Name: "agenc", Version: release.Version()}, &sdk.ClientOptions{
		Capabilities: &sdk.ClientCapabilities{},
		ToolListChangedHandler: func(context.Context, *sdk.ToolListChangedRequest) {
			select {
			case l.changed <- struct{}{}:
			default:
			}
		},
	})
	// Not a deadline: the older HTTP transport lasts only as long as the context that opened it.
	late := time.AfterFunc(c.server.ListTimeout, func() { l.end(fmt.Errorf("it did not answer within %v", c.server.ListTimeout)) })
	defer late.Stop()
	if l.session, err = client.Connect(l.alive, transport, nil); err == nil {
		err = c.refresh(l)
	}
	if err != nil {
		return nil, l.close(err)
	}
	return l, nil
}

// watch keeps the tools up to date, and returns why l can no longer be used.
func (c *Client) watch(ctx context.Context, l *link) error {
	var ended error
	closed := make(chan struct{})
	l.waiter.Go(func() {
		ended = l.session.Wait()
		close(closed)
	})
	for {
		select {
		case <-ctx.Done():
			return errStopped
		case <-l.expired.Done():
			return errExpired
		case <-l.process.exit():
			return errors.New("its process ended")
		case <-closed:
			return errors.Join(errors.New("it closed the connection"), ended)
		case <-l.changed:
			if err := c.refresh(l); err != nil {
				return err
			}
		}
	}
}

func (c *Client) unavailable(cause error) error {
	return fmt.Errorf("the MCP server %q is unavailable: %w", c.server.Name, cause)
}
