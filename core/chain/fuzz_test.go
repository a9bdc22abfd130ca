package chain_test

import (
	"math/big"
	"strings"
	"testing"

	"github.com/agenc-go/agenc/core/chain"
)

func FuzzAmountsAgreeWithBigRat(f *testing.F) {
	for _, seed := range []string{"0.25", " 2.\n", ".5", "18446744073.709551616", "1e9", "1.2.3"} {
		f.Add(seed, chain.SOLDecimals)
	}
	f.Fuzz(func(t *testing.T, text string, decimals uint8) {
		units, err := chain.ParseAmount(text, decimals)
		if err != nil {
			return
		}
		want, ok := new(big.Rat).SetString(strings.TrimSpace(text))
		scale := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(decimals)), nil)
		if got := new(big.Rat).SetFrac(new(big.Int).SetUint64(units), scale); !ok || got.Cmp(want) != 0 {
			t.Fatalf("%q with %d decimals is %d units", text, decimals, units)
		}
		if again, err := chain.ParseAmount(chain.FormatAmount(units, decimals), decimals); again != units || err != nil {
			t.Fatalf("%d reads back as %d, %v", units, again, err)
		}
		if set, err := chain.ParseCapabilities(text); err == nil {
			if again, err := chain.ParseCapabilities(set.String()); again != set || err != nil {
				t.Fatalf("%q reads back as %v, %v", set, again, err)
			}
		}
	})
}
