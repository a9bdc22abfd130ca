package files

import (
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
)

func FuzzPagesJoinIntoTheText(f *testing.F) {
	f.Add("Crème\r\nbrûlée\n\n日本", uint8(1))
	f.Fuzz(func(t *testing.T, text string, extra uint8) {
		if text == "" || !utf8.ValidString(text) || strings.ContainsAny(text, "\x00[") {
			return
		}
		var joined strings.Builder
		for cut := true; cut; {
			got, err := page(strings.NewReader(text), readInput{Offset: uint64(joined.Len())}, utf8.UTFMax+int(extra))
			require.NoError(t, err)
			got, _, cut = strings.Cut(got, "\n[Cut at line")
			joined.WriteString(got)
		}
		require.Equal(t, text, joined.String())
	})
}

func FuzzTheLastLineOfAGitignoreWins(f *testing.F) {
	f.Add("# built\r\n*.o\n/dist/\n!keep.o\nlogs/**\n[a-\n{b,\n\\", "src/main.o")
	f.Fuzz(func(t *testing.T, text, name string) {
		if len(text) > 200 || !plainName.MatchString(name) { // a long pattern can take the library any time
			return
		}
		require.True(t, ignored(parseIgnored(".", text+"\n/"+name), name, false))
		require.False(t, ignored(parseIgnored(".", text+"\n!"+name+" \r\n# end"), name, false))
	})
}

var plainName = regexp.MustCompile(`^\w[\w.]*(/\w[\w.]*)*$`)
