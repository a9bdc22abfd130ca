package rpcpool

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"github.com/gagliardetto/solana-go/rpc/jsonrpc"
)

// flight is a read that others may wait for. It runs on its first caller's goroutine.
type flight struct {
	done      chan struct{}
	result    json.RawMessage
	err       error
	abandoned bool // by that caller, whose reason is not the others'
}

// read asks the Pool, or waits for an identical request. accept decodes the result, and may find fault with it.
func (p *Pool) read(ctx context.Context, method string, params []any, accept func(json.RawMessage) error) error {
	request, err := encode(method, params)
	if err != nil {
		return err
	}
	for {
		f, first := p.board(string(request))
		if first {
			defer p.land(string(request), f)
			f.err = p.Try(ctx, func(e *Endpoint) (err error) {
				if f.result, err = e.post(ctx, request); err != nil {
					return err
				}
				return accept(f.result)
			})
			f.abandoned = f.err != nil && ctx.Err() != nil
			return f.err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-f.done:
		}
		switch {
		case f.abandoned:
		case f.err != nil:
			return f.err
		default:
			return accept(f.result)
		}
	}
}

func (p *Pool) board(request string) (_ *flight, first bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if f := p.flights[request]; f != nil {
		return f, false
	}
	p.flights[request] = &flight{done: make(chan struct{})}
	return p.flights[request], true
}

func (p *Pool) land(request string, f *flight) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.flights, request)
	close(f.done)
}

// adapter is the transport of solana-go's client.
type adapter struct{ pool *Pool }

func (a adapter) CallForInto(ctx context.Context, out any, method string, params []any) error {
	if method == "requestAirdrop" { // the one request that does more when it is repeated
		return a.pool.endpoints[0].Call(ctx, out, method, params...)
	}
	return a.pool.read(ctx, method, params, func(result json.RawMessage) error { return a.pool.decode(method, result, out) })
}

func (adapter) CallWithCallback(context.Context, string, []any, func(*http.Request, *http.Response) error) error {
	return fmt.Errorf("raw replies: %w", errors.ErrUnsupported)
}

func (adapter) CallBatch(context.Context, jsonrpc.RPCRequests) (jsonrpc.RPCResponses, error) {
	return nil, fmt.Errorf("batches: %w", errors.ErrUnsupported)
}
