package onchain

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/agenc-go/agenc/core/action"
	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/store/stored"
	"github.com/agenc-go/agenc/core/tool"
	"github.com/agenc-go/agenc/workflow/graph"
	"github.com/agenc-go/agenc/workflow/internal/dag"
	"github.com/agenc-go/agenc/workflow/tuning"
)

// learn adds a settled run's features to batch, and counts it in its rollout.
func (s *service) learn(ctx context.Context, batch *store.Batch, r *record) error {
	f := r.features()
	if err := stored.Unread(s.space.Key(features, r.Scope.Tenant, f.Outline.Hash.String(), f.ID), f).Put(batch); err != nil {
		return err
	}
	if r.Rollout == "" || r.State == chain.Withdrawn { // its owner's change of mind says nothing of the graph
		return nil
	}
	doc, err := s.rollout(ctx, r.Scope.Tenant, r.Rollout)
	rollout := &doc.Value
	if err != nil || rollout.Stage != tuning.Canary {
		return err
	}
	for _, arm := range []*tuning.Arm{&rollout.Baseline, &rollout.Variant} {
		if graph.Hash(arm.Graph) == f.Outline.Hash {
			arm.Add(f.Outcome)
		}
	}
	if rollout.Stage, rollout.Reason = rollout.Verdict(); rollout.Stage == tuning.Promoted {
		err := s.permit(ctx, action.Action{Scope: r.Scope, Type: action.Promotion, Name: "workflow.rollout.promote", Class: tool.Reversible})
		if err != nil {
			rollout.Stage, rollout.Reason = tuning.RolledBack, "the policy does not let it be promoted: "+err.Error()
		}
	}
	return doc.Put(batch)
}

// History returns the features of a tenant's runs of the graph with a [graph.Hash].
func (g *Graphs) History(ctx context.Context, tenant string, hash chain.Hash) ([]tuning.Features, error) {
	s, err := g.live.Get(moduleName)
	if err != nil {
		return nil, err
	}
	docs, err := stored.List[tuning.Features](ctx, s.store, s.space.Sub(features, tenantOr(tenant), hash.String()))
	history := make([]tuning.Features, len(docs))
	for i, doc := range docs {
		history[i] = doc.Value
	}
	return history, err
}

// Choice is a proposal as it was logged.
type Choice struct {
	At time.Time `json:"at"`
	tuning.Proposal
}

// Optimize proposes variants of a graph, scored by the tenant's runs, and logs the choice. It changes nothing else.
func (g *Graphs) Optimize(ctx context.Context, tenant string, tasks chain.Graph, search tuning.Search) (tuning.Proposal, error) {
	s, err := g.live.Get(moduleName)
	if err != nil {
		return tuning.Proposal{}, err
	}
	now, err := s.clock.Now(ctx)
	if err == nil {
		err = graph.Check(tasks, now).Err()
	}
	if err != nil {
		return tuning.Proposal{}, err
	}
	proposal, err := tuning.Optimize(tasks, search, now, func(hash chain.Hash) (outcomes []tuning.Outcome, _ error) {
		history, err := g.History(ctx, tenant, hash)
		for _, f := range history {
			outcomes = append(outcomes, f.Outcome)
		}
		return outcomes, err
	})
	if err != nil {
		return proposal, err
	}
	entry, err := stored.Encode(Choice{time.Now(), proposal})
	if err != nil {
		return proposal, err
	}
	var batch store.Batch
	batch.Append(s.space.Key(choices, tenantOr(tenant)), store.AnyVersion, entry)
	return proposal, s.store.Commit(ctx, &batch)
}

// Choices returns the last n that Optimize has made for a tenant, newest first.
func (g *Graphs) Choices(ctx context.Context, tenant string, n int) ([]Choice, error) {
	s, err := g.live.Get(moduleName)
	if err != nil {
		return nil, err
	}
	stream := s.space.Key(choices, tenantOr(tenant))
	entries, err := s.store.Read(ctx, stream, store.Span{Limit: n, Backward: true})
	log := make([]Choice, len(entries))
	for i := 0; i < len(entries) && err == nil; i++ {
		log[i], err = stored.Decode[Choice](stream, entries[i].Data)
	}
	return log, err
}

// StartRollout tries a variant beside its baseline, under a name that has not been used for others.
func (g *Graphs) StartRollout(ctx context.Context, tenant, name string, baseline, variant chain.Graph, trial tuning.Trial) error {
	s, err := g.live.Get(moduleName)
	if err != nil {
		return err
	}
	now, err := s.clock.Now(ctx)
	if err != nil {
		return err
	}
	faults := dag.Findings(append(graph.Check(baseline, now), graph.Check(variant, now)...))
	faults.Require(name != "", "its rollout needs a name")
	faults.Require(0 <= trial.Percent && trial.Percent < 100, "its trial's percent must be 1 to 99")
	faults.Require(len(faults) > 0 || graph.Hash(baseline) != graph.Hash(variant), "the variant is the same as the baseline")
	if len(faults) > 0 {
		return graph.Faults(faults)
	}
	return stored.Update(ctx, s.store, func(batch *store.Batch) error {
		doc, err := s.rollout(ctx, tenant, name)
		switch was := doc.Value; {
		case errors.Is(err, run.ErrNotFound):
			doc.Value = tuning.Rollout{Name: name, Trial: trial, Stage: tuning.Canary, Baseline: tuning.Arm{Graph: baseline}, Variant: tuning.Arm{Graph: variant}}
			return doc.Put(batch)
		case err == nil && (graph.Hash(was.Baseline.Graph) != graph.Hash(baseline) || graph.Hash(was.Variant.Graph) != graph.Hash(variant)):
			return fmt.Errorf("the rollout %q %w, with other graphs", name, run.ErrExists)
		}
		return err
	})
}

func (s *service) rollout(ctx context.Context, tenant, name string) (stored.Doc[tuning.Rollout], error) {
	doc, err := stored.Get[tuning.Rollout](ctx, s.store, s.space.Key(rollouts, tenantOr(tenant), name))
	if err == nil && !doc.Exists() {
		err = fmt.Errorf("the rollout %q: %w", name, run.ErrNotFound)
	}
	return doc, err
}

// Rollout returns one as it stands.
func (g *Graphs) Rollout(ctx context.Context, tenant, name string) (tuning.Rollout, error) {
	s, err := g.live.Get(moduleName)
	if err != nil {
		return tuning.Rollout{}, err
	}
	doc, err := s.rollout(ctx, tenant, name)
	return doc.Value, err
}

// SubmitRollout is Submit for the graph that a rollout gives to this ID. Its outcome counts towards the verdict.
func (g *Graphs) SubmitRollout(ctx context.Context, in chain.Intent, name, id string) (chain.Progress, error) {
	s, err := g.live.Get(moduleName)
	if err != nil {
		return chain.Progress{}, err
	}
	doc, err := s.rollout(ctx, in.Tenant, name)
	if err != nil {
		return chain.Progress{}, err
	}
	tasks := doc.Value.Route(id).Graph
	tasks.ID = id
	return s.submit(ctx, in, tasks, name)
}

// RollBack gives every later run the baseline, even after a promotion.
func (g *Graphs) RollBack(ctx context.Context, tenant, name, reason string) error {
	s, err := g.live.Get(moduleName)
	if err != nil {
		return err
	}
	return stored.Update(ctx, s.store, func(batch *store.Batch) error {
		doc, err := s.rollout(ctx, tenant, name)
		if err != nil {
			return err
		}
		doc.Value.Stage, doc.Value.Reason = tuning.RolledBack, reason
		return doc.Put(batch)
	})
}
