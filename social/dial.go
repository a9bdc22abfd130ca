package social

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/public"
	"github.com/agenc-go/agenc/core/tool"
)

const connectTime = 5 * time.Second

// errForbidden is an endpoint that must not be reached, however often it is tried.
var errForbidden = errors.New("the endpoint is refused")

// reach returns a peer's endpoint, with a client for it. A stranger chose the registered one, so it must be public.
func (s *service) reach(ctx context.Context, a chain.Agent) (*url.URL, *http.Client, error) {
	endpoint, dialer := a.Endpoint, net.Dialer{Timeout: connectTime, Control: public.Only}
	if i := slices.IndexFunc(s.cfg.Peers, func(p Peer) bool { return p.Agent == a.Address && p.Endpoint != "" }); i >= 0 {
		endpoint, dialer.Control = s.cfg.Peers[i].Endpoint, nil
	}
	target, err := url.Parse(endpoint)
	if err == nil {
		target.Scheme = strings.Replace(target.Scheme, "ws", "http", 1)
	}
	if err != nil || target.Scheme != "http" && target.Scheme != "https" || target.Hostname() == "" {
		return nil, nil, fmt.Errorf("%w: %.140q is no web address", errForbidden, endpoint)
	}
	if call := tool.CallFrom(ctx); call.Egress != nil {
		if _, err := call.Egress.Authorize(ctx, call, target); err != nil { // a peer gets none of our credentials
			return nil, nil, fmt.Errorf("%w: %w", errForbidden, err)
		}
	}
	return target, &http.Client{
		Transport:     &http.Transport{DialContext: dialer.DialContext, DisableKeepAlives: true, TLSHandshakeTimeout: connectTime, MaxResponseHeaderBytes: 64 << 10},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}, nil
}
