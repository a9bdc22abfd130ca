package background

import (
	"testing"

	"github.com/stretchr/testify/require"
)

// A report is bounded, and its last line decides its claim.
func FuzzReadReport(f *testing.F) {
	f.Add("It is finished.\n**Status: Done.**")
	f.Add("STATUS: wor\u212aing")
	f.Fuzz(func(t *testing.T, answer string) {
		claims := []claim{stillWorking, isDone, isStuck}
		report, said := readReport(answer)
		require.Contains(t, claims, said)
		require.LessOrEqual(t, len(report), 4010)
		for _, want := range claims {
			_, said := readReport(answer + "\nSTATUS: " + string(want))
			require.Equal(t, want, said)
		}
	})
}
