package send

import (
	"context"
	"encoding/binary"
	"fmt"

	"github.com/gagliardetto/solana-go"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/protocol/internal/rpcpool"
	"github.com/agenc-go/agenc/protocol/wallet"
)

// The layouts of both token programs. Token-2022 may add a byte for the kind, and extensions.
const (
	mintSize, tokenSize = 82, 165
	mintKind, tokenKind = 1, 2
	decimalsAt          = 44
)

// token is the data of a token account.
type token []byte

func (t token) mint() solana.PublicKey  { return solana.PublicKey(t[:32]) }
func (t token) owner() solana.PublicKey { return solana.PublicKey(t[32:64]) }
func (t token) amount() uint64          { return binary.LittleEndian.Uint64(t[64:]) }

// powers are what others may do with a token account.
type powers struct {
	delegate, closer solana.PublicKey
	delegated        uint64
	frozen           bool
}

func (t token) powers() powers {
	optional := func(at int) (key solana.PublicKey) {
		if t[at] != 0 {
			key = solana.PublicKey(t[at+4:])
		}
		return key
	}
	return powers{delegate: optional(72), closer: optional(129), delegated: binary.LittleEndian.Uint64(t[121:]), frozen: t[108] == 2}
}

func ofTokenProgram(a *rpcpool.Account) bool {
	return a != nil && a.Owner.IsAnyOf(solana.TokenProgramID, solana.Token2022ProgramID)
}

func hasLayout(a *rpcpool.Account, size int, kind byte) bool {
	return ofTokenProgram(a) && (len(a.Data) == size || a.Owner == solana.Token2022ProgramID && len(a.Data) > tokenSize && a.Data[tokenSize] == kind)
}

func asToken(a *rpcpool.Account) (token, bool) {
	if !hasLayout(a, tokenSize, tokenKind) {
		return nil, false
	}
	return a.Data, true
}

func (s *Sender) mint(ctx context.Context, address chain.Address) (*rpcpool.Account, error) {
	key, err := wallet.ParseAddress(address)
	if err != nil {
		return nil, fmt.Errorf("the mint: %w", err)
	}
	switch accounts, err := s.nodes.Accounts(ctx, key); {
	case err != nil:
		return nil, err
	case accounts[0] == nil:
		return nil, fmt.Errorf("the mint %s: %w", key, chain.ErrNotFound)
	case !hasLayout(accounts[0], mintSize, mintKind):
		return nil, fmt.Errorf("%w mint: %s is another kind of account", chain.ErrInvalid, key)
	default:
		return accounts[0], nil
	}
}

func (s *Sender) decimals(ctx context.Context, address chain.Address) (uint8, error) {
	if address == "" {
		return chain.SOLDecimals, nil
	}
	mint, err := s.mint(ctx, address)
	if err != nil {
		return 0, err
	}
	return mint.Data[decimalsAt], nil
}

// associated returns the address at which owner keeps a mint's tokens.
func associated(owner solana.PublicKey, mint *rpcpool.Account) solana.PublicKey {
	// It fails only for a seed over 32 bytes.
	address, _, _ := solana.FindProgramAddress([][]byte{owner[:], mint.Owner[:], mint.Address[:]}, solana.SPLAssociatedTokenAccountProgramID)
	return address
}
