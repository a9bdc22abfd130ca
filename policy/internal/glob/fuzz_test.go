package glob

import (
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
)

func FuzzMatchAgreesWithARegularExpression(f *testing.F) {
	f.Add("a*.?*a", "aa.?\na")
	f.Fuzz(func(t *testing.T, pattern, text string) {
		want, err := regexp.Compile("(?s)^" + strings.Join(quoted(strings.Split(pattern, "*")), ".*") + "$")
		if err == nil && utf8.ValidString(text) {
			require.Equal(t, want.MatchString(text), Match(pattern, text))
		}
	})
}

func quoted(parts []string) []string {
	for i, part := range parts {
		parts[i] = regexp.QuoteMeta(part)
	}
	return parts
}
