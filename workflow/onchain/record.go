package onchain

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/core/schedule"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/store/stored"
	"github.com/agenc-go/agenc/workflow/graph"
	"github.com/agenc-go/agenc/workflow/internal/dag"
	"github.com/agenc-go/agenc/workflow/tuning"
)

// record is a graph that was submitted. After that, only its job writes it.
type record struct {
	Scope   identity.Scope `json:"scope"`
	Purpose string         `json:"purpose,omitempty"`
	// Prepaid means that the policy has counted its rewards in SOL already.
	Prepaid bool `json:"prepaid,omitempty"`
	// Rollout names the one that chose the graph, if one did.
	Rollout string `json:"rollout,omitempty"`

	Graph   chain.Graph `json:"graph"` // in its normal form
	State   chain.State `json:"state"`
	Nodes   []node      `json:"nodes"` // in the order in which they can run
	Started time.Time   `json:"started"`
	Ended   time.Time   `json:"ended,omitzero"`
	Due     time.Time   `json:"due,omitzero"` // of its timed job
}

type node struct {
	chain.NodeProgress
	TaskID chain.Hash `json:"taskId,omitzero"`
	Escrow escrow     `json:"escrow,omitempty"`
	// Shared is what a collaborative task has paid of its reward so far.
	Shared uint64 `json:"shared,omitempty,string"`
	// Doomed is the state that it ends in once its task has been called off.
	Doomed    chain.State `json:"doomed,omitempty"`
	Failures  int         `json:"failures,omitempty"` // of its posting
	NotBefore time.Time   `json:"notBefore,omitzero"`
	Submitted bool        `json:"submitted,omitempty"` // an answer waited for review when it was last read
	Contested bool        `json:"contested,omitempty"`
	Posted    time.Time   `json:"posted,omitzero"`
	Ended     time.Time   `json:"ended,omitzero"`
}

// escrow is where a node's reward is. It is empty until the task is funded.
type escrow string

const (
	held     escrow = "held"
	paid     escrow = "paid"
	refunded escrow = "refunded"
	ruled    escrow = "ruled"
)

// The folders of the module's space.
const (
	records  = "graphs"
	cancels  = "cancels"  // apart from the record, so that a cancel never conflicts with the job
	live     = "live"     // the graphs that have a job
	byTask   = "tasks"    // from a task's ID to its graph
	features = "features" // by the graph's hash
	rollouts = "rollouts"
	choices  = "choices" // a stream for each tenant
)

// subject names a graph, in keys and as the ID of its jobs.
type subject string

func tenantOr(tenant string) string { return cmp.Or(tenant, identity.DefaultTenant) }

func subjectOf(tenant, id string) subject { return subject(store.Space("").Key(tenantOr(tenant), id)) }

func (s *service) key(folder string, of subject) string {
	return string(s.space.Sub(folder)) + string(of)
}

func (of subject) job(at time.Time) schedule.Job {
	return schedule.Job{Kind: graphJob, ID: string(of), At: at}
}

func (s *service) load(ctx context.Context, tenant, id string) (record, error) {
	doc, err := stored.Get[record](ctx, s.store, s.key(records, subjectOf(tenant, id)))
	if err == nil && !doc.Exists() {
		err = fmt.Errorf("the graph %q: %w", id, run.ErrNotFound)
	}
	return doc.Value, err
}

func newRecord(in chain.Intent, g chain.Graph, outline graph.Outline) record {
	r := record{
		Scope: in.Scope, Purpose: in.Purpose, Prepaid: in.Reserved >= outline.Reward(""),
		Graph: dag.Normal(g), State: chain.Pending, Started: time.Now(),
	}
	for _, name := range outline.Order {
		r.Nodes = append(r.Nodes, node{NodeProgress: chain.NodeProgress{Name: name, State: chain.Pending}})
	}
	return r
}

func (r *record) posting(name string) chain.Posting {
	i, _ := slices.BinarySearchFunc(r.Graph.Nodes, name, func(n chain.Node, name string) int { return cmp.Compare(n.Name, name) })
	return r.Graph.Nodes[i].Posting
}

// settled reports whether nothing is left to do, not even an escrow to take back.
func (r *record) settled() bool {
	return !slices.ContainsFunc(r.Nodes, func(n node) bool { return !n.State.Ended() })
}

func (r *record) progress() chain.Progress {
	p := chain.Progress{ID: r.Graph.ID, Owner: r.Scope.Caller.ID, State: r.State, Counts: map[chain.State]int{}}
	p.Elapsed = cmp.Or(r.Ended, time.Now()).Sub(r.Started)
	funds := map[chain.Address]chain.Funds{}
	for _, n := range r.Nodes {
		p.Nodes = append(p.Nodes, n.NodeProgress)
		p.Counts[n.State]++
		posting := r.posting(n.Name)
		f := funds[posting.Mint]
		if where := map[escrow]*uint64{held: &f.Escrowed, paid: &f.Paid, refunded: &f.Refunded, ruled: &f.Ruled}[n.Escrow]; where != nil {
			*where += posting.Reward - n.Shared
			f.Paid += n.Shared
		}
		f.Mint = posting.Mint
		funds[f.Mint] = f
	}
	for _, mint := range slices.Sorted(maps.Keys(funds)) {
		p.Funds = append(p.Funds, funds[mint])
	}
	return p
}

func (r *record) features() tuning.Features {
	rows := make([]tuning.Row, len(r.Nodes))
	for i, n := range r.Nodes {
		rows[i] = tuning.Row{
			Name: n.Name, State: n.State, Elapsed: n.Ended.Sub(cmp.Or(n.Posted, n.Ended)),
			RolledBack: n.State == chain.Withdrawn && n.Escrow != "", Contested: n.Contested,
		}
	}
	return tuning.Extract(r.Graph, rows, r.Ended.Sub(r.Started))
}
