// Package x402 pays for HTTP resources on Solana, and charges for them.
//
//	buyer := x402.NewBuyer(x402.Config{Hosts: []string{"api.example.com"}, Tokens: map[chain.Address]x402.Cap{usdc: {PerPayment: 50_000, PerDay: 2_000_000}}})
//	agent, err := builder.Use(protocol.New(cfg), buyer).Build(ctx)
//	response, err := buyer.Fetch(ctx, x402.Request{URL: url, MaxPrice: 10_000})
//
// [OpenPaywall] charges for any [http.Handler], and [NewSeller] for the agent and its tools. Amounts are in base units.
package x402

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"strings"
	"time"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/gateway"
	"github.com/agenc-go/agenc/core/module"
	"github.com/agenc-go/agenc/core/schedule"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/tool"
)

const name = "x402"

// Config says whom the agent may pay, and how much. The zero Config fetches from nobody.
type Config struct {
	// Hosts are names, or patterns such as *.example.com. Only one that is named in full may have a private address.
	Hosts []string `json:"hosts"`
	// Tokens are the only mints that can be spent.
	Tokens map[chain.Address]Cap `json:"tokens"`
	// SOL caps direct payments, each and in a day: 1 SOL.
	SOL Cap `json:"sol"`
	// Timeout bounds each request: 1 min.
	Timeout time.Duration `json:"timeout" validate:"gte=0"`
	// Poll is how often the chain is asked about a payment whose outcome is unknown: 5 s.
	Poll time.Duration `json:"poll" validate:"omitempty,gte=10ms"`
	// NoTools keeps the tools from the model. The agenc command still has them.
	NoTools bool `json:"noTools"`
}

// Cap is the most that may be paid, by all tenants together.
type Cap struct {
	PerPayment uint64 `json:"perPayment"`
	PerDay     uint64 `json:"perDay"` // in any 24 hours
}

// Validate checks the hosts and the tokens.
func (c Config) Validate() (err error) {
	for _, host := range c.Hosts {
		if _, bad := path.Match(host, ""); bad != nil || host == "" || strings.Contains(host, "/") || strings.Count(host, ":") == 1 {
			err = errors.Join(err, fmt.Errorf("the host %q must be a name without a port, or a pattern such as *.example.com", host))
		}
	}
	for mint, limit := range c.Tokens {
		if !mint.Plausible() || limit.PerPayment == 0 || limit.PerDay == 0 {
			err = errors.Join(err, fmt.Errorf("the token %q must be a mint's address, with a perPayment and a perDay", mint))
		}
	}
	return err
}

// Buyer is a module for one agent. Its methods work while that agent runs, and pay under its policy.
type Buyer struct {
	cfg  Config
	live module.Live[buyer]
}

type buyer struct {
	cfg       Config
	store     store.Store
	space     store.Space
	scheduler schedule.Scheduler
	wallet    chain.Wallet
	cheques   chain.Cheques
}

// NewBuyer returns the module.
func NewBuyer(cfg Config) *Buyer {
	cfg.SOL.PerPayment = cmp.Or(cfg.SOL.PerPayment, chain.SOL)
	cfg.SOL.PerDay = cmp.Or(cfg.SOL.PerDay, max(chain.SOL, cfg.SOL.PerPayment))
	cfg.Timeout, cfg.Poll = cmp.Or(cfg.Timeout, time.Minute), cmp.Or(cfg.Poll, 5*time.Second)
	return &Buyer{cfg: cfg}
}

// Manifest implements [module.Module].
func (b *Buyer) Manifest() module.Manifest {
	return module.Manifest{Name: name, Config: b.cfg, Requires: []module.Key{store.Token, schedule.Token, tool.RegistryToken, chain.WalletToken, chain.ChequesToken}}
}

// Register implements [module.Module].
func (b *Buyer) Register(_ context.Context, host module.Host) error {
	s := &buyer{cfg: b.cfg, space: store.SpaceOf(host)}
	if err := errors.Join(
		store.Token.Into(host, &s.store), schedule.Token.Into(host, &s.scheduler),
		chain.WalletToken.Into(host, &s.wallet), chain.ChequesToken.Into(host, &s.cheques), b.live.Begin(host, s),
	); err != nil {
		return err
	}
	return errors.Join(tool.Offer(host, b.Tools()...), gateway.Panels.Add(host, s.panel()), schedule.Serve(host, traceJob, s.watch))
}
