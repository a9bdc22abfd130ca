package bridgetest

import (
	"encoding/base64"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/gagliardetto/solana-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/bridges/x402"
	"github.com/agenc-go/agenc/core/module"
	"github.com/agenc-go/agenc/core/store/memstore"
	"github.com/agenc-go/agenc/protocol/wallet"
	agenc "github.com/agenc-go/agenc/runtime"
)

// official starts the x402 package's own facilitator, with a seller beside it.
func (b *bazaar) official() x402.Terms {
	url := serving(b.T, outside(b.T, "x402_peer.py", "serve", b.rpc, b.feePayer.String(), usdc.String(), b.payee.PublicKey().String()))
	return x402.Terms{Facilitator: url, Network: "devnet", Mint: wallet.Address(usdc), PayTo: wallet.Address(b.payee.PublicKey())}
}

func TestTheOfficialX402PackageAndOursPayEachOther(t *testing.T) {
	b := newBazaar(t)
	terms := b.official()
	b.start()
	for _, path := range []string{"/v1", "/v2"} {
		response := must(b.fetch(terms.Facilitator + path))
		assert.Contains(t, string(response.Body), `"transaction":"`+response.Payment.Signature+`"`)
	}
	assert.EqualValues(t, 3000, b.earned())

	shop := newSite(t, func() []module.Module {
		return []module.Module{x402.NewSeller(x402.Sales{Terms: terms, Tools: map[string]uint64{"look_up": 70}})}
	}).start()
	customer := solana.NewWallet().PrivateKey
	b.give(customer.PublicKey(), 1000)
	for _, version := range []string{"1", "2"} {
		assert.Equal(t, []string{"7 has shipped True True"}, outputOf(t, outside(t, "x402_peer.py", "buy", b.rpc, customer.String(), shop.url+"/x402/tools/look_up", version)))
	}
	assert.EqualValues(t, 3140, b.earned())
	assert.Contains(t, shop.panel("x402-sales"), customer.PublicKey().String())
}

func TestAnAgentSellsAnswersAndToolsThatWaitForApproval(t *testing.T) {
	b := newBazaar(t)
	sales := x402.Sales{Terms: b.official(), Ask: 100, Tools: map[string]uint64{"refund": 20}}
	shop := newSite(t, func() []module.Module { return []module.Module{x402.NewSeller(sales)} }).start()
	b.start()
	buy := func(path, body string) x402.Response {
		return must(b.buyer.Fetch(t.Context(), x402.Request{URL: shop.url + "/x402/" + path, Body: body, MaxPrice: 100}))
	}
	assert.Equal(t, http.StatusBadRequest, buy("tools/refund", `{"order":7}`).Status)
	assert.Equal(t, http.StatusNotFound, buy("tools/look_up", `{"order":"7"}`).Status)
	assert.Zero(t, b.earned())
	assert.Contains(t, string(buy("ask", `{"message":"Hello."}`).Body), "I heard: Hello.")
	assert.Empty(t, shop.model.Requests()[0].Tools)

	for range 5 {
		assert.Equal(t, http.StatusServiceUnavailable, buy("tools/refund", `{"order":"7"}`).Status)
	}
	for a := range shop.Tenant("x402").Approvals(t.Context()) {
		assert.Equal(t, "x402:"+b.key.PublicKey().String(), a.Caller.ID)
		must(shop.Tenant("x402").Decide(t.Context(), a.ID, agenc.Approve("reviewer")))
	}
	assert.Contains(t, string(buy("tools/refund", `{"order":"7"}`).Body), "7 is refunded")
	assert.EqualValues(t, 1, shop.refunds.Load())
	assert.EqualValues(t, 120, b.earned())
}

func TestAPaywallServesOneRequestForOnePayment(t *testing.T) {
	b := newBazaar(t)
	paywall := must(x402.OpenPaywall(memstore.New(), b.official()))
	var served atomic.Int32
	charging := paywall.Charge(40, "A report.", http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		receipt, _ := x402.ReceiptFrom(r.Context())
		assert.Equal(t, wallet.Address(b.key.PublicKey()), receipt.Payer)
		served.Add(1)
	}))
	stolen := make(chan string, 1)
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if payment := r.Header.Get("Payment-Signature"); payment != "" && r.Header.Get("Replay") == "" {
			stolen <- payment
			return
		}
		charging.ServeHTTP(w, r)
	}))
	defer front.Close()
	b.start()
	must(b.fetch(front.URL))
	payment := <-stolen
	replay := func(payment string) int {
		return request(t, http.MethodGet, front.URL, "", "Payment-Signature", payment, "Replay", "yes").status
	}
	tampered := func(at int) string {
		var p map[string]json.RawMessage
		var payload struct {
			Transaction []byte `json:"transaction"`
		}
		require.NoError(t, json.Unmarshal(must(base64.StdEncoding.DecodeString(payment)), &p))
		require.NoError(t, json.Unmarshal(p["payload"], &payload))
		payload.Transaction[at]++
		p["payload"] = must(json.Marshal(payload))
		return base64.StdEncoding.EncodeToString(must(json.Marshal(p)))
	}
	for _, bad := range []string{"!", "e30=", tampered(70)} { // the last is not the buyer's signature
		assert.Equal(t, http.StatusPaymentRequired, replay(bad))
	}
	assert.Zero(t, served.Load())

	var racing sync.WaitGroup
	for range 8 {
		racing.Go(func() {
			assert.Contains(t, []int{http.StatusOK, http.StatusPaymentRequired, http.StatusConflict}, replay(payment))
		})
	}
	racing.Wait()
	assert.Equal(t, http.StatusPaymentRequired, replay(tampered(1)), "the place of the fee payer's signature is no part of a payment")
	assert.EqualValues(t, 1, served.Load())
	assert.EqualValues(t, 40, b.earned())
}
