// Package team records who does what in a job of several agents or people, and works out each one's share.
//
//	teams := team.Open(db) // or pass team.New(cfg) to an agent's builder
//	lead := teams.As("lead")
//	_, err := lead.Create(ctx, "report", template)
//	_, err = teams.As("ann").Join(ctx, "report", team.Joining{Roles: []string{"writer"}})
//
// A contract needs no chain. Funds move only through [Desk.Settle] or [Desk.Launch].
package team

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/command"
	"github.com/agenc-go/agenc/core/gateway"
	"github.com/agenc-go/agenc/core/hook"
	"github.com/agenc-go/agenc/core/module"
	"github.com/agenc-go/agenc/core/peer"
	"github.com/agenc-go/agenc/core/schedule"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/tool"
)

const name = "team"

// The kinds of refusal, to match with [errors.Is]. A refused call changes nothing.
var (
	ErrValidation    = &peer.Refusal{Code: "validation"}
	ErrAuthorization = &peer.Refusal{Code: "authorization"}
	ErrState         = &peer.Refusal{Code: "state"}
	ErrNotFound      = &peer.Refusal{Code: "not_found"}
)

// Changed tells observers of each entry of an audit trail, once it is stored, but for those with which the social module forms a team.
var Changed = hook.New[Event]("team:change")

// Config tunes the module. A zero field takes its default.
type Config struct {
	// Poll is how often a launched contract's tasks are read: 10 s.
	Poll time.Duration `json:"poll" validate:"omitempty,gte=10ms"`
	// NoTools keeps the tools from the model. The agenc command still has them.
	NoTools bool `json:"noTools"`
}

// Teams holds contracts. From [New] it is a module, whose methods work while its agent runs.
type Teams struct {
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
}

// New returns the module.
func New(cfg Config) *Teams {
	cfg.Poll = cmp.Or(cfg.Poll, 10*time.Second)
	return &Teams{cfg: cfg}
}

// Open returns contracts that are kept in db, for a program with no agent. They cannot be settled or launched.
func Open(db store.Store) *Teams {
	return &Teams{alone: &service{store: db, space: store.Space("").Sub(name)}}
}

// Manifest implements [module.Module].
func (t *Teams) Manifest() module.Manifest {
	return module.Manifest{
		Name:     name,
		Provides: []module.Key{peer.TeamsToken},
		Requires: []module.Key{store.Token, schedule.Token, tool.RegistryToken},
		Uses:     []module.Key{chain.AgentsToken, chain.WalletToken, chain.EventsToken, chain.GraphsToken, peer.Token},
		Config:   t.cfg,
	}
}

// Register implements [module.Module].
func (t *Teams) Register(_ context.Context, host module.Host) error {
	if t.alone != nil {
		return errors.New("these Teams are from Open: give an agent those from New")
	}
	s := &service{cfg: t.cfg, host: host, space: store.SpaceOf(host)}
	if err := errors.Join(store.Token.Into(host, &s.store), schedule.Token.Into(host, &s.scheduler), t.live.Begin(host, s)); err != nil {
		return err
	}
	return errors.Join(
		peer.TeamsToken.Provide(host, s),
		peer.Services.Add(host, t.services()...),
		tool.Offer(host, t.Tools()...),
		command.Commands.Add(host, t.command()),
		gateway.Panels.Add(host, t.panel()),
		schedule.Serve(host, launchJob, s.follow),
	)
}

func (t *Teams) service() (*service, error) {
	if t.alone != nil {
		return t.alone, nil
	}
	return t.live.Get(name)
}

// need resolves a part of the agent that only some calls use.
func need[T any](s *service, token module.Token[T], what string) (service T, err error) {
	if err = module.ErrNotProvided; s.host != nil {
		service, err = token.Resolve(s.host)
	}
	if errors.Is(err, module.ErrNotProvided) {
		err = ErrState.Because("that needs an agent with the %s module", what)
	}
	return service, err
}
