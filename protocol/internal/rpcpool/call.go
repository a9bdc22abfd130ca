package rpcpool

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"reflect"

	"github.com/gagliardetto/solana-go/rpc/jsonrpc"
)

// Error is a node's refusal of a request. It unwraps to a [*jsonrpc.RPCError].
type Error struct{ jsonrpc.RPCError }

func (e *Error) Error() string { return fmt.Sprintf("%.300s (RPC error %d)", e.Message, e.Code) }

func (e *Error) Unwrap() error { return &e.RPCError }

// The codes of refusals that are the node's fault, not the request's.
const (
	codeBlockNotAvailable = -32004
	codeNodeBehind        = -32005
	codeNoHistory         = -32011
	codeNoBlockStatusYet  = -32014
	codeSlotNotReached    = -32016
	codeNoSuchMethod      = -32601
	codeInternal          = -32603
)

// Call makes one request of this node, and decodes its result into out, a pointer.
func (e *Endpoint) Call(ctx context.Context, out any, method string, params ...any) error {
	request, err := encode(method, params)
	if err != nil {
		return err
	}
	result, err := e.post(ctx, request)
	if err != nil {
		return err
	}
	return e.pool.decode(method, result, out)
}

func encode(method string, params []any) ([]byte, error) {
	request, err := json.Marshal(jsonrpc.RPCRequest{JSONRPC: "2.0", ID: 1, Method: method, Params: append([]any{}, params...)})
	if err != nil {
		return nil, fmt.Errorf("encoding %s: %w", method, err)
	}
	return request, nil
}

func (e *Endpoint) post(ctx context.Context, request []byte) (json.RawMessage, error) {
	body, err := e.exchange(ctx, request)
	if err != nil {
		return nil, err
	}
	var reply struct{ Result, Error json.RawMessage }
	if json.Unmarshal(body, &reply) != nil {
		return nil, fmt.Errorf("%w: it is not JSON-RPC", ErrUnusable)
	}
	if reply.Error == nil || string(reply.Error) == "null" {
		return reply.Result, nil
	}
	refusal := new(Error)
	if json.Unmarshal([]byte(e.pool.secrets.Redact(string(reply.Error))), refusal) != nil {
		return nil, fmt.Errorf("%w: its error is not JSON-RPC's", ErrUnusable)
	}
	switch refusal.Code {
	case codeBlockNotAvailable, codeNodeBehind, codeNoBlockStatusYet, codeSlotNotReached:
		return nil, fmt.Errorf("%w: %w", ErrLagging, refusal)
	case http.StatusTooManyRequests:
		return nil, fmt.Errorf("%w: %w", errNoReply, refusal)
	case codeNoHistory, codeNoSuchMethod, codeInternal:
		return nil, fmt.Errorf("%w: %w", ErrUnusable, refusal)
	}
	return nil, refusal
}

func (e *Endpoint) exchange(ctx context.Context, request []byte) ([]byte, error) {
	c := &e.pool.config
	timed, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	post, err := http.NewRequestWithContext(timed, http.MethodPost, e.url.String(), bytes.NewReader(request))
	if err != nil {
		return nil, e.noReply(ctx, err)
	}
	post.Header.Set("Content-Type", "application/json")
	response, err := c.HTTPClient.Do(post)
	if err != nil {
		return nil, e.noReply(ctx, err)
	}
	defer response.Body.Close()
	switch status := response.StatusCode; status {
	case http.StatusOK:
	case http.StatusRequestTimeout, http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return nil, fmt.Errorf("%w: HTTP %d %s", errNoReply, status, http.StatusText(status))
	default:
		return nil, fmt.Errorf("%w: HTTP %d %s", ErrUnusable, status, http.StatusText(status))
	}
	body, err := io.ReadAll(http.MaxBytesReader(nil, response.Body, c.MaxReplyBytes))
	if _, tooLong := errors.AsType[*http.MaxBytesError](err); tooLong {
		return nil, fmt.Errorf("%w: it is longer than maxReplyBytes, %d", ErrUnusable, c.MaxReplyBytes)
	} else if err != nil {
		return nil, e.noReply(ctx, err)
	}
	return body, nil
}

// noReply keeps only the words of a transport's error, since the error itself holds the URL.
func (e *Endpoint) noReply(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if quoting, ok := errors.AsType[*url.Error](err); ok {
		err = quoting.Err
	}
	return fmt.Errorf("%w: %s", errNoReply, e.pool.secrets.Redact(err.Error()))
}

func (p *Pool) decode(method string, result json.RawMessage, out any) (err error) {
	nullable := method == "getTransaction" || method == "getBlock" || method == "getBlockTime"
	if result == nil || string(result) == "null" && !nullable {
		return fmt.Errorf("%w to %s: it has no result", ErrUnusable, method)
	}
	defer func() { // solana-go's types decode themselves, and trust what they are given
		if recover() != nil {
			err = fmt.Errorf("%w to %s: it is malformed", ErrUnusable, method)
		}
	}()
	reflect.ValueOf(out).Elem().SetZero() // of what another node's reply left in it
	if err := json.Unmarshal(result, out); err != nil {
		return fmt.Errorf("%w to %s: %.300s", ErrUnusable, method, p.secrets.Redact(err.Error()))
	}
	return nil
}
