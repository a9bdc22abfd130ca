// Package rpcpool is a node.Pool, with what only the sender and the reader of events need of it:
// the single nodes, their sockets, and the slot that reads must have reached.
package rpcpool

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/gagliardetto/solana-go/rpc"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/secret"
)

// Pool is the nodes of one cluster. It is safe for concurrent use, and has no goroutine to stop.
type Pool struct {
	config    Config
	secrets   secret.Set
	endpoints []*Endpoint
	client    *rpc.Client

	mu      sync.Mutex
	slot    uint64
	flights map[string]*flight
}

// New checks the configuration. It contacts no node.
func New(c Config) (*Pool, error) {
	if len(c.URLs) == 0 {
		return nil, fmt.Errorf("%w RPC settings: give the URL of at least one node, as there is no default", chain.ErrInvalid)
	}
	if n := len(c.SubscriptionURLs); n != 0 && n != len(c.URLs) {
		return nil, fmt.Errorf("%w RPC settings: there are %d URLs, but %d subscription URLs", chain.ErrInvalid, len(c.URLs), n)
	}
	if min(c.Timeout, c.Backoff, c.MaxBackoff, c.Cooldown) < 0 {
		return nil, fmt.Errorf("%w RPC settings: a time cannot be negative", chain.ErrInvalid)
	}
	p := &Pool{config: c.withDefaults(), flights: map[string]*flight{}}
	p.config.URLs, p.config.SubscriptionURLs = nil, nil // so that printing a Pool shows no key
	p.secrets.Add(c.Secrets()...)
	p.client = rpc.NewWithCustomRPCClient(adapter{p})
	for i, text := range c.URLs {
		address, err := parseURL(text, "https", "http")
		if err != nil {
			return nil, fmt.Errorf("%w RPC URL %d: %w", chain.ErrInvalid, i+1, err)
		}
		socket := subscriptionURL(*address)
		if len(c.SubscriptionURLs) > 0 && strings.TrimSpace(c.SubscriptionURLs[i]) != "" {
			if socket, err = parseURL(c.SubscriptionURLs[i], "wss", "ws"); err != nil {
				return nil, fmt.Errorf("%w subscription URL %d: %w", chain.ErrInvalid, i+1, err)
			}
		}
		p.endpoints = append(p.endpoints, &Endpoint{
			pool: p, name: fmt.Sprintf("node %d (%s)", i+1, address.Host), url: address, socket: socket,
		})
	}
	return p, nil
}

// RPC returns solana-go's client, over the Pool's retries, failover and shared reads.
func (p *Pool) RPC() *rpc.Client { return p.client }

// Endpoints returns every node, healthy or not, for questions whose answer depends on who is asked.
func (p *Pool) Endpoints() []*Endpoint { return slices.Clone(p.endpoints) }

// Saw tells the Pool of a confirmed slot. No later read of accounts is older.
func (p *Pool) Saw(slot uint64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.slot = max(p.slot, slot)
}

// Slot returns the greatest slot given to [Pool.Saw].
func (p *Pool) Slot() uint64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.slot
}

// Try is [Endpoint.Try] on one node after another, until one is not at fault.
// If none is left, the error is [chain.ErrUnreachable].
func (p *Pool) Try(ctx context.Context, read func(*Endpoint) error) error {
	var faults []string
	for _, e := range p.endpoints {
		err := e.Try(ctx, read)
		if !atFault(err) {
			return err
		}
		faults = append(faults, fmt.Sprintf("%v: %v", e, err))
	}
	return unreachable(faults)
}

func unreachable(faults []string) error {
	return fmt.Errorf("%w: %s", chain.ErrUnreachable, strings.Join(faults, "; "))
}

// Faults of a node, as opposed to its answers. A function given to Try may wrap them too.
var (
	// ErrLagging is retried, and then the next node is asked.
	ErrLagging = errors.New("it is behind the chain")
	// ErrUnusable is a reply that asking again would not mend, so the next node is asked at once.
	ErrUnusable = errors.New("unusable reply")

	errNoReply = errors.New("no reply")
	errResting = errors.New("it is unhealthy")
)

func passing(err error) bool { return errors.Is(err, errNoReply) || errors.Is(err, ErrLagging) }

func atFault(err error) bool {
	return passing(err) || errors.Is(err, ErrUnusable) || errors.Is(err, errResting)
}
