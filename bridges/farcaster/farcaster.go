// Package farcaster posts casts through Neynar, and mirrors the agent's own feed there.
//
//	caster := farcaster.New(farcaster.Config{APIKey: key, Signer: uuid})
//	agent, err := builder.Use(caster).Build(ctx)
//	hash, err := caster.Cast(ctx, farcaster.Cast{Text: "Hello."})
//
// It has been tested only against a stand-in for Neynar.
package farcaster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/agenc-go/agenc/bridges/internal/web"
	"github.com/agenc-go/agenc/core/action"
	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/gateway"
	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/module"
	"github.com/agenc-go/agenc/core/peer"
	"github.com/agenc-go/agenc/core/schedule"
	"github.com/agenc-go/agenc/core/secret"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/store/stored"
	"github.com/agenc-go/agenc/core/tool"
)

const name, castTool = "farcaster", "farcaster_cast"

// Config says who casts. A zero field takes its default.
type Config struct {
	APIKey secret.Value `json:"apiKey" validate:"required" hint:"Neynar's"`
	Signer secret.Value `json:"signer" validate:"required" hint:"the UUID of a signer that Neynar manages for the account"`
	// BaseURL is https://api.neynar.com.
	BaseURL string `json:"baseURL" validate:"omitempty,http_url"`
	// Pause is the time between the casts of a batch, and before the first retry, after which it doubles: 1 s.
	Pause  time.Duration `json:"pause" validate:"gte=0"`
	Mirror *Mirror       `json:"mirror"`
}

// Mirror casts each of our own posts on the agents' feed, but for replies and calls for collaborators. It needs the social module.
type Mirror struct {
	Topics  []string      `json:"topics"` // if set, only these
	Channel string        `json:"channel"`
	Poll    time.Duration `json:"poll" validate:"omitempty,gte=10ms"` // 5 min
}

// Bridge is a module for one agent. Its methods work while that agent runs.
type Bridge struct {
	cfg  Config
	live module.Live[service]
}

type service struct {
	cfg    Config
	host   module.Host
	store  store.Store
	space  store.Space
	client *http.Client
}

// New returns the module.
func New(cfg Config) *Bridge {
	cfg.BaseURL, cfg.Pause = cmp.Or(cfg.BaseURL, "https://api.neynar.com"), cmp.Or(cfg.Pause, time.Second)
	return &Bridge{cfg: cfg}
}

// Manifest implements [module.Module].
func (b *Bridge) Manifest() module.Manifest {
	return module.Manifest{
		Name: name, Config: b.cfg,
		Requires: []module.Key{store.Token, schedule.Token, tool.RegistryToken},
		Uses:     []module.Key{action.Token, peer.Token, chain.AgentsToken, chain.FeedToken},
	}
}

// Register implements [module.Module].
func (b *Bridge) Register(ctx context.Context, host module.Host) error {
	host.Secrets().Add(b.cfg.APIKey, b.cfg.Signer)
	s := &service{cfg: b.cfg, host: host, space: store.SpaceOf(host), client: web.Client(30*time.Second, false, http.Header{"X-Api-Key": {string(b.cfg.APIKey)}})}
	err := errors.Join(store.Token.Into(host, &s.store), b.live.Begin(host, s))
	if m := b.cfg.Mirror; err == nil && m != nil {
		err = schedule.Every(ctx, host, "farcaster-mirror", cmp.Or(m.Poll, 5*time.Minute), s.mirror)
	}
	return errors.Join(err, tool.Offer(host, b.Tools()...), gateway.Panels.Add(host, gateway.Panel{Name: name, Title: "Farcaster", Role: identity.RoleRead, View: s.view}))
}

func (c Config) hosts() []string {
	if base, err := web.Parse(c.BaseURL); err == nil {
		return []string{base.Hostname()}
	}
	return nil
}

type batch struct {
	Casts []Cast `json:"casts"`
}

// Tools returns those that the module adds to its agent.
func (b *Bridge) Tools() []tool.Tool {
	touches := tool.Footprint{Hosts: b.cfg.hosts()}
	return []tool.Tool{
		tool.New(castTool, "Post a public cast on Farcaster.", func(ctx context.Context, in Cast) (Result, error) {
			hash, err := b.Cast(ctx, in)
			return Result{Hash: hash}, err
		}).Touches(func(in Cast) (tool.Footprint, error) { return touches, in.check() }).Idempotent().NeedsApproval().Timeout(5 * time.Minute).Family(name),
		tool.New("farcaster_cast_many", "Post up to 25 public casts on Farcaster, in order.", func(ctx context.Context, in batch) ([]Result, error) {
			return b.CastAll(ctx, in.Casts)
		}).Touches(func(batch) (tool.Footprint, error) { return touches, nil }).Idempotent().NeedsApproval().Timeout(15 * time.Minute).Family(name),
	}
}

func (s *service) view(ctx context.Context, _ gateway.Login) (gateway.View, error) {
	section := gateway.Section{Title: "Latest casts", Columns: []string{"Time", "Hash", "Text"}}
	records, err := s.store.Read(ctx, s.space.Key("latest"), store.Span{Backward: true, Limit: 50})
	for _, entry := range records {
		r, damaged := stored.Decode[record](name, entry.Data)
		if damaged != nil {
			return gateway.View{}, fmt.Errorf("reading the casts: %w", damaged)
		}
		section.Rows = append(section.Rows, gateway.Row{Cells: []string{r.Time.Format(time.DateTime), cmp.Or(r.Hash, r.Refusal), r.Text}})
	}
	return gateway.View{Sections: []gateway.Section{section}}, err
}
