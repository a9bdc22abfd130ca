package executor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/agenc-go/agenc/core/chain"
)

// offer is a task that a worker wants.
type offer struct {
	chain.Task
	worker string
	score  float64
}

// queue holds the offers that wait, best first. It is only a cache of the chain.
type queue struct {
	cfg    Config
	offers []offer
	paused bool
}

func (q *queue) replace(offers []offer) {
	slices.SortFunc(offers, func(a, b offer) int { return cmp.Or(cmp.Compare(b.score, a.score), cmp.Compare(a.Address, b.Address)) })
	q.offers = offers[:min(len(offers), q.cfg.Queue)]
	q.paused = len(q.offers) >= q.cfg.PauseAt
}

func (q *queue) pop() (best offer, found bool) {
	if len(q.offers) == 0 {
		return best, false
	}
	best, q.offers = q.offers[0], q.offers[1:]
	q.paused = q.paused && len(q.offers) > q.cfg.ResumeAt
	return best, true
}

// listen gives a cue for each event after which there may be a task to claim.
func (s *shift) listen(ctx context.Context, cues chan<- struct{}) {
	for ; ctx.Err() == nil; sleep(ctx, s.cfg.Poll) {
		// After an error a look is due too, since events may have been missed.
		for event, err := range s.events.Follow(ctx, chain.Position{}) {
			if err != nil || slices.Contains([]string{"TaskJobSpecSet", "TaskCompleted", "TaskResultRejected"}, event.Name) {
				signal(cues)
			}
		}
	}
}

// look reads the chain, and fills the queue anew. A look is still owed if it could not.
func (s *shift) look(ctx context.Context) (owed bool, _ error) {
	self, err := s.agents.Self(ctx)
	if err != nil {
		return true, fmt.Errorf("finding our agent, which must be registered: %w", err)
	}
	s.self = self
	now, err := s.clock.Now(ctx)
	if err != nil {
		return true, err
	}
	seen := sightings{s.tasks, map[chain.Address]chain.Task{}}
	if err := s.reviewGuesses(ctx, seen, now); err != nil || s.queue.paused {
		return true, err
	}
	if err := s.mayDiscover(ctx); err != nil {
		s.queue.replace(nil)
		s.blocked = nil
		return true, err
	}
	open, err := s.tasks.Tasks(ctx, chain.TaskQuery{Status: []chain.TaskStatus{chain.Open, chain.InProgress}})
	if err != nil {
		return true, err
	}
	listed := map[chain.Address]bool{}
	var ready, blocked []offer
	for _, t := range open {
		listed[t.Address] = true
		o, wanted, err := s.consider(ctx, t, now)
		if err != nil {
			return true, err
		} else if !wanted {
			continue
		}
		switch unblocked, err := seen.parentCompleted(ctx, t); {
		case errors.Is(err, chain.ErrNotFound):
		case err != nil:
			return true, err
		case !unblocked:
			blocked = append(blocked, o)
		case s.guesses.settled(t.Address):
			ready = append(ready, o)
		}
	}
	maps.DeleteFunc(s.resting, func(task chain.Address, _ rest) bool { _, held := s.held[task]; return !held && !listed[task] })
	maps.DeleteFunc(s.guesses.spent, func(task chain.Address, _ bool) bool { return !listed[task] })
	s.queue.replace(ready)
	s.blocked = blocked
	return len(ready) > len(s.queue.offers), nil
}

// consider offers a task to the workers, unless we cannot claim it or have had it.
func (s *shift) consider(ctx context.Context, t chain.Task, now time.Time) (_ offer, wanted bool, _ error) {
	if _, held := s.held[t.Address]; held || !s.free(t.Address) || !s.self.CanClaim(t, now.Add(s.cfg.Margin)) {
		return offer{}, false, nil
	}
	for _, w := range chain.Workers.Of(s.host).All {
		if w.Wants != nil && !w.Wants(t) {
			continue
		}
		score := w.Score
		if score == nil {
			score = rewardPerSecond
		}
		had, err := s.book.wasTaken(ctx, t.Address)
		return offer{t, w.Name, score(t, now)}, !had, err
	}
	return offer{}, false, nil
}

func rewardPerSecond(t chain.Task, now time.Time) float64 {
	left := 24 * time.Hour
	if !t.Deadline.IsZero() {
		left = max(t.Deadline.Sub(now), time.Second)
	}
	return float64(t.Reward) / left.Seconds()
}

// sightings reads each task once in a look.
type sightings struct {
	board chain.Board
	tasks map[chain.Address]chain.Task
}

func (s sightings) task(ctx context.Context, address chain.Address) (chain.Task, error) {
	if t, found := s.tasks[address]; found {
		return t, nil
	}
	t, err := s.board.Task(ctx, address)
	if err == nil {
		s.tasks[address] = t
	}
	return t, err
}

func (s sightings) parentCompleted(ctx context.Context, t chain.Task) (bool, error) {
	if t.Parent == "" {
		return true, nil
	}
	parent, err := s.task(ctx, t.Parent)
	return parent.Status == chain.Completed, err
}
