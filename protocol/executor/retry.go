package executor

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/agenc-go/agenc/core/action"
	"github.com/agenc-go/agenc/core/chain"
)

// failure is the end of a task, unless an operator retries it.
type failure struct {
	stage     string
	err       error
	attempts  int
	retryable bool
}

func (f *failure) Error() string { return f.stage + ": " + f.err.Error() }

func (f *failure) Unwrap() error { return f.err }

// retry gives try its attempts. What will pass by itself, and a write that may
// yet land, never become a [failure]: the task stays in hand.
func (e *service) retry(ctx context.Context, stage string, try func() error) error {
	for attempt, pause := 1, e.cfg.Backoff; ; attempt, pause = attempt+1, min(2*pause, e.cfg.MaxBackoff) {
		err := try()
		_, denied := errors.AsType[*action.Denial](err)
		_, early := errors.AsType[*chain.TooSoon](err)
		switch {
		case err == nil || denied || early || ctx.Err() != nil:
			return err
		case errors.Is(err, chain.ErrRefused) || errors.Is(err, chain.ErrInvalid):
			return &failure{stage, err, attempt, false}
		case attempt < e.cfg.Attempts:
			sleep(ctx, pause+rand.N(pause/5+1))
		case errors.Is(err, chain.ErrOutcomeUnknown) || errors.Is(err, chain.ErrUnreachable):
			return err
		default:
			return &failure{stage, err, attempt, true}
		}
	}
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}
