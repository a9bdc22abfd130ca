package policy

import (
	"encoding/json"
	"math/big"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"
)

// An amount is read exactly, as math/big reads it, and is written so that it reads the same.
func FuzzAmounts(f *testing.F) {
	for _, seed := range []string{"$1,000.50", ".000001 USD", "0.1 SOL", "1_000", "18446744073709551616", "5,50", "1.", "30 days", "1h 30m", "run"} {
		f.Add(seed)
	}
	plain := regexp.MustCompile(`^\d{1,30}(\.\d{1,30})?$`)
	f.Fuzz(func(t *testing.T, text string) {
		var money, moneyAgain Money
		if money.UnmarshalText([]byte(text)) == nil {
			require.NoError(t, moneyAgain.UnmarshalText([]byte(money.String())))
			require.Equal(t, money, moneyAgain)
			if plain.MatchString(text) {
				want, _ := new(big.Rat).SetString(text)
				require.Zero(t, want.Cmp(big.NewRat(int64(money), int64(Dollar))))
			}
		}
		var lamports, lamportsAgain Lamports
		if lamports.UnmarshalText([]byte(text)) == nil {
			require.NoError(t, lamportsAgain.UnmarshalText([]byte(lamports.String())))
			require.Equal(t, lamports, lamportsAgain)
		}
		var per, perAgain Per
		if per.UnmarshalText([]byte(text)) == nil && per > 0 {
			require.NoError(t, perAgain.UnmarshalText([]byte(per.String())))
			require.Equal(t, per, perAgain)
		}
	})
}

// A rule sees whichever value a tool would decode, however its key is spelt or repeated.
func FuzzArgumentAgreesWithTheDecoder(f *testing.F) {
	f.Add(`{"task":{"Kind":"a","kind":"b"},"TASK":{"\u212aind":"c"}}`)
	f.Add(`{"task":[{"kind":"a"}],"task.kind":1}`)
	f.Fuzz(func(t *testing.T, arguments string) {
		var decoded struct{ Task struct{ Kind *string } }
		var seen argument
		if seen.find([]byte(arguments), "task.kind"); json.Unmarshal([]byte(arguments), &decoded) == nil && decoded.Task.Kind != nil {
			require.Contains(t, seen.texts, *decoded.Task.Kind)
		}
	})
}

// A host has one spelling, so a rule that names it cannot be got round.
func FuzzPlainHost(f *testing.F) {
	for _, seed := range []string{"Example.COM.", "[::ffff:10.0.0.1]", "0x7f.1", "fe80::1%eth0", "\u212a.test", "10.0.0.1.", "::FFFF:10.0.0.1."} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, given string) {
		if host, ok := plainHost(given); ok {
			again, ok := plainHost(host)
			require.True(t, ok)
			require.Equal(t, host, again)
		}
	})
}
