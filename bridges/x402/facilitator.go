package x402

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/agenc-go/agenc/bridges/internal/web"
	"github.com/agenc-go/agenc/core/chain"
)

const (
	facilitatorTime = 90 * time.Second // which outlasts a blockhash
	feePayerLife    = 5 * time.Minute
)

// facilitator verifies payments, signs for their fees and submits them.
type facilitator struct {
	url     string
	network string
	client  *http.Client

	mu     sync.Mutex
	payer  chain.Address
	learnt time.Time
}

// call takes a refusal that has the answer's shape for an answer, as facilitators give those with status 400 too.
func (f *facilitator) call(ctx context.Context, method, path string, body []byte, out any) error {
	response, err := web.Do(ctx, f.client, method, strings.TrimRight(f.url, "/")+path, nil, body)
	if err == nil && (response.Status != http.StatusOK && response.Status != http.StatusBadRequest || json.Unmarshal(response.Body, out) != nil) {
		err = fmt.Errorf("status %d: %.200q", response.Status, response.Body)
	}
	if err != nil {
		return fmt.Errorf("the facilitator's %s: %w", path, err)
	}
	return nil
}

func (f *facilitator) feePayer(ctx context.Context) (chain.Address, error) {
	f.mu.Lock()
	payer, learnt := f.payer, f.learnt
	f.mu.Unlock()
	if time.Since(learnt) < feePayerLife {
		return payer, nil
	}
	var supported struct{ Kinds []Offer }
	if err := f.call(ctx, http.MethodGet, "/supported", nil, &supported); err != nil {
		return "", err
	}
	for _, kind := range supported.Kinds {
		if kind.Scheme == exact && (kind.Network == f.network || kind.Network == networkIn(1, f.network)) && kind.Extra.FeePayer.Plausible() {
			f.mu.Lock()
			defer f.mu.Unlock()
			f.payer, f.learnt = kind.Extra.FeePayer, time.Now()
			return f.payer, nil
		}
	}
	return "", fmt.Errorf("the facilitator does not support the exact scheme on %s", f.network)
}

// order is what a facilitator is asked about: the buyer's payment, and our own terms.
type order struct {
	Version      int             `json:"x402Version"`
	Payment      payment         `json:"paymentPayload"`
	Requirements json.RawMessage `json:"paymentRequirements"`
}

// verify returns why a payment is not good, if it is not.
func (f *facilitator) verify(ctx context.Context, o order) (payer chain.Address, fault string, _ error) {
	var verdict struct {
		IsValid       bool
		InvalidReason string
		Payer         chain.Address
	}
	if err := f.call(ctx, http.MethodPost, "/verify", marshal(o), &verdict); err != nil || verdict.IsValid {
		return verdict.Payer, "", err
	}
	return "", "the payment is not valid: " + verdict.InvalidReason, nil
}

func (f *facilitator) settle(ctx context.Context, o order) (receipt Receipt, err error) {
	err = f.call(ctx, http.MethodPost, "/settle", marshal(o), &receipt)
	return receipt, err
}
