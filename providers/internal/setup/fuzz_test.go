package setup

import (
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// An address that is taken can be requested, and no guess sends a key unencrypted to a public name.
func FuzzBaseURL(f *testing.F) {
	for _, seed := range []string{"h.test/api/v1", "vllm:8000", "[::]:9", "::1", "HTTP://u:p@H.test/a%2Fb/chat/completions?x=1#y"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, address string) {
		for _, read := range []func(string) (*url.URL, error){OpenAIBase, AnthropicBase, OllamaBase} {
			if u, err := read(address); err == nil {
				again, err := url.Parse(u.String())
				require.NoError(t, err)
				require.Equal(t, u.Host, again.Host)
				require.Contains(t, []string{"http", "https"}, again.Scheme)
			}
		}
		if u, err := OpenAIBase(address); err == nil && u.Scheme == "http" && !strings.Contains(address, "://") {
			require.True(t, isNearby(u.Hostname()) || !strings.Contains(u.Hostname(), "."), u)
		}
	})
}
