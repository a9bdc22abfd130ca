package send

import (
	"context"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gagliardetto/solana-go"
	"github.com/gagliardetto/solana-go/rpc"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/protocol/internal/compile"
	"github.com/agenc-go/agenc/protocol/internal/rpcpool"
	"github.com/agenc-go/agenc/protocol/wallet"
)

const (
	chequeName = "cheque"
	// A cheque's compute units: for the transfer, and for each byte that the memo program logs.
	chequeUnits, memoByteUnits = 20_000, 400
	chequeUnitPrice            = 1 // in millionths of a lamport
	historyPage                = 1000
	caipReference              = 32 // the characters of the genesis hash that name a cluster
)

// cheque is what finds a transaction whose first signature, which names it, is someone else's.
type cheque struct {
	Source solana.PublicKey `json:"source"`
	Ours   solana.Signature `json:"ours"`
	Memo   string           `json:"memo"`
}

// Cheques returns those of signer.
func (s *Sender) Cheques(signer wallet.Signer) chain.Cheques { return purse{s, signer} }

func (p purse) Network(ctx context.Context) (string, error) {
	genesis, err := p.sender.nodes.RPC().GetGenesisHash(ctx)
	if err != nil {
		return "", err
	}
	return "solana:" + genesis.String()[:caipReference], nil
}

// Draw holds a cheque to the caps, the policy and the hooks like any write, and stores it before anyone sees it.
func (p purse) Draw(ctx context.Context, in chain.Intent, t chain.Transfer, feePayer chain.Address) ([]byte, error) {
	t, to, err := p.clean(t)
	if err != nil {
		return nil, err
	}
	sponsor, err := wallet.ParseAddress(feePayer)
	switch {
	case err != nil:
		return nil, fmt.Errorf("the fee payer: %w", err)
	case in.Key == "" || in.DryRun || t.Mint == "" || t.Memo == "":
		return nil, fmt.Errorf("%w cheque: it needs a key, a mint and a memo, and has no dry run", chain.ErrInvalid)
	}
	in.Tenant = tenantOf(in.Scope)
	r := request{in, chequeName, fmt.Appendf(termsOf(t), " %s", sponsor), func(ctx context.Context) (*draft, error) { return p.cheque(ctx, t, to, sponsor) }}
	s := p.sender
	for {
		switch w, err := s.lookUp(ctx, r); {
		case err != nil:
			return nil, err
		case w != nil && w.landed():
			return nil, fmt.Errorf("%w: the cheque %q has been cashed, as %s", chain.ErrKeyReused, in.Key, w.Receipt.Signature)
		case w != nil:
			return w.Flight.Wire, nil
		}
		if err := s.begin(ctx, r); err != nil && !errors.Is(err, errOvertaken) {
			return nil, err
		}
	}
}

func (p purse) cheque(ctx context.Context, t chain.Transfer, to, sponsor solana.PublicKey) (*draft, error) {
	if err := p.checkRecipient(ctx, to); err != nil {
		return nil, err
	}
	payment, err := p.payment(ctx, to, t)
	if err != nil {
		return nil, err
	}
	transfer := payment[len(payment)-1] // the payee's account must exist: we pay no rent
	if slices.ContainsFunc(transfer.Accounts(), func(a *solana.AccountMeta) bool { return a.PublicKey == sponsor }) {
		return nil, fmt.Errorf("%w fee payer: %s takes part in the transfer", chain.ErrInvalid, sponsor)
	}
	// No tag may be added, so the limit is what keeps two equal payments from being one transaction.
	var spare [2]byte
	_, _ = rand.Read(spare[:]) // it never fails
	units := chequeUnits + memoByteUnits*uint32(len(t.Memo)) + uint32(binary.LittleEndian.Uint16(spare[:]))
	tx, err := compile.Transaction(sponsor, solana.Hash{}, []solana.Instruction{
		solana.NewInstruction(solana.ComputeBudget, nil, binary.LittleEndian.AppendUint32([]byte{setUnitLimit}, units)),
		solana.NewInstruction(solana.ComputeBudget, nil, binary.LittleEndian.AppendUint64([]byte{setUnitPrice}, chequeUnitPrice)),
		transfer,
		solana.NewInstruction(solana.MemoProgramID, nil, []byte(t.Memo)),
	})
	if err != nil {
		return nil, fmt.Errorf("%w transaction: %w", chain.ErrInvalid, err)
	}
	d := &draft{tx: tx, signers: []wallet.Signer{p.signer}, slot: p.sender.nodes.Slot(), cheque: &cheque{Source: transfer.Accounts()[0].PublicKey, Memo: t.Memo}}
	if _, err := tx.Message.SetVersion(solana.MessageVersionV0); err != nil {
		return nil, err
	}
	tx.Signatures = make([]solana.Signature, tx.Message.Header.NumRequiredSignatures)
	_, _ = rand.Read(d.tag[:])
	if d.accounts, err = tx.Message.AccountMetaList(); err != nil {
		return nil, err
	}
	decimals, err := p.sender.decimals(ctx, t.Mint)
	d.measured = []chain.Balance{{Decimals: chain.SOLDecimals}, {Mint: t.Mint, Units: t.Units, Decimals: decimals}}
	d.counted = d.measured
	return d, err
}

func (p purse) Trace(ctx context.Context, in chain.Intent) (chain.Receipt, error) {
	s := p.sender
	receipt, err := s.Settle(ctx, Write{Key: in.Key, Name: chequeName, at: s.recordKey(tenantOf(in.Scope), in.Key)})
	if err != nil && !errors.Is(err, chain.ErrOutcomeUnknown) && !errors.Is(err, chain.ErrNotFound) {
		err = fmt.Errorf("%w: %w", chain.ErrNotFound, err)
	}
	return receipt, err
}

// look asks each node once, since a cheque lands when its holder pleases.
func (s *Sender) look(ctx context.Context, w *record) (v verdict, err error) {
	for _, e := range s.nodes.Endpoints() {
		if v, err = s.status(ctx, e, w, options{}); errors.Is(err, errUnseen) {
			v, err = s.search(ctx, e, w)
		}
		if err == nil {
			return v, nil
		}
	}
	return v, fmt.Errorf("the cheque may yet be cashed: asking a node: %w", err)
}

// find returns the name of the transaction that bears our signature, from the history of the account that it draws on.
// With errUnseen, slot is one that the node had reached before it looked.
func (c *cheque) find(ctx context.Context, e *rpcpool.Endpoint, since uint64) (signature string, slot uint64, _ error) {
	if err := e.Call(ctx, &slot, "getSlot", options{Commitment: confirmed}); err != nil {
		return "", 0, err
	}
	for page := (options{Commitment: confirmed, MinContextSlot: slot, Limit: historyPage}); ; {
		var entries []struct {
			Signature string
			Slot      uint64
			Memo      *string
		}
		if err := e.Call(ctx, &entries, "getSignaturesForAddress", c.Source, page); err != nil {
			return "", 0, err
		}
		for _, entry := range entries {
			if page.Before = entry.Signature; entry.Slot < since {
				return "", slot, errUnseen
			}
			if entry.Memo != nil && !strings.Contains(*entry.Memo, c.Memo) {
				continue
			}
			if ours, err := c.isIn(ctx, e, entry.Signature); ours || err != nil {
				return entry.Signature, slot, err
			}
		}
		if len(entries) < historyPage {
			return "", slot, errUnseen
		}
	}
}

func (c *cheque) isIn(ctx context.Context, e *rpcpool.Endpoint, signature string) (bool, error) {
	var found rpc.GetTransactionResult
	if err := e.Call(ctx, &found, "getTransaction", signature, options{Encoding: "base64", Commitment: confirmed, MaxVersion: new(0)}); err != nil {
		return false, err
	}
	if found.Transaction == nil {
		return false, fmt.Errorf("%w: it lists %s, and does not have it", rpcpool.ErrUnusable, signature)
	}
	tx, err := found.Transaction.GetTransaction()
	if err != nil {
		return false, fmt.Errorf("%w: %s cannot be read: %w", rpcpool.ErrUnusable, signature, err)
	}
	return slices.Contains(tx.Signatures, c.Ours), nil
}
