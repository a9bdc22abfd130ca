package rpcpool

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/gagliardetto/solana-go"
	"github.com/gagliardetto/solana-go/rpc"

	"github.com/agenc-go/agenc/core/chain"
)

const accountsPerRequest = 100

// Account is an account as of a confirmed slot.
type Account struct {
	Address, Owner solana.PublicKey
	Lamports       uint64
	Data           []byte
}

// Reply is a result that says which slot it is of.
type Reply[T any] struct {
	Context struct {
		Slot uint64 `json:"slot"`
	} `json:"context"`
	Value T `json:"value"`
}

// Since returns [ErrLagging] if the reply is older than slot. Not every node heeds minContextSlot.
func (r *Reply[T]) Since(slot uint64) error {
	if r.Context.Slot < slot {
		return fmt.Errorf("%w: at slot %d, not yet %d", ErrLagging, r.Context.Slot, slot)
	}
	return nil
}

// Encoded is an account as a node sends it, in base64.
type Encoded struct {
	Owner    *solana.PublicKey `json:"owner"`
	Lamports uint64            `json:"lamports"`
	Data     [2]string         `json:"data"`
}

// DecodeAccounts reads a node's answer for those addresses. An account that does not exist is nil.
func DecodeAccounts(addresses []solana.PublicKey, sent []*Encoded) ([]*Account, error) {
	if len(sent) != len(addresses) {
		return nil, fmt.Errorf("%w: it has %d accounts, not %d", ErrUnusable, len(sent), len(addresses))
	}
	accounts := make([]*Account, len(sent))
	for i, encoded := range sent {
		if encoded == nil {
			continue
		}
		data, err := base64.StdEncoding.DecodeString(encoded.Data[0])
		if err != nil || encoded.Data[1] != "base64" || encoded.Owner == nil {
			return nil, fmt.Errorf("%w: its account %s is malformed", ErrUnusable, addresses[i])
		}
		if encoded.Lamports > 0 { // a simulation lists what it closed
			accounts[i] = &Account{Address: addresses[i], Owner: *encoded.Owner, Lamports: encoded.Lamports, Data: data}
		}
	}
	return accounts, nil
}

type readOptions struct {
	Encoding       string          `json:"encoding"`
	Commitment     string          `json:"commitment"`
	MinContextSlot uint64          `json:"minContextSlot,omitempty"`
	WithContext    bool            `json:"withContext,omitempty"`
	Filters        []rpc.RPCFilter `json:"filters,omitempty"`
}

func readSince(slot uint64) readOptions {
	return readOptions{Encoding: "base64", Commitment: "confirmed", MinContextSlot: slot}
}

// Accounts reads accounts, in order; one that does not exist is nil. They are
// never older than the last write that this Pool saw land.
func (p *Pool) Accounts(ctx context.Context, addresses ...solana.PublicKey) ([]*Account, error) {
	const method = "getMultipleAccounts"
	all, since := make([]*Account, 0, len(addresses)), p.Slot()
	for chunk := range slices.Chunk(addresses, accountsPerRequest) {
		err := p.read(ctx, method, []any{chunk, readSince(since)}, func(result json.RawMessage) error {
			var reply Reply[[]*Encoded]
			if err := p.decode(method, result, &reply); err != nil {
				return err
			}
			accounts, err := DecodeAccounts(chunk, reply.Value)
			if err = errors.Join(err, reply.Since(since)); err == nil {
				all = append(all, accounts...)
			}
			return err
		})
		if err != nil {
			return nil, fmt.Errorf("reading accounts: %w", err)
		}
	}
	return all, nil
}

// Accounts reads up to 100 accounts from this node, no older than since, and returns the slot that they are of.
func (e *Endpoint) Accounts(ctx context.Context, since uint64, addresses []solana.PublicKey) ([]*Account, uint64, error) {
	var reply Reply[[]*Encoded]
	if err := e.Call(ctx, &reply, "getMultipleAccounts", addresses, readSince(since)); err != nil {
		return nil, 0, err
	}
	accounts, err := DecodeAccounts(addresses, reply.Value)
	return accounts, reply.Context.Slot, errors.Join(err, reply.Since(since))
}

// Scan reads the accounts of a program that pass every filter, in the order of their addresses' bytes.
// If the node refuses the filters, it reads all and applies them itself.
func (p *Pool) Scan(ctx context.Context, program solana.PublicKey, filters ...rpc.RPCFilter) ([]*Account, error) {
	found, err := p.scan(ctx, program, filters)
	if _, refused := errors.AsType[*Error](err); !refused || len(filters) == 0 {
		return found, err
	}
	found, err = p.scan(ctx, program, nil)
	return slices.DeleteFunc(found, func(a *Account) bool { return slices.ContainsFunc(filters, a.fails) }), err
}

func (a *Account) fails(filter rpc.RPCFilter) bool {
	size := uint64(len(a.Data))
	if m := filter.Memcmp; m != nil && (m.Offset > size || !bytes.HasPrefix(a.Data[m.Offset:], m.Bytes)) {
		return true
	}
	return filter.DataSize != 0 && filter.DataSize != size
}

func (p *Pool) scan(ctx context.Context, program solana.PublicKey, filters []rpc.RPCFilter) (found []*Account, _ error) {
	const method = "getProgramAccounts"
	options := readSince(p.Slot())
	options.WithContext, options.Filters = true, filters
	err := p.read(ctx, method, []any{program, options}, func(result json.RawMessage) (err error) {
		var reply Reply[[]struct {
			Pubkey  solana.PublicKey
			Account Encoded
		}]
		if err := p.decode(method, result, &reply); err != nil {
			return err
		}
		if reply.Value == nil {
			return fmt.Errorf("%w: it has no list of accounts", ErrUnusable)
		}
		addresses, sent := make([]solana.PublicKey, len(reply.Value)), make([]*Encoded, len(reply.Value))
		for i, entry := range reply.Value {
			addresses[i], sent[i] = entry.Pubkey, &entry.Account
		}
		found, err = DecodeAccounts(addresses, sent)
		return errors.Join(err, reply.Since(options.MinContextSlot))
	})
	if err != nil {
		return nil, fmt.Errorf("listing the accounts of %s: %w", program, err)
	}
	found = slices.DeleteFunc(found, func(a *Account) bool { return a == nil })
	slices.SortFunc(found, func(a, b *Account) int { return slices.Compare(a.Address[:], b.Address[:]) })
	return found, nil
}

// Now implements [chain.Clock].
func (p *Pool) Now(ctx context.Context) (time.Time, error) {
	const timestampAt = 32
	accounts, err := p.Accounts(ctx, solana.SysVarClockPubkey)
	if err != nil {
		return time.Time{}, err
	}
	if accounts[0] == nil || len(accounts[0].Data) < timestampAt+8 {
		return time.Time{}, fmt.Errorf("%w: the chain's clock is missing from the reply", chain.ErrUnreachable)
	}
	return time.Unix(int64(binary.LittleEndian.Uint64(accounts[0].Data[timestampAt:])), 0).UTC(), nil
}
