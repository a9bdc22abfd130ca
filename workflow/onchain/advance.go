package onchain

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/schedule"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/store/stored"
	"github.com/agenc-go/agenc/workflow/internal/dag"
)

// pass is one look at a graph, under its job's lease.
type pass struct {
	*service
	*record
	claim   *schedule.Claim
	of      subject
	parents map[string][]chain.Link
	byName  map[string]*node

	told    map[string]chain.State // by node, with "" for the graph
	indexed []chain.Hash           // tasks that were found in this pass
	cooling time.Time              // until when the program takes no task of ours
}

// advance is the job's handler. It takes each node as far as it can go, and says when to look again.
func (s *service) advance(ctx context.Context, claim *schedule.Claim) error {
	of := subject(claim.Job.ID)
	doc, err := stored.Get[record](ctx, s.store, s.key(records, of))
	if err != nil {
		return err
	}
	if !doc.Exists() || doc.Value.settled() {
		batch := store.Batch{Fence: claim.Lease}
		s.scheduler.Delete(&batch, claim.Job)
		return s.store.Commit(ctx, &batch)
	}
	p := pass{service: s, record: &doc.Value, claim: claim, of: of, parents: dag.Parents(doc.Value.Graph), byName: map[string]*node{}}
	p.told = map[string]chain.State{"": p.State}
	for i, n := range p.Nodes {
		p.byName[n.Name], p.told[n.Name] = &p.Nodes[i], n.State
	}
	if p.State == chain.Pending {
		p.State = chain.Running
	}
	for i := range p.Nodes {
		if err := p.step(ctx, &p.Nodes[i]); err != nil {
			return err
		}
	}
	return p.conclude(ctx)
}

// step returns an error only for the Store. What the chain refuses is noted in the node.
func (p *pass) step(ctx context.Context, n *node) error {
	if n.State.Ended() {
		return nil
	}
	ready := p.judge(n)
	// It is read before each posting, since a pass over an eager graph can take minutes.
	if posts := n.State == chain.Creating || n.State == chain.Pending && ready; posts || n == p.firstOpen() {
		if err := p.heedCancel(ctx); err != nil {
			return err
		}
	}
	switch {
	case n.State == chain.Pending && n.Doomed != "":
		n.end(n.Doomed)
	case n.State == chain.Pending && ready, n.State == chain.Creating:
		if err := p.post(ctx, n); err != nil {
			return err
		}
	}
	if n.State == chain.Created {
		p.read(ctx, n)
	}
	return ctx.Err()
}

func (p *pass) firstOpen() *node {
	return &p.Nodes[slices.IndexFunc(p.Nodes, func(n node) bool { return !n.State.Ended() })]
}

func (p *pass) heedCancel(ctx context.Context) error {
	cancel, err := stored.Get[bool](ctx, p.store, p.key(cancels, p.of))
	if !cancel.Value || p.State.Ended() {
		return err
	}
	p.State, p.Ended = chain.Withdrawn, time.Now()
	for i := range p.Nodes {
		p.Nodes[i].doom(chain.Withdrawn, "the graph was cancelled")
	}
	return nil
}

// judge dooms a node that has lost a parent, and reports whether its turn has come.
func (p *pass) judge(n *node) (ready bool) {
	ready = true
	for _, l := range p.parents[n.Name] {
		parent := p.byName[l.From]
		lost := parent.State == chain.Failed || parent.State == chain.Withdrawn
		// The program holds back a task whose recorded parent is not completed, so that cannot be spared.
		if lost && (!p.Graph.KeepGoing || l.Edge == chain.Proof || p.Graph.Eager) {
			n.doom(chain.Withdrawn, "its parent "+l.From+" did not complete")
		}
		ready = ready && (parent.State.Ended() || p.Graph.Eager && parent.State == chain.Created)
	}
	return ready
}

func (n *node) doom(as chain.State, why string) {
	if n.Doomed == "" && !n.State.Ended() {
		n.Doomed, n.Detail = as, why
	}
}

func (n *node) end(as chain.State) { n.State, n.Ended = as, time.Now() }

// note says why a node waits, unless it already says why it will not complete.
func (p *pass) note(n *node, err error) {
	switch {
	case n.Doomed != "":
	case err == nil:
		n.Detail = ""
	default:
		n.Detail = p.host.Secrets().Redact(err.Error())
	}
}

// conclude stores the pass, and in the same batch either the next job or all that follows from the end.
func (p *pass) conclude(ctx context.Context) error {
	earlier := p.Due
	p.Due = time.Now().Add(p.cfg.Poll)
	for _, n := range p.Nodes {
		if n.NotBefore.After(time.Now()) && n.NotBefore.Before(p.Due) {
			p.Due = n.NotBefore
		}
	}
	if completed := p.progress().Counts[chain.Done]; p.settled() && !p.State.Ended() {
		p.State, p.Ended = chain.Partial, time.Now()
		switch completed {
		case len(p.Nodes):
			p.State = chain.Done
		case 0:
			p.State = chain.Failed
		}
	}
	return p.save(ctx, func(batch *store.Batch) error {
		p.scheduler.Delete(batch, p.claim.Job)
		if !earlier.IsZero() {
			p.scheduler.Delete(batch, p.of.job(earlier))
		}
		if !p.settled() {
			p.scheduler.Put(batch, p.of.job(p.Due))
			p.scheduler.Put(batch, schedule.Job{Kind: watchJob, ID: moduleName})
			return nil
		}
		batch.Delete(p.key(live, p.of), store.AnyVersion)
		batch.Delete(p.key(cancels, p.of), store.AnyVersion)
		return p.learn(ctx, batch, p.record)
	})
}

// save stores the record with what more adds, and then tells of the changes.
func (p *pass) save(ctx context.Context, more func(*store.Batch) error) error {
	if err := stored.Update(ctx, p.store, func(batch *store.Batch) (err error) {
		batch.Fence = p.claim.Lease
		for _, n := range p.Nodes {
			err = errors.Join(err, p.index(batch, n))
		}
		return errors.Join(err, stored.Unread(p.key(records, p.of), p.record).Put(batch), more(batch))
	}); err != nil {
		return err
	}
	for _, n := range p.Nodes {
		p.tell(ctx, n.Name, n.State)
	}
	p.tell(ctx, "", p.State)
	return nil
}

// index lets events find the graph for as long as a node's task is live.
func (p *pass) index(batch *store.Batch, n node) error {
	key := p.space.Key(byTask, n.TaskID.String())
	switch {
	case n.TaskID == chain.Hash{} || n.State == p.told[n.Name] && !slices.Contains(p.indexed, n.TaskID):
		return nil
	case n.State.Ended():
		batch.Delete(key, store.AnyVersion)
		return nil
	}
	return stored.Unread(key, p.of).Put(batch)
}

func (p *pass) tell(ctx context.Context, node string, state chain.State) {
	if p.told[node] != state {
		p.told[node] = state
		Changed.Notify(ctx, p.host.Hooks(), Change{p.Scope, p.Graph.ID, node, state})
	}
}
