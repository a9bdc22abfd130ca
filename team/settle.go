package team

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/store"
)

// Settle pays what a final payout still owes, from the agent's wallet and under its policy.
// One member's failure does not hold up the rest. Call it again after any error: nobody is paid twice.
func (d Desk) Settle(ctx context.Context, id string) (Payout, error) { return d.settle(ctx, id, false) }

// settle takes the policy to have counted the amounts already if they are reserved.
func (d Desk) settle(ctx context.Context, id string, reserved bool) (Payout, error) {
	s, c, err := d.read(ctx, id)
	switch {
	case err != nil:
		return Payout{}, err
	case c.Creator != d.actor:
		return Payout{}, ErrAuthorization.Because("only the creator of %q may settle it", c.ID)
	case c.Launch != nil:
		return Payout{}, ErrState.Because("%q was launched, so the chain has paid for its work", c.ID)
	case c.Payout == nil:
		return Payout{}, ErrState.Because("the payout of %q must be finalized first", c.ID)
	}
	wallet, err := need(s, chain.WalletToken, "chain")
	if err != nil {
		return Payout{}, err
	}
	var failures []error
	for i, share := range c.Payout.Members {
		if share.Settled || share.Amount == 0 {
			continue
		}
		// The key is the share's own, whoever asks and however often.
		in := chain.Intent{Scope: d.scope, Key: store.Space("").Key(name, c.ID, "pay", share.Member)}
		transfer := chain.Transfer{To: c.memberNamed(share.Member).Wallet, Mint: c.Payout.Mint, Units: share.Amount}
		in.Purpose = fmt.Sprintf("Pay %s to %s, as its share of the team contract %s.", spell(transfer.Units, transfer.Mint), transfer.To, c.ID)
		if reserved && transfer.Mint == "" {
			in.Reserved = share.Amount
		}
		if err := d.pay(ctx, &c, i, wallet, in, transfer); err != nil {
			failures = append(failures, fmt.Errorf("%q is still owed %s: %w", share.Member, spell(share.Amount, transfer.Mint), err))
		}
	}
	return *c.Payout, errors.Join(failures...)
}

// pay settles share i, and brings c up to date.
func (d Desk) pay(ctx context.Context, c *Contract, i int, wallet chain.Wallet, in chain.Intent, t chain.Transfer) (err error) {
	var receipt chain.Receipt
	switch t.To {
	case "":
		return ErrState.Because("the member must set a wallet")
	case wallet.Address():
	default:
		if receipt, err = wallet.Transfer(ctx, in, t); err != nil {
			return err
		}
	}
	paid, err := d.edit(ctx, c.ID, func(c *change) error {
		if share := &c.Payout.Members[i]; !share.Settled {
			share.Settled, share.Signature = true, receipt.Signature
			c.record(Event{Type: PayoutSettled, Member: share.Member, Detail: spell(t.Units, t.Mint) + ", " + cmp.Or(receipt.Signature, "kept by the payer")})
		}
		return nil
	})
	if err == nil {
		*c = paid
	}
	return err
}
