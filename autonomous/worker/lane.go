package worker

import (
	"context"
	"errors"

	"github.com/agenc-go/agenc/autonomous/internal/ask"
	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/core/task"
	"github.com/agenc-go/agenc/core/trace"
)

// mostAttempts keeps apart the attempts of a job from those of its retry.
const mostAttempts = 10

// lane takes a job to an answer that has passed. Each of its steps is a run
// with a fixed name, so going through it again after a crash repeats none.
type lane struct {
	*worker
	job    chain.Job
	risk   Risk
	tier   Tier
	judged bool

	verdicts []Verdict
	tokens   int64
	cost     model.MicroUSD
}

// candidate is an answer, with the task that gave it.
type candidate struct {
	task    task.Task
	out     *task.Output
	verdict *Verdict // nil until it is judged
}

func (l *lane) spend(res *run.Result) { l.tokens, l.cost = l.tokens+res.Usage.Total(), l.cost+res.Cost }

func (l *lane) escalation(reason string) error {
	return &Escalation{Task: l.job.Address, Reason: reason, Risk: l.risk, Verdicts: l.verdicts}
}

func (l *lane) execute(ctx context.Context, t task.Task) (candidate, error) {
	out, err := l.tasks.Execute(ctx, t)
	if err == nil {
		l.spend(out.Result)
	}
	return candidate{task: t, out: out}, err
}

func (l *lane) answer(ctx context.Context) (*task.Output, error) {
	t := l.job.ForEngine()
	t.Attempt *= mostAttempts
	best, err := l.choose(ctx, t)
	if err != nil || !l.judged {
		return best.out, err
	}
	timed, cancel := context.WithTimeoutCause(ctx, l.tier.Time, task.ErrAbandoned)
	defer cancel()
	out, err := l.verify(timed, best)
	if err != nil && timed.Err() != nil && ctx.Err() == nil {
		return nil, l.escalation("its time for verification ran out")
	}
	return out, err
}

func (l *lane) verify(ctx context.Context, c candidate) (_ *task.Output, err error) {
	brief, limits := c.task.Description, l.cfg.Verifier
	for attempt := 1; ; attempt++ {
		if err := l.ensureJudged(ctx, &c); err != nil {
			return nil, err
		}
		switch {
		case c.verdict.Verdict == Pass:
			return c.out, nil
		case attempt >= l.tier.Attempts:
			return nil, l.escalation("no answer passed the critic")
		case limits.MaxTokens > 0 && l.tokens >= limits.MaxTokens || limits.MaxCost > 0 && l.cost >= limits.MaxCost:
			return nil, l.escalation("its budget for verification is spent")
		}
		next := c.task
		if next.Attempt++; l.tier.revises {
			next.Description = brief + "\nA critic turned the last answer down. Mend this: " + ask.Data(c.verdict.Reasons)
		}
		if c, err = l.execute(ctx, next); err != nil {
			if ask.Final(err) && ctx.Err() == nil {
				err = errors.Join(l.escalation("a further attempt failed"), err)
			}
			return nil, err
		}
	}
}

func (l *lane) ensureJudged(ctx context.Context, c *candidate) error {
	if c.verdict != nil {
		return nil
	}
	v, err := l.judge(ctx, c.task, c.out.Result.Text)
	if c.verdict = &v; err == nil {
		trace.Noted.Notify(ctx, l.host.Hooks(), trace.Note{Type: trace.Verdict, Task: string(l.job.Address), Passed: v.Verdict == Pass, Confidence: v.Confidence, Detail: v.String()})
	}
	return err
}
