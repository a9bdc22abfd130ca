package send

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/protocol/internal/rpcpool"
	"github.com/agenc-go/agenc/protocol/wallet"
)

// mostSimulations is how often a transaction is simulated in the hope that its wallet holds still.
const mostSimulations = 5

// options are those of the requests that a Sender makes.
type options struct {
	Encoding                 string   `json:"encoding,omitempty"`
	Commitment               string   `json:"commitment,omitempty"`
	MinContextSlot           uint64   `json:"minContextSlot,omitempty"`
	ReplaceRecentBlockhash   bool     `json:"replaceRecentBlockhash,omitempty"`
	Accounts                 *watched `json:"accounts,omitempty"`
	SkipPreflight            bool     `json:"skipPreflight,omitempty"`
	SearchTransactionHistory bool     `json:"searchTransactionHistory,omitempty"`
	Limit                    int      `json:"limit,omitempty"`
	Before                   string   `json:"before,omitempty"`
	MaxVersion               *int     `json:"maxSupportedTransactionVersion,omitempty"`
}

type watched struct {
	Encoding  string             `json:"encoding"`
	Addresses []solana.PublicKey `json:"addresses"`
}

// trial is a simulation: the transaction's writable accounts before and after it, the payer first.
type trial struct {
	slot          uint64
	before, after []*rpcpool.Account
	// later is set if the wallet changed meanwhile, so that the simulation may have begun from this instead.
	later []*rpcpool.Account
}

// simulate runs the draft unsigned, and measures what leaves its payer.
func (s *Sender) simulate(ctx context.Context, d *draft) error {
	var t trial
	for range mostSimulations {
		err := s.nodes.Try(ctx, func(e *rpcpool.Endpoint) (err error) {
			t, err = s.try(ctx, e, d)
			return err
		})
		if err != nil {
			return err
		}
		if t.later == nil {
			break
		}
	}
	payer := d.accounts[0].PublicKey
	if d.offer != nil {
		if err := checkOffer(payer, d.offer, t); err != nil {
			return err
		}
	}
	had, left := holdings(payer, t.before), holdings(payer, t.after)
	for mint, units := range holdings(payer, t.later) {
		had[mint] = max(had[mint], units)
	}
	declared, err := totals(d.declared)
	if err != nil {
		return err
	}
	declared[""] = plus(declared[""], d.baseFee())

	mints := slices.Concat(slices.Collect(maps.Keys(had)), slices.Collect(maps.Keys(declared)))
	slices.Sort(mints)
	d.slot = t.slot
	for _, mint := range slices.Compact(mints) {
		spend := chain.Balance{Mint: mint, Units: less(had[mint], left[mint])}
		if spend.Units == 0 && declared[mint] == 0 {
			continue
		}
		if spend.Decimals, err = s.decimals(ctx, mint); err != nil {
			return err
		}
		d.measured = append(d.measured, spend)
		spend.Units = max(spend.Units, declared[mint])
		d.counted = append(d.counted, spend)
	}
	return nil
}

func (s *Sender) try(ctx context.Context, e *rpcpool.Endpoint, d *draft) (t trial, err error) {
	var writable []solana.PublicKey
	for _, account := range d.accounts {
		if account.IsWritable {
			writable = append(writable, account.PublicKey)
		}
	}
	var read uint64
	if t.before, read, err = e.Accounts(ctx, s.nodes.Slot(), writable); err != nil {
		return t, err
	}
	wire, err := d.tx.ToBase64()
	if err != nil {
		return t, err
	}
	var reply rpcpool.Reply[struct {
		Err         *json.RawMessage
		Logs        []string
		Accounts    []*rpcpool.Encoded
		PreBalances []uint64
	}]
	err = e.Call(ctx, &reply, "simulateTransaction", wire, options{
		Encoding: "base64", Commitment: confirmed, MinContextSlot: read, ReplaceRecentBlockhash: true, Accounts: &watched{"base64", writable},
	})
	if err == nil {
		err = reply.Since(read)
	}
	if err != nil {
		return t, err
	}
	if reply.Value.Err != nil {
		return t, s.failure(*reply.Value.Err, d.programs(), reply.Value.Logs)
	}
	if t.after, err = rpcpool.DecodeAccounts(writable, reply.Value.Accounts); err != nil {
		return t, err
	}
	if t.before[0] == nil && t.after[0] == nil {
		return t, fmt.Errorf("%w: it simulates a payer that does not exist", rpcpool.ErrUnusable)
	}
	if t.slot = reply.Context.Slot; t.slot == read {
		return t, nil
	}

	// The chain moved between the two requests, and another payment must not pass for part of this one.
	later, _, err := e.Accounts(ctx, t.slot, writable)
	if err != nil {
		return t, err
	}
	if exact := reply.Value.PreBalances; len(exact) > 0 && t.before[0] != nil && later[0] != nil { // newer nodes say
		t.before[0].Lamports, later[0].Lamports = exact[0], exact[0]
	}
	if !maps.Equal(holdings(writable[0], t.before), holdings(writable[0], later)) {
		t.later = later
	}
	return t, nil
}

// holdings sums what owner has in those accounts, by mint. Wrapped SOL counts as SOL.
func holdings(owner solana.PublicKey, accounts []*rpcpool.Account) map[chain.Address]uint64 {
	held := map[chain.Address]uint64{}
	for _, account := range accounts {
		switch token, ok := asToken(account); {
		case account == nil:
		case account.Address == owner, ok && token.owner() == owner && token.mint() == solana.WrappedSol:
			held[""] = plus(held[""], account.Lamports)
		case ok && token.owner() == owner:
			mint := wallet.Address(token.mint())
			held[mint] = plus(held[mint], token.amount())
		}
	}
	return held
}

// totals sums balances as [holdings] does.
func totals(balances []chain.Balance) (map[chain.Address]uint64, error) {
	sums := map[chain.Address]uint64{}
	for _, b := range balances {
		var mint chain.Address
		if b.Mint != "" {
			key, err := wallet.ParseAddress(b.Mint)
			if err != nil {
				return nil, err
			}
			if key != solana.WrappedSol {
				mint = wallet.Address(key)
			}
		}
		sums[mint] = plus(sums[mint], b.Units)
	}
	return sums, nil
}
