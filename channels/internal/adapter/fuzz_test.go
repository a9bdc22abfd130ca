package adapter

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzANumberHasOneSpelling(f *testing.F) {
	for _, written := range []string{"+1 (202) 555-0143", "+49 (0)30 5550143", "12025550143", "ann@example.com"} {
		f.Add(written)
	}
	f.Fuzz(func(t *testing.T, written string) {
		number, ok := Number(written)
		again, _ := Number(number)
		require.Equal(t, number, again)
		if !ok {
			require.Equal(t, strings.TrimSpace(written), number)
			return
		}
		require.Equal(t, "+"+regexp.MustCompile(`\D`).ReplaceAllString(strings.Replace(written, "(0)", "", 1), ""), number)
	})
}
