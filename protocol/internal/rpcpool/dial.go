package rpcpool

import (
	"context"
	"fmt"

	"github.com/coder/websocket"
)

// Dial opens a socket for subscriptions, to the first node that is not resting and accepts it.
func (p *Pool) Dial(ctx context.Context) (*websocket.Conn, error) {
	var faults []string
	for _, e := range p.endpoints {
		// A failure is not held against the node, which may serve reads and no sockets.
		conn, err := e.dial(ctx)
		if !atFault(err) {
			return conn, err
		}
		faults = append(faults, fmt.Sprintf("%v: %v", e, err))
	}
	return nil, unreachable(faults)
}

func (e *Endpoint) dial(ctx context.Context) (*websocket.Conn, error) {
	if err := e.resting(); err != nil {
		return nil, err
	}
	c := &e.pool.config
	timed, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	conn, _, err := websocket.Dial(timed, e.socket.String(), &websocket.DialOptions{HTTPClient: c.HTTPClient}) //nolint:bodyclose // the socket owns it
	if err != nil {
		return nil, e.noReply(ctx, err)
	}
	conn.SetReadLimit(c.MaxReplyBytes)
	return conn, nil
}
