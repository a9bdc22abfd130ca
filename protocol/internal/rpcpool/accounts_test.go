package rpcpool_test

import (
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gagliardetto/solana-go"
	"github.com/gagliardetto/solana-go/rpc"
	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/protocol/internal/rpcpool"
)

func account(data []byte) string {
	return fmt.Sprintf(`{"owner":"%s","lamports":18446744073709551615,"data":["%s","base64"]}`, solana.TokenProgramID, base64.StdEncoding.EncodeToString(data))
}

func at(slot int, values ...string) string {
	return fmt.Sprintf(`{"context":{"slot":%d},"value":[%s]}`, slot, strings.Join(values, ","))
}

func TestAccountsComeInOrderByTheHundred(t *testing.T) {
	n := connect(t, rpcpool.Config{}, func(c call) (*http.Response, error) {
		var asked []solana.PublicKey
		require.NoError(t, json.Unmarshal(c.Params[0], &asked))
		require.LessOrEqual(t, len(asked), 100)
		values := make([]string, len(asked))
		for i, address := range asked {
			if values[i] = "null"; address[0]%2 == 0 {
				values[i] = account(address[:1])
			}
		}
		return result(at(1, values...))(c)
	}, reset)
	addresses := make([]solana.PublicKey, 250)
	want := make([]*rpcpool.Account, len(addresses))
	for i := range addresses {
		if addresses[i][0] = byte(i); i%2 == 0 {
			want[i] = &rpcpool.Account{Address: addresses[i], Owner: solana.TokenProgramID, Lamports: 1<<64 - 1, Data: []byte{byte(i)}}
		}
	}
	got, err := n.Accounts(t.Context(), addresses...)
	require.NoError(t, err)
	require.Equal(t, want, got)
	require.Len(t, n.calls["a"], 3)
}

func TestAReadIsNeverOlderThanWhatWasSeen(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		clock := func(slot int) answer {
			return result(at(slot, account(binary.LittleEndian.AppendUint64(make([]byte, 32), uint64(slot)))))
		}
		n := connect(t, rpcpool.Config{}, clock(9), clock(10))
		for _, seen := range []uint64{9, 10} {
			n.Saw(seen)
			n.Saw(1)
			now, err := n.Now(t.Context())
			require.NoError(t, err)
			require.Equal(t, time.Unix(int64(seen), 0).UTC(), now)
		}
		require.Contains(t, string(n.calls["b"][0].Params[1]), `"minContextSlot":10`)
	})
}

func TestScan(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		entry := func(first byte) string {
			return fmt.Sprintf(`{"pubkey":"%s","account":%s}`, solana.PublicKey{first}, account([]byte{first}))
		}
		n := connect(t, rpcpool.Config{}, result(at(4)), result(at(5, entry(2), entry(1))))
		n.Saw(5)
		found, err := n.Scan(t.Context(), solana.TokenProgramID, rpc.RPCFilter{DataSize: 1})
		require.NoError(t, err)
		require.Len(t, found, 2)
		require.Equal(t, []any{solana.PublicKey{1}, []byte{2}}, []any{found[0].Address, found[1].Data})
		require.Contains(t, string(n.calls["b"][0].Params[1]), `"dataSize":1`)
	})
}

func TestFiltersThatANodeRefusesAreAppliedHere(t *testing.T) {
	var entries []string
	for i, data := range []string{"ab", "abc", "axc", ""} {
		entries = append(entries, fmt.Sprintf(`{"pubkey":"%s","account":%s}`, solana.PublicKey{byte(i)}, account([]byte(data))))
	}
	n := connect(t, rpcpool.Config{}, func(c call) (*http.Response, error) {
		if strings.Contains(string(c.Params[1]), "filters") {
			return refusal(-32602)(c)
		}
		return result(at(1, entries...))(c)
	}, reset)
	found, err := n.Scan(t.Context(), solana.TokenProgramID, rpc.RPCFilter{DataSize: 3}, rpc.RPCFilter{Memcmp: &rpc.RPCFilterMemcmp{Offset: 1, Bytes: []byte("b")}})
	require.NoError(t, err)
	require.Len(t, found, 1)
	require.Equal(t, "abc", string(found[0].Data))
}

func FuzzAReplyIsUsedOrUnreachable(f *testing.F) {
	good := account([]byte("data"))
	for _, seed := range []string{
		at(1, good), at(1), at(1, good, good), at(1, "{}"), at(1, "7"), "{}", "[]", `{"value":null}`,
		at(1, strings.Replace(good, "base64", "base58", 1)), at(1, strings.Replace(good, "ZGF0YQ==", "!", 1)), at(1, strings.Replace(good, "Token", "0", 1)),
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, reply string) {
		n := connect(t, rpcpool.Config{Retries: -1, UnhealthyAfter: 9}, result(reply), reset)
		if accounts, err := n.Accounts(t.Context(), solana.PublicKey{}); err == nil {
			require.Len(t, accounts, 1)
		} else if !strings.Contains(err.Error(), "RPC error") {
			require.ErrorIs(t, err, chain.ErrUnreachable)
		}
		_, _ = n.Scan(t.Context(), solana.PublicKey{})
		_, _ = n.Now(t.Context())
		_, _ = n.RPC().GetTransaction(t.Context(), solana.Signature{}, nil)
	})
}
