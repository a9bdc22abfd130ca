package heartbeat

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/agenc-go/agenc/core/action"
	"github.com/agenc-go/agenc/core/channel"
	"github.com/agenc-go/agenc/core/heartbeat"
	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/schedule"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/store/stored"
	"github.com/agenc-go/agenc/kernel/internal/panics"
)

// pace is when the next beat is, and the interval from which that follows.
type pace struct {
	Next     time.Time     `json:"next"`
	Interval time.Duration `json:"interval"`
}

func (p pace) job() schedule.Job { return schedule.Job{Kind: name, ID: "beat", At: p.Next} }

func (c *Config) interval() time.Duration { return cmp.Or(c.Interval, 30*time.Minute) }

func (c *Config) timeout() time.Duration { return cmp.Or(c.Timeout, time.Minute) }

// move sets the next beat to what next returns, and reports whether that differs.
func (h *heart) move(ctx context.Context, fence store.Lease, next func(pace) pace) (moved bool, _ error) {
	err := stored.Update(ctx, h.store, func(batch *store.Batch) error {
		doc, err := stored.Get[pace](ctx, h.store, h.space.Key("pace"))
		old := doc.Value
		doc.Value = next(old)
		if moved = doc.Value != old; err != nil || !moved {
			return err
		}
		batch.Fence = fence
		h.scheduler.Delete(batch, old.job())
		h.scheduler.Put(batch, doc.Value.job())
		return doc.Put(batch)
	})
	return moved && err == nil, err
}

// keepPace sets the first beat, or the first at a new interval. A restart changes nothing.
func (h *heart) keepPace(ctx context.Context) error {
	_, err := h.move(ctx, store.Lease{}, func(p pace) pace {
		if interval := h.cfg.Load().interval(); p.Interval != interval {
			return pace{time.Now().UTC().Add(interval), interval}
		}
		return p
	})
	return err
}

// beat sets the next beat before it acts, so a crash may cut one short and never repeats it.
func (h *heart) beat(ctx context.Context, claim *schedule.Claim) error {
	cfg, now := h.cfg.Load(), time.Now()
	due, err := h.move(ctx, claim.Lease, func(p pace) pace {
		if p.Next.Equal(claim.Job.At) {
			missed := max(now.Sub(p.Next), 0).Truncate(p.Interval)
			p.Next = p.Next.Add(missed + p.Interval)
		}
		return p
	})
	if !due || cfg.Disabled || cfg.ActiveHours.IsSet() && !cfg.ActiveHours.Contains(now) {
		return err
	}
	caller := identity.Caller{ID: action.HeartbeatChannel, Channel: action.HeartbeatChannel}
	report := heartbeat.Report{Beat: heartbeat.Beat{Scope: identity.Scope{Tenant: identity.DefaultTenant, Caller: caller}, At: claim.Job.At}}
	if err := heartbeat.Before.Fire(ctx, h.host.Hooks(), &report.Beat); err != nil {
		h.host.Logger().InfoContext(ctx, "a beat is skipped", "reason", err)
		return nil
	}
	if pool, ok := h.scheduler.(schedule.Pool); ok {
		defer pool.StandBy()()
	}
	steps := h.stock(cfg)
	for _, a := range heartbeat.Actions.Of(h.host).All {
		steps = append(steps, step{Action: a})
	}
	for _, s := range steps {
		if ctx.Err() != nil {
			return nil
		}
		outcome := h.take(ctx, cfg, report.Beat, s)
		if report.Outcomes = append(report.Outcomes, outcome); outcome.Err != nil {
			h.host.Logger().WarnContext(ctx, "a heartbeat action failed", "action", s.Name, "error", outcome.Err)
		}
	}
	h.last.Store(&report)
	heartbeat.After.Notify(ctx, h.host.Hooks(), report)
	return nil
}

// step is an action of one beat.
type step struct {
	heartbeat.Action
	// settle, if set, remembers what the action has found, unless its message has to be tried again.
	settle func(context.Context) error
}

func (h *heart) take(ctx context.Context, cfg *Config, beat heartbeat.Beat, s step) heartbeat.Outcome {
	o := heartbeat.Outcome{Action: s.Name}
	if o.Text, o.Err = h.within(ctx, cfg.timeout(), beat, s.Action); o.Err != nil {
		return o
	}
	if strings.TrimSpace(o.Text) != "" {
		hub, err := channel.HubToken.Resolve(h.host)
		if err != nil {
			o.Err = fmt.Errorf("posting its message: %w", err)
			return o
		}
		o.Deliveries = hub.Post(ctx, o.Text, cfg.To...)
	}
	// A failed send may have arrived. Only what nobody was sent, as in quiet hours, is worth another beat.
	tried := len(o.Deliveries) == 0 || slices.ContainsFunc(o.Deliveries, func(d channel.Delivery) bool { return d.Skipped == "" })
	if s.settle != nil && tried {
		o.Err = s.settle(ctx)
	}
	return o
}

// within gives an action up when its time is over, even one that ignores its context.
func (h *heart) within(ctx context.Context, limit time.Duration, beat heartbeat.Beat, a heartbeat.Action) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("it took more than %v: %w", limit, context.DeadlineExceeded))
	defer cancel()
	done := make(chan heartbeat.Outcome, 1)
	h.host.Go("the action "+a.Name, func(running context.Context) error {
		defer context.AfterFunc(running, cancel)()
		var o heartbeat.Outcome
		o.Err = panics.Contain(func() (err error) {
			o.Text, err = a.Run(ctx, beat)
			return err
		})
		done <- o
		return nil
	})
	select {
	case o := <-done:
		return o.Text, o.Err
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
}
