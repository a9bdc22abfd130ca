package x402

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/agenc-go/agenc/bridges/internal/web"
	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/store/stored"
)

const (
	mostOffers, longestMemo = 32, 256
	// owedFor is how long a payment that got no answer is shown again, instead of making another.
	owedFor = 24 * time.Hour
)

// ErrNoOffer means that nothing which the server takes may be paid. Nothing was signed.
var ErrNoOffer = errors.New("no offer can be taken")

// Request is an HTTP request that may be paid for.
type Request struct {
	URL string `json:"url"`
	// MaxPrice is an argument so that whoever approves the call sees it.
	MaxPrice    uint64        `json:"maxPrice,string" jsonschema:"the most to pay, in the token's base units"`
	Mint        chain.Address `json:"mint,omitempty" jsonschema:"the token to pay in, if several are allowed"`
	Method      string        `json:"method,omitempty" jsonschema:"GET by default, or POST with a body"`
	Body        string        `json:"body,omitempty"`
	ContentType string        `json:"contentType,omitempty" jsonschema:"JSON by default"`
	// Key makes it safe to fetch again: its payment is shown again, and no other is made. In a tool call, the call's key does.
	Key string `json:"-"`
}

// Response is the server's last. A redirect is not followed.
type Response struct {
	Status  int
	Header  http.Header
	Body    []byte
	Payment *Payment // nil if it was free
}

// Fetch makes a request and, if the answer is 402, pays and repeats it once. After [chain.ErrOutcomeUnknown], or a
// server's error, fetching the same again shows the same payment for as long as that has not failed.
func (b *Buyer) Fetch(ctx context.Context, r Request) (Response, error) {
	s, err := b.live.Get(name)
	if err != nil {
		return Response{}, err
	}
	f, err := s.prepare(ctx, r)
	if err != nil {
		return Response{}, err
	}
	switch earlier, ref, err := f.earlier(ctx); {
	case err != nil:
		return Response{}, err
	case earlier.Header != nil:
		return f.present(ctx, ref, earlier.Header)
	}
	first, err := f.send(ctx, nil)
	if err != nil || first.Status != http.StatusPaymentRequired {
		return first, f.explain(err)
	}
	header, err := f.pay(ctx, first)
	if err != nil {
		return Response{}, err
	}
	return f.present(ctx, f.ref, header)
}

// Offers returns what a GET of the URL would cost, and pays nothing. One that is free has none.
func (b *Buyer) Offers(ctx context.Context, url string) ([]Offer, error) {
	s, err := b.live.Get(name)
	if err != nil {
		return nil, err
	}
	f, err := s.prepare(ctx, Request{URL: url})
	if err != nil {
		return nil, err
	}
	first, err := f.send(ctx, nil)
	if err != nil || first.Status != http.StatusPaymentRequired {
		return []Offer{}, err
	}
	c, err := readChallenge(first.Header, first.Body)
	return c.offers(), err
}

func (c challenge) offers() []Offer {
	offers := make([]Offer, min(len(c.Accepts), mostOffers))
	for i := range offers {
		offers[i] = c.offer(i)
	}
	return offers
}

// fetch is one Request on its way.
type fetch struct {
	*buyer
	Request
	target *url.URL
	client *http.Client
	in     chain.Intent
	ref    reference
}

// allow returns a URL whose host the operator has listed, and whether by its full name.
func (c Config) allow(raw string) (target *url.URL, named bool, _ error) {
	target, err := web.Parse(raw)
	if err != nil {
		return nil, false, err
	}
	host, listed := strings.ToLower(target.Hostname()), false
	for _, pattern := range c.Hosts {
		matches, _ := path.Match(strings.ToLower(pattern), host) // the patterns have been checked
		listed, named = listed || matches, named || matches && strings.EqualFold(pattern, host) && !strings.Contains(host, "*")
	}
	if !listed {
		return nil, false, fmt.Errorf("%s is not among the hosts that the operator lets the agent pay", host)
	}
	return target, named, nil
}

func (b *buyer) prepare(ctx context.Context, r Request) (*fetch, error) {
	target, named, err := b.cfg.allow(r.URL)
	if err != nil {
		return nil, err
	}
	if r.Method = strings.ToUpper(strings.TrimSpace(r.Method)); r.Method == "" && r.Body != "" {
		r.Method = http.MethodPost
	}
	r.Method = cmp.Or(r.Method, http.MethodGet)
	f := &fetch{buyer: b, Request: r, target: target, client: web.Client(b.cfg.Timeout, !named, nil)}
	f.in, f.ref = intentOf(ctx, r.Key, r)
	return f, nil
}

func (f *fetch) send(ctx context.Context, paying http.Header) (Response, error) {
	header := http.Header{}
	if maps.Copy(header, paying); f.ContentType != "" {
		header.Set("Content-Type", f.ContentType)
	}
	response, err := web.Do(ctx, f.client, f.Method, f.target.String(), header, []byte(f.Body))
	return Response{Status: response.Status, Header: response.Header, Body: response.Body}, err
}

// explain says of an unpaid request that failed whether it may have had its effect.
func (f *fetch) explain(err error) error {
	if err == nil || errors.Is(err, web.ErrNotSent) || f.Method == http.MethodGet || f.Method == http.MethodHead {
		return err
	}
	return fmt.Errorf("%w: nothing was paid, but the request may have arrived: %w", chain.ErrOutcomeUnknown, err)
}

// shown leaves out the parts of the URL that may hold a credential.
func (f *fetch) shown() string {
	return (&url.URL{Scheme: f.target.Scheme, Host: f.target.Host, Path: f.target.Path}).String()
}

// owedKey is where a payment for this same request is noted, until the server has answered it.
func (f *fetch) owedKey() string {
	return f.space.Key("owed", f.ref.Tenant, chain.HashOf(fmt.Appendf(nil, "%q", []string{f.in.Caller.ID, f.Method, f.target.String(), f.Body})).String())
}

// earlier returns a payment that has been made for this key or this request, and has not failed.
func (f *fetch) earlier(ctx context.Context) (entry, reference, error) {
	switch e, err := f.trace(ctx, f.ref); {
	case err == nil && e.Header != nil && e.URL != f.shown():
		return e, f.ref, fmt.Errorf("%w: it belongs to a payment for %s", chain.ErrKeyReused, e.URL)
	case err != nil || e.Header != nil:
		return e, f.ref, err
	}
	owed, err := stored.Get[reference](ctx, f.store, f.owedKey())
	if err != nil || !owed.Exists() {
		return entry{}, f.ref, err
	}
	e, err := f.trace(ctx, owed.Value)
	return e, owed.Value, err
}

// choose returns the cheapest offer that may be taken, with its price.
func (f *fetch) choose(ctx context.Context, c challenge) (chosen int, price uint64, _ error) {
	network, err := f.cheques.Network(ctx)
	if err != nil {
		return 0, 0, err
	}
	mint := f.Mint
	if allowed := slices.Sorted(maps.Keys(f.cfg.Tokens)); mint == "" && len(allowed) > 1 {
		return 0, 0, fmt.Errorf("%w: a price is in one token, so name the mint: one of %v", ErrNoOffer, allowed)
	}
	var passed []string
	for i, o := range c.offers() {
		units, bad := strconv.ParseUint(o.Amount, 10, 64)
		_, allowed := f.cfg.Tokens[o.Asset]
		why := ""
		switch {
		case o.Scheme != exact:
			why = "only the exact scheme is paid"
		case o.Network != networkIn(c.Version, network):
			why = "our network is " + network
		case !allowed || mint != "" && mint != o.Asset:
			why = "that token is not allowed"
		case bad != nil || units == 0 || !o.PayTo.Plausible() || !o.Extra.FeePayer.Plausible() || len(o.Extra.Memo) > longestMemo:
			why = "its amount, payee, fee payer or memo is not valid"
		case units > f.MaxPrice:
			why = fmt.Sprintf("the most to pay is %d", f.MaxPrice)
		case price == 0 || units < price:
			chosen, price = i, units
		}
		passed = append(passed, fmt.Sprintf("%.30q of %.50q on %.50q (%s)", o.Amount, o.Asset, o.Network, why))
	}
	if price == 0 {
		return 0, 0, fmt.Errorf("%w, and nothing was paid. The server takes: %s", ErrNoOffer, cmp.Or(strings.Join(passed, "; "), "nothing"))
	}
	return chosen, price, nil
}

// pay returns the header that pays, once the ledger has it.
func (f *fetch) pay(ctx context.Context, first Response) (http.Header, error) {
	c, err := readChallenge(first.Header, first.Body)
	if err != nil {
		return nil, err
	}
	chosen, price, err := f.choose(ctx, c)
	if err != nil {
		return nil, err
	}
	offer := c.offer(chosen)
	e, err := f.open(ctx, f.ref, Payment{
		Caller: f.in.Caller.ID, URL: f.shown(), Payee: offer.PayTo, Mint: offer.Asset, Units: price, Memo: cmp.Or(offer.Extra.Memo, randomMemo()),
	}, f.cfg.Tokens[offer.Asset])
	if err != nil {
		return nil, err
	}
	f.in.Purpose = fmt.Sprintf("Pay %d units of the token %s to %s, for a resource at %s.", price, offer.Asset, offer.PayTo, f.target.Hostname())
	cheque, err := f.cheques.Draw(ctx, f.in, chain.Transfer{To: offer.PayTo, Mint: offer.Asset, Units: price, Memo: e.Memo}, offer.Extra.FeePayer)
	if err != nil {
		if errors.Is(err, chain.ErrKeyReused) { // a cheque that a crash left stands, though it never left
			return nil, err
		}
		_, unrecorded := f.conclude(ctx, f.ref, chain.Receipt{}, err)
		return nil, errors.Join(err, unrecorded)
	}
	e, err = f.edit(ctx, f.ref, func(e *entry) {
		if e.State == Unknown {
			e.Signed, e.Header = true, c.paying(chosen, cheque)
		}
	})
	if err == nil && e.Header == nil {
		err = errors.New("signing took so long that the payment was given up, and it has not left")
	}
	return e.Header, err
}

func randomMemo() string {
	var nonce [16]byte
	_, _ = rand.Read(nonce[:]) // it never fails
	return hex.EncodeToString(nonce[:])
}

// present repeats the request with its payment.
func (f *fetch) present(ctx context.Context, ref reference, header http.Header) (Response, error) {
	response, failure := f.send(ctx, header)
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), f.cfg.Timeout)
	defer cancel()
	e, err := f.trace(ctx, ref)
	response.Payment = &e.Payment
	answered := failure == nil && response.Status < http.StatusInternalServerError && response.Status != http.StatusConflict &&
		(response.Status != http.StatusPaymentRequired || e.State != Unknown) // a refusal does not void it
	err = errors.Join(err, stored.Update(ctx, f.store, func(batch *store.Batch) error {
		switch owed, err := stored.Get[reference](ctx, f.store, f.owedKey()); {
		case err != nil:
			return err
		case !answered:
			owed.Value = ref
			return owed.PutFor(batch, owedFor)
		case owed.Value == ref:
			owed.Delete(batch)
		}
		return nil
	}))
	switch {
	case failure != nil:
		return response, fmt.Errorf("%w: the payment is %s, and its answer was lost: %w", chain.ErrOutcomeUnknown, e.State, failure)
	case response.Status == http.StatusPaymentRequired:
		c, _ := readChallenge(response.Header, response.Body) // for its reason, if it gives one
		return response, fmt.Errorf("the server does not take the payment (%.200q), whose state on the chain is %s", c.Error, e.State)
	case err != nil:
		return response, fmt.Errorf("%w: recording the payment: %w", chain.ErrOutcomeUnknown, err)
	}
	return response, nil
}
