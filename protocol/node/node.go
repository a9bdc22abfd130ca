// Package node talks to Solana's RPC nodes, with retries, failover and health.
//
// Most programs need only a [Config], for the RPC field of the protocol's. [New] makes a
// [Pool] of it, which reads accounts, and whose [Pool.RPC] takes any other request.
//
// A read that times out, is rate-limited or finds its node behind is retried, and
// then goes to the next node. When none is left, the error is [chain.ErrUnreachable].
// A node is named in errors by its host alone, since the rest of its URL may be an API key.
package node

import (
	"context"
	"time"

	"github.com/gagliardetto/solana-go"
	"github.com/gagliardetto/solana-go/rpc"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/protocol/internal/rpcpool"
)

// Pool is the nodes of one cluster. It is safe for concurrent use, and has no goroutine to stop.
type Pool rpcpool.Pool

var _ chain.Clock = (*Pool)(nil)

// New checks the configuration. It contacts no node.
func New(c Config) (*Pool, error) {
	p, err := rpcpool.New(rpcpool.Config(c))
	return (*Pool)(p), err
}

func (p *Pool) inner() *rpcpool.Pool { return (*rpcpool.Pool)(p) }

// Account is an account as of a confirmed slot.
type Account struct {
	Address, Owner solana.PublicKey
	Lamports       uint64
	Data           []byte
}

// Accounts reads accounts, in order; one that does not exist is nil. They are
// never older than the last write that this Pool saw land.
func (p *Pool) Accounts(ctx context.Context, addresses ...solana.PublicKey) ([]*Account, error) {
	return accounts(p.inner().Accounts(ctx, addresses...))
}

// Scan reads the accounts of a program that pass every filter, in the order of their addresses' bytes.
// If the node refuses the filters, it reads all and applies them itself.
func (p *Pool) Scan(ctx context.Context, program solana.PublicKey, filters ...rpc.RPCFilter) ([]*Account, error) {
	return accounts(p.inner().Scan(ctx, program, filters...))
}

func accounts(read []*rpcpool.Account, err error) (all []*Account, _ error) {
	for _, account := range read {
		all = append(all, (*Account)(account))
	}
	return all, err
}

// Now returns the time of the latest block.
func (p *Pool) Now(ctx context.Context) (time.Time, error) { return p.inner().Now(ctx) }

// RPC returns solana-go's client, over the Pool's retries, failover and shared reads.
func (p *Pool) RPC() *rpc.Client { return p.inner().RPC() }

// Status is a node's health, as the reads so far have shown it.
type Status struct {
	Name      string `json:"name"`
	Healthy   bool   `json:"healthy"`
	Failures  int    `json:"failures,omitempty"` // in a row
	LastFault string `json:"lastFault,omitempty"`
}

// Health reports on each node, and contacts none.
func (p *Pool) Health() (report []Status) {
	for _, status := range p.inner().Health() {
		report = append(report, Status(status))
	}
	return report
}
