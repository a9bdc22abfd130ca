package rpcpool

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/url"
	"sync"
	"time"
)

// Endpoint is one node of a [Pool].
type Endpoint struct {
	pool        *Pool
	name        string
	url, socket *url.URL // pointers, which fmt does not follow

	mu                  sync.Mutex
	failures, successes int // in a row
	unhealthy           bool
	restsUntil          time.Time
	lastFault           string
}

func (e *Endpoint) String() string { return e.name }

// Try runs read, again if its fault may pass, and keeps the node's health. An
// unhealthy node is not asked until it has rested.
func (e *Endpoint) Try(ctx context.Context, read func(*Endpoint) error) error {
	if err := e.resting(); err != nil {
		return err
	}
	c := &e.pool.config
	err := read(e)
	for retry, wait := 0, min(c.Backoff, c.MaxBackoff); passing(err) && retry < c.Retries; retry, wait = retry+1, min(2*wait, c.MaxBackoff) {
		select {
		case <-ctx.Done():
			return fmt.Errorf("%w, after %v: %s", ctx.Err(), e, err.Error())
		case <-time.After(wait + rand.N(wait/5+1)):
		}
		err = read(e)
	}
	if ctx.Err() == nil {
		e.record(err)
	}
	return err
}

func (e *Endpoint) resting() error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if wait := time.Until(e.restsUntil); wait > 0 {
		return fmt.Errorf("%w (%s), and will be tried again in %v", errResting, e.lastFault, wait.Round(time.Second))
	}
	return nil
}

func (e *Endpoint) record(err error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	c := &e.pool.config
	if !atFault(err) {
		e.failures, e.successes = 0, e.successes+1
		if e.successes >= c.HealthyAfter {
			e.unhealthy, e.restsUntil = false, time.Time{}
		}
		return
	}
	e.failures, e.successes, e.lastFault = e.failures+1, 0, err.Error()
	if e.unhealthy || e.failures >= c.UnhealthyAfter {
		e.unhealthy, e.restsUntil = true, time.Now().Add(c.Cooldown)
	}
}

// Status is a node's health, as the reads so far have shown it.
type Status struct {
	Name      string
	Healthy   bool
	Failures  int // in a row
	LastFault string
}

// Health reports on each node, and contacts none.
func (p *Pool) Health() []Status {
	report := make([]Status, len(p.endpoints))
	for i, e := range p.endpoints {
		e.mu.Lock()
		report[i] = Status{Name: e.name, Healthy: !e.unhealthy, Failures: e.failures, LastFault: e.lastFault}
		e.mu.Unlock()
	}
	return report
}
