package sentences

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
)

func FuzzPiecesFitAndLoseNothing(f *testing.F) {
	f.Add("Dr. Who came. 好。Averyveryverylongword! ", uint8(7))
	dense := func(text string) string { return strings.Join(strings.Fields(text), "") }
	f.Fuzz(func(t *testing.T, text string, extra uint8) {
		pieces := Split(text, 1+int(extra))
		for _, piece := range pieces {
			require.NotEmpty(t, piece)
			require.LessOrEqual(t, utf8.RuneCountInString(piece), 1+int(extra))
		}
		if utf8.ValidString(text) {
			require.Equal(t, dense(text), dense(strings.Join(pieces, "")))
		}
	})
}
