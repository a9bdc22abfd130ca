package send

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"math"
	"slices"
	"strings"
	"testing"

	solana "github.com/gagliardetto/solana-go"
	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/protocol/internal/compile"
	"github.com/agenc-go/agenc/protocol/internal/rpcpool"
	"github.com/agenc-go/agenc/protocol/ledger"
	"github.com/agenc-go/agenc/protocol/node"
	"github.com/agenc-go/agenc/protocol/wallet"
)

func wireOf(f *testing.F, payer solana.PublicKey, program solana.PublicKey, data string) []byte {
	accounts := solana.AccountMetaSlice{solana.Meta(payer).WRITE().SIGNER(), solana.Meta(solana.PublicKey{9}).WRITE()}
	tx, err := compile.Transaction(payer, solana.Hash{1}, []solana.Instruction{solana.NewInstruction(program, accounts, []byte(data))})
	require.NoError(f, err)
	tx.Signatures = make([]solana.Signature, 1)
	wire, err := tx.MarshalBinary()
	require.NoError(f, err)
	return wire
}

// What a stranger builds is refused, or else is signed and described as the same instructions on the same accounts.
func FuzzAnOfferIsAdoptedUnchanged(f *testing.F) {
	key, table, cluster := wallet.KeyFromSeed([32]byte{1}), solana.PublicKey{7}, ledger.New(ledger.Config{})
	entries := solana.PublicKeySlice{{3}, {4}}
	cluster.SetAccount(table, ledger.Account{Lamports: 1, Owner: solana.AddressLookupTableProgramID, Data: slices.Concat(make([]byte, tableHeader), entries[0][:], entries[1][:])})
	pool, err := node.New(node.Config{URLs: []string{"http://ledger.test"}, HTTPClient: cluster.HTTPClient()})
	require.NoError(f, err)
	p := purse{sender: New(Config{Node: pool}), signer: key}

	for program, name := range programNames {
		f.Add(wireOf(f, key.PublicKey(), program, "text"))
		for _, form := range forms[name] {
			f.Add(wireOf(f, key.PublicKey(), program, form.prefix+strings.Repeat("\x01", 48)))
		}
	}
	versioned, err := solana.TransactionFromBytes(wireOf(f, key.PublicKey(), solana.MemoProgramID, "text"))
	require.NoError(f, err)
	versioned.Message.AddAddressTableLookup(solana.MessageAddressTableLookup{AccountKey: table, WritableIndexes: []uint8{1}, ReadonlyIndexes: []uint8{0}})
	versioned.Message.Instructions[0].Accounts = []uint16{0, 3, 4}
	wire, err := versioned.MarshalBinary()
	require.NoError(f, err)
	f.Add(wire)

	meaning := func(t *testing.T, wire []byte) (all []solana.Instruction) {
		tx, err := solana.TransactionFromBytes(wire)
		require.NoError(t, err)
		if len(tx.Message.AddressTableLookups) > 0 {
			require.NoError(t, tx.Message.SetAddressTables(map[solana.PublicKey]solana.PublicKeySlice{table: entries}))
		}
		keys, err := tx.Message.GetAllKeys()
		require.NoError(t, err)
		for _, ix := range tx.Message.Instructions {
			var accounts solana.AccountMetaSlice
			for _, i := range ix.Accounts {
				accounts = append(accounts, solana.Meta(keys[i]))
			}
			all = append(all, solana.NewInstruction(keys[ix.ProgramIDIndex], accounts, ix.Data))
		}
		return all
	}
	f.Fuzz(func(t *testing.T, wire []byte) {
		d, err := p.adopt(t.Context(), chain.Offer{Transaction: wire})
		if err != nil {
			require.ErrorIs(t, err, chain.ErrInvalid)
			return
		}
		adopted, err := d.tx.MarshalBinary()
		require.NoError(t, err)
		want := meaning(t, wire)
		require.Equal(t, want, meaning(t, adopted))

		for i, step := range p.sender.describe(request{}, d).Instructions {
			require.Equal(t, p.sender.programName(want[i].ProgramID()), step.Program)
			require.True(t, step.Args == nil || json.Valid(step.Args))
			for j, account := range want[i].Accounts() {
				require.Equal(t, wallet.Address(account.PublicKey), step.Accounts[j].Address)
			}
		}
		d.counted = []chain.Balance{{Units: math.MaxUint64}}
		require.GreaterOrEqual(t, d.fee(), d.baseFee())
	})
}

func FuzzNoMessageIsSignedThatIsATransactionOfOurs(f *testing.F) {
	key := wallet.KeyFromSeed([32]byte{1})
	f.Add(wireOf(f, key.PublicKey(), solana.MemoProgramID, "text")[1+solana.SignatureLength:])
	f.Add(slices.Concat([]byte{0x80}, wireOf(f, key.PublicKey(), solana.MemoProgramID, "text")[1+solana.SignatureLength:], []byte{0}))
	f.Add([]byte("hello"))
	f.Fuzz(func(t *testing.T, message []byte) {
		if _, err := (purse{signer: key}).SignMessage(t.Context(), message); err != nil {
			require.ErrorIs(t, err, chain.ErrInvalid)
			return
		}
		if tx, err := solana.TransactionFromBytes(slices.Concat([]byte{1}, make([]byte, solana.SignatureLength), message)); err == nil {
			require.NotContains(t, tx.Message.AccountKeys, key.PublicKey())
		}
	})
}

func FuzzATokenAccountIsReadByItsLayout(f *testing.F) {
	type optional struct {
		Set [4]byte
		Key solana.PublicKey
	}
	f.Add(bytes.Repeat([]byte{1, 2, 3}, tokenSize/3), false)
	f.Add(bytes.Repeat([]byte{tokenKind}, tokenSize+5), true)
	f.Fuzz(func(t *testing.T, data []byte, extended bool) {
		account := &rpcpool.Account{Owner: solana.TokenProgramID, Data: data}
		if extended {
			account.Owner = solana.Token2022ProgramID
		}
		got, isToken := asToken(account)
		if !isToken {
			require.NotEqual(t, tokenSize, len(data))
			return
		}
		var want struct {
			Mint, Owner solana.PublicKey
			Amount      uint64
			Delegate    optional
			State       uint8
			Native      [12]byte
			Delegated   uint64
			Closer      optional
		}
		_, err := binary.Decode(data, binary.LittleEndian, &want)
		require.NoError(t, err)
		for _, o := range []*optional{&want.Delegate, &want.Closer} {
			if o.Set[0] == 0 {
				o.Key = solana.PublicKey{}
			}
		}
		require.Equal(t,
			[]any{want.Mint, want.Owner, want.Amount, powers{want.Delegate.Key, want.Closer.Key, want.Delegated, want.State == 2}},
			[]any{got.mint(), got.owner(), got.amount(), got.powers()})
	})
}
