// Package marketplace collects competing bids for a task or a service, chooses one, and follows the job to its end.
//
//	market, err := marketplace.Open(db, marketplace.Config{}) // or pass marketplace.New(cfg) to an agent's builder
//	request, err := market.As("ann").Request(ctx, "logo", need)
//	bid, err := market.As("bob").Bid(ctx, "logo", offer)
//	request, err = market.As("ann").Accept(ctx, "logo", bid.ID)
//
// It needs no chain, and then pays nobody. With [Config.Escrow] a request can be a
// task on the chain, and with the social module [Market.At] reaches another daemon's market.
package marketplace

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/agenc-go/agenc/core/action"
	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/command"
	"github.com/agenc-go/agenc/core/gateway"
	"github.com/agenc-go/agenc/core/hook"
	"github.com/agenc-go/agenc/core/module"
	"github.com/agenc-go/agenc/core/peer"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/core/schedule"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/tool"
)

const name = "marketplace"

// The kinds of refusal, to match with [errors.Is]. A refused call changes nothing.
var (
	ErrValidation    = &peer.Refusal{Code: "validation"}
	ErrAuthorization = &peer.Refusal{Code: "authorization"}
	ErrState         = &peer.Refusal{Code: "state"} // also for a stale version, and a limit that has been reached
	ErrMatching      = &peer.Refusal{Code: "matching"}
	ErrNotFound      = &peer.Refusal{Code: "not_found"}
)

// Changed tells observers of a book or request that a call, or the chain, has changed.
var Changed = hook.New[Change]("marketplace:change")

// Change is a record as it has just been stored. A plain book has no Status.
type Change struct {
	Tenant string
	By     peer.Actor
	Request
}

// Config tunes the market. A zero field takes its default.
type Config struct {
	// Selectors may accept bids in any book, and Resolvers settle disputes that they are no party to.
	Selectors []peer.Actor `json:"selectors"`
	Resolvers []peer.Actor `json:"resolvers"`
	// Review is how long a requester has to answer a delivery before it counts as accepted: 72 h.
	Review time.Duration `json:"review" validate:"gte=0"`
	Limits Limits        `json:"limits"`

	// Escrow lets the agent's wallet fund requests, and bid for those that others have funded.
	Escrow bool `json:"escrow"`
	// Poll is how often an escrowed request's task is read: 15 s.
	Poll   time.Duration `json:"poll" validate:"omitempty,gte=10ms"`
	Bidder *Bidder       `json:"bidder"`
	// NoTools keeps the tools from the model. The agenc command still has them.
	NoTools bool `json:"noTools"`
}

// Limits keep spam out of a book.
type Limits struct {
	PerBidder int    `json:"perBidder" validate:"gte=0"` // active bids: 3
	PerBook   int    `json:"perBook" validate:"gte=0"`   // bids ever: 5,000
	MinBond   uint64 `json:"minBond"`
	// Rate, if set, is how many bids one bidder may place in a book within any Window, which is 1 min.
	Rate   int           `json:"rate" validate:"gte=0"`
	Window time.Duration `json:"window" validate:"gte=0"`
}

func (c Config) withDefaults() Config {
	c.Review, c.Poll = cmp.Or(c.Review, 72*time.Hour), cmp.Or(c.Poll, 15*time.Second)
	l := &c.Limits
	l.PerBidder, l.PerBook, l.Window = cmp.Or(l.PerBidder, 3), cmp.Or(l.PerBook, 5000), cmp.Or(l.Window, time.Minute)
	return c
}

// Market holds books and requests. From [New] it is a module, whose methods work while its agent runs.
type Market struct {
	cfg   Config
	alone *service
	live  module.Live[service]
}

type service struct {
	cfg       Config
	store     store.Store
	space     store.Space
	host      module.Host // nil without an agent, like the scheduler
	scheduler schedule.Scheduler

	// These are set if cfg.Escrow is.
	wallet   chain.Wallet
	tasks    chain.Tasks
	bids     chain.Bids
	listings chain.Listings
	clock    chain.Clock
}

// New returns the module.
func New(cfg Config) *Market { return &Market{cfg: cfg.withDefaults()} }

// Open returns a market that is kept in db, for a program with no agent.
func Open(db store.Store, cfg Config) (*Market, error) {
	if cfg.Escrow || cfg.Bidder != nil {
		return nil, errors.New("escrow and the automatic bidder need an agent: pass New's module to its builder")
	}
	m := New(cfg)
	m.alone = &service{cfg: m.cfg, store: db, space: store.Space("").Sub(name)}
	return m, nil
}

// Manifest implements [module.Module].
func (m *Market) Manifest() module.Manifest {
	manifest := module.Manifest{
		Name: name, Config: m.cfg,
		Requires: []module.Key{store.Token, schedule.Token, tool.RegistryToken},
		Uses:     []module.Key{action.Token, run.Token},
	}
	if m.cfg.Escrow {
		manifest.Requires = append(manifest.Requires, chain.WalletToken, chain.TasksToken, chain.BidsToken, chain.ListingsToken, chain.ClockToken)
	}
	if m.cfg.Bidder != nil {
		manifest.Requires = append(manifest.Requires, peer.Token, chain.AgentsToken)
	} else {
		manifest.Uses = append(manifest.Uses, peer.Token, chain.AgentsToken)
	}
	return manifest
}

// Register implements [module.Module].
func (m *Market) Register(ctx context.Context, host module.Host) error {
	if m.alone != nil {
		return errors.New("this Market is from Open: give an agent one from New")
	}
	s := &service{cfg: m.cfg, host: host, space: store.SpaceOf(host)}
	err := errors.Join(store.Token.Into(host, &s.store), schedule.Token.Into(host, &s.scheduler))
	if m.cfg.Escrow {
		err = errors.Join(err, chain.WalletToken.Into(host, &s.wallet), chain.TasksToken.Into(host, &s.tasks), chain.BidsToken.Into(host, &s.bids),
			chain.ListingsToken.Into(host, &s.listings), chain.ClockToken.Into(host, &s.clock), schedule.Serve(host, escrowJob, s.watch))
	}
	if err := errors.Join(err, m.live.Begin(host, s)); err != nil {
		return err
	}
	return errors.Join(
		peer.Services.Add(host, m.services()...),
		tool.Offer(host, m.Tools()...),
		command.Commands.Add(host, m.command()),
		gateway.Panels.Add(host, m.panel()),
		m.startBidder(ctx, s),
	)
}

func (m *Market) service() (*service, error) {
	switch {
	case m == nil:
		return nil, errors.New("the Desk is empty: get one from Market.As")
	case m.alone != nil:
		return m.alone, nil
	}
	return m.live.Get(name)
}

func (s *service) network() (network peer.Network, err error) {
	if err = module.ErrNotProvided; s.host != nil {
		network, err = peer.Token.Resolve(s.host)
	}
	if errors.Is(err, module.ErrNotProvided) {
		err = ErrState.Because("reaching another daemon needs an agent with the social module")
	}
	return network, err
}
