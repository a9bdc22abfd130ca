package onchain

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/agenc-go/agenc/core/action"
	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/store/stored"
	"github.com/agenc-go/agenc/core/tool"
	"github.com/agenc-go/agenc/workflow/graph"
	"github.com/agenc-go/agenc/workflow/internal/dag"
)

const (
	longestID = 128
	// waitPoll is how often a waiter reads the record, which any replica may change.
	waitPoll = 250 * time.Millisecond
)

// Submit implements [chain.Graphs]. The same graph under the same ID is not run
// again. A dry run checks all that a real one would, and stores nothing.
func (g *Graphs) Submit(ctx context.Context, in chain.Intent, tasks chain.Graph) (chain.Progress, error) {
	s, err := g.live.Get(moduleName)
	if err != nil {
		return chain.Progress{}, err
	}
	return s.submit(ctx, in, tasks, "")
}

func (s *service) submit(ctx context.Context, in chain.Intent, g chain.Graph, rollout string) (chain.Progress, error) {
	in.Tenant = tenantOr(in.Tenant)
	of := subjectOf(in.Tenant, g.ID)
	var r record
	err := stored.Update(ctx, s.store, func(batch *store.Batch) error {
		doc, err := stored.Get[record](ctx, s.store, s.key(records, of))
		switch r = doc.Value; {
		case err != nil:
			return err
		case doc.Exists() && (rollout != "" && r.Rollout == rollout || graph.Hash(r.Graph) == graph.Hash(g)):
			return nil // a rollout's choice stands, even if its stage has changed since
		case doc.Exists():
			return fmt.Errorf("%w: another graph has the ID %q", chain.ErrKeyReused, g.ID)
		}
		outline, err := s.vet(ctx, in, g)
		if err != nil {
			return err
		}
		if r = newRecord(in, g, outline); in.DryRun {
			return nil
		}
		r.Rollout = rollout
		doc.Value = r
		s.scheduler.Put(batch, of.job(time.Time{}))
		return errors.Join(doc.Put(batch), stored.Unread(s.key(live, of), true).Put(batch))
	})
	if err != nil {
		return chain.Progress{}, err
	}
	if !in.DryRun && !r.settled() {
		s.scheduler.Dispatch(of.job(time.Time{}), nil)
	}
	return r.progress(), nil
}

// vet refuses a graph that is faulty, that the wallet cannot pay for, or that the policy would stop halfway.
func (s *service) vet(ctx context.Context, in chain.Intent, g chain.Graph) (graph.Outline, error) {
	now, err := s.clock.Now(ctx)
	if err != nil {
		return graph.Outline{}, err
	}
	faults := dag.Findings(graph.Check(g, now))
	faults.Require(g.ID != "" && len(g.ID) <= longestID, "it needs an ID of at most %d bytes", longestID)
	faults.Require(s.wallet.Address() != "", "the agent has no key to pay with")
	if len(faults) > 0 {
		return graph.Outline{}, graph.Faults(faults)
	}
	outline := graph.Describe(g)
	for _, total := range outline.Rewards {
		has, err := s.wallet.Balance(ctx, s.wallet.Address(), total.Mint)
		if total.Decimals = has.Decimals; err == nil && has.Units < total.Units {
			err = fmt.Errorf("%w: its rewards come to %s %s, and the wallet has %s", chain.ErrFunds, total, cmp.Or(total.Mint, "SOL"), has)
		}
		if err != nil {
			return outline, err
		}
	}
	lamports := outline.Reward("") - min(outline.Reward(""), in.Reserved)
	return outline, s.permit(ctx, action.Action{Scope: in.Scope, Type: action.TxSubmission, Name: "create_task", Class: tool.Financial, Lamports: lamports})
}

// Status implements [chain.Graphs].
func (g *Graphs) Status(ctx context.Context, tenant, id string) (chain.Progress, error) {
	s, err := g.live.Get(moduleName)
	if err != nil {
		return chain.Progress{}, err
	}
	r, err := s.load(ctx, tenant, id)
	if err != nil {
		return chain.Progress{}, err
	}
	return r.progress(), nil
}

// Wait implements [chain.Graphs].
func (g *Graphs) Wait(ctx context.Context, tenant, id string) (chain.Progress, error) {
	for {
		p, err := g.Status(ctx, tenant, id)
		if err != nil || p.State.Ended() {
			return p, err
		}
		select {
		case <-ctx.Done():
			return p, ctx.Err()
		case <-time.After(waitPoll):
		}
	}
}

// List returns a tenant's graphs, newest first.
func (g *Graphs) List(ctx context.Context, tenant string) ([]chain.Progress, error) {
	s, err := g.live.Get(moduleName)
	if err != nil {
		return nil, err
	}
	all, err := s.list(ctx, tenant)
	list := make([]chain.Progress, len(all))
	for i, doc := range all {
		list[i] = doc.Value.progress()
	}
	return list, err
}

func (s *service) list(ctx context.Context, tenant string) ([]stored.Doc[record], error) {
	all, err := stored.List[record](ctx, s.store, s.space.Sub(records, tenantOr(tenant)))
	slices.SortStableFunc(all, func(a, b stored.Doc[record]) int { return b.Value.Started.Compare(a.Value.Started) })
	return all, err
}

// Cancel implements [chain.Graphs]. It does nothing to a graph that has ended.
func (g *Graphs) Cancel(ctx context.Context, tenant, id string) error {
	s, err := g.live.Get(moduleName)
	if err != nil {
		return err
	}
	r, err := s.load(ctx, tenant, id)
	if err != nil || r.State.Ended() {
		return err
	}
	var batch store.Batch
	of := subjectOf(tenant, id)
	if err := stored.Unread(s.key(cancels, of), true).Put(&batch); err != nil {
		return err
	}
	return s.nudge(ctx, &batch, of)
}

// nudge commits batch together with a job that looks at a graph now.
func (s *service) nudge(ctx context.Context, batch *store.Batch, of subject) error {
	s.scheduler.Put(batch, of.job(time.Time{}))
	err := s.store.Commit(ctx, batch)
	if err == nil {
		s.scheduler.Dispatch(of.job(time.Time{}), nil)
	}
	return err
}
