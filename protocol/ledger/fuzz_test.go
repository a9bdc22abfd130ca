package ledger_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	solana "github.com/gagliardetto/solana-go"
	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/protocol/ledger"
	"github.com/agenc-go/agenc/protocol/program"
	"github.com/agenc-go/agenc/protocol/wallet"
)

// Whatever an instruction's bytes, it fails and changes nothing, or else no lamport is made and only the fee is lost.
func FuzzAnInstructionKeepsTheLamports(f *testing.F) {
	programs := []solana.PublicKey{
		solana.SystemProgramID, solana.TokenProgramID, solana.SPLAssociatedTokenAccountProgramID, solana.ComputeBudget, solana.MemoProgramID, program.Deployment{}.ID(),
	}
	const five = "\x05\x00\x00\x00\x00\x00\x00\x00"
	register, err := program.Encode(&program.RegisterAgent{AgentID: chain.Hash{1}, Capabilities: 1, Endpoint: "https://agent.example", StakeAmount: chain.SOL / 10})
	require.NoError(f, err)
	f.Add(uint8(0), []byte{0, 1}, []byte("\x02\x00\x00\x00"+five))
	f.Add(uint8(1), []byte{3, 4, 0}, []byte("\x03"+five))
	f.Add(uint8(1), []byte{4, 0, 1}, []byte("\x09"))
	f.Add(uint8(2), []byte{0, 3, 0, 2, 7, 8}, []byte{1})
	f.Add(uint8(3), []byte{}, []byte("\x03"+five))
	f.Add(uint8(5), []byte{5, 6, 0, 7}, register)
	f.Fuzz(func(t *testing.T, which uint8, picks, data []byte) {
		l, ann, bob := ledger.New(ledger.Config{}), wallet.KeyFromSeed([32]byte{1}), wallet.KeyFromSeed([32]byte{2})
		l.Fund(ann.PublicKey(), chain.SOL)
		l.Fund(bob.PublicKey(), chain.SOL)
		mint := l.NewMint(6)
		known := append([]solana.PublicKey{
			ann.PublicKey(), bob.PublicKey(), mint, l.MintTo(mint, ann.PublicKey(), 100), l.MintTo(mint, bob.PublicKey(), 0),
			l.Deployment().AgentRegistration(chain.Hash{1}), l.Deployment().ProtocolConfig(),
		}, programs...)
		var accounts solana.AccountMetaSlice
		for _, pick := range picks {
			i := int(pick) % len(known)
			accounts = append(accounts, solana.NewAccountMeta(known[i], i < len(known)-len(programs), i < 2))
		}
		total := func() (lamports uint64) {
			for _, address := range known {
				lamports += l.Balance(address)
			}
			return lamports
		}
		before := total()
		tx, _ := l.Send([]*wallet.Key{ann, bob}, solana.NewInstruction(programs[int(which)%len(programs)], accounts, data))
		require.Equal(t, before, total()+tx.Fee, "%v", tx.Logs)
	})
}

func FuzzEveryRequestIsAnsweredInJSON(f *testing.F) {
	l, address := ledger.New(ledger.Config{}), program.Deployment{}.ID()
	for _, call := range []string{
		`"getProgramAccounts","params":["%s",{"encoding":"base64","dataSlice":{"offset":8,"length":4},"filters":[{"memcmp":{"offset":1,"bytes":"2"}}]}]`,
		`"getAccountInfo","params":["%s",{"encoding":"base58"}]`,
		`"getSignaturesForAddress","params":["%s",{"limit":1}]`,
		`"simulateTransaction","params":["%s",{"encoding":"base58"}]`,
		`"getFeeForMessage","params":["%s"]`,
		`"getTokenAccountsByOwner","params":["%[1]s",{"mint":"%[1]s"}]`,
	} {
		f.Add(`{"jsonrpc":"2.0","id":1,"method":` + fmt.Sprintf(call, address) + `}`)
	}
	f.Add(`[{"jsonrpc":"2.0","id":1,"method":"getSlot"},7]`)
	f.Fuzz(func(t *testing.T, body string) {
		request, reply := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/", strings.NewReader(body)), httptest.NewRecorder()
		request.Header.Set("Content-Type", "application/json")
		if l.ServeHTTP(reply, request); reply.Code != http.StatusRequestEntityTooLarge {
			require.True(t, json.Valid(reply.Body.Bytes()), "%d %s", reply.Code, reply.Body)
		}
	})
}
