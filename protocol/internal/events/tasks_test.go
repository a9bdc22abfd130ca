package events

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"testing"

	solana "github.com/gagliardetto/solana-go"
	"github.com/gagliardetto/solana-go/rpc"
	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/protocol/internal/compile"
	"github.com/agenc-go/agenc/protocol/program"
	"github.com/agenc-go/agenc/protocol/wallet"
)

func FuzzATaskIsOneOfItsTransactionsAccounts(f *testing.F) {
	var live program.Deployment
	data, err := program.Encode(&program.CancelTask{})
	require.NoError(f, err)
	accounts := solana.AccountMetaSlice{solana.Meta(solana.PublicKey{2}), solana.Meta(solana.PublicKey{3})}
	tx, err := compile.Transaction(solana.PublicKey{1}, solana.Hash{}, []solana.Instruction{solana.NewInstruction(live.ID(), accounts, data)})
	require.NoError(f, err)
	tx.Signatures = make([]solana.Signature, 1)
	seed, err := tx.MarshalBinary()
	require.NoError(f, err)

	tasks := func(t testing.TB, wire []byte) map[int]chain.Address {
		var got rpc.GetTransactionResult
		require.NoError(t, json.Unmarshal(fmt.Appendf(nil, `{"meta":{},"transaction":[%q,"base64"]}`, base64.StdEncoding.EncodeToString(wire)), &got))
		return tasksOf(live, &got)
	}
	require.Equal(f, map[int]chain.Address{0: wallet.Address(solana.PublicKey{2})}, tasks(f, seed))
	f.Add(seed)
	f.Fuzz(func(t *testing.T, wire []byte) {
		for _, task := range tasks(t, wire) {
			key, err := wallet.ParseAddress(task)
			require.NoError(t, err)
			require.True(t, key != live.ID() && bytes.Contains(wire, key[:]))
		}
	})
}
