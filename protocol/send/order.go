// Package send signs each write once, and sees it through.
//
// Most programs need only its [Limits], for the protocol's Config. A [Sender] simulates a write,
// holds it to those caps and to the policy, signs it, and stores the bytes before they leave.
// It then sends those same bytes until the outcome is certain. So a write that is asked for again
// under its key, after a crash or on another replica, takes effect once.
//
// [Sender.Wallet] makes transfers, and [Sender.Send] takes instructions of your own. After
// [chain.ErrOutcomeUnknown], ask again with the same key: any other error had no effect beyond a fee.
package send

import (
	"context"

	"github.com/gagliardetto/solana-go"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/protocol/wallet"
)

// Order is a write that is asked for.
type Order struct {
	chain.Intent
	Name string // of the operation, such as "create_task"
	// Terms are what the caller asked for, in any stable encoding. The same key with other Terms is refused.
	Terms []byte
	// Plan checks the write's preconditions and builds it. It is called only
	// when there is something to sign: never for a key that has landed or may yet.
	Plan func(ctx context.Context) (Plan, error)
}

// Plan is a transaction that is ready to be simulated.
type Plan struct {
	Instructions []solana.Instruction
	// Signers are all who must sign. The first pays the fee, and is the wallet that caps and budgets are for.
	Signers []wallet.Signer
	// Spends is what the write is known to take from that wallet, fee and rent
	// apart. Caps and budgets count it even if the simulation shows less.
	Spends []chain.Balance
	// Account is what the write makes, for its receipt.
	Account solana.PublicKey
}
