package engine

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/agenc-go/agenc/core/hook"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/core/tool"
	"github.com/agenc-go/agenc/engine/internal/journal"
	"github.com/agenc-go/agenc/engine/internal/shorten"
)

// admit is the gate, the only way to a tool:
//
//	resolve → validate → rewrite → gates → approval → reserve → intent
//
// It stages the intent and returns what to run, or else stages the call's result
// or a question. If the run is interrupted meanwhile, it stages nothing.
func (d *driver) admit(c *journal.Call, entry *tool.Entry) *execution {
	if result, ok := decidedResult(c); ok {
		d.stageResult(c, result, 0)
		return nil
	}
	x := &execution{call: c, entry: entry}
	x.attempt.Call = d.callOf(c)
	if c.InFlight {
		if known, ok := d.salvage.find(x.attempt.Key, c.Attempts); ok {
			d.stageResult(c, known.result, known.took)
			d.salvaging = x.attempt.Key
			return nil
		}
		if !c.Repeatable || entry == nil || !entry.Spec.Repeatable() {
			d.stageUnknown(c, "the agent stopped while the call was running")
			return nil
		}
	}

	ask, err := d.judge(x)
	if err == nil && ask == nil && tool.Admit.Handled(d.hooks) {
		final := x.attempt // a rewriter here would get round the gates
		err = tool.Admit.Fire(d.ctx, d.hooks, &final)
	}
	switch {
	case d.ctx.Err() != nil:
		return nil
	case err != nil:
		d.stageRefusal(c, err)
		return nil
	case ask != nil:
		d.stageQuestion(c, x.rewritten(), &journal.Ask{
			Kind: run.Permission, Reason: ask.Reason, Rule: ask.Rule, Roles: ask.Roles,
			Expires: journal.After(cmp.Or(ask.Expiry, d.cfg.Limits.ApprovalTime)),
		})
		return nil
	}
	intent := &journal.Record{Kind: journal.Intent, Call: c.Number, Arguments: x.rewritten(), Repeatable: entry.Spec.Repeatable(), Delegates: entry.Spec.Delegates}
	if entry.Spec.Local {
		intent.Host = d.scheduler.Host()
	}
	if d.toolset.routed {
		d.widen(c.Name)
	}
	d.stage(intent)
	c.Admitted = true
	return x
}

func (d *driver) callOf(c *journal.Call) tool.Call {
	return tool.Call{Scope: d.scope, Key: journal.CallKey(d.scope.Run, c.Number), Tool: c.Name, Arguments: json.RawMessage(c.Arguments), Woken: c.Woken}
}

// judge returns why the call may not run, or what must be asked first, or neither.
func (d *driver) judge(x *execution) (*tool.Ask, error) {
	if x.entry == nil {
		return nil, errors.New(d.unknownTool(x.call.Name))
	}
	a := &x.attempt
	a.Traits, a.Grants, a.Elapsed = x.entry.Spec.Traits, x.call.Grants, d.elapsed()
	if err := x.validate(); err != nil {
		return nil, err
	}
	if rest := d.conversation.Resting(x.call.ToolCall); rest > 0 && !x.call.Fixed && d.progress == nil {
		return nil, fmt.Errorf("it has failed again and again, and may not be made for another %v; try another way", rest.Round(time.Second))
	}
	hooked := tool.Before.Handled(d.hooks)
	if hooked && !x.call.Fixed {
		draft := *a
		if err := tool.Before.FireStage(d.ctx, d.hooks, hook.Rewriting, &draft); err != nil {
			return nil, err
		}
		if a.Arguments = draft.Arguments; x.rewritten() != "" {
			if err := x.validate(); err != nil {
				return nil, fmt.Errorf("after a hook rewrote them: %w", err)
			}
		}
	}
	if inspector, ok := x.entry.Tool.(tool.Inspector); ok {
		if err := contain(func() (err error) { a.Footprint, err = inspector.Inspect(a.Arguments); return err }); err != nil {
			d.logPanic("tool "+a.Tool, err)
			return nil, err
		}
	}
	if d.progress != nil && d.progress.Step(x.call.ID).RequiresApproval {
		a.Footprint.NeedsApproval = true
	}
	var asks []*tool.Ask
	if hooked {
		var err error
		if asks, err = asksIn(tool.Before.FireStage(d.ctx, d.hooks, hook.Gating, a)); err != nil {
			return nil, err
		}
		_ = tool.Before.FireStage(d.ctx, d.hooks, hook.Observing, a) // observers cannot refuse
	}
	ask := d.firstUnanswered(a, asks)
	if ask != nil && d.progress != nil {
		step, gates := d.progress.Step(x.call.ID), slices.Contains(asks, ask)
		if ask = new(*ask); !gates {
			ask.Reason = cmp.Or(step.Question, ask.Reason)
		}
		ask.Expiry = cmp.Or(ask.Expiry, step.ApprovalTime)
	}
	return ask, nil
}

func (x *execution) validate() error {
	if err := contain(func() error { return x.entry.Shape.Validate(x.attempt.Arguments) }); err != nil {
		return fmt.Errorf("invalid arguments: %w", err)
	}
	return nil
}

// rewritten returns the arguments if they are no longer those in the journal.
func (x *execution) rewritten() string {
	if string(x.attempt.Arguments) == x.call.Arguments {
		return ""
	}
	return cmp.Or(string(x.attempt.Arguments), "null")
}

// asksIn takes the gates' verdict apart. Anything in it but an Ask is a denial.
func asksIn(verdict error) (asks []*tool.Ask, denial error) {
	holds, ok := verdict.(interface{ Unwrap() []error }) // only the bus's own join
	if !ok {
		return nil, verdict
	}
	for _, hold := range holds.Unwrap() {
		ask, ok := errors.AsType[*tool.Ask](hold)
		if !ok {
			return nil, hold
		}
		if refusal, ok := errors.AsType[*hook.Refusal](hold); ok && ask.Rule == "" {
			ask = new(*ask)
			ask.Rule = refusal.Handler
		}
		asks = append(asks, ask)
	}
	return asks, nil
}

// firstUnanswered returns the first ask that no person has granted. Any grant
// of this call also answers the tool's own wish for approval.
func (d *driver) firstUnanswered(a *tool.Attempt, asks []*tool.Ask) *tool.Ask {
	wanted := a.Footprint.NeedsApproval || a.Traits.NeedsApproval && !slices.Contains(d.cfg.Allow, a.Tool) && !slices.Contains(d.origin.Options.Allow, a.Tool)
	if wanted && len(a.Grants) == 0 {
		asks = append(asks, &tool.Ask{Rule: "tool:" + a.Tool, Reason: a.Tool + " needs approval"})
	}
	for _, ask := range asks {
		granted := slices.ContainsFunc(a.Grants, func(g tool.Grant) bool { return g.Rule == ask.Rule })
		if !granted && !slices.Contains(d.conversation.Standing, ask.Rule) {
			return ask
		}
	}
	return nil
}

func (d *driver) unknownTool(name string) string {
	var names []string
	for _, def := range d.toolset.offered {
		names = append(names, def.Name)
	}
	if len(names) == 0 {
		return fmt.Sprintf("There is no tool named %q, nor any other.", name)
	}
	return fmt.Sprintf("There is no tool named %q. The tools are: %s.", name, shorten.Plain(strings.Join(names, ", "), 1000))
}

func (d *driver) stageRefusal(c *journal.Call, cause error) {
	result := failure("The call was not run: %v", cause)
	if c.Attempts > 0 {
		result = failure("An attempt at this call was interrupted, and may have taken effect. It was not run again: %v", cause)
	}
	d.stageResult(c, result, 0)
}

func (d *driver) stageQuestion(c *journal.Call, arguments string, ask *journal.Ask) {
	ask.ID, ask.Reason = newID("ap_"), d.fit(ask.Reason)
	if len(ask.Roles) == 0 && ask.Risen == nil {
		open := run.Approval{Kind: ask.Kind, Scope: d.scope, Tool: c.Name, Arguments: json.RawMessage(cmp.Or(arguments, c.Arguments)), Rule: ask.Rule}
		_ = run.Asking.FireStage(d.ctx, d.hooks, hook.Rewriting, &open) // who may answer is judged again with the answer
		ask.Roles = open.Roles
	}
	d.stage(&journal.Record{Kind: journal.Question, Call: c.Number, Arguments: arguments, Ask: ask})
	c.Waiting = &run.Approval{Kind: ask.Kind}
}

// stageUnknown hands a call that may or may not have taken effect to a person, or by option to the model.
func (d *driver) stageUnknown(c *journal.Call, why string) {
	if d.cfg.TellUnknownOutcomes && d.progress == nil {
		d.stageResult(c, failure("The outcome is unknown: %s. Check whether it took effect before you repeat it.", why), 0)
		return
	}
	d.stageQuestion(c, "", &journal.Ask{Kind: run.OutcomeUnknown, Reason: "outcome unknown: " + why})
}

// stageRisen asks the parent's owner what a delegated run is waiting for.
func (d *driver) stageRisen(c *journal.Call, a run.Approval) {
	ask := &journal.Ask{
		Kind: a.Kind, Reason: a.Reason, Rule: a.Rule, Roles: a.Roles,
		Risen: &journal.Risen{ID: a.ID, Key: a.Key, Tool: a.Tool, Arguments: string(a.Arguments)},
	}
	if !a.Expires.IsZero() {
		ask.Expires = journal.Millis(a.Expires.UnixMilli())
	}
	d.stageQuestion(c, "", ask)
	if a.Kind != run.Permission || c.Relay != nil && c.Relay.ApprovalID == a.ID {
		return // a sub-agent that has refused one answer gets a person's
	}
	a.Scope, a.Via = d.scope, c.Name
	earlier := run.Ruling{Approval: a}
	if run.Rising.Fire(d.ctx, d.hooks, &earlier) == nil && earlier.Decision.Verdict == run.Denied {
		d.stage(&journal.Record{Kind: journal.Decision, Call: c.Number, Decision: &earlier.Decision})
	}
}

// decidedResult is the result that a person's decision gives a call, if it gives one.
func decidedResult(c *journal.Call) (tool.Result, bool) {
	if c.Decision == nil {
		return tool.Result{}, false
	}
	switch text := c.Decision.Text; c.Decision.Verdict {
	case run.Denied:
		return failure("%s", strings.TrimSpace("A person denied this call, so it was not run. "+text)), true
	case run.Expired:
		return failure("Nobody approved this call in time, so it was not run."), true
	case run.Succeeded:
		return tool.Result{Text: cmp.Or(text, "The call succeeded.")}, true
	case run.Failed:
		return failure("%s", cmp.Or(text, "The call failed.")), true
	}
	return tool.Result{}, false
}
