package gateway

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/agenc-go/agenc/core/gateway"
	"github.com/agenc-go/agenc/core/module"
	"github.com/agenc-go/agenc/kernel/internal/panics"
)

// router returns the mux that serves r: a module's route counts only where the gateway has none.
func (s *server) router(r *http.Request) *http.ServeMux {
	if modules := s.currentRoutes(); modules.count > 0 {
		if _, own := s.mux.Handler(r); own == "" {
			if _, theirs := modules.Handler(r); theirs != "" {
				return modules.ServeMux
			}
		}
	}
	return s.mux
}

func (s *server) currentRoutes() *router[gateway.Route] {
	return s.bridged.of(gateway.Routes.Of(s.host), func(mux *http.ServeMux, route gateway.Route) {
		role := anyLogin
		if route.Public {
			role = public
		}
		mux.Handle(route.Pattern, s.guarded(route.Pattern, role, s.bridge(route)))
	})
}

// bridge holds a module's handler to the limits of the gateway's own streams.
func (s *server) bridge(route gateway.Route) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		by, _ := r.Context().Value(loginKey{}).(Login)
		leave, err := s.seat()
		if err != nil {
			writeProblem(w, err)
			return
		}
		defer leave()
		body, err := readBody(w, r, s.cfg.MessageBytes)
		if err != nil {
			writeProblem(w, err)
			return
		}
		ctx, cancel := untilExpiry(r.Context(), by)
		defer cancel()
		r = r.WithContext(ctx)
		r.Body = io.NopCloser(bytes.NewReader(body))
		route.Handle(impatient{w, s.cfg.WriteTimeout}, r, by)
	}
}

// impatient gives up on a client that is too slow.
type impatient struct {
	http.ResponseWriter
	timeout time.Duration
}

func (w impatient) within(write func(*http.ResponseController) error) error {
	control := http.NewResponseController(w.ResponseWriter)
	_ = control.SetWriteDeadline(time.Now().Add(w.timeout)) // not every writer has one
	defer control.SetWriteDeadline(time.Time{})             //nolint:errcheck // likewise
	return write(control)
}

func (w impatient) Write(data []byte) (n int, _ error) {
	err := w.within(func(*http.ResponseController) (err error) {
		n, err = w.ResponseWriter.Write(data)
		return err
	})
	return n, err
}

func (w impatient) Flush() { _ = w.within((*http.ResponseController).Flush) } // the next write fails too

// router is a mux for what the modules have added to a slot at present.
type router[T any] struct {
	*http.ServeMux
	items   module.Items[T]
	count   int
	refused []string
}

type routers[T any] struct{ current atomic.Pointer[router[T]] }

func (r *routers[T]) of(items module.Items[T], add func(*http.ServeMux, T)) *router[T] {
	if current := r.current.Load(); current != nil && current.items.Same(items) {
		return current
	}
	made := &router[T]{ServeMux: http.NewServeMux(), items: items}
	for owner, item := range items.All {
		made.count++
		if err := panics.Contain(func() error { // which is how a ServeMux refuses a pattern
			add(made.ServeMux, item)
			return nil
		}); err != nil {
			made.refused = append(made.refused, fmt.Sprintf("a route of module %q is not served: %v", owner, err))
		}
	}
	r.current.Store(made)
	return made
}
