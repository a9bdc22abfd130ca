package redis

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/core/secret"
)

// The password that would be sent is among the secrets. Nothing is dialled.
func FuzzURL(f *testing.F) {
	for _, seed := range []string{"redis://u:p%40ss@h.test:1/0?pool_size=2", "unix://:pass@/run/x?db=1", "rediss://:a@b@h.test/@", "u:pass@h.test"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, address string) {
		c := URL(address).(config)
		if options, err := c.parse(); err != nil {
			require.Contains(t, err.Error(), "write it as")
		} else if options.Password != "" {
			require.Contains(t, c.Secrets(), secret.Value(options.Password))
		}
	})
}
