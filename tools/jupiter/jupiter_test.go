package jupiter_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/tool"
	"github.com/agenc-go/agenc/tools/internal/tooltest"
	"github.com/agenc-go/agenc/tools/jupiter"
)

const (
	sol    = "So11111111111111111111111111111111111111112"
	usdc   = "EPjFWdd5AufqSSqeM2qN1xzybapC8G4wEGGkZwyTDt1v"
	friend = "7xKXtg2CW87d97TXJSDpbD5jBkheTqA83TZRuJosgAsU"
	swap   = "jupiter_execute_swap"
	maxFee = 5_000_000
)

type args = tooltest.Args

// standIn is Jupiter as its documents describe it. It gives out for whatever is sold, and lies where it is told to.
func standIn(t *testing.T, out uint64, lies args) (*tooltest.Agent, *tooltest.Wallet) {
	wallet, mux := &tooltest.Wallet{}, http.NewServeMux()
	mux.HandleFunc("GET /price/v3", func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, sol+","+usdc, r.FormValue("ids"))
		fmt.Fprintf(w, `{%q: {"usdPrice": 147.478912345678901, "decimals": 9}}`, sol)
	})
	mux.HandleFunc("GET /swap/v2/order", func(w http.ResponseWriter, r *http.Request) {
		_, badAmount := strconv.ParseUint(r.FormValue("amount"), 10, 64)
		slippage, badSlippage := strconv.ParseUint(r.FormValue("slippageBps"), 10, 16)
		assert.Subset(t, []string{"inputMint", "outputMint", "amount", "slippageBps", "taker", "excludeRouters", "priorityFeeLamports", "broadcastFeeType"}, slices.Collect(maps.Keys(r.Form)))
		if pair := r.FormValue("inputMint") + r.FormValue("outputMint"); badAmount != nil || badSlippage != nil || pair != sol+usdc && pair != usdc+sol {
			http.Error(w, `{"error":"Failed to get quotes"}`, http.StatusBadRequest)
			return
		}
		order := args{
			"inputMint": r.FormValue("inputMint"), "outputMint": r.FormValue("outputMint"), "inAmount": r.FormValue("amount"), "priceImpact": -0.01,
			"outAmount": fmt.Sprint(out), "otherAmountThreshold": fmt.Sprint(out * (10_000 - slippage) / 10_000), "transaction": nil,
		}
		if r.Form.Has("taker") {
			assert.EqualValues(t, wallet.Address(), r.FormValue("taker"))
			assert.Equal(t, "jupiterz", r.FormValue("excludeRouters"))
			order["transaction"] = []byte("unsigned")
		}
		maps.Copy(order, lies)
		assert.NoError(t, json.NewEncoder(w).Encode(order))
	})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, "the-key", r.Header.Get("x-api-key"))
		mux.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	return tooltest.BootWith(t, tooltest.Services{chain.WalletToken: wallet}, jupiter.New(jupiter.Config{BaseURL: server.URL, APIKey: "the-key\n"})), wallet
}

func selling(changes args) args {
	in := args{"inputMint": "SOL", "outputMint": usdc, "amount": "1", "minOutput": "149.25"}
	maps.Copy(in, changes)
	return in
}

func TestReading(t *testing.T) {
	a, _ := standIn(t, 150_000_000, nil)
	assert.JSONEq(t, `{"output":"150","minOutput":"149.25","slippageBps":50,"priceImpactPercent":-0.01}`,
		a.Text("jupiter_get_quote", args{"inputMint": "sol", "outputMint": usdc, "amount": "1"}))
	assert.Equal(t, `[{"mint":"SOL","usd":147.478912345678901},{"mint":"`+usdc+`","note":"it has no reliable price"}]`,
		a.Text("jupiter_get_token_price", args{"mints": []string{"SOL", usdc}}))
	assert.Contains(t, a.Text("jupiter_get_sol_balance", nil), `"amount":"2","units":"2000000000"`)
	assert.Contains(t, a.Text("jupiter_get_token_balance", args{"mint": usdc, "owner": friend}), friend+`","amount":"7.5"`)
	a.Refuses("jupiter_get_quote", args{"inputMint": friend, "outputMint": usdc, "amount": "1"}, "Failed to get quotes")
}

func TestASwapIsBoundedByItsArguments(t *testing.T) {
	a, wallet := standIn(t, 150_000_000, nil)
	a.Call.Key = "call-1"
	a.Text(swap, selling(nil))
	a.Text(swap, selling(nil))
	a.Call.Key = "call-2"
	a.Text(swap, args{"inputMint": usdc, "outputMint": "SOL", "amount": "22.5", "minOutput": "0.1497"}) // which leaves 20 basis points

	assert.Equal(t, []chain.Offer{
		{Transaction: []byte("unsigned"), Spends: []chain.Balance{{Units: chain.SOL + maxFee}}, Receives: []chain.Balance{{Mint: usdc, Units: 149_250_000}}},
		{Transaction: []byte("unsigned"), Spends: []chain.Balance{{Units: maxFee}, {Mint: usdc, Units: 22_500_000}}, Receives: []chain.Balance{{Units: 149_700_000}}},
	}, wallet.Offers)
	assert.Equal(t, chain.SOL+maxFee, wallet.Intents[0].Reserved)
}

func TestAHostileAnswerIsNeverOffered(t *testing.T) {
	for want, lies := range map[string]args{
		"a different swap":    {"inAmount": "9000000000"},
		"with a different":    {"outputMint": friend},
		"less than minOutput": {"outAmount": "1", "otherAmountThreshold": "1"},
		"more slippage":       {"otherAmountThreshold": "0"},
		"cannot be read":      {"outAmount": "1.5e8"},
		"Insufficient funds":  {"transaction": "", "errorMessage": "Insufficient funds"},
		"another pays":        {"gasless": true},
	} {
		a, wallet := standIn(t, 150_000_000, lies)
		a.Refuses(swap, selling(nil), want)
		assert.Empty(t, wallet.Offers)
	}
}

func TestBadArgumentsAreRefusedBeforeApproval(t *testing.T) {
	a, _ := standIn(t, 1, nil)
	for want, changes := range map[string]args{
		"give 0 to 300": {"slippageBps": 301}, "slippageBps -1": {"slippageBps": -1}, "give its address": {"outputMint": "USDC"}, `mint ""`: {"inputMint": ""},
		"are the same": {"outputMint": sol}, "more than 0": {"amount": "0"}, "decimal places": {"amount": "0.0000000001"}, "write digits": {"amount": "-1"},
	} {
		_, err := a.Inspect(swap, selling(changes))
		assert.ErrorContains(t, err, want)
	}
	_, err := a.Inspect("jupiter_transfer_token", args{"to": friend, "amount": "50", "mint": "SOL"})
	assert.ErrorContains(t, err, "jupiter_transfer_sol")
	a.Refuses(swap, selling(args{"minOutput": "0"}), "minOutput")
}

func TestWhatMovesFundsSaysSo(t *testing.T) {
	a, wallet := standIn(t, 150_000_000, nil)
	for _, c := range []struct {
		tool     string
		args     args
		lamports uint64
	}{
		{"jupiter_transfer_sol", args{"to": friend, "amount": "0.25"}, 250_000_000},
		{"jupiter_transfer_token", args{"to": friend, "amount": "0.25", "mint": usdc}, 0},
		{swap, selling(nil), chain.SOL + maxFee},
		{swap, args{"inputMint": usdc, "outputMint": "SOL", "amount": "1", "minOutput": "0.1"}, 0},
	} {
		declared, err := a.Inspect(c.tool, c.args)
		require.NoError(t, err)
		assert.Equal(t, c.lamports, declared.Lamports)
		traits := a.Tools[c.tool].Spec().Traits
		assert.True(t, traits.Class == tool.Financial && traits.Idempotent && traits.NeedsApproval)
		a.Text(c.tool, c.args)
	}
	assert.Equal(t, []chain.Transfer{{To: friend, Units: 250_000_000}, {To: friend, Mint: usdc, Units: 250_000}}, wallet.Paid)
}
