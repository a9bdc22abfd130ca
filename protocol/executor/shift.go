package executor

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/schedule"
)

const longestRest = 10 * time.Minute

// shift is the executor while this process holds its lease. One goroutine
// decides, and starts another for each task that it works on.
type shift struct {
	*service
	book book // with the fence

	end     context.CancelFunc
	over    chan struct{}
	woken   chan struct{}
	waiting atomic.Int64
	trouble atomic.Pointer[string] // why the last look failed

	crew     sync.WaitGroup
	outcomes chan outcome

	// The rest belongs to the goroutine that decides.
	self    chain.Agent
	held    map[chain.Address]checkpoint
	busy    map[chain.Address]context.CancelCauseFunc
	resting map[chain.Address]rest
	queue   queue
	blocked []offer // behind a parent that is not completed
	guesses guesses
}

// outcome is how a goroutine's work on a task ended.
type outcome struct {
	task chain.Address
	err  error
}

// rest keeps a task that cannot go on yet from being tried at every look.
type rest struct {
	until time.Time
	next  time.Duration
}

// serve is the job's handler. It returns only when the lease is lost or the agent closes.
func (e *service) serve(ctx context.Context, claim *schedule.Claim) error {
	if pool, ok := e.scheduler.(schedule.Pool); ok { // its workers wait for runs, which are jobs too
		defer pool.StandBy()()
	}
	s := &shift{
		service: e, book: book{e.book.store, e.book.space, claim.Lease},
		over: make(chan struct{}), woken: make(chan struct{}, 1), outcomes: make(chan outcome),
		busy: map[chain.Address]context.CancelCauseFunc{}, resting: map[chain.Address]rest{},
		queue: queue{cfg: e.cfg}, guesses: newGuesses(e.cfg.Speculation),
	}
	ctx, s.end = context.WithCancel(ctx)
	e.onDuty.Store(s)
	defer func() {
		s.end()
		s.crew.Wait()
		e.onDuty.Store(nil)
		close(s.over)
	}()
	cues := make(chan struct{}, 1)
	if e.cfg.Discovery != ByPoll {
		s.crew.Go(func() { s.listen(ctx, cues) })
	}
	ticker := time.NewTicker(e.cfg.Poll)
	defer ticker.Stop()

	for due := true; !e.closing.Load() || len(s.busy) > 0; {
		if !e.closing.Load() {
			due = s.turn(ctx, due) && due
		}
		select {
		case <-ticker.C:
			due = due || e.cfg.Discovery != ByEvents || len(s.resting)+len(s.guesses.all) > 0
		case <-cues:
			due = true
		case <-s.woken:
		case o := <-s.outcomes:
			s.note(ctx, o)
		case <-ctx.Done():
			return nil
		}
	}
	return nil
}

func (s *shift) wake() { signal(s.woken) }

func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// turn starts what can be started, after a look at the chain if one is due. It reports whether a look is still owed.
func (s *shift) turn(ctx context.Context, look bool) (owed bool) {
	var err error
	if s.held, err = s.book.checkpoints(ctx); err != nil {
		s.report(ctx, err)
		return true
	}
	if look {
		owed, err = s.look(ctx)
		s.report(ctx, err)
	}
	if s.self.Address != "" {
		s.assign(ctx)
	}
	s.waiting.Store(int64(len(s.queue.offers)))
	return owed
}

func (s *shift) report(ctx context.Context, err error) {
	if err == nil || ctx.Err() != nil {
		s.trouble.Store(nil)
		return
	}
	trouble := "tasks cannot be looked for: " + err.Error()
	if before := s.trouble.Swap(&trouble); before == nil {
		s.host.Logger().WarnContext(ctx, "tasks cannot be looked for", "error", err)
	}
}

// assign gives the free places to the tasks that we hold, then to the queue, and then to guesses.
func (s *shift) assign(ctx context.Context) {
	places := s.cfg.Concurrency
	for task := range s.busy {
		if s.held[task].Stage != submitted {
			places--
		}
	}
	for _, task := range slices.Sorted(maps.Keys(s.held)) {
		c := s.held[task]
		if s.busy[task] != nil {
			continue
		}
		if s.free(task) && (places > 0 || c.Stage == submitted) {
			s.start(ctx, task, s.hand(c).advance)
		}
		if c.Stage != submitted {
			places--
		}
	}
	for ; places > 0; places-- {
		if o, found := s.queue.pop(); found {
			h, early := s.hand(checkpoint{Task: o.Address, Worker: o.worker, Stage: chosen}), s.guesses.take(o.Address)
			s.start(ctx, o.Address, func(ctx context.Context) error { return h.begin(ctx, early) })
		} else if !s.speculate(ctx) {
			return
		}
	}
}

func (s *shift) free(task chain.Address) bool {
	return s.busy[task] == nil && !time.Now().Before(s.resting[task].until)
}

func (s *shift) start(ctx context.Context, task chain.Address, work func(context.Context) error) {
	own, cancel := context.WithCancelCause(ctx)
	s.busy[task] = cancel
	s.crew.Go(func() {
		defer cancel(nil)
		err := work(own)
		select {
		case s.outcomes <- outcome{task, err}:
		case <-ctx.Done():
		}
	})
}

func (s *shift) note(ctx context.Context, o outcome) {
	delete(s.busy, o.task)
	switch {
	case s.noteGuess(ctx, o):
	case o.err == nil:
		delete(s.resting, o.task)
	case errors.Is(o.err, chain.ErrLater):
		s.resting[o.task] = rest{until: time.Now().Add(s.cfg.Poll / 2)}
	default:
		s.host.Logger().InfoContext(ctx, "a task must wait", "task", o.task, "error", o.err)
		pause, longest := max(s.resting[o.task].next, s.cfg.Poll/2), longestRest
		if _, held := s.held[o.task]; held {
			longest = s.cfg.MaxBackoff // its claim is running out
		}
		s.resting[o.task] = rest{time.Now().Add(pause), min(2*pause, longest)}
	}
}
