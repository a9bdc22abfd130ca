package desktop

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/agenc-go/agenc/core/container"
	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/module"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/tool"
	"github.com/agenc-go/agenc/desktop/internal/site"
	"github.com/agenc-go/agenc/desktop/internal/wire"
)

const (
	readyWithin = time.Minute
	roomWithin  = 30 * time.Second
	pullWithin  = 10 * time.Minute
	cleanWithin = 30 * time.Second
)

type manager struct {
	cfg        Config
	host       module.Host
	db         store.Store
	key, group string
	engine     func() (container.Engine, error)

	life    context.Context // of the goroutines in working
	end     context.CancelFunc
	working sync.WaitGroup
	opening singleflight.Group // by conversation

	mu     sync.Mutex
	guests map[string]*guest // by desktop
	view   string            // the live view's URL, once it listens
}

func newManager(cfg Config, host module.Host) *manager {
	m := &manager{cfg: cfg, host: host, guests: map[string]*guest{}, engine: site.Engine(host)}
	if cfg.Guest != nil {
		m.engine = func() (container.Engine, error) { return standalone{m}, nil }
	}
	m.life, m.end = context.WithCancel(context.Background())
	return m
}

// spawn runs f until the module stops, unless it has.
func (m *manager) spawn(f func()) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.life.Err() == nil {
		m.working.Go(f)
	}
	return m.life.Err() == nil
}

// close leaves the desktops running, unless no later start could know of them.
func (m *manager) close() {
	m.mu.Lock()
	m.end()
	m.mu.Unlock()
	m.working.Wait()
	if m.db.Guarantees().Durable {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), cleanWithin)
	defer cancel()
	p, err := m.read(ctx)
	for _, r := range p.Live {
		err = errors.Join(err, m.destroy(ctx, r.ID, Stopped, "the agent was closed"))
	}
	if err != nil {
		m.host.Logger().WarnContext(ctx, "desktops may be left running", "error", err)
	}
}

// ensure returns the conversation's desktop once it has started. A caller who gives up does not stop the start.
func (m *manager) ensure(ctx context.Context, scope identity.Scope, size Size) (record, error) {
	size = size.or(m.cfg.Size)
	if err := size.check(m.cfg.Size); err != nil {
		return record{}, err
	}
	if scope.Session = site.Conversation(scope); scope.Session == "" {
		return record{}, errors.New("a desktop belongs to a conversation: name the session")
	}
	select {
	case opened := <-m.opening.DoChan(store.Space("").Key(scope.Tenant, scope.Session), func() (any, error) {
		r, err := record{}, module.ErrUnavailable
		done := make(chan struct{})
		if m.spawn(func() { defer close(done); r, err = m.open(m.life, scope, size) }) {
			<-done
		}
		return r, err
	}):
		return opened.Val.(record), opened.Err
	case <-ctx.Done():
		return record{}, ctx.Err()
	}
}

func (m *manager) open(ctx context.Context, scope identity.Scope, size Size) (record, error) {
	fresh := m.newRecord(scope, size)
	for began := time.Now(); ; {
		var r record
		err := m.change(ctx, func(p *pool) {
			if r = (record{}); p.serving(scope) == nil && len(p.Live) < m.cfg.Pool {
				fresh.Created, fresh.Tended = time.Now(), time.Now()
				p.Live = append(p.Live, fresh)
			}
			if found := p.serving(scope); found != nil {
				found.Used = time.Now()
				r = *found
			}
		})
		switch {
		case err != nil:
			return r, err
		case r.ID == fresh.ID:
			return m.create(ctx, r)
		case (r.State == Ready || r.State == Unhealthy) && r.Terms == fresh.Terms:
			return r, nil
		case r.ID == "" && time.Since(began) >= roomWithin:
			return r, fmt.Errorf("%w: there are %d; stop one, or raise desktop.pool", ErrExhausted, m.cfg.Pool)
		}
		// The pool is full, or this desktop is being started elsewhere, restarted or replaced.
		if err := cmp.Or(m.reclaim(ctx), pause(ctx, time.Second)); err != nil {
			return r, err
		}
	}
}

func (m *manager) newRecord(scope identity.Scope, size Size) record {
	r := record{Terms: m.cfg.terms(), Desktop: Desktop{
		ID: "desktop-" + site.NewID(), Tenant: scope.Tenant, Owner: scope.Caller.ID, Sessions: []string{scope.Session}, State: Creating, Size: size,
	}}
	var token [32]byte
	rand.Read(token[:])
	r.Token = hex.EncodeToString(token[:])
	return r
}

func (m *manager) create(ctx context.Context, r record) (record, error) {
	g := m.guest(r)
	defer m.tend(ctx, g)()
	err := m.launch(ctx, g, r)
	if r.State = Ready; err == nil {
		return r, nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanWithin)
	defer cancel()
	_ = m.destroy(ctx, r.ID, Failed, err.Error()) // what it leaves, the watchdog removes
	return r, fmt.Errorf("the desktop did not start: %w", err)
}

// tend tells every process that this one is starting a desktop, until done is called.
func (m *manager) tend(ctx context.Context, g *guest) (done func()) {
	ctx, cancel := context.WithCancel(ctx)
	release := g.use()
	m.spawn(func() {
		for pause(ctx, abandonedAfter/3) == nil {
			_ = m.update(ctx, g.id, func(r *record) { r.Tended = time.Now() }) // the start itself meets the same failure
		}
	})
	return func() { cancel(); release() }
}

func (m *manager) launch(ctx context.Context, g *guest, r record) error {
	engine, err := m.engine()
	if err != nil {
		return err
	}
	servers, _ := json.Marshal(m.cfg.Servers) // only strings
	pulling, cancel := context.WithTimeout(ctx, pullWithin)
	defer cancel()
	err = engine.Start(pulling, container.Spec{
		Name: r.ID, Group: m.group, Image: m.cfg.Image,
		Env:       []string{wire.TokenVariable + "=" + r.Token, wire.ScreenVariable + "=" + r.screen(), wire.ServersVariable + "=" + string(servers)},
		MemoryMiB: r.MemoryMiB, CPUs: r.CPUs, Processes: m.cfg.Processes, Network: m.cfg.Network != "none",
		Workspace: m.cfg.Workspace, ReadOnly: m.cfg.ReadOnly, Root: m.cfg.Profile == "permissive",
	})
	if err != nil {
		return err
	}
	if err := m.mark(ctx, r.ID, Starting, ""); err != nil {
		return err
	}
	return m.awaitReady(ctx, g)
}

func (m *manager) awaitReady(ctx context.Context, g *guest) error {
	for began := time.Now(); ; {
		err := g.health(ctx)
		switch {
		case err == nil:
			return m.mark(ctx, g.id, Ready, "")
		case errors.Is(err, container.ErrGone):
			return fmt.Errorf("is %s a desktop's image? %w", m.cfg.Image, err)
		case time.Since(began) >= readyWithin:
			return fmt.Errorf("it was not ready within %v: %w", readyWithin, err)
		}
		if err := pause(ctx, time.Second); err != nil {
			return err
		}
	}
}

// destroy frees a desktop's place, even if the engine cannot remove it now: the watchdog then does.
func (m *manager) destroy(ctx context.Context, id string, state State, reason string) error {
	_ = m.mark(ctx, id, Stopping, reason) // it may be stopping already
	m.drop(id)
	engine, err := m.engine()
	if err == nil {
		err = engine.Remove(ctx, id)
	}
	var was Desktop
	if unstored := m.change(ctx, func(p *pool) { was = p.end(id, state, reason) }); unstored != nil {
		return errors.Join(unstored, err)
	}
	for _, session := range was.Sessions { // whoever waits for one of its processes would wait for ever
		scope := identity.Scope{Tenant: was.Tenant, Session: session, Caller: identity.Caller{ID: was.Owner}}
		tool.HandleEnded.Notify(ctx, m.host.Hooks(), tool.HandleEnd{Scope: scope, Family: name, ID: id, State: string(state), Reason: reason})
	}
	return err
}

// forget destroys a desktop with its last conversation.
func (m *manager) forget(ctx context.Context, scope identity.Scope) error {
	p, err := m.read(ctx)
	named := func(d Desktop) bool { return d.Tenant == scope.Tenant && slices.Contains(d.Sessions, scope.Session) }
	r := p.find(func(r record) bool { return named(r.Desktop) })
	if err != nil || r == nil && !slices.ContainsFunc(p.Ended, named) {
		return err
	}
	err = m.change(ctx, func(p *pool) {
		p.detach(scope.Tenant, scope.Session)
		p.Ended = slices.DeleteFunc(p.Ended, named)
	})
	if err == nil && r != nil && len(r.Sessions) == 1 {
		err = m.destroy(ctx, r.ID, Stopped, "its conversation was forgotten")
	}
	return err
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
