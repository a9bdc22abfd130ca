package eval

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
)

// A part that stands alone in an answer is found, and a number is not found inside a longer one.
func FuzzContains(f *testing.F) {
	f.Add("Café (5.99)", uint32(5))
	f.Fuzz(func(t *testing.T, part string, n uint32) {
		if part = plain(part); len(part) < 1000 {
			require.NoError(t, contains(t.Context(), Case{Contains: List{part}}, Outcome{Answer: "( " + part + " )"}))
		}
		require.Error(t, contains(t.Context(), Case{Contains: List{fmt.Sprint(n)}}, Outcome{Answer: fmt.Sprintf("1%[1]d%[1]d %[1]d.%[1]d", n)}))
	})
}
