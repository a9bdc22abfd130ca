package signal

import (
	"strings"
	"testing"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
)

func units(text string) int { return len(utf16.Encode([]rune(text))) }

func FuzzAMentionTakesThePlaceOfItsPlaceholder(f *testing.F) {
	f.Add("👩‍🌾 ask ", " é", 1, 1)
	f.Fuzz(func(t *testing.T, before, after string, start, length int) {
		if !utf8.ValidString(before + " " + after) {
			return
		}
		m := dataMessage{Message: "\ufffc" + before + "\ufffc" + after, Mentions: []mention{{"Agent", "+1", 0, 1}, {"Ann", "+2", 1 + units(before), 1}}}
		require.Equal(t, strings.TrimSpace(before+"@Ann"+after), m.text("+1"))

		m.Mentions = append(m.Mentions, mention{"Bob", "+3", start, length})
		require.True(t, utf8.ValidString(m.text("+1")), "wherever a mention claims to be")
	})
}
