// Package netguard keeps the requests of tools away from hosts that the
// operator has not meant them to reach. A [Guard] is one set of rules, as a
// dialer and as an HTTP client.
package netguard

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"syscall"

	"github.com/agenc-go/agenc/core/public"
)

// ErrRefused is wrapped by every refusal of the rules or of a call's Egress.
// Nothing was sent to the refused host.
var ErrRefused = errors.New("refused")

// Rules say which hosts may be reached. The zero Rules allow every public one.
//
// An entry is a name ("example.com"), its subdomains ("*.example.com") or an
// address, each with an optional port, or a range ("10.0.0.0/8").
type Rules struct {
	// Allow, unless it is empty, lists the only hosts that a URL may name, beside those in Private.
	Allow []string
	// Deny beats the other lists. Its addresses and ranges also apply to what a name resolves to.
	Deny []string
	// Private lists the hosts that may be reached although their address is not public.
	Private []string
}

// Guard enforces [Rules]. It is safe for concurrent use.
type Guard struct {
	allow, deny, private patterns
	err                  error
}

// New compiles rules. A Guard with a bad entry refuses everything, and [Guard.Err] says why.
func New(rules Rules) *Guard {
	allow, allowErr := parsePatterns(rules.Allow)
	deny, denyErr := parsePatterns(rules.Deny)
	private, privateErr := parsePatterns(rules.Private)
	return &Guard{allow, deny, private, errors.Join(allowErr, denyErr, privateErr)}
}

// Err reports the bad entries of the rules, for a tool's Validate.
func (g *Guard) Err() error { return g.err }

// Parse parses a URL that a model gave, and checks it with [Guard.CheckURL].
func (g *Guard) Parse(raw string) (*url.URL, error) {
	target, err := url.Parse(strings.TrimSpace(raw))
	if err != nil {
		return nil, fmt.Errorf("the URL is not valid: %w", err)
	}
	if err := g.CheckURL(target); err != nil {
		return nil, err
	}
	return target, nil
}

// CheckURL refuses what can be told from the URL alone. It uses no network,
// so the address behind a name is checked only when it is dialled.
func (g *Guard) CheckURL(target *url.URL) error {
	if err := checkScheme(target); err != nil {
		return err
	}
	_, err := g.checkHost(target.Hostname(), port(target))
	return err
}

func checkScheme(target *url.URL) error {
	if target.Scheme != "http" && target.Scheme != "https" || target.Hostname() == "" {
		return fmt.Errorf("%w: %q is not a web address: it must start with http:// or https:// and a host", ErrRefused, target.Redacted())
	}
	return nil
}

// Host returns the host of target as a footprint names it: in lower-case ASCII, without a port.
func Host(target *url.URL) string { return canonical(target.Hostname()) }

func port(target *url.URL) string {
	switch {
	case target.Port() != "":
		return target.Port()
	case target.Scheme == "https":
		return "443"
	}
	return "80"
}

// DialContext connects to a host and port over TCP, if the rules allow both
// the host and the address that is dialled for it. It asks no Egress: a proxy
// that dials with it calls [Authorize] itself.
func (g *Guard) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	if !strings.HasPrefix(network, "tcp") {
		return nil, fmt.Errorf("%w: only TCP is dialled, not %s", ErrRefused, network)
	}
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	named, err := g.checkHost(host, port)
	if err != nil {
		return nil, err
	}
	// Control runs between the lookup and the connection, so a name cannot change its address after the check.
	dialer := net.Dialer{Control: func(_, resolved string, _ syscall.RawConn) error {
		dialled, err := netip.ParseAddrPort(resolved)
		if err != nil {
			return err
		}
		return g.checkAddress(named, dialled.Addr())
	}}
	return dialer.DialContext(ctx, network, address)
}

func (g *Guard) checkHost(host, port string) (endpoint, error) {
	if g.err != nil {
		return endpoint{}, fmt.Errorf("%w: %w", ErrRefused, g.err)
	}
	number, err := strconv.ParseUint(port, 10, 16)
	if err != nil {
		return endpoint{}, fmt.Errorf("%w: %q is not a port", ErrRefused, port)
	}
	named := newEndpoint(host, uint16(number))
	switch {
	case named.name == "":
		return named, fmt.Errorf("%w: no host is named", ErrRefused)
	case g.deny.match(named):
		return named, fmt.Errorf("%w: %s is on the list of denied hosts", ErrRefused, host)
	case len(g.allow) > 0 && !g.allow.match(named) && !g.private.match(named):
		return named, fmt.Errorf("%w: %s is not on the list of allowed hosts", ErrRefused, host)
	case named.addr.IsValid():
		return named, g.checkAddress(named, named.addr)
	}
	return named, nil
}

// checkAddress judges the address at which named would be reached.
func (g *Guard) checkAddress(named endpoint, addr netip.Addr) error {
	dialled := endpoint{addr: public.Plain(addr), port: named.port}
	carried := endpoint{addr: public.Carried(dialled.addr), port: named.port}
	if g.deny.match(dialled) || g.deny.match(carried) {
		return fmt.Errorf("%w: %s is on the list of denied hosts", ErrRefused, dialled.addr)
	}
	if kind := public.Special(carried.addr); kind != "" && !g.private.match(named) && !g.private.match(dialled) {
		return fmt.Errorf("%w: %s is %s address, which only the operator can allow", ErrRefused, dialled.addr, kind)
	}
	return nil
}
