// Package web makes the bridges' requests.
package web

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/agenc-go/agenc/core/public"
	"github.com/agenc-go/agenc/core/secret"
	"github.com/agenc-go/agenc/core/tool"
)

const (
	// Largest is the most bytes of a response that are read.
	Largest     = 4 << 20
	connectTime = 10 * time.Second
)

// ErrNotSent marks a failure before any of the request left.
var ErrNotSent = errors.New("the request was not sent")

// Client returns one that asks the tool call's Egress, bounds each response, and follows no redirect, so that
// no credential or payment leaves its origin. It keeps no connections, since net/http may send a request twice when a kept one breaks.
func Client(timeout time.Duration, onlyPublic bool, header http.Header) *http.Client {
	dialer := &net.Dialer{Timeout: connectTime}
	next := &http.Transport{DialContext: dialer.DialContext, Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true, MaxResponseHeaderBytes: 256 << 10}
	if onlyPublic {
		dialer.Control, next.Proxy = public.Only, nil // a proxy would dial unchecked
	}
	return &http.Client{
		Timeout: timeout, Transport: transport{next, header},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

type transport struct {
	next   http.RoundTripper
	header http.Header
}

func (t transport) RoundTrip(request *http.Request) (*http.Response, error) {
	var connected atomic.Bool
	ctx := httptrace.WithClientTrace(request.Context(), &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }})
	request = request.Clone(ctx)
	maps.Copy(request.Header, t.header)
	if err := authorize(ctx, request); err != nil {
		return nil, fmt.Errorf("%w: %w: %w", ErrNotSent, tool.ErrPermanent, err)
	}
	response, err := t.next.RoundTrip(request)
	switch {
	case err == nil:
		response.Body = http.MaxBytesReader(nil, response.Body, Largest)
	case !connected.Load():
		err = fmt.Errorf("%w: %w", ErrNotSent, err)
	}
	return response, err
}

func authorize(ctx context.Context, request *http.Request) error {
	call := tool.CallFrom(ctx)
	if call.Egress == nil {
		return nil
	}
	credentials, err := call.Egress.Authorize(ctx, call, request.URL)
	for _, header := range credentials {
		request.Header.Set(header.Name, string(header.Value))
	}
	if err != nil && request.Body != nil {
		_ = request.Body.Close() // as a RoundTripper must
	}
	return err
}

// Response is one that has been read whole.
type Response struct {
	Status int
	Header http.Header
	Body   []byte
}

// Do sends a request, as JSON if it has a body and no other type.
func Do(ctx context.Context, client *http.Client, method, target string, header http.Header, body []byte) (Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, target, bytes.NewReader(body))
	if err != nil {
		return Response{}, fmt.Errorf("%w: %w", ErrNotSent, err)
	}
	if len(body) > 0 {
		request.Header.Set("Content-Type", "application/json")
	}
	maps.Copy(request.Header, header)
	response, err := client.Do(request)
	if err != nil {
		return Response{}, err
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	return Response{response.StatusCode, response.Header, data}, err
}

// Parse reads a web address.
func Parse(raw string) (*url.URL, error) {
	target, err := url.Parse(strings.TrimSpace(raw))
	if err != nil || target.Scheme != "http" && target.Scheme != "https" || target.Hostname() == "" {
		return nil, fmt.Errorf("%.200q is not a web address: it must start with http:// or https:// and a host", raw)
	}
	return target, nil
}

// Bearer returns the header for a token, or none for an empty one.
func Bearer(token secret.Value) http.Header {
	if token == "" {
		return nil
	}
	return http.Header{"Authorization": {"Bearer " + string(token)}}
}
