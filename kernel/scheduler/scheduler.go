// Package scheduler is the kernel's [schedule.Scheduler]: workers in this
// process that claim due jobs and lapsed leases straight from the Store.
package scheduler

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"time"

	"github.com/agenc-go/agenc/core/module"
	"github.com/agenc-go/agenc/core/schedule"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/kernel/internal/process"
)

// Config tunes the workers. A zero field takes its default.
type Config struct {
	// Lease is how long a worker may be silent before another machine takes its
	// jobs. The default, 12 s, has them taken within 15.
	Lease time.Duration `json:"lease" validate:"omitempty,gte=100ms"`
	// Poll is the time between sweeps for due jobs: 1 s.
	Poll time.Duration `json:"poll" validate:"omitempty,gte=1ms"`
	// Workers bounds the jobs in hand at once: 10,000.
	Workers int `json:"workers" validate:"gte=0"`
	// Host is what runs that use local files are pinned to: the machine's name.
	Host string `json:"host"`
	// NoSweep makes this process work only on the jobs that it dispatches itself.
	NoSweep bool `json:"noSweep"`
}

// New returns the module that provides [schedule.Token].
func New(cfg Config) module.Module { return &scheduler{cfg: cfg} }

type scheduler struct {
	cfg    Config
	lent   bool // another Scheduler finds the jobs
	host   module.Host
	log    *slog.Logger
	store  store.Store
	jobs   store.Space
	leases store.Space
	owner  string

	running context.Context // of the workers
	stop    context.CancelFunc
	busy    sync.WaitGroup

	mu       sync.Mutex
	handlers map[string]schedule.Handler
	working  map[subject]*worker
	standing int              // workers that wait for other jobs
	wanted   map[subject]wish // dispatched here, and not known to be done
	line     []subject        // the wanted that wait for a free worker, oldest first
	resting  map[subject]rest
	freed    chan struct{} // closed when there is room again; nil if nobody waits for that
}

// subject is what a lease covers.
type subject struct{ kind, id string }

// wish is a dispatched job.
type wish struct {
	job    schedule.Job
	failed func(error)
}

func subjectOf(job schedule.Job) subject { return subject{job.Kind, job.ID} }

func (s *scheduler) Manifest() module.Manifest {
	var provided module.Key = schedule.Token
	if s.lent {
		provided = schedule.WorkersToken
	}
	return module.Manifest{
		Name:     "scheduler",
		Ring:     module.Foundation,
		Provides: []module.Key{provided},
		Requires: []module.Key{store.Token},
		Config:   s.cfg,
	}
}

func (s *scheduler) Register(_ context.Context, host module.Host) (err error) {
	if s.store, err = store.Token.Resolve(host); err != nil {
		return err
	}
	s.cfg.Lease = cmp.Or(s.cfg.Lease, 12*time.Second)
	s.cfg.Poll = cmp.Or(s.cfg.Poll, time.Second)
	s.cfg.Workers = cmp.Or(s.cfg.Workers, 10_000)
	if s.cfg.Host == "" && s.store.Guarantees().Networked {
		if s.cfg.Host, err = os.Hostname(); err != nil {
			return fmt.Errorf("finding this machine's name (set the scheduler's host instead): %w", err)
		}
	}
	space := store.SpaceOf(host)
	s.host, s.log, s.owner = host, host.Logger(), process.NewOwner()
	s.jobs, s.leases = space.Sub("jobs"), space.Sub("leases")
	s.handlers = map[string]schedule.Handler{}
	s.working = map[subject]*worker{}
	s.wanted = map[subject]wish{}
	s.resting = map[subject]rest{}
	if s.lent {
		return schedule.WorkersToken.Provide(host, s)
	}
	return schedule.Token.Provide(host, s)
}

func (s *scheduler) Start(context.Context) error {
	s.running, s.stop = context.WithCancel(context.Background())
	s.host.Go("owning the workers", s.ownWorkers)
	s.host.Go("sweeping", every(s.cfg.Poll, s.sweep))
	s.host.Go("renewing leases", every(s.cfg.Lease/3, s.renew))
	return nil
}

func every(interval time.Duration, do func(context.Context)) func(context.Context) error {
	return func(ctx context.Context) error {
		ticker := time.NewTicker(interval)
		defer ticker.Stop()
		for {
			select {
			case <-ctx.Done():
				return nil
			case <-ticker.C:
				do(ctx)
			}
		}
	}
}

func (s *scheduler) Host() string { return s.cfg.Host }

func (s *scheduler) Handle(kind string, h schedule.Handler) func() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.handlers[kind] = h
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.handlers, kind)
	}
}

func (s *scheduler) Dispatch(job schedule.Job, failed func(error)) {
	if !s.mayTake(job) {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	key := subjectOf(job)
	_, known := s.wanted[key]
	s.wanted[key] = wish{job, failed}
	switch w := s.working[key]; {
	case w != nil:
		w.again = true // the handler may already have looked for the last time
	case s.hasRoom():
		s.assign(job)
	case !known:
		s.line = append(s.line, key)
	}
}

func (s *scheduler) mayTake(job schedule.Job) bool { return job.Host == "" || job.Host == s.cfg.Host }
