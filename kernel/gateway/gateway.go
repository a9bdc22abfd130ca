// Package gateway serves an agent to people and programs: an HTTP API with event
// streams, a WebSocket, webhooks, metrics and a web console, all in one [http.Handler].
//
//	gw := gateway.New(gateway.Config{Authenticate: whoIsThis})
//	agent, err := builder.Use(gw).Build(ctx)
//	mux.Handle("/agent/", http.StripPrefix("/agent", gw))
//
// It keeps nothing of its own: every client is a view of the engine's journal.
package gateway

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/agenc-go/agenc/core/channel"
	"github.com/agenc-go/agenc/core/gateway"
	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/core/module"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/tool"
)

const (
	// farewell is how long clients have at the stop to take their last events.
	farewell      = 2 * time.Second
	headerTimeout = 10 * time.Second
	idleTimeout   = 2 * time.Minute
)

// Gateway is a module for one agent at a time, and its handler. While no agent runs it answers 503.
type Gateway struct {
	cfg     Config
	running atomic.Pointer[server]
}

var (
	_ module.Starter = (*Gateway)(nil)
	_ module.Drainer = (*Gateway)(nil)
	_ module.Stopper = (*Gateway)(nil)
	_ module.Checker = (*Gateway)(nil)
)

// New returns a gateway. What is wrong with cfg is reported when the agent is built.
func New(cfg Config) *Gateway { return &Gateway{cfg: cfg} }

// server is a [Gateway] while its agent runs.
type server struct {
	cfg    Config
	host   module.Host
	log    *slog.Logger
	engine run.Engine
	store  store.Store
	tools  tool.Registry
	model  model.Model

	mux      *http.ServeMux
	routes   []string
	webhooks routers[gateway.Webhook]
	bridged  routers[gateway.Route]
	metrics  *metrics

	listener net.Listener
	http     *http.Server
	started  time.Time
	booted   atomic.Bool
	draining atomic.Bool
	clients  atomic.Int64

	// leaving ends at the stop, and gone when the farewell is over.
	leaving, gone context.Context
	leave, cutOff context.CancelFunc
	admitting     sync.RWMutex
	requests      sync.WaitGroup
}

// Manifest implements [module.Module].
func (g *Gateway) Manifest() module.Manifest {
	return module.Manifest{
		Name:     "gateway",
		Ring:     module.Foundation,
		Requires: []module.Key{run.Token, store.Token, tool.RegistryToken, model.Token},
		Uses:     []module.Key{channel.HubToken, run.TracerToken},
		Config:   g.cfg,
	}
}

// Register implements [module.Module].
func (g *Gateway) Register(_ context.Context, host module.Host) error {
	s := &server{cfg: g.cfg.withDefaults(), host: host, log: host.Logger(), mux: http.NewServeMux(), started: time.Now().UTC()}
	err := errors.Join(
		run.Token.Into(host, &s.engine),
		store.Token.Into(host, &s.store),
		tool.RegistryToken.Into(host, &s.tools),
		model.Token.Into(host, &s.model),
	)
	if err != nil {
		return err
	}
	host.Secrets().Add(s.cfg.Secret)
	s.leaving, s.leave = context.WithCancel(context.Background())
	s.gone, s.cutOff = context.WithCancel(context.Background())
	s.metrics = newMetrics(&s.clients)
	s.addRoutes()
	if !g.running.CompareAndSwap(nil, s) {
		return errors.New("this Gateway already serves a running agent: call gateway.New for each")
	}
	host.Defer(func() { g.running.Store(nil) })
	return errors.Join(
		gateway.Frames.Add(host, s.frames()...),
		host.On(s.metrics.hooks()...),
		host.On(module.Booted.Observe("gateway", s.open)),
	)
}

// Start takes the address, so that one in use fails the boot.
func (g *Gateway) Start(ctx context.Context) (err error) {
	s := g.running.Load()
	if s.cfg.Listen == "" {
		return nil
	}
	if s.listener, err = new(net.ListenConfig).Listen(ctx, "tcp", s.cfg.Listen); err != nil {
		return fmt.Errorf("%w: choose another port, or stop what is using this one", err)
	}
	s.http = &http.Server{
		Handler: g, ReadHeaderTimeout: headerTimeout, IdleTimeout: idleTimeout,
		ErrorLog: slog.NewLogLogger(s.log.Handler(), slog.LevelWarn),
	}
	return nil
}

// open begins to serve once every module has added its part.
func (s *server) open(ctx context.Context, _ string) error {
	s.booted.Store(true)
	if s.http != nil {
		s.host.Go("serving", func(ctx context.Context) error {
			defer context.AfterFunc(ctx, func() { _ = s.listener.Close() })() // Stop sees to the connections
			return s.http.Serve(s.listener)
		})
		s.log.InfoContext(ctx, "listening", "address", s.address())
	}
	gateway.Started.Notify(ctx, s.host.Hooks(), s.address())
	return nil
}

// Addr returns the address on which the gateway listens, with the port that it got, or "".
func (g *Gateway) Addr() string {
	if s := g.running.Load(); s != nil && s.booted.Load() {
		return s.address()
	}
	return ""
}

func (s *server) address() string {
	if s.listener == nil {
		return ""
	}
	return s.listener.Addr().String()
}

// Drain reports that the gateway is not ready. It goes on serving, so that clients see their runs end.
func (g *Gateway) Drain(ctx context.Context) error {
	s := g.running.Load()
	s.draining.Store(true)
	gateway.Stopping.Notify(ctx, s.host.Hooks(), s.address())
	return nil
}

// Stop closes every socket and stream.
func (g *Gateway) Stop(ctx context.Context) error {
	s := g.running.Load()
	s.admitting.Lock()
	s.leave()
	s.admitting.Unlock()
	defer s.cutOff()
	ctx, cancel := context.WithTimeout(ctx, farewell)
	defer cancel()
	defer context.AfterFunc(ctx, s.cutOff)()
	if s.http != nil {
		_ = s.listener.Close() // if it was never served
		defer s.http.Close()
		_ = s.http.Shutdown(ctx) // a stream's last bytes are written after its handler has returned
	}
	s.requests.Wait()
	return nil
}

// Check implements [module.Checker].
func (g *Gateway) Check(context.Context) (warnings []string, err error) {
	if s := g.running.Load(); s != nil {
		warnings = slices.Concat(s.currentWebhooks().refused, s.currentRoutes().refused)
	}
	return warnings, nil
}

// ServeHTTP implements [http.Handler]. Under a prefix, mount it with [http.StripPrefix].
func (g *Gateway) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s := g.running.Load()
	if s == nil || !s.admit() {
		writeProblem(w, fmt.Errorf("%w, or has not started yet", run.ErrClosed))
		return
	}
	defer s.requests.Done()
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	defer context.AfterFunc(s.gone, func() {
		cancel()
		control := http.NewResponseController(w)
		_, _ = control.SetReadDeadline(time.Now()), control.SetWriteDeadline(time.Now()) // not every writer has them
	})()
	if s.screen(w, r) {
		s.router(r).ServeHTTP(w, r.WithContext(ctx))
	}
}

func (s *server) admit() bool {
	s.admitting.RLock()
	defer s.admitting.RUnlock()
	if !s.booted.Load() || s.leaving.Err() != nil {
		return false
	}
	s.requests.Add(1)
	return true
}

// seat counts a socket or a stream, until leave is called.
func (s *server) seat() (leave func(), err error) {
	leave = func() { s.clients.Add(-1) }
	if s.clients.Add(1) > s.cfg.Clients {
		leave()
		return nil, problem(http.StatusTooManyRequests, "%d clients are connected, which is the limit: try again later", s.cfg.Clients)
	}
	return leave, nil
}
