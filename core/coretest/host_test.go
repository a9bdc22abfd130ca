package coretest_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/core/module"
	"github.com/agenc-go/agenc/core/schedule"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/tool"
)

type sample struct {
	requires []module.Key
	register func(module.Host) error
}

func (s sample) Manifest() module.Manifest {
	return module.Manifest{Name: "sample", Requires: s.requires}
}

func (s sample) Register(_ context.Context, host module.Host) error { return s.register(host) }

func TestAHostHoldsAModuleToItsManifest(t *testing.T) {
	for _, register := range []func(module.Host) error{
		func(host module.Host) error { return tool.Offer(host) },
		func(host module.Host) error { return module.NewToken[int]("n").Provide(host, 1) },
	} {
		if err := coretest.NewHost().Boot(t.Context(), sample{register: register}); err == nil || !strings.Contains(err.Error(), "not declared") {
			t.Errorf("got %v, want an undeclared token to be refused", err)
		}
	}
}

func TestClosingAHostEndsItsGoroutinesBeforeItRunsWhatWasDeferred(t *testing.T) {
	var order []string
	broken := errors.New("broken")
	host := coretest.NewHost()
	host.Defer(func() { order = append(order, "deferred") })
	host.Go("failing", func(context.Context) error { return broken })
	host.Go("waiting", func(ctx context.Context) error {
		<-ctx.Done()
		order = append(order, "ended")
		return ctx.Err()
	})
	if err := host.Close(); !errors.Is(err, broken) || errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want only the failure", err)
	}
	if want := []string{"ended", "deferred"}; !slices.Equal(order, want) {
		t.Errorf("got %v, want %v", order, want)
	}
}

func TestAHostsJobsRunOnceEachWhenDue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		chores := 0
		host := coretest.NewHost()
		err := host.Boot(t.Context(), sample{[]module.Key{store.Token, schedule.Token}, func(host module.Host) error {
			return schedule.Every(t.Context(), host, "tidy", time.Hour, func(context.Context) error { chores++; return nil })
		}})
		for _, want := range []int{0, 1, 1, 2} {
			time.Sleep(30 * time.Minute)
			if err = errors.Join(err, host.Sweep(t.Context())); err != nil || chores != want {
				t.Fatalf("got %d chores and %v, want %d", chores, err, want)
			}
		}
	})
}
