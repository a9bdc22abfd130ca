package delegate

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// A timeout is within its limits, and means what it does to package time if that can read it.
func FuzzTimeout(f *testing.F) {
	for _, seed := range []string{"5m", "1 hour", "2 Minutes 30 secs", "300", "90000ms"} {
		f.Add(seed)
	}
	limits := Config{}.withDefaults().Limits
	f.Fuzz(func(t *testing.T, text string) {
		got, err := limits.timeout(text)
		if err != nil {
			return
		}
		require.True(t, limits.MinTimeout <= got && got <= limits.MaxTimeout, got)
		if want, err := time.ParseDuration(text); err == nil {
			require.Equal(t, want, got)
		}
	})
}
