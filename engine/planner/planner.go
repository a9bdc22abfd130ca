// Package planner lets the model lay out work as a plan, which is checked as a
// whole, run as a durable pipeline, and verified step by step.
//
//	builder.Use(planner.New(planner.Config{}))
//
// The model then has the tool [Tool]. A caller who wants a plan for certain
// sends the message with agenc.MustCall(planner.Tool).
package planner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/agenc-go/agenc/core/module"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/core/tool"
)

// Tool is the name of the tool that takes a plan.
const Tool = "plan"

// The hidden tools that a plan's tasks are made of.
const (
	workTool    = "plan_work"
	verifyTool  = "plan_verify"
	settleTool  = "plan_settle"
	combineTool = "plan_combine"
)

// Config bounds plans. A zero field takes the default that its comment gives.
type Config struct {
	Steps    int `json:"steps" validate:"gte=0"`    // in a plan: 24
	Tasks    int `json:"tasks" validate:"gte=0"`    // for sub-agents, in a plan: 8
	Depth    int `json:"depth" validate:"gte=0"`    // steps in a chain of dependencies: 12
	Attempts int `json:"attempts" validate:"gte=0"` // plans that may be rejected or fail in one run: 2
	// Confidence is what the verifier needs for a pass: 0.65.
	Confidence float64 `json:"confidence" validate:"gte=0,lte=1"`
	// Verifier names the model that judges results: one added with NamedModel, or by default the agent's own.
	Verifier string `json:"verifier"`
}

// New returns the module.
func New(cfg Config) module.Module { return &planner{cfg: cfg} }

type planner struct {
	cfg    Config
	host   module.Host
	engine run.Engine
	tools  tool.Registry
}

func (p *planner) Manifest() module.Manifest {
	return module.Manifest{
		Name: "planner", Ring: module.Service, Config: p.cfg,
		Requires: []module.Key{run.Token, tool.RegistryToken, verifierToken(p.cfg)},
		Uses:     []module.Key{run.SubAgentsToken},
	}
}

func (p *planner) Register(_ context.Context, host module.Host) error {
	p.host = host
	err := errors.Join(
		run.Token.Into(host, &p.engine),
		tool.RegistryToken.Into(host, &p.tools),
	)
	if err != nil {
		return err
	}
	c := &p.cfg
	c.Steps, c.Tasks, c.Depth = cmp.Or(c.Steps, 24), cmp.Or(c.Tasks, 8), cmp.Or(c.Depth, 12)
	c.Attempts, c.Confidence = cmp.Or(c.Attempts, 2), cmp.Or(c.Confidence, 0.65)

	engine := func() (run.Engine, error) { return p.engine, nil }
	description := fmt.Sprintf("Carry out work of several steps as one plan, of up to %d steps. "+
		"Steps whose dependencies are done run together. You get back a record of what really ran.", c.Steps)
	return tool.Offer(host,
		run.Delegator(tool.New(Tool, description, p.carryOut), engine),
		run.Delegator(tool.New(workTool, "Have a sub-agent do a plan's task.", p.work).Hidden(), engine),
		run.Delegator(tool.New(verifyTool, "Judge a sub-agent's work.", p.verify).Hidden(), engine),
		run.Delegator(tool.New(settleTool, "Give a task's result, if it has passed.", p.settle).Hidden(), engine),
		run.Delegator(tool.New(combineTool, "Combine the results of a plan's steps.", p.combine).Hidden(), engine),
	)
}

func (p *planner) carryOut(ctx context.Context, in outline) (tool.Result, error) {
	call := tool.CallFrom(ctx)
	failures, err := p.failuresBefore(ctx, call)
	if err != nil {
		return tool.Result{}, err
	}
	const giveUp = "Planning is over for this message: go on with your other tools."
	if failures >= p.cfg.Attempts {
		return tool.Result{Text: giveUp, IsError: true}, nil
	}
	next := "You may send one more plan, without the steps that are done."
	if failures+1 >= p.cfg.Attempts {
		next = giveUp
	}

	// A plan reaches no tool that the run which made it could not call itself.
	permitted := slices.DeleteFunc(slices.Clone(call.Permitted), func(name string) bool { return name == Tool })
	order, depth, err := p.check(&in, permitted)
	if err == nil {
		var refusal string
		if refusal, err = p.weigh(ctx, call, &in, depth); err != nil {
			return tool.Result{}, err
		} else if refusal != "" {
			err = errors.New(refusal)
		}
	}
	if err != nil {
		// A plan that is taken up again may have lost a tool since it passed.
		if begun, lookErr := p.engine.Resume(ctx, run.DelegatedSession(call.Tenant, call.Key)); lookErr != nil || len(begun) > 0 {
			return tool.Result{}, cmp.Or(lookErr, fmt.Errorf("the plan has begun, and cannot go on: %w", err))
		}
		return tool.Result{Text: fmt.Sprintf("The plan was rejected, and nothing ran:\n%v\n%s", err, next), IsError: true}, nil
	}
	res, err := run.Delegate(ctx, p.engine, call, run.Input{
		Pipeline: in.pipeline(call.Key, order, permitted),
		Options:  run.Options{Tools: append(permitted, workTool, verifyTool, settleTool, combineTool)},
	})
	if !isOver(res, err) {
		return tool.Result{}, err
	}
	book := newLedger(&in, res)
	if err != nil {
		book.Note += " " + next
	}
	return spent(res, book, err != nil), nil
}

// failuresBefore counts the plans of call's run that were rejected or failed.
func (p *planner) failuresBefore(ctx context.Context, call tool.Call) (failures int, _ error) {
	parent, err := p.engine.Attach(ctx, run.Session{Tenant: call.Tenant, Name: call.Session}, call.Run)
	if err != nil {
		return 0, err
	}
	for event, err := range parent.Events(ctx, 0) {
		switch {
		case err != nil:
			return 0, err
		case event.Call == nil || event.Call.Tool != Tool:
		case event.Call.Key == call.Key:
			return failures, nil
		case event.Call.IsError:
			failures++
		}
	}
	return failures, nil
}
