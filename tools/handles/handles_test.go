package handles_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/module"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/store/memstore"
	"github.com/agenc-go/agenc/core/tool"
	"github.com/agenc-go/agenc/tools/handles"
	"github.com/agenc-go/agenc/tools/internal/tooltest"
)

type args = tooltest.Args

// timers is a family whose work ends by itself when its time is up.
type timers struct {
	launches, stops, removals atomic.Int32
	trouble                   error // of the next launch, after it has saved
}

type timer struct {
	Seconds int       `json:"seconds"`
	Due     time.Time `json:"due"`
}

type timerInput struct {
	Seconds int `json:"seconds"`
	handles.Request
}

func (f *timers) Open(_ context.Context, k *handles.Keeper) ([]tool.Tool, error) {
	count := func(n *atomic.Int32) func(context.Context, *handles.Handle[timer]) error {
		return func(context.Context, *handles.Handle[timer]) error { n.Add(1); return nil }
	}
	book := handles.Keep(k, handles.Kind[timer]{
		Name: "timer", Local: true, Watched: true, Stop: count(&f.stops), Remove: count(&f.removals),
		Refresh: func(_ context.Context, h *handles.Handle[timer]) error {
			if !time.Now().Before(h.Data.Due) {
				h.State, h.Reason = handles.Completed, "rang"
			}
			return nil
		},
		Logs: func(context.Context, *handles.Handle[timer], int) (string, error) {
			return strings.Repeat("€", 30_000), nil
		},
	})
	return []tool.Tool{handles.NewTool("timer", "timer_start", "", func(ctx context.Context, in timerInput) (handles.Status, error) {
		return book.Start(ctx, in.Request, timer{Seconds: in.Seconds}, f.launch)
	})}, nil
}

func (f *timers) launch(ctx context.Context, h *handles.Handle[timer]) error {
	if h.Data.Due.IsZero() {
		f.launches.Add(1)
		h.Data.Due = time.Now().Add(time.Duration(h.Data.Seconds) * time.Second)
		if err := errors.Join(h.Save(ctx), f.trouble); err != nil {
			return err
		}
	}
	h.State = handles.Running
	return nil
}

func status(a *tooltest.Agent, name string, in args) handles.Status {
	return tooltest.Decode[handles.Status](a.Set, name, in)
}

func refusal(t *testing.T, a *tooltest.Agent, name string, in args) (e handles.Error) {
	t.Helper()
	text, err := a.Run(name, in)
	require.Error(t, err)
	require.NoError(t, json.Unmarshal([]byte(text), &e))
	return e
}

func TestAKeyOrALiveLabelStartsWorkOnce(t *testing.T) {
	f := new(timers)
	a := tooltest.Boot(t, memstore.New(), handles.New(f))
	var racing sync.WaitGroup
	for range 8 {
		racing.Go(func() { a.Text("timer_start", args{"seconds": 600, "idempotencyKey": "k", "label": "tea"}) })
	}
	racing.Wait()
	first := status(a, "timer_start", args{"seconds": 600, "label": " tea "})
	assert.EqualValues(t, 1, f.launches.Load())
	assert.Equal(t, handles.Running, first.State)

	assert.Equal(t, handles.Error{
		Family: "timer", Code: handles.KeyReused, Kind: "conflict",
		Message: "that idempotencyKey started " + first.ID + ", which is other work: use a new key",
	}, refusal(t, a, "timer_start", args{"seconds": 1, "idempotencyKey": "k"}))
	assert.Equal(t, handles.LabelReused, refusal(t, a, "timer_start", args{"seconds": 1, "label": "tea"}).Code)

	for range 2 {
		assert.Equal(t, handles.Stopped, status(a, "handle_stop", args{"id": "tea"}).State)
	}
	assert.EqualValues(t, 1, f.stops.Load())
	assert.Equal(t, handles.Stopped, status(a, "timer_start", args{"seconds": 600, "idempotencyKey": "k"}).State)
	second := status(a, "timer_start", args{"seconds": 700, "label": "tea"})
	assert.Equal(t, second.ID, status(a, "handle_status", args{"id": "tea"}).ID)
	assert.Equal(t, []string{second.ID, first.ID}, ids(a))
}

func ids(a *tooltest.Agent) (all []string) {
	for _, h := range tooltest.Decode[[]handles.Header](a.Set, "handle_status", nil) {
		all = append(all, h.ID)
	}
	return all
}

func TestAHandleBelongsToItsSession(t *testing.T) {
	a := tooltest.Boot(t, memstore.New(), handles.New(new(timers)))
	start := args{"seconds": 600, "idempotencyKey": "k"}
	id := status(a, "timer_start", start).ID
	for _, a.Call.Scope = range []identity.Scope{{Tenant: "default", Session: "other"}, {Tenant: "other", Session: "main"}} {
		for _, name := range []string{"handle_status", "handle_logs", "handle_resume", "handle_stop"} {
			assert.Equal(t, handles.NotFound, refusal(t, a, name, args{"id": id}).Code)
		}
		assert.Empty(t, ids(a))
		assert.NotEqual(t, id, status(a, "timer_start", start).ID)
	}
}

func TestAnInterruptedLaunchIsTakenUpAndAFailedOneLeavesNothing(t *testing.T) {
	f, db := &timers{trouble: errors.New("no such timer")}, memstore.New()
	a := tooltest.Boot(t, db, handles.New(f))
	assert.Equal(t, handles.Error{Family: "timer", Code: handles.Failure, Kind: "runtime", Message: "no such timer"},
		refusal(t, a, "timer_start", args{"seconds": 600}))
	assert.Empty(t, ids(a))
	assert.EqualValues(t, 1, f.removals.Load())

	f.trouble, a.Call.Key = tool.ErrOutcomeUnknown, "call"
	_, err := a.Run("timer_start", args{"seconds": 600})
	require.ErrorIs(t, err, tool.ErrOutcomeUnknown)
	a.Close()

	a = tooltest.Boot(t, db, handles.New(f))
	a.Call.Key = "call"
	assert.Equal(t, handles.Running, status(a, "timer_start", args{"seconds": 600}).State)
	assert.EqualValues(t, 2, f.launches.Load(), "the failed one and the interrupted one")
}

func TestAnEndIsAnnouncedOnceEvenAfterARestart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db, ends := memstore.New(), make(chan tool.HandleEnd, 8)
		boot := func() *tooltest.Agent {
			return tooltest.Boot(t, db, handles.New(new(timers)), tool.HandleEnded.Observe("test", func(_ context.Context, end tool.HandleEnd) error {
				ends <- end
				return nil
			}))
		}
		a := boot()
		id := status(a, "timer_start", args{"seconds": 60, "label": "egg"}).ID
		a.Close()
		boot()
		a = boot() // two processes on one machine
		time.Sleep(2 * time.Minute)
		a.Text("handle_stop", args{"id": id})
		require.Len(t, ends, 1)
		assert.Equal(t, tool.HandleEnd{Scope: a.Call.Scope, ID: id, Family: "timer", Label: "egg", State: "completed", Reason: "rang"}, <-ends)
	})
}

func TestStatusWaitsForAChange(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a, began := tooltest.Boot(t, memstore.New(), handles.New(new(timers))), time.Now()
		id := status(a, "timer_start", args{"seconds": 60}).ID
		assert.Equal(t, handles.Running, status(a, "handle_status", args{"id": id, "waitSeconds": 10}).State)
		assert.Equal(t, 10*time.Second, time.Since(began))
		assert.Equal(t, handles.Completed, status(a, "handle_status", args{"id": id, "waitSeconds": 4_000_000_000}).State)
		assert.Equal(t, time.Minute, time.Since(began))
	})
}

func TestLogsAreATailOfWholeCharacters(t *testing.T) {
	a := tooltest.Boot(t, memstore.New(), handles.New(new(timers)))
	id := status(a, "timer_start", args{"seconds": 600}).ID
	assert.Equal(t, strings.Repeat("€", 4096/3), a.Text("handle_logs", args{"id": id}))
	assert.Equal(t, strings.Repeat("€", 65536/3), a.Text("handle_logs", args{"id": id, "bytes": 1 << 30}))
	assert.Equal(t, strings.Repeat("€", 4096/3), status(a, "handle_resume", args{"id": id}).Logs)
}

func TestASessionsHandlesAreBoundedAndForgottenWithIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, db := new(timers), memstore.New()
		a := tooltest.Boot(t, db, handles.New(f))
		fill := func() {
			for range 128 {
				a.Text("timer_start", args{"seconds": 1})
			}
		}
		fill()
		assert.Equal(t, handles.Full, refusal(t, a, "timer_start", args{"seconds": 1}).Code)
		time.Sleep(3 * time.Second)
		fill()
		time.Sleep(3 * time.Second)
		a.Text("timer_start", args{"seconds": 600})
		assert.Len(t, ids(a), 256)

		require.NoError(t, run.Forgetting.Fire(t.Context(), a.Hooks(), &a.Call.Scope))
		assert.EqualValues(t, 1, f.stops.Load())
		assert.EqualValues(t, 257, f.removals.Load())
		left, err := db.Scan(t.Context(), store.Range{})
		require.NoError(t, err)
		assert.Empty(t, left)
	})
}

// shared makes a process look like one on another machine than those that use the Store directly.
type shared struct{ store.Store }

func (shared) Guarantees() store.Guarantees { return store.Guarantees{Networked: true} }

func TestLocalWorkIsSeenButNotTouchedFromAnotherHost(t *testing.T) {
	f, db := new(timers), memstore.New()
	id := status(tooltest.Boot(t, shared{db}, handles.New(f)), "timer_start", args{"seconds": 600}).ID
	elsewhere := tooltest.Boot(t, db, handles.New(f))
	assert.Equal(t, handles.Running, status(elsewhere, "handle_status", args{"id": id, "waitSeconds": 300}).State)
	for _, name := range []string{"handle_logs", "handle_resume", "handle_stop"} {
		assert.Equal(t, handles.OtherHost, refusal(t, elsewhere, name, args{"id": id}).Code)
	}
	assert.Zero(t, f.stops.Load())
}

type missing struct{}

func (missing) Open(context.Context, *handles.Keeper) ([]tool.Tool, error) {
	return nil, fmt.Errorf("%w: there is no clock", module.ErrUnavailable)
}

func TestAFamilyThatLacksSomethingIsNotOffered(t *testing.T) {
	m := handles.New(missing{})
	assert.Empty(t, tooltest.Boot(t, memstore.New(), m).Tools)
	warnings, err := m.(module.Checker).Check(t.Context())
	require.NoError(t, err)
	assert.Equal(t, []string{"service unavailable: there is no clock"}, warnings)
}
