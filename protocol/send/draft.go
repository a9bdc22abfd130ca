package send

import (
	"crypto/rand"
	"encoding/binary"
	"fmt"
	"math/bits"
	"slices"

	"github.com/gagliardetto/solana-go"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/protocol/internal/compile"
	"github.com/agenc-go/agenc/protocol/wallet"
)

// Solana's figures.
const (
	largestTransaction  = 1232
	feePerSignature     = 5000
	unitsPerInstruction = 200_000
	mostUnits           = 1_400_000

	setUnitLimit = 2 // instructions of the compute budget program
	setUnitPrice = 3
)

var errReadOnly = fmt.Errorf("%w wallet: it has no key, so it can only read", chain.ErrInvalid)

// draft is a transaction on its way to being signed.
type draft struct {
	tx       *solana.Transaction
	accounts solana.AccountMetaSlice // the message's, and then those that it looks up
	signers  []wallet.Signer
	tag      solana.PublicKey
	declared []chain.Balance
	makes    solana.PublicKey
	offer    *chain.Offer // if it is foreign
	cheque   *cheque      // if someone else pays its fee, and so signs first

	// What the simulation found. SOL comes first.
	slot     uint64
	measured []chain.Balance
	counted  []chain.Balance // no less than was declared
}

func (s *Sender) compile(plan Plan) (*draft, error) {
	if len(plan.Signers) == 0 || slices.Contains(plan.Signers, nil) {
		return nil, errReadOnly
	}
	instructions := plan.Instructions
	if price := s.config.PriorityFee; price > 0 && len(instructions) > 0 && !slices.ContainsFunc(instructions, setsPrice) {
		data := binary.LittleEndian.AppendUint64([]byte{setUnitPrice}, price)
		instructions = append(slices.Clip(instructions), solana.NewInstruction(solana.ComputeBudget, nil, data))
	}
	tx, err := compile.Transaction(plan.Signers[0].PublicKey(), solana.Hash{}, instructions)
	if err != nil {
		return nil, fmt.Errorf("%w transaction: %w", chain.ErrInvalid, err)
	}
	d := &draft{tx: tx, signers: plan.Signers, declared: plan.Spends, makes: plan.Account}
	return d, d.complete(nil)
}

func setsPrice(ix solana.Instruction) bool {
	data, _ := ix.Data()
	return ix.ProgramID() == solana.ComputeBudget && len(data) > 0 && data[0] == setUnitPrice
}

// complete adds the tag: a random address that no instruction uses. Without
// it, two equal payments under one blockhash would have one signature, and
// the chain would take the second for a repeat.
func (d *draft) complete(lookedUp solana.AccountMetaSlice) error {
	m := &d.tx.Message
	static := len(m.AccountKeys)
	_, _ = rand.Read(d.tag[:]) // it never fails
	m.AccountKeys = append(m.AccountKeys, d.tag)
	m.Header.NumReadonlyUnsignedAccounts++
	for _, ix := range m.Instructions {
		for i, index := range ix.Accounts {
			if int(index) >= static {
				ix.Accounts[i]++
			}
		}
	}
	signers := int(m.Header.NumRequiredSignatures)
	for i, key := range m.AccountKeys {
		writable := i < signers-int(m.Header.NumReadonlySignedAccounts) || i >= signers && i < len(m.AccountKeys)-int(m.Header.NumReadonlyUnsignedAccounts)
		d.accounts = append(d.accounts, solana.NewAccountMeta(key, writable, i < signers))
		if i < signers && d.signer(key) == nil {
			return fmt.Errorf("%w transaction: %s must sign it too", chain.ErrInvalid, key)
		}
	}
	d.accounts = append(d.accounts, lookedUp...)
	d.tx.Signatures = make([]solana.Signature, signers)
	switch wire, err := d.tx.MarshalBinary(); {
	case err != nil:
		return fmt.Errorf("%w transaction: %w", chain.ErrInvalid, err)
	case len(wire) > largestTransaction:
		return fmt.Errorf("%w transaction: it has %d bytes with the 32 that make it unique, and Solana takes %d", chain.ErrInvalid, len(wire), largestTransaction)
	}
	return nil
}

func (d *draft) signer(key solana.PublicKey) wallet.Signer {
	for _, signer := range d.signers {
		if signer.PublicKey() == key {
			return signer
		}
	}
	return nil
}

// first is the place of our first signer, whose wallet is the one that spends.
func (d *draft) first() int {
	if d.cheque != nil {
		return 1
	}
	return 0
}

func (d *draft) payer() chain.Address { return wallet.Address(d.accounts[d.first()].PublicKey) }

func (d *draft) programs() (programs []solana.PublicKey) {
	for _, ix := range d.tx.Message.Instructions {
		programs = append(programs, d.accounts[ix.ProgramIDIndex].PublicKey)
	}
	return programs
}

// fee is the most that the transaction costs if it fails.
func (d *draft) fee() uint64 {
	var price uint64
	units := unitsPerInstruction * uint64(len(d.tx.Message.Instructions))
	for _, ix := range d.tx.Message.Instructions {
		switch {
		case d.accounts[ix.ProgramIDIndex].PublicKey != solana.ComputeBudget:
		case len(ix.Data) >= 5 && ix.Data[0] == setUnitLimit:
			units = uint64(binary.LittleEndian.Uint32(ix.Data[1:]))
		case len(ix.Data) >= 9 && ix.Data[0] == setUnitPrice:
			price = binary.LittleEndian.Uint64(ix.Data[1:])
		}
	}
	overflow, micro := bits.Mul64(price, min(units, mostUnits))
	if overflow != 0 {
		return d.counted[0].Units
	}
	return d.baseFee() + plus(micro, 999_999)/1_000_000
}

func (d *draft) baseFee() uint64 { return feePerSignature * uint64(len(d.tx.Signatures)) }

func (d *draft) receipt() chain.Receipt {
	receipt := chain.Receipt{Lamports: d.measured[0].Units}
	if !d.makes.IsZero() {
		receipt.Account = wallet.Address(d.makes)
	}
	return receipt
}
