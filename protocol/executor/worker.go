package executor

import (
	"context"
	"fmt"
	"time"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/task"
)

// do runs the named worker, and contains its panic.
func (e *service) do(ctx context.Context, worker string, job chain.Job, limit time.Duration) (_ chain.Answer, err error) {
	w, found := chain.Workers.Of(e.host).Find(worker)
	if !found {
		return chain.Answer{}, fmt.Errorf("the agent has no worker %q now", worker)
	}
	defer func() {
		if value := recover(); value != nil {
			err = fmt.Errorf("the worker panicked: %v", value)
		}
	}()
	ctx, cancel := context.WithTimeoutCause(ctx, limit, task.ErrAbandoned)
	defer cancel()
	if w.Do == nil {
		w.Do = e.askEngine
	}
	return w.Do(ctx, job)
}

func (e *service) askEngine(ctx context.Context, job chain.Job) (chain.Answer, error) {
	engine, err := task.ExecutorToken.Resolve(e.host)
	if err != nil {
		return chain.Answer{}, err
	}
	out, err := engine.Execute(ctx, job.ForEngine())
	if err != nil {
		return chain.Answer{}, chain.Later(err)
	}
	return chain.AnswerOf(out), nil
}
