package handles

import (
	"context"
	"time"

	"github.com/agenc-go/agenc/core/store/stored"
	"github.com/agenc-go/agenc/core/tool"
)

const (
	watchEvery  = time.Second
	refreshTime = 10 * time.Second
)

type watchEntry struct {
	Key    string `json:"key"`
	Family string `json:"family"`
}

// recall finds the handles that an earlier process on this machine was watching.
func (k *Keeper) recall(ctx context.Context) error {
	for entry, err := range stored.All[watchEntry](ctx, k.db, k.watching().All()) {
		if err != nil {
			return err
		}
		k.watched.Store(entry.Value.Key, entry.Value.Family)
	}
	return nil
}

func (k *Keeper) watch(ctx context.Context, booted <-chan struct{}) error {
	select {
	case <-booted:
	case <-ctx.Done():
	}
	for ctx.Err() == nil {
		for key := range k.watched.Range {
			limited, cancel := context.WithTimeout(ctx, refreshTime)
			if _, err := k.change(limited, key.(string), k.refresh); err != nil && ctx.Err() == nil {
				k.host.Logger().DebugContext(ctx, "a handle could not be refreshed", "error", err)
			}
			cancel()
		}
		_ = pause(ctx, watchEvery)
	}
	return nil
}

func (k *Keeper) announce(ctx context.Context, r *record) {
	if r.justEnded {
		tool.HandleEnded.Notify(context.WithoutCancel(ctx), k.host.Hooks(), tool.HandleEnd{
			Scope: r.Owner, ID: r.ID, Family: r.Family, Label: r.Label, State: string(r.State), Reason: r.Reason,
		})
	}
}

// await refreshes the record at key until it has ended, done accepts its state, or the time is up.
func (k *Keeper) await(ctx context.Context, key string, limit time.Duration, done func(State) bool) (*record, error) {
	for deadline := time.Now().Add(limit); ; {
		r, err := k.change(ctx, key, k.refresh)
		if err != nil || !r.State.Live() || done(r.State) || time.Until(deadline) <= 0 || k.reach(ctx, r) != nil {
			return r, err
		}
		if err := pause(ctx, min(k.kinds[r.Family].Poll, time.Until(deadline))); err != nil {
			return nil, err
		}
	}
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
