package chain

import (
	"context"
	"encoding/json"
	"time"

	"github.com/agenc-go/agenc/core/hook"
	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/module"
)

// WalletToken is the agent's wallet. Its key cannot be reached through it.
var WalletToken = module.NewToken[Wallet]("chain.wallet")

// Wallet holds and moves SOL and tokens.
type Wallet interface {
	// Address is empty if the agent has no key, and so can only read.
	Address() Address
	// Balance returns what owner holds of a mint. An owner without an account holds 0.
	Balance(ctx context.Context, owner, mint Address) (Balance, error)
	Transfer(ctx context.Context, in Intent, t Transfer) (Receipt, error)
	// Submit signs and sends a transaction that someone else builds.
	Submit(ctx context.Context, in Intent, f Foreign) (Receipt, error)
	// SignMessage signs bytes for a peer with Ed25519. It refuses any that could pass for a transaction.
	SignMessage(ctx context.Context, message []byte) ([]byte, error)
}

// ChequesToken pays in tokens through someone else, who signs for the fee and submits.
var ChequesToken = module.NewToken[Cheques]("chain.cheques")

// Cheques are transfers that only we have signed. Whoever holds one can cash it, for a minute or so.
type Cheques interface {
	// Network names the cluster as CAIP-2 does.
	Network(ctx context.Context) (string, error)
	// Draw returns the transaction in the wire format: the same one for a key, until [Cheques.Trace] has seen its end.
	Draw(ctx context.Context, in Intent, t Transfer, feePayer Address) ([]byte, error)
	// Trace looks for it on the chain. The error is [ErrOutcomeUnknown] while it may yet be cashed, and [ErrNotFound] once it cannot.
	Trace(ctx context.Context, in Intent) (Receipt, error)
}

// Balance is an amount of a mint, in base units.
type Balance struct {
	Mint     Address `json:"mint,omitempty"`
	Units    uint64  `json:"units,string"`
	Decimals uint8   `json:"decimals"`
}

func (b Balance) String() string { return FormatAmount(b.Units, b.Decimals) }

// Units is [ParseAmount] with the decimals of a mint, which it asks w for.
func Units(ctx context.Context, w Wallet, amount string, mint Address) (uint64, error) {
	if mint == "" {
		return ParseAmount(amount, SOLDecimals)
	}
	held, err := w.Balance(ctx, w.Address(), mint)
	if err != nil {
		return 0, err
	}
	return ParseAmount(amount, held.Decimals)
}

// Transfer is a payment to a wallet, whose token account is made if need be.
type Transfer struct {
	To    Address `json:"to"`
	Mint  Address `json:"mint,omitempty"`
	Units uint64  `json:"units,string"`
	Memo  string  `json:"memo,omitempty"` // public; at most 256 bytes
}

// Foreign is a transaction from a service that is not trusted, such as an
// exchange. It is signed only if its simulation keeps within the bounds, and
// leaves the wallet's other tokens and authorities as they were.
type Foreign struct {
	Name  string // for the policy and the record, such as "swap"
	Terms string // what is asked for: the same key with other Terms is [ErrKeyReused]
	// Build is called only when there is something to sign: not for a key that has landed or may yet.
	Build func(ctx context.Context) (Offer, error)
}

// Offer is an unsigned transaction, in the wire format, with what it may do. Decimals are ignored.
type Offer struct {
	Transaction []byte
	Spends      []Balance // at most; SOL includes fees and rent
	Receives    []Balance // at least
}

// Signing is fired for each transaction that has been simulated and is about
// to be signed. A gate may refuse it. Nothing that a handler changes is signed.
var Signing = hook.New[Transaction]("chain:sign")

// Transaction is a transaction in words.
type Transaction struct {
	identity.Scope `json:"-"`
	Key            string `json:"-"`
	Purpose        string `json:"-"` // the intent's

	Name         string        `json:"name"` // of the operation, such as "transfer"
	Payer        Address       `json:"payer"`
	Spends       []Balance     `json:"spends"`             // what its simulation took from the wallet; SOL comes first
	Receives     []Balance     `json:"receives,omitempty"` // of a [Foreign] one, as its [Offer] has them
	Instructions []Instruction `json:"instructions"`
}

// Instruction is one step of a [Transaction].
type Instruction struct {
	Program  string          `json:"program"`        // "agenc", "system", "token" and so on, or else its address
	Name     string          `json:"name,omitempty"` // empty if it could not be decoded
	Accounts []Party         `json:"accounts,omitempty"`
	Args     json.RawMessage `json:"args,omitempty"`
}

// Party is an account of an [Instruction].
type Party struct {
	Role    string  `json:"role,omitempty"`
	Address Address `json:"address"`
}

// ClockToken is the chain's clock, by which deadlines pass.
var ClockToken = module.NewToken[Clock]("chain.clock")

// Clock tells the time of the latest block.
type Clock interface {
	Now(ctx context.Context) (time.Time, error)
}
