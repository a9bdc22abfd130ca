package bridgetest

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/gagliardetto/solana-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/bridges/x402"
	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/module"
	"github.com/agenc-go/agenc/policy"
	"github.com/agenc-go/agenc/protocol/wallet"
	agenc "github.com/agenc-go/agenc/runtime"
)

func (b *bazaar) fetch(url string) (x402.Response, error) {
	return b.buyer.Fetch(b.Context(), x402.Request{URL: url, MaxPrice: 1_000_000})
}

func TestOnePaymentBuysAResourceInBothVersions(t *testing.T) {
	b := newBazaar(t)
	b.start()
	_, old := b.stall(1, func(s *stall) { s.memo = strings.Repeat("é", 128) })
	response := must(b.fetch(old))
	assert.Equal(t, "The report.", string(response.Body))
	assert.Equal(t, x402.Settled, response.Payment.State)
	assert.EqualValues(t, 1500, b.earned())

	_, url := b.stall(2, nil)
	assert.Equal(t, "1500", must(b.buyer.Offers(t.Context(), url))[1].Amount)
	var paused *agenc.PausedError
	require.ErrorAs(t, failure(b.Agent.Run(t.Context(), `call x402_fetch {"url":"`+url+`","maxPrice":"1500"}`)), &paused)
	assert.EqualValues(t, 1, b.key.signatures.Load())
	res := must(must(b.Decide(t.Context(), paused.Approvals[0].ID, agenc.Approve("reviewer"))).Wait(t.Context()))
	assert.Contains(t, res.Text, "is settled.\n\nThe report.")
	assert.EqualValues(t, 3000, b.earned())
	assert.Zero(t, b.svm.Lamports(b.key.PublicKey()), "the buyer needs no SOL")
	assert.Contains(t, b.panel("x402"), response.Payment.Signature)
	assert.NotContains(t, b.panel("x402"), "private")
	for _, token := range []string{tokenFor("bob"), tokenFor("acme/op", "admin")} {
		assert.NotContains(t, request(t, http.MethodGet, b.url+"/v1/panels/x402", "", "Authorization", "Bearer "+token).body, "settled")
	}
}

func TestWhatMayNotBePaidIsNotSigned(t *testing.T) {
	b := newBazaar(t)
	b.start()
	for words, adjust := range map[string]func(*stall){
		"one payment may be 2000":    func(s *stall) { s.price = 2001 },
		"our network is":             func(s *stall) { s.network = x402.Mainnet },
		"that token is not allowed":  func(s *stall) { s.mint = solana.WrappedSol.String() },
		"only the exact scheme":      func(s *stall) { s.scheme = "upto" },
		"fee payer or memo is not":   func(s *stall) { s.price = 0 },
		"the most to pay is 1000000": func(s *stall) { s.price = 1_000_001 },
	} {
		_, url := b.stall(2, adjust)
		assert.ErrorContains(t, failure(b.fetch(url)), words)
	}
	_, url := b.stall(2, nil)
	assert.ErrorContains(t, failure(b.fetch(strings.Replace(url, "127.0.0.1", "localhost", 1))), "not among the hosts")
	b.give(b.key.PublicKey(), 1499)
	assert.ErrorIs(t, failure(b.fetch(url)), chain.ErrFunds)

	b.give(b.key.PublicKey(), 1_000_000)
	b.cfg.Hosts = []string{"127.0.0.*"}
	b.start()
	assert.ErrorContains(t, failure(b.fetch(url)), "loopback")
	b.cfg.Hosts = []string{"127.0.0.1"}
	b.more = append(b.more, func() module.Module {
		return policy.New(must(policy.Parse([]byte("actions: {deny: ['tx_submission:*']}"))))
	})
	b.start()
	assert.ErrorContains(t, failure(b.fetch(url)), "action_denied")
	assert.Zero(t, b.key.signatures.Load())
	assert.Equal(t, []x402.State{x402.Failed, x402.Failed}, b.states())
}

func TestConcurrentPaymentsShareADailyCapThatOutlivesARestart(t *testing.T) {
	b := newBazaar(t)
	b.start()
	_, url := b.stall(2, func(s *stall) { s.memo = "the same for all" })
	var paying sync.WaitGroup
	for range 10 {
		paying.Go(func() {
			if _, err := b.fetch(url); err != nil {
				assert.ErrorIs(t, err, chain.ErrOverCap)
			}
		})
	}
	paying.Wait()
	b.start()
	assert.ErrorContains(t, failure(b.fetch(url)), "500 is left of the day's 5000")
	assert.EqualValues(t, 4500, b.earned())
	assert.EqualValues(t, 3, b.key.signatures.Load())
}

func TestASellerThatSettlesAndHangsUpIsPaidOnce(t *testing.T) {
	b := newBazaar(t)
	b.start()
	var visits atomic.Int32
	_, url := b.stall(2, func(s *stall) {
		s.after = func(w http.ResponseWriter, _ *http.Request) {
			if visits.Add(1) == 1 {
				panic(http.ErrAbortHandler)
			}
			w.WriteHeader(http.StatusOK)
		}
	})
	require.ErrorIs(t, failure(b.fetch(url)), chain.ErrOutcomeUnknown)
	b.start()
	assert.Equal(t, []x402.State{x402.Settled}, b.states())
	assert.Equal(t, http.StatusOK, must(b.fetch(url)).Status)
	assert.EqualValues(t, 1500, b.earned())
	assert.EqualValues(t, 1, b.key.signatures.Load())

	must(b.fetch(url)) // which, once the first has been answered, is a new purchase
	assert.EqualValues(t, 3000, b.earned())
}

func TestAPaymentThatIsHeldBackCountsUntilItExpires(t *testing.T) {
	b := newBazaar(t)
	b.cfg.Tokens[wallet.Address(usdc)] = x402.Cap{PerPayment: 2000, PerDay: 2000}
	b.start()
	hoarder, url := b.stall(2, func(s *stall) {
		s.hoard, s.after = true, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusPaymentRequired) }
	})
	_, honest := b.stall(2, nil)
	for range 3 {
		assert.ErrorContains(t, failure(b.fetch(url)), "state on the chain is unknown")
	}
	assert.Equal(t, []int32{3, 1}, []int32{hoarder.payments.Load(), b.key.signatures.Load()})
	b.start()
	assert.ErrorIs(t, failure(b.fetch(honest)), chain.ErrOverCap)

	b.svm.Expire()
	require.Eventually(t, func() bool { return b.states()[0] == x402.Failed }, patience, tick)
	must(b.fetch(honest))
	assert.EqualValues(t, 1500, b.earned())
}

func TestAPaymentFollowsNoRedirect(t *testing.T) {
	b := newBazaar(t)
	b.start()
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") }))
	defer elsewhere.Close()
	_, url := b.stall(2, func(s *stall) { s.after = http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect).ServeHTTP })
	assert.Equal(t, http.StatusTemporaryRedirect, must(b.fetch(url)).Status)
}

func TestADirectPaymentIsCappedAndMadeOnce(t *testing.T) {
	b := newBazaar(t)
	b.svm.Fund(b.key.PublicKey(), 5*chain.SOL)
	b.start()
	direct := x402.Direct{To: wallet.Address(b.payee.PublicKey()), Lamports: chain.SOL + 1, Memo: "Rent.", Key: "rent"}
	assert.ErrorIs(t, failure(b.buyer.Pay(t.Context(), direct)), chain.ErrOverCap)
	direct.Lamports = 600_000_000
	paid := must(b.buyer.Pay(t.Context(), direct))
	b.start()
	assert.Equal(t, paid, must(b.buyer.Pay(t.Context(), direct)))
	assert.NotEmpty(t, paid.Signature)
	direct.Key = "more"
	assert.ErrorIs(t, failure(b.buyer.Pay(t.Context(), direct)), chain.ErrOverCap)
	assert.EqualValues(t, 600_000_000, b.svm.Lamports(b.payee.PublicKey()))
}
