package slack

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzWhatSlackEscapesComesBackAsTyped(f *testing.F) {
	f.Add("a < b &amp; <@U1|ann> <!here> <https://example.com|example.com> <#C1|c> <|>")
	escape := strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace
	f.Fuzz(func(t *testing.T, text string) {
		require.Equal(t, strings.TrimSpace(text), asTyped("<@U0> "+escape(text), "U0"))
		require.LessOrEqual(t, len(asTyped(text, "U0")), len(text))
	})
}
