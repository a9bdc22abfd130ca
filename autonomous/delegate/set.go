package delegate

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/pipeline"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/core/store/stored"
	"github.com/agenc-go/agenc/core/tool"
)

// Set is sub-runs that are checked as a whole, and whose results are joined.
type Set struct {
	// Join is [AllSuccess] by default.
	Join Join     `json:"join,omitempty" jsonschema:"how the workers' results count: all_success (the default), first_success, majority_vote or reduce"`
	Runs []SubRun `json:"runs"`
}

// SubRun is a member of a [Set].
type SubRun struct {
	Name string `json:"name" jsonschema:"unique in the set"`
	// Role is [Worker] by default.
	Role Role `json:"role,omitempty" jsonschema:"planner, worker (the default), critic, verifier or aggregator"`
	Task
	Budget Budget `json:"budget,omitzero" jsonschema:"by default an equal share of what is left"`
}

// Role gives a sub-run its place in the order. It sees the results of those before it.
type Role string

// The roles, in their order. Critics and verifiers run together.
const (
	Planner    Role = "planner"
	Worker     Role = "worker"
	Critic     Role = "critic"
	Verifier   Role = "verifier"
	Aggregator Role = "aggregator"
)

var (
	stages = [][]Role{{Planner}, {Worker}, {Critic, Verifier}, {Aggregator}}
	duties = map[Role]string{
		Planner:    "Lay out how others should do it.",
		Worker:     "Do it with your tools.",
		Critic:     "Say what is weak in the results of others.",
		Verifier:   "Check the results of others, and report failed unless they hold.",
		Aggregator: "Combine the results of others, and say only what they show.",
	}
)

// Joined is what came of a [Set].
type Joined struct {
	Status Status `json:"status"` // Completed, Failed or Refused
	// Faults say why it did not complete. Those that are a sub-run's name it.
	Faults []string `json:"faults,omitempty"`
	// Result is the aggregator's if there is one, or else the first's or the majority's.
	Result string `json:"result,omitempty"`
	// Runs are those that began, in the order of their roles.
	Runs []Outcome `json:"runs,omitempty"`
}

// Run carries out a set as a run of its own, and waits for it. Of in it takes
// the session, the caller, the request id and the options.
//
// A set that is refused gives an error that matches [run.ErrInvalid] and lists
// every fault; one that fails names the sub-run. After a [*run.PausedError] or
// a crash, the same session and request id go on with the same set.
func (d *Delegator) Run(ctx context.Context, in run.Input, set Set) (Joined, error) {
	s, err := d.live.Get(name)
	if err != nil {
		return Joined{}, err
	}
	args, err := json.Marshal(set)
	if err != nil {
		return Joined{}, run.Invalidf("the set: %w", err)
	}
	if in.Pipeline = new(pipeline.Single(SetTool, args)); in.Options.Tools != nil {
		in.Options.Tools = append(slices.Clip(in.Options.Tools), SetTool)
	}
	in.Session.Tenant = cmp.Or(in.Session.Tenant, identity.DefaultTenant)
	res, err := s.engine.Do(ctx, in)
	if res == nil || res.Stop == "" || len(res.Calls) == 0 {
		return Joined{}, err
	}
	// The result is whole unless it was too long for the journal.
	var joined Joined
	if json.Unmarshal([]byte(res.Calls[0].Result), &joined) != nil {
		doc, readErr := stored.Get[roster](ctx, s.store, s.keys.roster(in.Session.Tenant, run.DelegatedSession("", res.Calls[0].Key).Name))
		if doc.Value.Joined == nil {
			return Joined{}, cmp.Or(readErr, err, errors.New("the set's result has been forgotten"))
		}
		joined = *doc.Value.Joined
	}
	switch faults := strings.Join(joined.Faults, "\n"); joined.Status {
	case Refused:
		return joined, run.Invalidf("the set was refused, and nothing ran:\n%s", faults)
	case Failed:
		return joined, fmt.Errorf("the set failed:\n%s", faults)
	}
	return joined, nil
}

func (s *service) executeSet(ctx context.Context, set Set) (tool.Result, error) {
	call := tool.CallFrom(ctx)
	d, err := s.draft(ctx, call)
	if err != nil {
		return tool.Result{}, err
	}
	set.Join = cmp.Or(set.Join, AllSuccess)
	for i := range set.Runs {
		set.Runs[i].Role = cmp.Or(set.Runs[i].Role, Worker)
	}
	if !d.roster.Exists() {
		if faults, err := d.enlist(ctx, d.addSet(set)); err != nil || faults != nil {
			return tool.Result{Text: encode(Joined{Status: Refused, Faults: faults}), IsError: true}, err
		}
	}
	joined, spent, err := s.carryOut(ctx, call, set)
	if err != nil {
		return tool.Result{}, err
	}
	err = stored.Change(ctx, s.store, d.roster.Key, func(r *roster) { r.Joined = &joined })
	return spent.result(encode(joined), joined.Status != Completed), transient(err)
}

// addSet adds a set's members, and returns their budgets.
func (d *draft) addSet(set Set) (budgets []Budget) {
	roles := map[Role]int{}
	for i, r := range set.Runs {
		var faults []error
		unless := func(fine bool, format string, args ...any) {
			if !fine {
				faults = append(faults, fmt.Errorf(format, args...))
			}
		}
		unless(tool.ValidName(r.Name), "a name must be 1 to 64 letters, digits, _ and -")
		unless(!slices.ContainsFunc(set.Runs[:i], func(other SubRun) bool { return other.Name == r.Name }), "the name is used twice")
		unless(duties[r.Role] != "", "there is no role %q", r.Role)
		unless(r.Budget.Tokens >= 0 && r.Budget.Calls >= 0, "a budget cannot be negative")
		if err := d.checkBrief(r.Task.Task, r.Criteria...); err != nil {
			faults = append(faults, err)
		}
		d.addTask(r.Name, r.Task, faults...)
		roles[r.Role]++
		budgets = append(budgets, r.Budget)
	}
	if !slices.Contains([]Join{AllSuccess, FirstSuccess, MajorityVote, Reduce}, set.Join) {
		d.faults = append(d.faults, fmt.Errorf("join is %q: use %s, %s, %s or %s", set.Join, AllSuccess, FirstSuccess, MajorityVote, Reduce))
	}
	if roles[Worker] == 0 {
		d.faults = append(d.faults, errors.New("the set has no worker"))
	}
	if n := roles[Aggregator]; n > 1 || n == 0 && set.Join == Reduce {
		d.faults = append(d.faults, fmt.Errorf("the set has %d aggregators: it may have one, and needs it to %s", n, Reduce))
	}
	return budgets
}

// carryOut runs each stage of a set as a pipeline, and stops at the first that fails.
func (s *service) carryOut(ctx context.Context, call tool.Call, set Set) (joined Joined, spent cost, _ error) {
	var inputs []string
	for _, roles := range stages {
		stage := pipeline.Pipeline{ID: string(roles[0])}
		for _, r := range set.Runs {
			if slices.Contains(roles, r.Role) {
				args := encode(memberArgs{Run: r, Inputs: inputs, Rivals: set.rivalsOf(r)})
				stage.Steps = append(stage.Steps, pipeline.Step{Name: r.Name, Tool: memberTool, Args: json.RawMessage(args), Verbatim: true})
			}
		}
		if len(stage.Steps) == 0 {
			continue
		}
		res, err := s.delegate(ctx, call, run.Input{RequestID: stage.ID, Pipeline: &stage, Options: run.Options{Tools: []string{memberTool}}})
		if err != nil {
			return joined, spent, err
		}
		spent.add(res)
		outcomes, err := s.outcomes(ctx, call.Tenant, &stage, res)
		if err != nil {
			return joined, spent, transient(err)
		}
		rule := AllSuccess
		if roles[0] == Worker {
			rule = set.Join
		}
		counted, faults := rule.apply(outcomes)
		for _, o := range outcomes {
			if o.Child != "" {
				joined.Runs = append(joined.Runs, o)
			}
		}
		if faults != nil {
			joined.Status, joined.Faults, joined.Result = Failed, faults, ""
			return joined, spent, nil
		}
		for _, o := range counted {
			inputs = append(inputs, o.Child)
		}
		if roles[0] == Aggregator || rule == FirstSuccess || rule == MajorityVote {
			joined.Result = counted[0].Result
		}
	}
	joined.Status = Completed
	return joined, spent, nil
}

// outcomes reads a stage's from the Store, where they are not cut to the length of a result.
func (s *service) outcomes(ctx context.Context, tenant string, stage *pipeline.Pipeline, res *run.Result) (outcomes []Outcome, _ error) {
	for _, step := range stage.Steps {
		o := Outcome{Name: step.Name, Status: Cancelled, Reason: cmp.Or(res.Detail, "it did not finish")}
		if call, made := res.Output(step.Name); made {
			l, err := s.linkOf(ctx, tenant, call.Key)
			switch {
			case err != nil:
				return nil, err
			case l.Outcome != nil:
				o = *l.Outcome
			case l.Own:
				o.Child = call.Key
			}
		}
		outcomes = append(outcomes, o)
	}
	return outcomes, nil
}

type memberArgs struct {
	Run    SubRun   `json:"run"`
	Inputs []string `json:"inputs,omitempty"` // children whose outcomes it is given
	Rivals []string `json:"rivals,omitempty"`
}

func (set Set) rivalsOf(r SubRun) (names []string) {
	for _, other := range set.Runs {
		if set.Join == FirstSuccess && r.Role == Worker && other.Role == Worker && other.Name != r.Name {
			names = append(names, other.Name)
		}
	}
	return names
}

func (s *service) executeMember(ctx context.Context, in memberArgs) (tool.Result, error) {
	call := tool.CallFrom(ctx)
	r, err := stored.Get[roster](ctx, s.store, s.keys.roster(call.Tenant, call.Session))
	if err != nil {
		return tool.Result{}, transient(err)
	}
	c, err := s.seat(ctx, call, call.Session, &r.Value, in.Run.Name)
	if err != nil {
		return tool.Result{}, err
	}
	defer c.leave()
	a := assignment{Task: in.Run.Task, name: in.Run.Name, role: in.Run.Role, rivals: in.Rivals}
	for _, key := range in.Inputs {
		l, err := s.linkOf(ctx, call.Tenant, key)
		if err != nil {
			return tool.Result{}, transient(err)
		}
		if l.Outcome != nil {
			a.inputs = append(a.inputs, *l.Outcome)
		}
	}
	if a.rivals != nil {
		return c.race(ctx, a)
	}
	outcome, spent, err := c.work(ctx, a)
	return spent.result(string(outcome.Status), false), err
}
