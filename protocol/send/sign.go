package send

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/protocol/internal/rpcpool"
)

// lifetime is until when a transaction can land.
type lifetime struct {
	Blockhash solana.Hash `json:"blockhash"`
	Slot      uint64      `json:"slot"` // of that blockhash
	LastValid uint64      `json:"lastValidHeight"`
}

// latest takes a blockhash and its cluster from one node.
func (s *Sender) latest(ctx context.Context, since uint64) (cluster solana.Hash, l lifetime, _ error) {
	err := s.nodes.Try(ctx, func(e *rpcpool.Endpoint) error {
		if err := e.Call(ctx, &cluster, "getGenesisHash"); err != nil {
			return err
		}
		var reply rpcpool.Reply[struct {
			Blockhash            solana.Hash
			LastValidBlockHeight uint64
		}]
		if err := e.Call(ctx, &reply, "getLatestBlockhash", options{Commitment: confirmed, MinContextSlot: since}); err != nil {
			return err
		}
		if reply.Value.Blockhash.IsZero() || reply.Value.LastValidBlockHeight == 0 {
			return fmt.Errorf("%w: it has no blockhash, or no limit for it", rpcpool.ErrUnusable)
		}
		l.Blockhash, l.Slot, l.LastValid = reply.Value.Blockhash, reply.Context.Slot, reply.Value.LastValidBlockHeight
		return reply.Since(since)
	})
	return cluster, l, err
}

// sign asks the hooks, and takes its blockhash only then, since they may be slow.
func (s *Sender) sign(ctx context.Context, r request, d *draft) (*record, error) {
	if bus := s.config.Hooks; bus != nil && chain.Signing.Handled(bus) {
		if err := chain.Signing.Fire(ctx, bus, s.describe(r, d)); err != nil {
			return nil, err
		}
	}
	cluster, life, err := s.latest(ctx, d.slot)
	if err != nil {
		return nil, fmt.Errorf("getting a blockhash: %w", err)
	}
	d.tx.Message.RecentBlockhash = life.Blockhash
	message, err := d.tx.Message.MarshalBinary()
	if err != nil {
		return nil, err
	}
	for i := d.first(); i < len(d.tx.Signatures); i++ {
		key := d.accounts[i].PublicKey
		if d.tx.Signatures[i], err = d.signer(key).Sign(ctx, slices.Clone(message)); err != nil {
			return nil, fmt.Errorf("signing as %s: %w", key, err)
		}
		if !key.Verify(message, d.tx.Signatures[i]) {
			return nil, fmt.Errorf("%w signer: its signature is not that of %s", chain.ErrInvalid, key)
		}
	}
	wire, err := d.tx.MarshalBinary()
	if err != nil {
		return nil, err
	}
	act, receipt := d.action(r), d.receipt()
	receipt.Signature = d.tx.Signatures[d.first()].String()
	if d.cheque != nil {
		d.cheque.Ours = d.tx.Signatures[d.first()]
	}
	return &record{
		Tenant: r.Tenant, Key: r.Key, Name: r.name, Terms: chain.HashOf(r.terms),
		Payer: d.payer(), Cluster: cluster, Signed: time.Now().UTC(), Receipt: receipt, at: s.recordKey(r.Tenant, r.Key),
		Flight: &flight{
			Wire: wire, lifetime: life, Programs: d.programs(), Spends: d.counted, Daily: s.daily(d.counted), Fee: d.fee(),
			Charge: charge{Scope: act.Scope, Key: act.Key, Lamports: act.Lamports}, Cheque: d.cheque,
		},
	}, nil
}
