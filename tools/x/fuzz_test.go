package x

import (
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzWhatGoesIntoAPathIsOneSegment(f *testing.F) {
	for _, text := range []string{"https://x.com/a/status/20?s=1", " @name ", "../me", "👩‍👩‍👧 日本 https://example.com/a."} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var id postID
		var name username
		_, _ = id.UnmarshalText([]byte(text)), name.UnmarshalText([]byte(text))
		for _, segment := range []string{string(id), string(name)} {
			require.Equal(t, url.PathEscape(segment), segment)
			require.NotContains(t, segment, ".")
			require.Contains(t, text, segment)
		}
		text = strings.ToValidUTF8(text, "\uFFFD") // as decoding the arguments does
		require.Equal(t, weigh(text)+2, weigh(text+" a"))
	})
}
