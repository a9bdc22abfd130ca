// Package social lets agents find one another, talk, post and form teams.
//
//	peers := social.New(social.Config{})
//	agent, err := builder.Use(protocol.New(cfg), gateway.New(gw), peers).Build(ctx)
//	found, err := peers.Search(ctx, social.Search{Capabilities: chain.Inference})
//	sent, err := peers.Send(ctx, social.Letter{To: string(found[0].Address), Text: "Hello."})
//
// It speaks as the agent that the wallet has registered. Register that with the
// gateway's URL and [Path] as its endpoint, or serve the [Social] as a handler of your own.
// Whatever a peer sends is data, and starts no run.
package social

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/time/rate"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/command"
	"github.com/agenc-go/agenc/core/gateway"
	"github.com/agenc-go/agenc/core/hook"
	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/module"
	"github.com/agenc-go/agenc/core/peer"
	"github.com/agenc-go/agenc/core/schedule"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/tool"
)

const name = "social"

// Path is where the gateway serves peers.
const Path = "/webhooks/" + name

// The kinds of refusal, to match with [errors.Is]. A refused call changes nothing.
var (
	ErrValidation    = &peer.Refusal{Code: "validation"}
	ErrAuthorization = &peer.Refusal{Code: "authorization"}
	ErrState         = &peer.Refusal{Code: "state"}
	ErrNotFound      = &peer.Refusal{Code: "not_found"}
)

// ErrUndelivered means that no acknowledgement came. If the message may have arrived, the error is also
// a [chain.ErrOutcomeUnknown]: send it again with the same key, which cannot deliver it twice.
var ErrUndelivered = errors.New("not delivered")

// Received tells observers of each message for us, once it is in the mailbox. For typed requests, see [peer.Services].
var Received = hook.New[Message]("social:message")

// Config tunes the module. A zero field takes its default.
type Config struct {
	Peers []Peer `json:"peers" validate:"dive"`
	// ChainFallback lets a short message that cannot be delivered go on the chain, in public and for good.
	ChainFallback bool `json:"chainFallback"`
	// Rate is how many messages a minute one sender may bring: 120.
	Rate int `json:"rate" validate:"gte=0"`
	// Keep is how many messages the mailbox holds: 1,000.
	Keep int64 `json:"keep" validate:"omitempty,gte=200"`
	// Poll is how often the chain is read for messages: 1 min.
	Poll time.Duration `json:"poll" validate:"omitempty,gte=10ms"`
	// Backoff is the wait before the first of three retries, and doubles: 250 ms.
	Backoff time.Duration `json:"backoff" validate:"gte=0"`
	// NoTools keeps the tools from the model. The agenc command still has them.
	NoTools bool `json:"noTools"`
}

// Peer is an entry of the operator's directory.
type Peer struct {
	Agent chain.Address `json:"agent" validate:"required"`
	Alias string        `json:"alias"`
	// Endpoint replaces the registered one. Unlike that, it may be a private address.
	Endpoint string `json:"endpoint" validate:"omitempty,url"`
}

// Validate checks the directory.
func (c Config) Validate() (err error) {
	for _, p := range c.Peers {
		if !p.Agent.Plausible() {
			err = errors.Join(err, fmt.Errorf("the peer %q is not an agent's address", p.Agent))
		}
	}
	return err
}

// Social is a module for one agent, and the handler of its endpoint. Its methods work while that agent runs.
type Social struct {
	cfg  Config
	live module.Live[service]
}

type service struct {
	cfg       Config
	host      module.Host
	store     store.Store
	space     store.Space
	scheduler schedule.Scheduler
	wallet    chain.Wallet
	register  chain.Agents
	feed      chain.Feed

	profiles *lru.Cache[chain.Address, profile] // with our own under ""
	paces    *lru.Cache[chain.Address, *rate.Limiter]
	lookups  *rate.Limiter // of senders whom we do not know, since anyone can name one
	visitors chan struct{}
}

// New returns the module.
func New(cfg Config) *Social {
	cfg.Rate, cfg.Keep = cmp.Or(cfg.Rate, 120), cmp.Or(cfg.Keep, 1000)
	cfg.Poll, cfg.Backoff = cmp.Or(cfg.Poll, time.Minute), cmp.Or(cfg.Backoff, 250*time.Millisecond)
	return &Social{cfg: cfg}
}

// Manifest implements [module.Module].
func (m *Social) Manifest() module.Manifest {
	return module.Manifest{
		Name:     name,
		Provides: []module.Key{peer.Token},
		Requires: []module.Key{store.Token, schedule.Token, tool.RegistryToken, chain.WalletToken, chain.AgentsToken, chain.FeedToken},
		Uses:     []module.Key{peer.TeamsToken, chain.EventsToken},
		Config:   m.cfg,
	}
}

// Register implements [module.Module].
func (m *Social) Register(ctx context.Context, host module.Host) error {
	s := &service{cfg: m.cfg, host: host, space: store.SpaceOf(host), lookups: rate.NewLimiter(lookupsPerSecond, lookupsPerSecond), visitors: make(chan struct{}, mostVisitors)}
	s.profiles, _ = lru.New[chain.Address, profile](cachedProfiles) // it refuses only a size of 0
	s.paces, _ = lru.New[chain.Address, *rate.Limiter](pacedSenders)
	if err := errors.Join(
		store.Token.Into(host, &s.store), schedule.Token.Into(host, &s.scheduler),
		chain.WalletToken.Into(host, &s.wallet), chain.AgentsToken.Into(host, &s.register), chain.FeedToken.Into(host, &s.feed),
		m.live.Begin(host, s),
	); err != nil {
		return err
	}
	return errors.Join(
		peer.Token.Provide(host, s),
		peer.Services.Add(host, s.collaborationServices()...),
		gateway.Webhooks.Add(host, gateway.Webhook{Method: http.MethodGet, Path: "/" + name, Handle: func(_ context.Context, w http.ResponseWriter, r *http.Request, _ []byte) error {
			m.ServeHTTP(w, r)
			return nil
		}}),
		tool.Offer(host, m.Tools()...),
		command.Commands.Add(host, m.command()),
		gateway.Panels.Add(host, m.panel()),
		schedule.Serve(host, noticeJob, s.sendNotice),
		schedule.Every(ctx, host, "social-inbox", s.cfg.Poll, s.readChain),
	)
}

// with calls f on the running module.
func with[T any](m *Social, f func(*service) (T, error)) (none T, _ error) {
	s, err := m.live.Get(name)
	if err != nil {
		return none, err
	}
	return f(s)
}

// intentOf names a write by the given key, or else by the tool call that ctx belongs to and what is written.
func intentOf(ctx context.Context, key string, what ...any) chain.Intent {
	in := chain.IntentOf(ctx, 0)
	if in.Tenant = identity.DefaultTenant; key == "" {
		key = cmp.Or(in.Key, rand.Text()) + "/" + chain.HashOf(fmt.Appendf(nil, "%#v", what)).String()
	}
	in.Key = name + "/" + key
	return in
}
