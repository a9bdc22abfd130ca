package wallet_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	solana "github.com/gagliardetto/solana-go"
	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/protocol/wallet"
)

func FuzzAnAddressHasOneSpelling(f *testing.F) {
	for _, seed := range []string{solana.TokenProgramID.String(), " " + solana.SystemProgramID.String() + "\n", "1", strings.Repeat("z", 44), "0OIl"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		key, err := wallet.ParseAddress(chain.Address(text))
		if err != nil {
			require.ErrorIs(t, err, chain.ErrInvalid)
			return
		}
		require.EqualValues(t, strings.TrimSpace(text), wallet.Address(key))
		require.True(t, wallet.Address(key).Plausible())
	})
}

func FuzzAKeyFileIsReadOrNotQuoted(f *testing.F) {
	path := filepath.Join(f.TempDir(), "id.json")
	good := wallet.KeyFromSeed([32]byte{1}).Secrets()
	for _, seed := range []string{string(good[0]), "\ufeff" + string(good[0]) + "\r\n", string(good[1]), "[1,2]", "\xff\xfe[\x00]\x00"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		require.NoError(t, os.WriteFile(path, text, 0o600))
		key, err := wallet.ReadKey(path)
		if err != nil {
			require.ErrorIs(t, err, chain.ErrInvalid)
			require.Regexp(t, `: it (must be a JSON array of 64 numbers from 0 to 255, as solana-keygen writes|is damaged, [a-z ]+)$`, err.Error())
			return
		}
		require.NoError(t, solana.MustPrivateKeyFromBase58(string(key.Secrets()[1])).Validate())
	})
}
