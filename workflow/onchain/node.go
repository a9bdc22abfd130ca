package onchain

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/store"
)

func (p *pass) intent(n *node, verb string) chain.Intent {
	return chain.Intent{Scope: p.Scope, Key: store.Space("").Key(moduleName, p.Graph.ID, n.Name, verb), Purpose: p.Purpose}
}

// input is how a spec tells of a parent's answer.
type input struct {
	Task   chain.Address `json:"task"`
	Result chain.Hash    `json:"result"`
}

// postingOf is the same at every attempt, since a node's parents no longer change once its turn has come.
func (p *pass) postingOf(n *node) chain.Posting {
	posting, inputs := p.posting(n.Name), map[string]input{}
	for _, l := range p.parents[n.Name] { // by name
		parent := p.byName[l.From]
		if parent.State != chain.Done && !p.Graph.Eager {
			continue
		}
		if posting.Parent == "" || l.Edge == chain.Proof {
			posting.Parent, posting.Edge = parent.Task, l.Edge
		}
		if l.Edge == chain.Data {
			inputs[l.From] = input{parent.Task, parent.Result}
		}
	}
	// The chain leads to one parent's answer, so the spec must name the others.
	if len(inputs) > 0 && len(p.parents[n.Name]) > 1 {
		var spec map[string]json.RawMessage
		_ = json.Unmarshal(posting.Spec, &spec) // it was checked, and all of this encodes
		spec["inputs"], _ = json.Marshal(inputs)
		posting.Spec, _ = json.Marshal(spec)
	}
	return posting
}

// post funds a node's task, or finds that an earlier attempt has.
func (p *pass) post(ctx context.Context, n *node) error {
	posting, in := p.postingOf(n), p.intent(n, "post")
	if p.Prepaid && posting.Mint == "" {
		in.Reserved = posting.Reward
	}
	switch {
	case n.Doomed != "" && n.Task == "":
		// Only a task that was funded needs calling off, and a dry run tells without funding it.
		in.DryRun = true
		receipt, err := p.tasks.Post(ctx, in, posting)
		switch in.DryRun = false; {
		case err == nil && !receipt.DryRun:
			n.funded(receipt)
			n.State = chain.Created
			return nil
		case !passes(err):
			n.end(n.Doomed)
			return nil
		case errors.Is(err, chain.ErrUnreachable):
			return nil
		}
	case n.Doomed != "": // it is not opened to workers, only to be called off
		n.State = chain.Created
		return nil
	case n.State == chain.Pending && time.Now().Before(p.cooling):
		n.NotBefore = p.cooling
		return nil
	case time.Now().Before(n.NotBefore):
		return nil
	case n.State == chain.Pending:
		n.State = chain.Creating
		if err := p.save(ctx, func(*store.Batch) error { return nil }); err != nil {
			return err
		}
	}
	receipt, err := p.tasks.Post(ctx, in, posting)
	n.funded(receipt)
	p.note(n, err)
	early, tooSoon := errors.AsType[*chain.TooSoon](err)
	switch {
	case err == nil || n.Doomed != "" && n.Task != "":
		n.State = chain.Created
	case ctx.Err() != nil || passes(err) || n.Doomed != "":
	case tooSoon:
		p.cooling = time.Now().Add(early.Wait)
		n.NotBefore = p.cooling
	case n.Failures < p.cfg.Retries && !certain(err):
		n.NotBefore = time.Now().Add(p.cfg.Backoff << n.Failures)
		n.Failures++
	default:
		// If an earlier attempt was funded after all, the next pass finds that out.
		n.doom(chain.Failed, n.Detail)
		return p.post(ctx, n)
	}
	return nil
}

func (n *node) funded(receipt chain.Receipt) {
	if receipt.Account != "" && n.Task == "" {
		n.Task, n.Escrow, n.Posted = receipt.Account, held, time.Now()
	}
}

// passes is true of an error that says nothing of the write, and will go by itself.
func passes(err error) bool {
	return errors.Is(err, chain.ErrOutcomeUnknown) || errors.Is(err, chain.ErrUnreachable)
}

func certain(err error) bool {
	for _, refusal := range []error{chain.ErrRefused, chain.ErrInvalid, chain.ErrFunds, chain.ErrOverCap, chain.ErrUnsupported, chain.ErrKeyReused} {
		if errors.Is(err, refusal) {
			return true
		}
	}
	return false
}

// read brings a node up to date with its task, which it calls off if that is due and allowed.
func (p *pass) read(ctx context.Context, n *node) {
	task, err := p.tasks.Task(ctx, n.Task)
	if p.note(n, err); err != nil {
		return
	}
	if n.TaskID != task.ID {
		n.TaskID, p.indexed = task.ID, append(p.indexed, task.ID)
	}
	working := task.Status == chain.Open || task.Status == chain.InProgress
	n.Contested = n.Contested || task.Status == chain.Disputed || task.Status == chain.RejectFrozen || n.Submitted && working && task.Completions == 0
	n.Submitted = task.Status == chain.PendingValidation
	if task.Kind == chain.Collaborative && task.MaxWorkers > 0 {
		n.Shared = task.Reward / uint64(task.MaxWorkers) * uint64(task.Completions)
	}
	switch {
	case task.Status == chain.Completed:
		n.Escrow, n.Result, n.Detail = paid, task.Result, ""
		n.end(chain.Done)
	case task.Status == chain.Cancelled:
		p.cancelled(ctx, n)
	case working:
		p.callOff(ctx, n, task)
	}
}

// cancelled ends a node whose task is. Only the events tell a refund from a ruling.
func (p *pass) cancelled(ctx context.Context, n *node) {
	where := refunded
	for event, err := range p.events.About(ctx, n.Task) {
		if p.note(n, err); passes(err) {
			return
		}
		if event.Name == "DisputeResolved" {
			where, n.Contested = ruled, true
		}
	}
	n.doom(chain.Failed, "its task was cancelled")
	n.Escrow = where
	n.end(n.Doomed)
}

func (p *pass) callOff(ctx context.Context, n *node, task chain.Task) {
	now, err := p.clock.Now(ctx)
	if p.note(n, err); err != nil {
		return
	}
	late := now.After(task.Deadline)
	if late {
		n.doom(chain.Failed, "its deadline passed")
	}
	switch {
	case n.Doomed == "" || task.Status == chain.InProgress && !late:
	case task.Status == chain.InProgress && task.Completions > 0: // the program does not give the rest back while a claim is left
		n.end(n.Doomed)
	default:
		if _, err := p.tasks.Cancel(ctx, p.intent(n, "cancel"), n.Task); err != nil {
			p.host.Logger().WarnContext(ctx, "a task is not called off yet", "task", n.Task, "error", err)
			return
		}
		n.Escrow = refunded
		n.end(n.Doomed)
	}
}
