package words

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
)

func FuzzPassagesAndTerms(f *testing.F) {
	f.Add("First one. Second one here.\r\n\r\ngo言語で。हिन्दी \xff ＡＢ１", uint8(12))
	f.Fuzz(func(t *testing.T, text string, size uint8) {
		most, bare := int(size)+1, func(s string) string { return strings.Join(strings.Fields(s), "") }
		var joined strings.Builder
		for _, p := range Passages(text, most) {
			require.NotEmpty(t, p)
			require.LessOrEqual(t, utf8.RuneCountInString(p), most)
			joined.WriteString(bare(p))
		}
		require.Equal(t, bare(text), joined.String())
		for _, word := range Split(text) {
			require.True(t, word != "" && utf8.ValidString(word) && !strings.ContainsFunc(word, separates), "%q", word)
		}
		require.LessOrEqual(t, len(Terms(text)), len(Split(text)))
		for _, term := range Literals(text) {
			require.True(t, utf8.ValidString(term), "%q", term)
		}
	})
}
