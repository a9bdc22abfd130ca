package x402

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/agenc-go/agenc/core/chain"
)

// Direct is a payment in SOL, outside any HTTP exchange.
type Direct struct {
	To       chain.Address `json:"to"`
	Lamports uint64        `json:"lamports,string"`
	Memo     string        `json:"memo,omitempty" jsonschema:"public, and at most 256 bytes"`
	// Key makes it safe to pay again. In a tool call, the call's key does.
	Key string `json:"-"`
}

// Pay returns once the payment is confirmed. After [chain.ErrOutcomeUnknown], pay again with the same key.
func (b *Buyer) Pay(ctx context.Context, d Direct) (Payment, error) { return b.pay(ctx, d, 0) }

func (b *Buyer) pay(ctx context.Context, d Direct, reserved uint64) (Payment, error) {
	s, err := b.live.Get(name)
	if d.To = chain.Address(strings.TrimSpace(string(d.To))); err == nil && (!d.To.Plausible() || d.Lamports == 0 || len(d.Memo) > longestMemo) {
		err = fmt.Errorf("%w payment: it needs an address, an amount above 0, and a memo of at most %d bytes", chain.ErrInvalid, longestMemo)
	}
	if err != nil {
		return Payment{}, err
	}
	in, ref := intentOf(ctx, d.Key, d)
	in.Reserved, in.Purpose = reserved, fmt.Sprintf("Pay %s SOL to %s.", chain.FormatAmount(d.Lamports, chain.SOLDecimals), d.To)
	e, err := s.open(ctx, ref, Payment{Caller: in.Caller.ID, Payee: d.To, Units: d.Lamports, Memo: d.Memo}, s.cfg.SOL)
	if err != nil || e.State == Settled {
		return e.Payment, err
	}
	receipt, failure := s.wallet.Transfer(ctx, in, chain.Transfer{To: d.To, Units: d.Lamports, Memo: e.Memo})
	if e, err = s.conclude(ctx, ref, receipt, failure); err != nil {
		err = fmt.Errorf("%w: recording the payment: %w", chain.ErrOutcomeUnknown, err)
	}
	return e.Payment, errors.Join(failure, err)
}
