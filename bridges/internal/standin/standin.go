// Package standin plays the agent in the bridges' examples, which can import no engine or gateway.
package standin

import (
	"context"
	"errors"
	"iter"
	"net/http"
	"net/http/httptest"
	"sync/atomic"

	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/core/gateway"
	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/module"
	"github.com/agenc-go/agenc/core/run"
)

const guest = "guest"

// Serve boots modules in an agent that answers "You said: " and the message, and serves their routes on loopback to anyone.
func Serve(modules ...module.Module) (url string, stop func()) {
	host, mux := coretest.NewHost(), http.NewServeMux()
	if err := errors.Join(run.Token.Provide(host, &engine{}), host.Boot(context.Background(), modules...)); err != nil {
		panic(err)
	}
	for _, route := range gateway.Routes.Of(host).All {
		mux.HandleFunc(route.Pattern, func(w http.ResponseWriter, r *http.Request) {
			route.Handle(w, r, gateway.Login{Caller: identity.Caller{ID: guest}})
		})
	}
	server := httptest.NewServer(mux)
	return server.URL, func() {
		server.Close()
		_ = host.Close() // it has started nothing
	}
}

// engine remembers only its latest run.
type engine struct {
	run.Engine
	latest atomic.Pointer[echo]
}

func (*engine) Session(context.Context, run.Session) (run.SessionInfo, error) {
	return run.SessionInfo{}, run.ErrNotFound
}

func (e *engine) Start(_ context.Context, in run.Input) (run.Run, error) {
	started := &echo{in}
	e.latest.Store(started)
	return started, nil
}

func (e *engine) Run(_ context.Context, _, id string) (run.Info, error) {
	return run.Info{ID: id, Session: e.latest.Load().in.Session.Name, Owner: guest, Status: run.Done}, nil
}

func (e *engine) Attach(context.Context, run.Session, string) (run.Run, error) {
	return e.latest.Load(), nil
}

type echo struct{ in run.Input }

func (e *echo) text() string { return "You said: " + e.in.Text }

func (*echo) ID() string                                  { return "run-1" }
func (e *echo) Session() run.Session                      { return e.in.Session }
func (*echo) Cancel(context.Context) error                { return nil }
func (e *echo) Wait(context.Context) (*run.Result, error) { return &run.Result{Text: e.text()}, nil }

func (e *echo) Events(context.Context, int64) iter.Seq2[run.Event, error] {
	return func(yield func(run.Event, error) bool) { yield(run.Event{Kind: run.Text, Text: e.text()}, nil) }
}
