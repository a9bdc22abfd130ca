package engine

import (
	"context"
	"math"
	"time"

	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/core/tool"
	"github.com/agenc-go/agenc/engine/internal/journal"
)

// execution is a call on its way through the gate and the tool.
type execution struct {
	call    *journal.Call
	entry   *tool.Entry // nil if there is no such tool
	attempt tool.Attempt

	ctx    context.Context
	cancel context.CancelFunc
	began  time.Duration // into the run
	inline bool          // it runs on the loop's own goroutine

	// Guarded by the watch's lock, until the execution has come to driver.done.
	allowed  time.Duration // after which it is given up
	reported bool
	outcome
}

type outcome struct {
	result tool.Result
	err    error
	cutOff bool // the tool failed, or never returned, after its context ended
	lost   bool // its goroutine is stuck in the tool, or has exited
	took   time.Duration
}

// launch starts group, whose members each come to d.done once. A lone call, as
// most are, runs right here: a goroutine for it would double a step's time.
// Then launch returns false if the call was given up, and with it this goroutine.
func (d *driver) launch(group []*execution) (inCharge bool) {
	if cap(d.done) < len(group) {
		d.done = make(chan *execution, len(group))
	}
	for _, x := range group {
		if x.began = d.elapsed(); x.entry.Tool == nil {
			result, err := d.own[x.call.Name].steer(d, x.attempt.Call)
			d.report(x, outcome{result: result, err: err})
			continue
		}
		x.attempt.Egress = egress{d.engine}
		ctx := tool.WithCall(d.ctx, &x.attempt.Call)
		if x.delegates() {
			ctx, x.attempt.Permitted = run.WithProgress(run.WithRelay(ctx, x.call.Relay), d.progressOf(x.call)), d.permitted()
		}
		x.ctx, x.cancel = context.WithTimeout(ctx, d.timeout(x))
		x.allowed = min(d.timeout(x), math.MaxInt64-abandonAfter) + abandonAfter
		if x.inline = len(group) == 1 && !x.delegates(); !x.inline {
			go d.invoke(x)
		}
	}
	d.mind(group)
	return !group[0].inline || d.invoke(group[0])
}

// progressOf returns what passes a delegated run's progress to this run's readers, under the name of its call.
func (d *driver) progressOf(c *journal.Call) func(line string) {
	name := c.Name
	if d.progress != nil {
		name = c.ID // the step's
	}
	return func(line string) { d.feed.emit(model.Delta{Kind: progressDelta, Text: name + ": " + line}) }
}

// invoke runs the tool, and reports whether its outcome was still wanted.
func (d *driver) invoke(x *execution) (wanted bool) {
	o := outcome{err: errExited, lost: true}
	ctx, endSpan := d.traceCall(x)
	defer func() {
		endSpan(o.result, o.err)
		o.cutOff = o.err != nil && x.ctx.Err() != nil
		x.cancel()
		wanted = d.report(x, o)
	}()
	o.err = contain(func() (err error) {
		o.result, err = d.runTool(ctx, x)
		return err
	})
	o.lost = false
	return false // the deferred function knows
}

func (d *driver) runTool(ctx context.Context, x *execution) (tool.Result, error) {
	if !tool.Running.Handled(d.hooks) {
		return x.entry.Tool.Run(ctx, x.attempt.Call)
	}
	e := tool.Execution{Call: x.attempt.Call, Traits: x.entry.Spec.Traits, Run: x.entry.Tool.Run}
	if err := tool.Running.Fire(ctx, d.hooks, &e); err != nil {
		return tool.Result{}, err
	}
	return e.Run(ctx, x.attempt.Call)
}
