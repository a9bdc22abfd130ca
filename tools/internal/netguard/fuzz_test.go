package netguard

import (
	"net"
	"net/netip"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// It dials nothing.
func FuzzAnEntryOfTheDenyListRefusesWhatItNames(f *testing.F) {
	for _, entry := range []string{"Example.com.", "*.bücher.example:8080", "[::ffff:192.0.2.1]:443", "2001:db8::1", "192.0.2.0/24"} {
		f.Add(entry)
	}
	f.Fuzz(func(t *testing.T, entry string) {
		guard := New(Rules{Deny: []string{entry}})
		if guard.Err() != nil {
			return
		}
		host, port := strings.TrimSpace(entry), "80"
		if prefix, err := netip.ParsePrefix(host); err == nil {
			host = prefix.Addr().String()
		} else if h, p, err := net.SplitHostPort(host); err == nil {
			host, port = h, p
		}
		if domain, ok := strings.CutPrefix(host, "*."); ok {
			host = "www." + domain
		}
		_, err := guard.checkHost(strings.Trim(host, "[]"), port)
		require.ErrorContains(t, err, "denied hosts")
	})
}
