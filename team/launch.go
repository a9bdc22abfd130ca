package team

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/agenc-go/agenc/core/action"
	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/peer"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/core/schedule"
	"github.com/agenc-go/agenc/core/store/stored"
)

const (
	launchJob    = "team-launch"
	longestLabel = 64
)

// Terms are those on which a contract's checkpoints become paid tasks.
type Terms struct {
	Reward   uint64        `json:"reward,string" jsonschema:"for all the tasks, in base units"`
	Mint     chain.Address `json:"mint,omitempty" jsonschema:"the token to pay in; leave it out for SOL"`
	Deadline time.Time     `json:"deadline"`
}

// Launch is a contract's life as a graph of tasks.
type Launch struct {
	Terms
	Graph string `json:"graph"` // its ID in the graphs module
}

// Graph converts c to a task for each checkpoint.
func (c Contract) Graph(t Terms) (chain.Graph, error) {
	weights := map[string]uint64{nobody: Whole}
	if c.Template.Payout != Milestone {
		clear(weights)
	}
	for _, checkpoint := range c.Template.Checkpoints {
		if weights[checkpoint.ID] = 1; c.Template.Payout == Milestone {
			weights[checkpoint.ID] = uint64(checkpoint.Share)
			weights[nobody] -= uint64(checkpoint.Share)
		}
	}
	var f faults
	f.require(!t.Deadline.IsZero(), "a launch needs a deadline")
	g, rewards := chain.Graph{ID: name + ":" + c.ID, Mint: t.Mint}, split(t.Reward, weights)
	for _, checkpoint := range c.Template.Checkpoints {
		f.require(len(checkpoint.Label) <= longestLabel, "the label of %q is over %d bytes", checkpoint.ID, longestLabel)
		f.require(rewards[checkpoint.ID] > 0, "the task %q would have no reward", checkpoint.ID)
		role, _ := c.role(checkpoint.Role)
		spec, _ := json.Marshal(struct { // strings always encode
			Description string `json:"description"`
		}{checkpoint.Label})
		g.Nodes = append(g.Nodes, chain.Node{Name: checkpoint.ID, Posting: chain.Posting{
			Spec: spec, Reward: rewards[checkpoint.ID], Deadline: t.Deadline,
			Capabilities: cmp.Or(role.Needs, chain.Compute), // the chain takes no task that needs nothing
		}})
		for _, earlier := range checkpoint.After {
			g.Links = append(g.Links, chain.Link{From: earlier, To: checkpoint.ID, Edge: chain.Ordering})
		}
	}
	return g, f.err()
}

// Launch posts an active contract's checkpoints as tasks, whose outcomes then decide them.
// The chain pays whoever completes a task, member or not.
func (d Desk) Launch(ctx context.Context, id string, t Terms) (Contract, error) {
	return d.launch(ctx, id, t, chain.Intent{Scope: d.scope})
}

func (d Desk) launch(ctx context.Context, id string, t Terms, in chain.Intent) (Contract, error) {
	s, err := d.service()
	if err != nil {
		return Contract{}, err
	}
	graphs, err := need(s, chain.GraphsToken, "graphs")
	if err != nil {
		return Contract{}, err
	}
	t.Deadline, in.Purpose = t.Deadline.UTC(), "Post the checkpoints of a team contract as tasks, for "+spell(t.Reward, t.Mint)+" in all."
	c, err := d.edit(ctx, id, func(c *change) error {
		switch err := c.byCreator("launch it"); {
		case err != nil || c.Launch != nil && c.Launch.Terms == t:
			return err
		case c.Launch != nil:
			return ErrState.Because("%q has been launched on other terms", c.ID)
		case c.Status != Active:
			return c.while("launch it", Active)
		case slices.ContainsFunc(c.Steps, func(s Step) bool { return s.Member != "" }):
			return ErrState.Because("work on %q has been reported, and a launch would pay for it again", c.ID)
		}
		g, err := c.Graph(t)
		if err != nil {
			return err
		}
		g.ID += ":" + rand.Text() // so that no other graph can pass for it
		trial := in
		trial.DryRun = true
		if _, err := graphs.Submit(ctx, trial, g); err != nil {
			return err
		}
		c.Launch = &Launch{t, g.ID}
		c.record(Event{Type: ContractLaunched, Detail: spell(t.Reward, t.Mint)})
		s.scheduler.Put(c.batch, schedule.Job{Kind: launchJob, ID: c.ID + "/" + c.tenant})
		return stored.Unread(s.intentKey(c.tenant, c.ID), launcher{in.Scope, in.Purpose, in.Reserved}).Put(c.batch)
	})
	if err == nil {
		s.scheduler.Dispatch(schedule.Job{Kind: launchJob, ID: c.ID + "/" + d.scope.Tenant}, nil)
	}
	return c, err
}

// launcher is the intent of a launch, which a job carries out.
type launcher struct {
	Scope    identity.Scope `json:"scope"`
	Purpose  string         `json:"purpose"`
	Reserved uint64         `json:"reserved,string"`
}

func (s *service) intentKey(tenant, id string) string { return s.space.Key("launchers", tenant, id) }

// follow submits a launched contract's graph, and copies its tasks' outcomes until the contract ends.
func (s *service) follow(ctx context.Context, job string) (again time.Time, _ error) {
	id, tenant, _ := strings.Cut(job, "/")
	doc, err := stored.Get[Contract](ctx, s.store, s.key(tenant, id))
	c := doc.Value
	if err != nil || c.Launch == nil {
		return again, err
	}
	graphs, err := chain.GraphsToken.Resolve(s.host)
	if err != nil {
		return again, err
	}
	progress, err := graphs.Status(ctx, tenant, c.Launch.Graph)
	switch {
	case errors.Is(err, run.ErrNotFound) && c.Status == Active:
		return schedule.Next(s.cfg.Poll), s.submit(ctx, graphs, tenant, c)
	case errors.Is(err, run.ErrNotFound):
		return again, nil
	case err != nil:
		return again, err
	}
	workers, err := s.workers(ctx, c, progress)
	if err == nil {
		c, err = s.edit(ctx, tenant, id, peer.Self, func(c *change) error {
			c.copy(progress, workers)
			return nil
		})
	}
	switch {
	case err != nil, c.Status == Completed: // optional tasks run on
		return again, err
	case c.Status == Active:
		return schedule.Next(s.cfg.Poll), nil
	}
	return again, graphs.Cancel(ctx, tenant, c.Launch.Graph)
}

func (s *service) submit(ctx context.Context, graphs chain.Graphs, tenant string, c Contract) error {
	by, err := stored.Get[launcher](ctx, s.store, s.intentKey(tenant, c.ID))
	if err != nil {
		return err
	}
	g, _ := c.Graph(c.Launch.Terms) // as at the launch
	g.ID = c.Launch.Graph
	_, refusal := graphs.Submit(ctx, chain.Intent{Scope: by.Value.Scope, Purpose: by.Value.Purpose, Reserved: by.Value.Reserved}, g)
	if _, denied := errors.AsType[*action.Denial](refusal); !denied && !errors.Is(refusal, chain.ErrFunds) && !errors.Is(refusal, chain.ErrInvalid) {
		return refusal
	}
	_, err = s.edit(ctx, tenant, c.ID, peer.Self, func(c *change) error {
		c.Launch = nil
		c.record(Event{Type: LaunchRefused, Detail: refusal.Error()})
		return nil
	})
	return err
}

// workers returns the wallet that completed each task which is news to c.
func (s *service) workers(ctx context.Context, c Contract, p chain.Progress) (_ map[string]chain.Address, err error) {
	wallets := map[string]chain.Address{}
	for _, node := range p.Nodes {
		if i := c.stepOf(node.Name); i >= 0 && node.State == chain.Done && c.Steps[i].Status != Completed {
			if wallets[node.Name], err = s.worker(ctx, node.Task); err != nil {
				return nil, err
			}
		}
	}
	return wallets, nil
}

// worker reads the task's events, since a claim is closed when it is paid. It is empty if they do not say.
func (s *service) worker(ctx context.Context, task chain.Address) (wallet chain.Address, _ error) {
	var events chain.Events
	var register chain.Agents
	if err := errors.Join(chain.EventsToken.Into(s.host, &events), chain.AgentsToken.Into(s.host, &register)); err != nil {
		return "", err
	}
	for e, err := range events.About(ctx, task) {
		var completion struct{ Worker chain.Address }
		if err != nil {
			return "", err
		}
		if e.Name != "TaskCompleted" || json.Unmarshal(e.Data, &completion) != nil {
			continue
		}
		// The first is its own: those of the tasks that depend on it come later.
		agent, err := register.Agent(ctx, completion.Worker)
		if errors.Is(err, chain.ErrNotFound) {
			return completion.Worker, nil
		}
		return agent.Wallet, err
	}
	return "", nil
}

// copy takes the nodes in the order in which they can run, so each step is ready by its turn.
func (c *change) copy(p chain.Progress, workers map[string]chain.Address) {
	for _, node := range p.Nodes {
		i := c.stepOf(node.Name)
		if c.Status != Active || i < 0 || c.Steps[i].Status != Ready || !node.State.Ended() {
			continue
		}
		outcome := Step{Checkpoint: node.Name, Status: Failed, Reason: cmp.Or(node.Detail, "its task was "+string(node.State))}
		if node.State == chain.Done {
			wallet := workers[node.Name]
			outcome = Step{Checkpoint: node.Name, Status: Completed, Digest: node.Result.String(), Outsider: cmp.Or(string(wallet), "unknown")}
			if m := c.member(func(m Member) bool {
				return wallet != "" && m.Wallet == wallet && slices.Contains(m.Roles, c.Template.Checkpoints[i].Role)
			}); m != nil {
				outcome.Member, outcome.Outsider = m.ID, ""
			}
		}
		c.conclude(i, outcome)
	}
}
