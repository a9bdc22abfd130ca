// Package worker earns from the marketplace's tasks, and has a critic check each answer before it is delivered.
//
//	builder.Use(protocol.New(cfg), executor.New(executor.Config{}), tasks.New(tasks.Config{}), worker.New(worker.Config{}))
//
// The executor finds, claims and delivers. Without one, a worker does nothing.
//
// [Filter] chooses the tasks. The risk of each, by [Assess], selects a [Tier] of the
// [Verifier]. When no answer passes, nothing is delivered and [Escalated] fires.
package worker

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/channel"
	"github.com/agenc-go/agenc/core/hook"
	"github.com/agenc-go/agenc/core/module"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/task"
	"github.com/agenc-go/agenc/core/trace"
)

const name = "worker"

// Escalated tells observers of a task that needs an operator. Nothing was delivered for it.
var Escalated = hook.New[*Escalation]("task:escalated")

// Escalation is the error of a task whose answers did not pass. It becomes a dead letter, which can be retried.
type Escalation struct {
	Task     chain.Address
	Reason   string
	Risk     Risk
	Verdicts []Verdict // oldest first
}

func (e *Escalation) Error() string {
	history := make([]string, len(e.Verdicts))
	for i, v := range e.Verdicts {
		history[i] = v.String()
	}
	return fmt.Sprintf("escalated at risk %.2f, as %s. Verdicts: [%s]", e.Risk.Score, e.Reason, strings.Join(history, "; "))
}

// New returns the module. It needs that of package engine/tasks, whose settings say which tools a task may use.
func New(cfg Config) module.Module { return &worker{cfg: cfg} }

type worker struct {
	cfg    Config
	host   module.Host
	store  store.Store
	engine run.Engine
	tasks  task.Executor
}

func (w *worker) Manifest() module.Manifest {
	return module.Manifest{
		Name:     name,
		Requires: []module.Key{store.Token, run.Token, task.ExecutorToken},
		Uses:     []module.Key{chain.ExecutorToken, chain.ClockToken, channel.HubToken},
		Config:   w.cfg,
	}
}

func (w *worker) Register(_ context.Context, host module.Host) error {
	w.host = host
	err := errors.Join(
		store.Token.Into(host, &w.store),
		run.Token.Into(host, &w.engine),
		task.ExecutorToken.Into(host, &w.tasks),
	)
	if err != nil {
		return err
	}
	return chain.Workers.Add(host, chain.Worker{
		Name: name, Wants: w.cfg.Filter.Wants, Do: w.do,
		Score: func(t chain.Task, _ time.Time) float64 { return float64(t.Reward) },
	})
}

func (w *worker) Check(context.Context) (warnings []string, _ error) {
	if _, err := chain.ExecutorToken.Resolve(w.host); err != nil {
		warnings = append(warnings, "it is off, since the agent has no chain with a task executor")
	}
	return warnings, nil
}

func (w *worker) do(ctx context.Context, job chain.Job) (chain.Answer, error) {
	risk, err := w.riskOf(ctx, job)
	if err != nil {
		return chain.Answer{}, fmt.Errorf("%w: %w", chain.ErrLater, err)
	}
	l := lane{worker: w, job: job, risk: risk, tier: w.cfg.Verifier.tier(risk), judged: w.cfg.Verifier.applies(job.Task, risk)}
	out, err := l.answer(ctx)
	if escalation, ok := errors.AsType[*Escalation](err); ok && !job.Speculative {
		trace.Noted.Notify(ctx, w.host.Hooks(), trace.Note{Type: trace.Escalated, Task: string(job.Address), Detail: escalation.Error()})
		w.escalate(ctx, escalation)
	}
	if err != nil {
		return chain.Answer{}, chain.Later(err)
	}
	return chain.AnswerOf(out), nil
}

func (w *worker) escalate(ctx context.Context, e *Escalation) {
	Escalated.Notify(ctx, w.host.Hooks(), e)
	if hub, err := channel.HubToken.Resolve(w.host); err == nil {
		// Without the critic's words, which a stranger's task may have steered.
		hub.Post(ctx, fmt.Sprintf("The task `%s` needs you, as %s. Nothing was delivered.", e.Task, e.Reason))
	}
}
