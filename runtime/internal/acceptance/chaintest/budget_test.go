package chaintest

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/policy"
	"github.com/agenc-go/agenc/protocol"
	"github.com/agenc-go/agenc/protocol/wallet"
	agenc "github.com/agenc-go/agenc/runtime"
)

// lossy drops what is sent to the chain while it is told to.
type lossy struct {
	http.RoundTripper
	until time.Time
}

func (l lossy) RoundTrip(r *http.Request) (*http.Response, error) {
	body, err := io.ReadAll(r.Body)
	if err != nil || bytes.Contains(body, []byte("sendTransaction")) && time.Now().Before(l.until) {
		return nil, io.ErrUnexpectedEOF
	}
	r = r.Clone(r.Context())
	r.Body = io.NopCloser(bytes.NewReader(body))
	return l.RoundTripper.RoundTrip(r)
}

func TestTheBudgetCountsAToolsPaymentOnceThoughItIsSignedAgain(t *testing.T) {
	for _, byTool := range []bool{true, false} {
		t.Run(fmt.Sprint("by a tool: ", byTool), func(t *testing.T) {
			inWorld(t, func(t *testing.T, w *world) {
				signer, to := &watched{Key: w.newKey()}, wallet.NewKey().PublicKey()
				cfg := w.config(signer)
				cfg.RPC.HTTPClient.Transport = lossy{cfg.RPC.HTTPClient.Transport, time.Now().Add(70 * time.Second)} // which outlasts a blockhash
				on := protocol.New(cfg)
				agent := w.build(builder(pay(to, "0.06"), done).Use(on, policy.New(policy.Funds(policy.SOL/10, policy.PerDay))).Allow("wallet_transfer"))
				transfer := func(hundredths uint64) error {
					_, err := on.Chain().Wallet.Transfer(w.ctx, fresh(), chain.Transfer{To: wallet.Address(to), Units: hundredths * chain.SOL / 100})
					return err
				}
				if byTool {
					_, err := agent.Run(w.ctx, "Pay.")
					require.NoError(t, err)
				} else {
					require.NoError(t, transfer(6))
				}
				assert.EqualValues(t, 2, signer.signed.Load())
				require.NoError(t, transfer(3))
				require.ErrorIs(t, transfer(3), agenc.ErrOverBudget)
				assert.Equal(t, 9*chain.SOL/100, w.Balance(to))
			})
		})
	}
}
