package executor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/agenc-go/agenc/core/action"
	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/trace"
)

// hand takes one task as far as it can go for now.
type hand struct {
	*service
	book book
	self chain.Agent
	checkpoint

	task chain.Task
	mine *chain.Claim // nil if we hold none
}

func (s *shift) hand(c checkpoint) *hand {
	return &hand{service: s.service, book: s.book, self: s.self, checkpoint: c}
}

// begin takes a task from the queue, perhaps with an answer that was worked out early.
func (h *hand) begin(ctx context.Context, early *chain.Answer) (err error) {
	if h.task, err = h.tasks.Task(ctx, h.Task); err != nil {
		return err
	}
	now, err := h.clock.Now(ctx)
	if err != nil {
		return err
	}
	if !h.self.CanClaim(h.task, now.Add(h.cfg.Margin)) {
		return h.skip(ctx, errors.New("it went while it waited"))
	}
	if _, err := h.job(ctx); err != nil { // a task that we could not read is not worth a claim
		return err
	}
	if err := h.permit(ctx, h.key(), action.TaskClaim, action.TaskExecution); err != nil {
		return err
	}
	if err := h.book.write(ctx, func(e *entry) {
		if early != nil {
			e.answer(&h.checkpoint, *early)
		}
		e.save(h.checkpoint)
		put(e, taken, h.Task, true, remembered(h.task, now))
	}); err != nil {
		return err
	}
	found := trace.Note{Type: trace.Discovered}
	if h.task.Mint == "" {
		found.RewardInLamports = h.task.Reward
	}
	h.tell(ctx, found)
	return h.advance(ctx)
}

// tell adds a step to the task's trajectory.
func (h *hand) tell(ctx context.Context, n trace.Note) {
	n.TaskID = h.task.ID.String()
	if n.Scope, n.Task, n.Actor = scope(), string(h.Task), string(h.self.Address); h.answered() {
		n.Result = h.Work.Proof.String()
	}
	trace.Noted.Notify(ctx, h.host.Hooks(), n)
}

// remembered is how long a task could be offered again. Zero is for ever.
func remembered(t chain.Task, now time.Time) time.Duration {
	if t.Deadline.IsZero() {
		return 0
	}
	return t.Deadline.Sub(now) + 24*time.Hour
}

// advance goes on from the checkpoint, each time by what the chain shows. An error means "try again later".
func (h *hand) advance(ctx context.Context) error {
	for {
		err := h.observe(ctx)
		if err != nil {
			return err
		}
		switch h.Stage {
		case chosen:
			err = h.claim(ctx)
		case claimed:
			err = h.execute(ctx)
		case executed:
			err = h.deliver(ctx)
		default:
			if err = h.collect(ctx); err == nil {
				return nil
			}
		}
		if f, final := errors.AsType[*failure](err); final && ctx.Err() == nil {
			return h.giveUp(ctx, f)
		} else if err != nil {
			return err
		}
	}
}

func (h *hand) observe(ctx context.Context) error {
	claims, err := h.tasks.Claims(ctx, h.Task)
	if err != nil {
		return err
	}
	h.mine = nil
	if i := slices.IndexFunc(claims, func(c chain.Claim) bool { return c.Worker == h.self.Address }); i >= 0 {
		h.mine = &claims[i]
	}
	h.task, err = h.tasks.Task(ctx, h.Task)
	return err
}

func (h *hand) intent(verb string) chain.Intent {
	purpose := fmt.Sprintf("As a worker, %s the task %s.", verb, h.Task)
	return chain.Intent{Scope: scope(), Key: h.key() + "/" + verb, Purpose: purpose}
}

func (h *hand) reach(ctx context.Context, s stage) error {
	h.Stage = s
	return h.book.write(ctx, func(e *entry) { e.save(h.checkpoint) })
}

func (h *hand) claim(ctx context.Context) error {
	if h.mine == nil {
		err := h.retry(ctx, "claim", func() error {
			_, err := h.tasks.Claim(ctx, h.intent("claim"), h.Task)
			return err
		})
		if errors.Is(err, chain.ErrRefused) && h.Attempt == 0 {
			return h.skip(ctx, err)
		} else if err != nil {
			return err
		}
	}
	if h.tell(ctx, trace.Note{Type: trace.Claimed}); h.answered() {
		h.tell(ctx, trace.Note{Type: trace.Executed})
		return h.reach(ctx, executed)
	}
	return h.reach(ctx, claimed)
}

// skip forgets a task that we did not get. If the cause passes, it may be found again.
func (h *hand) skip(ctx context.Context, cause error) error {
	err := h.book.write(ctx, func(e *entry) {
		e.remove(h.Task, inHand, answers, taken)
		e.tally.Skipped++
	})
	return errors.Join(fmt.Errorf("skipped: %s", cause.Error()), err) // not wrapped, since it is no failure
}

func (h *hand) job(ctx context.Context) (job chain.Job, err error) {
	job = chain.Job{Task: h.task, Attempt: h.Attempt, Key: h.key()}
	if job.Spec, err = h.tasks.Spec(ctx, h.Task); err != nil || h.task.Parent == "" {
		return job, err
	}
	parent, err := h.tasks.Task(ctx, h.task.Parent)
	if err == nil && parent.Result != (chain.Hash{}) {
		if job.Input, err = h.content.Get(ctx, parent.Result); errors.Is(err, chain.ErrNotFound) {
			err = nil
		}
	}
	return job, err
}

func (h *hand) execute(ctx context.Context) error {
	if h.mine == nil {
		return &failure{"execute", errors.New("our claim has gone"), 1, false}
	}
	now, err := h.clock.Now(ctx)
	if err != nil {
		return err
	}
	lapses := h.mine.Expires
	if !h.task.Deadline.IsZero() { // after which nothing can be delivered
		lapses = h.task.Deadline
	}
	left := lapses.Sub(now) - h.cfg.Margin
	if left <= 0 {
		return &failure{"execute", errors.New("the time for it has run out"), 1, false}
	}
	var job chain.Job
	// A text that has gone since the claim must not keep the place until the deadline.
	if err := h.retry(ctx, "execute", func() (err error) {
		job, err = h.job(ctx)
		return err
	}); err != nil {
		return err
	}
	if err := h.permit(ctx, h.key(), action.TaskExecution); err != nil {
		return err
	}
	began := time.Now()
	answer, err := h.do(ctx, h.Worker, job, min(left, h.cfg.Timeout))
	if errors.Is(err, chain.ErrLater) {
		return err
	} else if err != nil {
		return &failure{"execute", err, 1, time.Since(began) < left}
	}
	h.Stage = executed
	defer h.tell(context.WithoutCancel(ctx), trace.Note{Type: trace.Executed})
	// An answer that came just as the agent closed is still worth keeping.
	return h.book.write(context.WithoutCancel(ctx), func(e *entry) {
		e.answer(&h.checkpoint, answer)
		e.save(h.checkpoint)
		e.tally.Worked += time.Since(began)
	})
}

func (h *hand) deliver(ctx context.Context) error {
	if h.mine == nil || !h.mine.Submitted && !h.mine.Completed {
		// With no claim left we may have been paid before a crash, which the key will tell.
		if err := h.retry(ctx, "deliver", func() error {
			answer, err := h.book.answerTo(ctx, h.checkpoint)
			if err == nil {
				_, err = h.content.Put(ctx, answer)
			}
			if err == nil {
				_, err = h.tasks.Deliver(ctx, h.intent("deliver"), h.Task, h.Work)
			}
			return err
		}); err != nil {
			return err
		}
	}
	h.tell(ctx, trace.Note{Type: trace.Proof, Detail: h.Work.Proof.String()})
	return h.reach(ctx, submitted)
}

func (h *hand) giveUp(ctx context.Context, f *failure) error {
	letter := chain.DeadLetter{
		Task: h.Task, Stage: f.stage, Error: h.host.Secrets().Redact(f.err.Error()),
		Attempts: f.attempts, Retryable: f.retryable, At: time.Now(),
	}
	h.host.Logger().WarnContext(ctx, "a task has failed", "task", h.Task, "stage", f.stage, "error", f.err)
	h.tell(ctx, trace.Note{Type: trace.Failed, Detail: letter.Stage + ": " + letter.Error})
	return h.book.bury(ctx, grave{letter, h.checkpoint}, h.cfg.DeadLetters)
}
