package send

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"unicode/utf8"

	"github.com/gagliardetto/solana-go"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/protocol/wallet"
)

const longestMemo = 256

// The instructions that a transfer is made of.
const (
	systemTransfer   = 2
	transferChecked  = 12
	createIdempotent = 1
)

// Wallet returns the wallet of signer. With nil it can only read.
func (s *Sender) Wallet(signer wallet.Signer) chain.Wallet { return purse{s, signer} }

type purse struct {
	sender *Sender
	signer wallet.Signer
}

func (p purse) Address() chain.Address {
	if p.signer == nil {
		return ""
	}
	return wallet.Address(p.signer.PublicKey())
}

// Balance of a token is that of the owner's associated account, from which a transfer is made.
func (p purse) Balance(ctx context.Context, owner, mint chain.Address) (chain.Balance, error) {
	holder, err := wallet.ParseAddress(owner)
	if err != nil {
		return chain.Balance{}, err
	}
	balance, address := chain.Balance{Decimals: chain.SOLDecimals}, holder
	if mint != "" {
		account, err := p.sender.mint(ctx, mint)
		if err != nil {
			return chain.Balance{}, err
		}
		balance, address = chain.Balance{Mint: wallet.Address(account.Address), Decimals: account.Data[decimalsAt]}, associated(holder, account)
	}
	accounts, err := p.sender.nodes.Accounts(ctx, address)
	if err != nil {
		return chain.Balance{}, err
	}
	if held, ok := asToken(accounts[0]); mint != "" && ok && held.owner() == holder {
		balance.Units = held.amount()
	} else if mint == "" && accounts[0] != nil {
		balance.Units = accounts[0].Lamports
	}
	return balance, nil
}

// clean checks a transfer, and gives its addresses their one spelling.
func (p purse) clean(t chain.Transfer) (chain.Transfer, solana.PublicKey, error) {
	to, err := wallet.ParseAddress(t.To)
	switch {
	case p.signer == nil:
		return t, to, errReadOnly
	case err != nil:
		return t, to, fmt.Errorf("the recipient: %w", err)
	case t.Units == 0:
		return t, to, fmt.Errorf("%w amount: it must be more than 0", chain.ErrInvalid)
	case len(t.Memo) > longestMemo || !utf8.ValidString(t.Memo):
		return t, to, fmt.Errorf("%w memo: it must be UTF-8, and at most %d bytes", chain.ErrInvalid, longestMemo)
	}
	if t.To = wallet.Address(to); t.Mint != "" {
		mint, err := wallet.ParseAddress(t.Mint)
		if err != nil {
			return t, to, fmt.Errorf("the mint: %w", err)
		}
		t.Mint = wallet.Address(mint)
	}
	return t, to, nil
}

func termsOf(t chain.Transfer) []byte {
	return fmt.Appendf(nil, "%s %s %d %s", t.To, t.Mint, t.Units, t.Memo)
}

func (p purse) Transfer(ctx context.Context, in chain.Intent, t chain.Transfer) (chain.Receipt, error) {
	t, to, err := p.clean(t)
	if err != nil {
		return chain.Receipt{}, err
	}
	return p.sender.Send(ctx, Order{Intent: in, Name: "transfer", Terms: termsOf(t), Plan: func(ctx context.Context) (Plan, error) {
		if err := p.checkRecipient(ctx, to); err != nil {
			return Plan{}, err
		}
		instructions, err := p.payment(ctx, to, t)
		if t.Memo != "" {
			instructions = append(instructions, solana.NewInstruction(solana.MemoProgramID, nil, []byte(t.Memo)))
		}
		return Plan{Instructions: instructions, Signers: []wallet.Signer{p.signer}, Spends: []chain.Balance{{Mint: t.Mint, Units: t.Units}}}, err
	}})
}

// checkRecipient refuses the addresses that people paste in place of a wallet's, from which nothing comes back.
func (p purse) checkRecipient(ctx context.Context, to solana.PublicKey) error {
	accounts, err := p.sender.nodes.Accounts(ctx, to)
	if err != nil {
		return err
	}
	switch held, ok := asToken(accounts[0]); {
	case ok:
		return fmt.Errorf("%w recipient: %s is a token account, so pay its owner, %s", chain.ErrInvalid, to, held.owner())
	case hasLayout(accounts[0], mintSize, mintKind):
		return fmt.Errorf("%w recipient: %s is a mint, not a wallet", chain.ErrInvalid, to)
	case to.IsZero(), accounts[0] != nil && accounts[0].Owner.IsAnyOf(loaders...):
		return fmt.Errorf("%w recipient: %s is a program, not a wallet", chain.ErrInvalid, to)
	}
	return nil
}

var loaders = []solana.PublicKey{
	solana.BPFLoaderDeprecatedProgramID, solana.BPFLoaderProgramID, solana.BPFLoaderUpgradeableProgramID,
	solana.MustPublicKeyFromBase58("NativeLoader1111111111111111111111111111111"),
}

func (p purse) payment(ctx context.Context, to solana.PublicKey, t chain.Transfer) ([]solana.Instruction, error) {
	from := p.signer.PublicKey()
	if t.Mint == "" {
		return []solana.Instruction{solana.NewInstruction(solana.SystemProgramID,
			solana.AccountMetaSlice{solana.Meta(from).WRITE().SIGNER(), solana.Meta(to).WRITE()},
			binary.LittleEndian.AppendUint64([]byte{systemTransfer, 0, 0, 0}, t.Units),
		)}, nil
	}
	mint, err := p.sender.mint(ctx, t.Mint)
	if err != nil {
		return nil, err
	}
	if mint.Owner != solana.TokenProgramID {
		return nil, fmt.Errorf("%w mint: %s is of Token-2022, and only classic tokens can be sent", chain.ErrInvalid, t.Mint)
	}
	switch held, err := p.Balance(ctx, p.Address(), t.Mint); {
	case err != nil:
		return nil, err
	case held.Units < t.Units:
		return nil, fmt.Errorf("%w: the wallet holds %s, not %s", chain.ErrFunds, inWords(held, held.Units), chain.FormatAmount(t.Units, held.Decimals))
	}
	source, destination := associated(from, mint), associated(to, mint)
	return []solana.Instruction{
		solana.NewInstruction(solana.SPLAssociatedTokenAccountProgramID, solana.AccountMetaSlice{
			solana.Meta(from).WRITE().SIGNER(), solana.Meta(destination).WRITE(), solana.Meta(to), solana.Meta(mint.Address),
			solana.Meta(solana.SystemProgramID), solana.Meta(solana.TokenProgramID),
		}, []byte{createIdempotent}),
		solana.NewInstruction(solana.TokenProgramID, solana.AccountMetaSlice{
			solana.Meta(source).WRITE(), solana.Meta(mint.Address), solana.Meta(destination).WRITE(), solana.Meta(from).SIGNER(),
		}, append(binary.LittleEndian.AppendUint64([]byte{transferChecked}, t.Units), mint.Data[decimalsAt])),
	}, nil
}

func (p purse) SignMessage(ctx context.Context, message []byte) ([]byte, error) {
	if p.signer == nil {
		return nil, errReadOnly
	}
	// A transaction holds each signer's raw address. A high first bit marks a versioned one, perhaps of a version to come.
	if key := p.signer.PublicKey(); bytes.Contains(message, key[:]) {
		if _, err := solana.TransactionFromBytes(append([]byte{0}, message...)); err == nil || message[0] >= 0x80 {
			return nil, fmt.Errorf("%w message: it could pass for a transaction of this wallet", chain.ErrInvalid)
		}
	}
	signature, err := p.signer.Sign(ctx, message)
	if err != nil {
		return nil, err
	}
	return signature[:], nil
}
