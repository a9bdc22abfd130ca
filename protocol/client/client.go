// Package client is the AgenC program as typed operations.
//
// A protocol.Chain has a [Client] already, and [New] makes one. [Get] and [List] read any account.
// Each write derives its own accounts, checks its preconditions by the chain's
// clock, and takes effect once for its intent's key. One that the program would
// refuse returns the [program.Error] that it would raise, inside a
// [chain.TooSoon] if waiting will help. A bad argument is [chain.ErrInvalid].
//
// A parameter named agent, worker or bidder is an agent's account, not its wallet.
// An ID that is left zero derives from the wallet, the tenant and the key.
package client

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/gagliardetto/solana-go"
	"github.com/gagliardetto/solana-go/rpc"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/protocol/node"
	"github.com/agenc-go/agenc/protocol/program"
	"github.com/agenc-go/agenc/protocol/send"
	"github.com/agenc-go/agenc/protocol/wallet"
)

// ErrAlreadyDone refuses what can be done only once, such as a vote or a purchase. It is a [chain.ErrRefused].
var ErrAlreadyDone = fmt.Errorf("%w, as it can be done only once", chain.ErrRefused)

// Node reads the chain. A [node.Pool] is one.
type Node interface {
	// Accounts returns nil for each address that has no account.
	Accounts(ctx context.Context, addresses ...solana.PublicKey) ([]*node.Account, error)
	Scan(ctx context.Context, program solana.PublicKey, filters ...rpc.RPCFilter) ([]*node.Account, error)
	Now(ctx context.Context) (time.Time, error)
}

// Sender sees a write through. A [send.Sender] is one.
type Sender interface {
	Send(ctx context.Context, order send.Order) (chain.Receipt, error)
}

// Config is what a [Client] is made of. Node is enough for reading.
type Config struct {
	Node    Node
	Sender  Sender
	Program program.Deployment
	// Signer is the wallet that acts and pays.
	Signer wallet.Signer
	// Agent is the one that the wallet acts as. It is needed only if the wallet has several.
	Agent solana.PublicKey
	// CoSigners sign where a write needs them: the multisig's owners, and the treasury.
	CoSigners []wallet.Signer
	// Skipped is told of each account that a list leaves out because it cannot be decoded. Nil logs a warning.
	Skipped func(address solana.PublicKey, err error)
}

// Client acts for one wallet. It is safe for concurrent use.
type Client struct {
	cfg Config
	at  program.Deployment
	// lastAgent spares each write a scan of the register.
	lastAgent atomic.Pointer[solana.PublicKey]
}

// New returns a client. It reads nothing yet.
func New(cfg Config) *Client { return &Client{cfg: cfg, at: cfg.Program} }

// As returns a client like c that acts for another wallet.
func (c *Client) As(signer wallet.Signer, coSigners ...wallet.Signer) *Client {
	cfg := c.cfg
	cfg.Signer, cfg.CoSigners, cfg.Agent = signer, coSigners, solana.PublicKey{}
	return New(cfg)
}

// Program returns the deployment, from which addresses derive.
func (c *Client) Program() program.Deployment { return c.at }

// Wallet returns the signer's address, or zero if there is none.
func (c *Client) Wallet() solana.PublicKey {
	if c.cfg.Signer == nil {
		return solana.PublicKey{}
	}
	return c.cfg.Signer.PublicKey()
}

// Now returns the chain's time.
func (c *Client) Now(ctx context.Context) (time.Time, error) { return c.cfg.Node.Now(ctx) }
