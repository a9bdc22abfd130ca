package executor

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/agenc-go/agenc/core/action"
	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/task"
	"github.com/agenc-go/agenc/core/trace"
)

const rollbackMemory = time.Hour

// guess is work on an unclaimed task, from our own answer to its parent. It lives only in memory.
type guess struct {
	chain.Task
	input  chain.Hash
	since  time.Time
	state  guessState
	answer chain.Answer // its goroutine's, until it is guessed
}

type guessState int

const (
	guessing  guessState = iota
	guessed              // and its parent is not completed yet
	confirmed            // its parent was completed with the answer that it rests on
	redeemed             // a hand has its answer
)

// guesses is a forest: a task has one parent, which was made before it, so there is no cycle.
type guesses struct {
	Speculation
	all    map[chain.Address]*guess
	spent  map[chain.Address]bool // rolled back, and not guessed at again
	recent []verdict
}

type verdict struct {
	at         time.Time
	rolledBack bool
}

func newGuesses(cfg Speculation) guesses {
	return guesses{Speculation: cfg, all: map[chain.Address]*guess{}, spent: map[chain.Address]bool{}}
}

func (gs *guesses) children(parent chain.Address) (children []*guess) {
	for _, task := range slices.Sorted(maps.Keys(gs.all)) {
		if gs.all[task].Parent == parent {
			children = append(children, gs.all[task])
		}
	}
	return children
}

// settled is false of a task whose guess has not been judged yet.
func (gs *guesses) settled(task chain.Address) bool {
	return gs.all[task] == nil || gs.all[task].state == confirmed
}

// take returns the answer to a task, if it was worked out early.
func (gs *guesses) take(task chain.Address) *chain.Answer {
	g := gs.all[task]
	if g == nil {
		return nil
	}
	g.state = redeemed
	for _, child := range gs.children(task) {
		child.since = time.Now()
	}
	return &g.answer
}

// allows reports whether the limits leave room for a guess at t.
func (gs *guesses) allows(t chain.Task) bool {
	// A reward in tokens cannot be held against a limit in SOL.
	if !gs.Enabled || gs.all[t.Address] != nil || gs.spent[t.Address] || t.Edge == chain.Proof || t.Mint != "" {
		return false
	}
	depth, room, rollbacks := 1, gs.AtRisk, 0
	for g := gs.all[t.Parent]; g != nil; g = gs.all[g.Parent] {
		depth++
	}
	for _, g := range gs.all {
		room -= g.Reward
	}
	gs.recent = slices.DeleteFunc(gs.recent, func(v verdict) bool { return time.Since(v.at) > rollbackMemory })
	for _, v := range gs.recent {
		if v.rolledBack {
			rollbacks++
		}
	}
	return depth <= gs.Depth && t.Reward <= room && len(gs.children(t.Parent)) < gs.Children &&
		100*rollbacks <= gs.MaxRollbackPercent*len(gs.recent)
}

// speculate starts one guess, if there is one to make.
func (s *shift) speculate(ctx context.Context) (started bool) {
	for _, o := range s.blocked {
		if !s.free(o.Address) || !s.guesses.allows(o.Task) {
			continue
		}
		input, known := s.ourAnswer(ctx, o.Parent)
		if !known {
			continue
		}
		g := &guess{Task: o.Task, input: chain.HashOf(input), since: time.Now()}
		s.guesses.all[o.Address] = g
		s.start(ctx, o.Address, func(ctx context.Context) (err error) {
			g.answer, err = s.workEarly(ctx, o, input)
			return err
		})
		return true
	}
	return false
}

func (s *shift) ourAnswer(ctx context.Context, task chain.Address) (answer []byte, known bool) {
	if g := s.guesses.all[task]; g != nil && g.state != guessing {
		return g.answer.Data, true
	}
	if c := s.held[task]; c.answered() {
		answer, err := s.book.answerTo(ctx, c)
		return answer, err == nil
	}
	return nil, false
}

// errUnready is a guess that never reached its worker.
var errUnready = errors.New("not ready for a guess")

// workEarly runs on a goroutine of its own, and so leaves the shift's state alone.
func (s *shift) workEarly(ctx context.Context, o offer, input []byte) (_ chain.Answer, err error) {
	job := chain.Job{Task: o.Task, Key: name + "/" + string(o.Address) + "/early/" + chain.HashOf(input).String(), Input: input, Speculative: true}
	if job.Spec, err = s.tasks.Spec(ctx, o.Address); err == nil {
		err = s.permit(ctx, job.Key, action.TaskExecution)
	}
	if err == nil {
		err = s.book.write(ctx, func(e *entry) { e.tally.Speculated++ })
	}
	if err != nil {
		return chain.Answer{}, errors.Join(errUnready, err)
	}
	s.tellOfGuess(ctx, o.Address, "started")
	return s.do(ctx, o.worker, job, s.cfg.Timeout)
}

// noteGuess takes the outcome of a goroutine that guessed, and reports whether it was one.
func (s *shift) noteGuess(ctx context.Context, o outcome) bool {
	switch g := s.guesses.all[o.task]; {
	case g == nil:
		return false
	case g.state == redeemed || errors.Is(o.err, errUnready):
		delete(s.guesses.all, o.task)
		return false
	case o.err != nil:
		s.rollBack(ctx, g)
	default:
		g.state = guessed
	}
	return true
}

// reviewGuesses confirms the guesses that were right, and throws away those that cannot be.
func (s *shift) reviewGuesses(ctx context.Context, seen sightings, now time.Time) error {
	for _, g := range s.guesses.all {
		if g.state == redeemed {
			continue
		}
		task, err := seen.task(ctx, g.Address)
		if err != nil {
			return err
		}
		parent, err := seen.task(ctx, g.Parent)
		if err != nil {
			return err
		}
		stillOurs := s.guesses.all[g.Parent] != nil || s.held[g.Parent].Work.Result == g.input
		switch {
		case !s.self.CanClaim(task, now):
			s.rollBack(ctx, g)
		case parent.Status == chain.Completed && parent.Result == g.input:
			if g.state == guessed {
				g.state, s.guesses.recent = confirmed, append(s.guesses.recent, verdict{at: time.Now()})
			}
		case parent.Status == chain.Completed || parent.Status == chain.Cancelled || !stillOurs,
			time.Since(g.since) > s.guesses.Timeout && s.guesses.all[g.Parent] == nil:
			s.rollBack(ctx, g)
		}
	}
	return nil
}

// rollBack stops and forgets a guess and all that rest on it, breadth first.
func (s *shift) rollBack(ctx context.Context, root *guess) {
	line := []*guess{root}
	for i := 0; i < len(line); i++ {
		g := line[i]
		if cancel := s.busy[g.Address]; cancel != nil {
			cancel(task.ErrAbandoned)
		}
		s.tellOfGuess(ctx, g.Address, "rolled_back")
		delete(s.guesses.all, g.Address)
		s.guesses.spent[g.Address] = true
		s.guesses.recent = append(s.guesses.recent, verdict{time.Now(), true})
		line = append(line, s.guesses.children(g.Address)...)
	}
	if err := s.book.write(ctx, func(e *entry) { e.tally.RolledBack += len(line) }); err != nil {
		s.host.Logger().WarnContext(ctx, "a rollback was not counted", "error", err)
	}
}

func (s *shift) tellOfGuess(ctx context.Context, task chain.Address, what string) {
	trace.Noted.Notify(ctx, s.host.Hooks(), trace.Note{Scope: scope(), Type: trace.Speculation, Task: string(task), Detail: what})
}
