package voice_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/voice"
)

func FuzzWhatIsSpokenIsLinesOfWords(f *testing.F) {
	f.Add("# A\n\n9. b `c d` `e()` ~~f~~ <br> &amp; \\*\n   - <https://example.com/g> www.example.org\n\n|h|i|\n|-|-|\n|j||\n\n```\nk\n```")
	f.Fuzz(func(t *testing.T, markdown string) {
		spoken := voice.Speakable(markdown)
		require.LessOrEqual(t, len(spoken), 8*len(markdown))
		for line := range strings.Lines(spoken) {
			require.Regexp(t, `[\pL\pN\pM]`, line)
		}
		if !strings.ContainsAny(markdown, "`\r") {
			require.Empty(t, voice.Speakable("```\n"+markdown+"\n```"), "code is not spoken")
		}
	})
}
