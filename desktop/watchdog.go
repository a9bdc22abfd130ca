package desktop

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/agenc-go/agenc/core/container"
)

const (
	checkEvery = 30 * time.Second
	maxMisses  = 3
	// abandonedAfter is when a start that nobody tends is taken for a dead process's.
	abandonedAfter = 30 * time.Second
)

// watch's first round takes up the desktops of an earlier start.
func (m *manager) watch(ctx context.Context) error {
	for {
		if err := m.round(ctx); err != nil && ctx.Err() == nil && !errors.Is(err, container.ErrNoEngine) {
			m.host.Logger().WarnContext(ctx, "the desktops could not be checked", "error", err)
		}
		if pause(ctx, checkEvery) != nil {
			return nil
		}
	}
}

func (m *manager) round(ctx context.Context) error {
	if err := m.reclaim(ctx); err != nil {
		return err
	}
	p, err := m.read(ctx)
	var checks sync.WaitGroup
	errs := make([]error, len(p.Live))
	for i, r := range p.Live {
		if r.State == Ready || r.State == Unhealthy {
			checks.Go(func() { errs[i] = m.check(ctx, r) })
		}
	}
	checks.Wait()
	return errors.Join(err, errors.Join(errs...))
}

// reclaim removes what is dead or out of time, and this installation's containers that are on no record.
func (m *manager) reclaim(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 2*cleanWithin)
	defer cancel()
	engine, err := m.engine()
	if err != nil {
		return err
	}
	// A desktop is on record before it has a container, so the list is judged by a reading on each side of it.
	before, err := m.read(ctx)
	if err != nil {
		return err
	}
	running, err := engine.List(ctx, m.group)
	if err != nil {
		return err
	}
	after, err := m.read(ctx)
	if err != nil {
		return err
	}
	for id := range running {
		if after.byID(id) == nil {
			err = errors.Join(err, engine.Remove(ctx, id))
		}
	}
	m.dropAllBut(after)
	for _, r := range after.Live {
		if was := before.byID(r.ID); was != nil && was.State == r.State {
			err = errors.Join(err, m.judge(ctx, r, running[r.ID]))
		}
	}
	return err
}

func (m *manager) judge(ctx context.Context, r record, running bool) error {
	starting := r.State == Creating || r.State == Starting
	switch g := m.guest(r); {
	case r.State == Stopping:
		return m.destroy(ctx, r.ID, Stopped, r.Reason)
	case time.Since(r.Created) >= m.cfg.Lifetime:
		return m.destroy(ctx, r.ID, Stopped, fmt.Sprintf("its lifetime of %v was over", m.cfg.Lifetime))
	case r.Terms != m.cfg.terms():
		return m.destroy(ctx, r.ID, Stopped, "the settings have changed")
	case g.inUse():
	case starting && running && g.health(ctx) == nil:
		return m.mark(ctx, r.ID, Ready, "")
	case starting && time.Since(r.Tended) >= abandonedAfter:
		return m.destroy(ctx, r.ID, Failed, "its start was interrupted")
	case starting:
	case !running:
		return m.destroy(ctx, r.ID, Failed, "its container had ended")
	case time.Since(r.Used) >= m.cfg.Idle:
		return m.destroy(ctx, r.ID, Stopped, fmt.Sprintf("it was idle for %v", m.cfg.Idle))
	}
	return nil
}

func (m *manager) check(ctx context.Context, r record) error {
	g := m.guest(r)
	missed := g.health(ctx)
	switch {
	case errors.Is(missed, container.ErrNoEngine) || ctx.Err() != nil:
		return missed
	case missed == nil:
		if g.misses = 0; r.State == Ready {
			return nil
		}
		return m.mark(ctx, r.ID, Ready, "")
	}
	if g.misses++; g.misses < maxMisses {
		return m.mark(ctx, r.ID, Unhealthy, missed.Error())
	}
	g.misses = 0
	if err := m.restart(ctx, g); err != nil && ctx.Err() == nil {
		return m.destroy(ctx, r.ID, Failed, "it hung, and could not be restarted: "+err.Error())
	}
	return nil
}

func (m *manager) restart(ctx context.Context, g *guest) error {
	defer m.tend(ctx, g)()
	m.host.Logger().WarnContext(ctx, "restarting a desktop that does not answer", "desktop", g.id)
	engine, err := m.engine()
	if err == nil { // calls wait for a desktop that is starting
		err = m.update(ctx, g.id, func(r *record) { r.State, r.Tended = Starting, time.Now() })
	}
	if err != nil {
		return err
	}
	restarting, cancel := context.WithTimeout(ctx, readyWithin)
	defer cancel()
	if err := engine.Restart(restarting, g.id); err != nil {
		return err
	}
	g.transport.CloseIdleConnections()
	return m.awaitReady(ctx, g)
}
