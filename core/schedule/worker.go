package schedule

import (
	"context"
	"time"

	"github.com/agenc-go/agenc/core/module"
	"github.com/agenc-go/agenc/core/store"
)

// Serve has host's module work on a kind of job once the agent has booted, and so has its policy.
// The module must require [Token] and [store.Token]. When step returns a time, the job comes again then.
func Serve(host module.Host, kind string, step func(ctx context.Context, id string) (again time.Time, _ error)) error {
	s, err := Token.Resolve(host)
	if err != nil {
		return err
	}
	db, err := store.Token.Resolve(host)
	if err != nil {
		return err
	}
	handle := func(ctx context.Context, claim *Claim) error {
		again, err := step(ctx, claim.Job.ID)
		if err != nil {
			return err
		}
		batch := store.Batch{Fence: claim.Lease}
		if s.Delete(&batch, claim.Job); !again.IsZero() {
			s.Put(&batch, Job{Kind: kind, ID: claim.Job.ID, At: again})
		}
		return db.Commit(ctx, &batch)
	}
	return host.On(module.Booted.Observe("jobs of "+kind, func(context.Context, string) error {
		host.Defer(s.Handle(kind, handle))
		return nil
	}))
}

// Next returns the coming multiple of period. Jobs that are put for it merge, so a repeating one never multiplies.
func Next(period time.Duration) time.Time { return time.Now().Truncate(period).Add(period) }

// Every is [Serve] for a chore that one replica does at each multiple of period. A failure is logged.
func Every(ctx context.Context, host module.Host, kind string, period time.Duration, chore func(context.Context) error) error {
	err := Serve(host, kind, func(ctx context.Context, _ string) (time.Time, error) {
		if err := chore(ctx); err != nil && ctx.Err() == nil {
			host.Logger().WarnContext(ctx, "a chore failed, and will be done again", "chore", kind, "error", err)
		}
		return Next(period), nil
	})
	if err != nil {
		return err
	}
	s, _ := Token.Resolve(host) // Serve has resolved both
	db, _ := store.Token.Resolve(host)
	var batch store.Batch
	s.Put(&batch, Job{Kind: kind, ID: "chore", At: Next(period)})
	return db.Commit(ctx, &batch)
}
