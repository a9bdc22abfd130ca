package x402

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"strconv"
	"strings"

	"github.com/felixge/httpsnoop"

	"github.com/agenc-go/agenc/bridges/internal/web"
	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/secret"
	"github.com/agenc-go/agenc/core/store"
)

// Terms say how a seller is paid.
type Terms struct {
	// Facilitator is the URL of the service that verifies and settles, and Token a bearer token for it.
	Facilitator string       `json:"facilitator" validate:"required,http_url"`
	Token       secret.Value `json:"token"`
	// Network is "mainnet", "devnet", or a cluster's name in CAIP-2.
	Network string        `json:"network" validate:"required"`
	Mint    chain.Address `json:"mint" validate:"required"`
	// PayTo is a wallet that has an account for the Mint.
	PayTo chain.Address `json:"payTo" validate:"required"`
}

// Validate checks the addresses.
func (t Terms) Validate() error {
	_, err := web.Parse(t.Facilitator)
	if !t.Mint.Plausible() || !t.PayTo.Plausible() {
		err = errors.Join(err, errors.New("mint and payTo must be addresses"))
	}
	if !strings.HasPrefix(t.network(), "solana:") {
		err = errors.Join(err, fmt.Errorf("the network %q must be mainnet, devnet, or solana: and the start of a genesis hash", t.Network))
	}
	return err
}

func (t Terms) network() string {
	return cmp.Or(map[string]string{"mainnet": Mainnet, "devnet": Devnet}[t.Network], t.Network)
}

// Paywall charges for HTTP requests, in both versions of the protocol. It needs no agent and no key.
type Paywall struct {
	// Logger, if set before it serves, is told of the failures of the facilitator and the Store.
	Logger *slog.Logger

	terms       Terms
	facilitator *facilitator
	sales       sales
}

// OpenPaywall keeps the payments that it has taken in db, so that each buys one request, on whichever replica.
func OpenPaywall(db store.Store, terms Terms) (*Paywall, error) {
	if err := terms.Validate(); err != nil {
		return nil, err
	}
	client := web.Client(facilitatorTime, false, web.Bearer(terms.Token))
	return &Paywall{
		Logger: slog.New(slog.DiscardHandler), terms: terms, sales: sales{db, store.Space("").Sub("x402-sales")},
		facilitator: &facilitator{url: terms.Facilitator, network: terms.network(), client: client},
	}, nil
}

type receiptKey struct{}

// ReceiptFrom returns the payment for the request that ctx belongs to, with its Payer.
func ReceiptFrom(ctx context.Context) (Receipt, bool) {
	receipt, paid := ctx.Value(receiptKey{}).(Receipt)
	return receipt, paid
}

// Charge settles a payment before next is called, so no work is done unpaid. The request's Idempotency-Key is then the payment's own.
//
// If next answers with a server's error, or the buyer has gone, the same request may be repeated with the same
// payment: three times, or any number after status 503, which is the way to say "not yet".
func (p *Paywall) Charge(units uint64, description string, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		feePayer, err := p.facilitator.feePayer(r.Context())
		v := visit{p, w, r, description, Offer{exact, p.terms.network(), strconv.FormatUint(units, 10), p.terms.Mint, p.terms.PayTo, 60, Extra{FeePayer: feePayer}}}
		if err == nil {
			err = v.serve(next)
		}
		if err != nil {
			p.Logger.WarnContext(r.Context(), "a payment could not be taken", "error", err)
			http.Error(w, "The payment cannot be taken now. Repeat this request as it is.", http.StatusBadGateway)
		}
	})
}

// visit is one request at a paywall.
type visit struct {
	*Paywall
	w           http.ResponseWriter
	r           *http.Request
	description string
	offer       Offer
}

func (v visit) resource() resource {
	scheme := "http://"
	if v.r.TLS != nil {
		scheme = "https://"
	}
	return resource{scheme + v.r.Host + cmp.Or(v.r.RequestURI, v.r.URL.RequestURI()), v.description}
}

func (v visit) requirements(version int) json.RawMessage {
	if version == 2 {
		return marshal(v.offer)
	}
	old := oldOffer{Offer: v.offer, Amount: v.offer.Amount, Resource: v.resource().URL, Description: v.description}
	old.Offer.Amount, old.Network = "", networkIn(1, old.Network)
	return marshal(old)
}

// demand answers in version 2 by its header, and in version 1 by its body.
func (v visit) demand(why string) {
	v.w.Header().Set(requiredHeader, encodeHeader(challenge{2, why, marshal(v.resource()), []json.RawMessage{v.requirements(2)}}))
	v.w.Header().Set("Content-Type", "application/json")
	v.w.WriteHeader(http.StatusPaymentRequired)
	_, _ = v.w.Write(marshal(challenge{1, why, nil, []json.RawMessage{v.requirements(1)}})) // a client that has gone needs no answer
}

// order returns why the request holds no payment, if it does not.
func (v visit) order() (o order, fault string) {
	o.Version = 2
	if v.r.Header.Get(headers[2].payment) == "" {
		o.Version = 1
	}
	text := v.r.Header.Get(headers[o.Version].payment)
	switch {
	case text == "":
		return o, "this resource must be paid for"
	case decodeHeader(text, &o.Payment) != nil || o.Payment.Version != o.Version || saleID(o.Payment.Payload.Transaction) == "":
		return o, "the payment's header is malformed"
	}
	o.Requirements = v.requirements(o.Version)
	return o, ""
}

func (v visit) serve(next http.Handler) error {
	o, fault := v.order()
	if fault != "" {
		v.demand(fault)
		return nil
	}
	body, err := io.ReadAll(http.MaxBytesReader(v.w, v.r.Body, web.Largest))
	if err != nil {
		http.Error(v.w, "The body is too large, or was cut short. Nothing was charged.", http.StatusRequestEntityTooLarge)
		return nil //nolint:nilerr // it has been answered
	}
	ctx, id := v.r.Context(), saleID(o.Payment.Payload.Transaction)
	sold, fault, err := v.take(ctx, id, o, chain.HashOf(fmt.Appendf(nil, "%s %q %s %s", v.r.Method, v.resource().URL, v.offer.Amount, body)))
	switch {
	case errors.Is(err, errInHand):
		http.Error(v.w, "A request with this payment is being served.", http.StatusConflict)
		return nil
	case err != nil:
		return err
	case fault != "":
		v.demand(fault)
		return nil
	}
	v.w.Header().Set(headers[o.Version].receipt, encodeHeader(sold.Receipt))
	paid := v.r.Clone(context.WithValue(ctx, receiptKey{}, sold.Receipt))
	paid.Body = io.NopCloser(bytes.NewReader(body))
	paid.Header.Set("Idempotency-Key", id)
	status := http.StatusInternalServerError // if next panics
	defer func() {
		if err := v.sales.release(ctx, id, func(s *sale) {
			if s.Served = status < http.StatusInternalServerError && ctx.Err() == nil; status != http.StatusServiceUnavailable {
				s.Tries++
			}
		}); err != nil {
			v.Logger.WarnContext(ctx, "a sale was not recorded as served", "error", err)
		}
	}()
	status = httpsnoop.CaptureMetrics(next, v.w, paid).Code
	return nil
}

// take returns a sale that is paid and in our hands, or why the payment buys nothing.
func (v visit) take(ctx context.Context, id string, o order, request chain.Hash) (s sale, fault string, err error) {
	known, err := v.sales.get(ctx, id)
	switch s = known.Value; {
	case err != nil:
		return s, "", err
	case known.Exists() && (s.Request != request || s.Served || s.Tries > mostRepeats):
		return s, "this payment has been used", nil
	case !known.Exists():
		s = sale{Request: request, Resource: v.r.URL.Path, Amount: v.offer.Amount}
		if s.Receipt.Payer, fault, err = v.facilitator.verify(ctx, o); fault != "" || err != nil {
			return s, fault, err
		}
	}
	if err := v.sales.hold(ctx, known, s); err != nil || s.Receipt.Success {
		return s, "", err
	}
	receipt, err := v.facilitator.settle(context.WithoutCancel(ctx), o) // a buyer that leaves must not leave it unrecorded
	if receipt.Payer = cmp.Or(receipt.Payer, s.Receipt.Payer); err == nil && receipt.Success {
		s.Receipt = receipt
		return s, "", v.sales.record(ctx, id, receipt)
	}
	return s, "the payment was not settled: " + receipt.ErrorReason, errors.Join(err, v.sales.release(ctx, id, func(*sale) {}))
}
