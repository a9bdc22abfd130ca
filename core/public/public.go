// Package public tells the addresses of the internet from those that a stranger must not aim a request at.
package public

import (
	"errors"
	"fmt"
	"net/netip"
	"syscall"
)

var (
	nat64      = netip.MustParsePrefix("64:ff9b::/96")
	sixToFour  = netip.MustParsePrefix("2002::/16")
	carrierNAT = netip.MustParsePrefix("100.64.0.0/10")
	globalIPv6 = netip.MustParsePrefix("2000::/3")
	reserved   = []netip.Prefix{
		netip.MustParsePrefix("0.0.0.0/8"),
		netip.MustParsePrefix("192.0.0.0/24"),
		netip.MustParsePrefix("198.18.0.0/15"),
		netip.MustParsePrefix("240.0.0.0/4"),
		netip.MustParsePrefix("2001::/32"), // Teredo tunnels
	}
)

// Plain strips what would keep an address from matching a range.
func Plain(addr netip.Addr) netip.Addr { return addr.WithZone("").Unmap() }

// Carried returns the IPv4 address to which a gateway would pass addr, or else addr.
func Carried(addr netip.Addr) netip.Addr {
	bytes := addr.As16()
	switch {
	case nat64.Contains(addr):
		return netip.AddrFrom4([4]byte(bytes[12:]))
	case sixToFour.Contains(addr):
		return netip.AddrFrom4([4]byte(bytes[2:6]))
	}
	return addr
}

// Special names the kind of an address that is not public, and is empty for one that is.
func Special(addr netip.Addr) string {
	switch addr = Carried(Plain(addr)); {
	case addr.IsLoopback():
		return "a loopback"
	case addr.IsPrivate():
		return "a private"
	case addr.IsLinkLocalUnicast():
		return "a link-local"
	case addr.IsUnspecified():
		return "an unspecified"
	case addr.IsMulticast():
		return "a multicast"
	case carrierNAT.Contains(addr):
		return "a carrier-NAT"
	case addr.Is6() && !globalIPv6.Contains(addr):
		return "a reserved"
	}
	for _, prefix := range reserved {
		if prefix.Contains(addr) {
			return "a reserved"
		}
	}
	return ""
}

// ErrSpecial is wrapped by [Only].
var ErrSpecial = errors.New("only the operator can allow that")

// Only is a dialer's Control. That runs between the lookup and the connection, so a name cannot change its address after the check.
func Only(_, address string, _ syscall.RawConn) error {
	dialled, err := netip.ParseAddrPort(address)
	if kind := Special(dialled.Addr()); err == nil && kind != "" {
		return fmt.Errorf("%s is %s address: %w", dialled.Addr(), kind, ErrSpecial)
	}
	return err
}
