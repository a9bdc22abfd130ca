package netguard

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/idna"

	"github.com/agenc-go/agenc/core/public"
)

// endpoint is a host and port. addr is set if the host is an address.
type endpoint struct {
	name string
	addr netip.Addr
	port uint16
}

func newEndpoint(host string, port uint16) endpoint {
	e := endpoint{name: canonical(host), port: port}
	if addr, err := netip.ParseAddr(e.name); err == nil {
		e.addr = public.Plain(addr)
	}
	return e
}

// canonical gives all spellings of a host the same one.
func canonical(host string) string {
	if ascii, err := idna.Lookup.ToASCII(host); err == nil {
		host = ascii
	}
	return strings.ToLower(strings.TrimRight(host, "."))
}

// pattern is an entry of a list: a range or a name.
type pattern struct {
	prefix     netip.Prefix
	name       string
	subdomains bool
	port       uint16 // 0 for any
}

type patterns []pattern

func (list patterns) match(e endpoint) bool {
	return slices.ContainsFunc(list, func(p pattern) bool {
		switch {
		case p.port != 0 && p.port != e.port:
			return false
		case p.prefix.IsValid():
			return p.prefix.Contains(e.addr)
		case p.subdomains:
			return !e.addr.IsValid() && strings.HasSuffix(e.name, "."+p.name)
		}
		return e.name == p.name
	})
}

func parsePatterns(entries []string) (list patterns, err error) {
	for _, entry := range entries {
		p, ok := parsePattern(strings.TrimSpace(entry))
		if !ok {
			err = errors.Join(err, fmt.Errorf("%q is not a host: write it like example.com, *.example.com, localhost:8080 or 10.0.0.0/8", entry))
		}
		list = append(list, p)
	}
	return list, err
}

var hostName = regexp.MustCompile(`^[a-z0-9_-]+(\.[a-z0-9_-]+)*$`)

func parsePattern(entry string) (p pattern, ok bool) {
	if prefix, err := netip.ParsePrefix(entry); err == nil {
		return pattern{prefix: prefix}, !prefix.Addr().Is4In6()
	}
	if host, port, err := net.SplitHostPort(entry); err == nil {
		number, err := strconv.ParseUint(port, 10, 16)
		if err != nil || number == 0 {
			return p, false
		}
		entry, p.port = host, uint16(number)
	}
	if addr, err := netip.ParseAddr(strings.Trim(entry, "[]")); err == nil {
		p.prefix = netip.PrefixFrom(public.Plain(addr), public.Plain(addr).BitLen())
		return p, true
	}
	entry, p.subdomains = strings.CutPrefix(entry, "*.")
	p.name = canonical(entry)
	return p, hostName.MatchString(p.name)
}
