package eval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/gateway"
	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/core/module"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/core/schedule"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/tool"
	"github.com/agenc-go/agenc/core/trace"
	"github.com/agenc-go/agenc/eval/internal/alerts"
	"github.com/agenc-go/agenc/eval/timeline"
)

const name = "eval"

// Config tunes the module. A zero field takes its default.
type Config struct {
	// KeepNotes is how long the steps of tasks, verdicts and violations are kept, which no journal holds: 30 days.
	KeepNotes time.Duration `json:"keepNotes" validate:"gte=0"`
	// Judge names the further model that [Evaluator.Judge] returns. By default it is the agent's own.
	Judge string `json:"judge"`
	// Follow keeps the timeline up with the chain while the agent runs. Otherwise it grows only by a backfill.
	Follow bool `json:"follow"`
	// Poll is the time between the backfills that check what was followed: 30 s.
	Poll      time.Duration      `json:"poll" validate:"omitempty,gte=10ms"`
	Retention timeline.Retention `json:"retention"`
	// Alerts are off unless this is there.
	Alerts *timeline.AlertConfig `json:"alerts"`
}

// Evaluator is the module, and the [Subject] for its agent. Its methods work while that runs.
type Evaluator struct {
	cfg  Config
	live module.Live[service]
}

type service struct {
	cfg      Config
	host     module.Host
	db       store.Store
	notes    store.Space
	timeline *timeline.Timeline
	attempts sync.Map // of *watched, by session
}

// New returns the module.
func New(cfg Config) *Evaluator {
	cfg.KeepNotes, cfg.Poll = cmp.Or(cfg.KeepNotes, 30*24*time.Hour), cmp.Or(cfg.Poll, 30*time.Second)
	return &Evaluator{cfg: cfg}
}

// Manifest implements [module.Module].
func (e *Evaluator) Manifest() module.Manifest {
	m := module.Manifest{Name: name, Config: e.cfg, Requires: []module.Key{store.Token, schedule.Token}, Uses: []module.Key{run.Token, model.TokenFor(e.cfg.Judge)}}
	if e.cfg.Follow {
		m.Requires = append(m.Requires, chain.HistoryToken)
	} else {
		m.Uses = append(m.Uses, chain.HistoryToken)
	}
	return m
}

// Register implements [module.Module].
func (e *Evaluator) Register(ctx context.Context, host module.Host) error {
	s := &service{cfg: e.cfg, host: host, notes: store.SpaceOf(host).Sub("notes")}
	if err := errors.Join(store.Token.Into(host, &s.db), e.live.Begin(host, s)); err != nil {
		return err
	}
	s.timeline = timeline.Open(s.db, store.SpaceOf(host).Sub("timeline"))
	if e.cfg.Alerts != nil {
		host.Secrets().Add(e.cfg.Alerts.Webhooks...)
		sender := alerts.New(*e.cfg.Alerts, host.Logger())
		s.timeline.Raise = sender.Raise
		host.Go("alerts", sender.Deliver)
	}
	err := errors.Join(
		host.On(trace.Noted.Observe(name, s.note), run.Forgetting.Gate(name, s.forget)),
		host.On(tool.Running.Rewrite(name, s.injectFailure), tool.After.Observe(name, s.noteCall)),
		gateway.Panels.Add(host, s.panel()),
	)
	if !e.cfg.Follow || err != nil {
		return err
	}
	return s.follow(ctx)
}

func (s *service) follow(ctx context.Context) error {
	history, err := chain.HistoryToken.Resolve(s.host)
	if err != nil {
		return err
	}
	s.host.Go("intake", func(ctx context.Context) error {
		for event, err := range history.Follow(ctx, chain.Position{}) {
			if err == nil {
				_, err = s.timeline.Ingest(ctx, event)
			}
			if err != nil && ctx.Err() == nil {
				s.host.Logger().WarnContext(ctx, "an event is left for the next backfill", "error", err)
			}
		}
		return nil
	})
	return errors.Join(
		schedule.Every(ctx, s.host, "eval.backfill", s.cfg.Poll, func(ctx context.Context) error {
			_, err := s.timeline.Backfill(ctx, history, 0)
			return err
		}),
		schedule.Every(ctx, s.host, "eval.prune", time.Hour, func(ctx context.Context) error {
			_, err := s.timeline.Prune(ctx, s.cfg.Retention)
			return err
		}),
	)
}

// Judge returns one of the agent's models, for [Suite.Judge]. What it spends is outside the agent's budgets.
func (e *Evaluator) Judge() model.Model {
	return model.Func(func(ctx context.Context, req *model.Request, emit func(model.Delta)) (*model.Response, error) {
		s, err := e.live.Get(name)
		if err != nil {
			return nil, err
		}
		m, err := model.TokenFor(e.cfg.Judge).Resolve(s.host)
		if err != nil {
			return nil, err
		}
		return m.Generate(ctx, req, emit)
	})
}

// Timeline returns what the agent keeps of the chain's events.
func (e *Evaluator) Timeline() (*timeline.Timeline, error) {
	s, err := e.live.Get(name)
	if err != nil {
		return nil, err
	}
	return s.timeline, nil
}

// Backfill reads the agent's chain into its timeline, up to a slot, or to the end if that is 0.
func (e *Evaluator) Backfill(ctx context.Context, toSlot uint64) (timeline.Counts, error) {
	s, err := e.live.Get(name)
	if err != nil {
		return timeline.Counts{}, err
	}
	history, err := chain.HistoryToken.Resolve(s.host)
	if err != nil {
		return timeline.Counts{}, fmt.Errorf("a backfill needs the agent to have a chain: %w", err)
	}
	return s.timeline.Backfill(ctx, history, toSlot)
}
