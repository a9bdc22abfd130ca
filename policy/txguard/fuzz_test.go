package txguard

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/core/chain"
)

// An amount that is written plainly is found whatever follows it, and words without digits allow nothing.
func FuzzLargestAmount(f *testing.F) {
	f.Add(uint64(1_500_000_000), "or 1,500 lamports to "+ann)
	f.Fuzz(func(t *testing.T, lamports uint64, rest string) {
		sol := chain.Balance{Decimals: chain.SOLDecimals}
		order := "Send " + chain.FormatAmount(lamports, sol.Decimals) + " SOL. "
		inRest, found := largest(rest, sol)
		require.True(t, !found || strings.ContainsAny(rest, "0123456789"))
		most, found := largest(order+rest, sol)
		require.True(t, found)
		require.Equal(t, max(lamports, inRest), most)
	})
}
