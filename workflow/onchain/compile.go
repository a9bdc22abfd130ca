package onchain

import (
	"context"
	"encoding/json"
	"reflect"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/workflow/goal"
)

// Compile turns an objective into a plan. It submits nothing.
func (g *Graphs) Compile(ctx context.Context, tenant string, r goal.Request) (goal.Plan, error) {
	s, err := g.live.Get(moduleName)
	if err != nil {
		return goal.Plan{}, err
	}
	return s.compile(ctx, r, func(ctx context.Context, engine run.Engine, in run.Input) (*run.Result, error) {
		in.Session.Tenant = tenantOr(tenant)
		return engine.Do(ctx, in)
	})
}

func (s *service) compile(ctx context.Context, r goal.Request, do func(context.Context, run.Engine, run.Input) (*run.Result, error)) (_ goal.Plan, err error) {
	if r.Terms, err = s.withDecimals(ctx, r.Terms); err != nil {
		return goal.Plan{}, err
	}
	planner := s.cfg.Planner
	if planner == nil {
		planner = modelPlanner(func(ctx context.Context, in run.Input) (*run.Result, error) {
			engine, err := run.Token.Resolve(s.host)
			if err != nil {
				return nil, err
			}
			return do(ctx, engine, in)
		})
	}
	return goal.Compile(ctx, planner, r)
}

func (s *service) withDecimals(ctx context.Context, t goal.Terms) (goal.Terms, error) {
	if t.Decimals = chain.SOLDecimals; t.Mint == "" {
		return t, nil
	}
	balance, err := s.wallet.Balance(ctx, s.wallet.Address(), t.Mint)
	t.Decimals = balance.Decimals
	return t, err
}

const plannerInstructions = "You divide an objective into paid tasks, which strangers do without seeing one another's work " +
	"except through data edges. Use as few tasks as reach the objective, and keep within the limits."

// modelPlanner is the planner that asks the agent's model, without tools. do runs its one message.
func modelPlanner(do func(context.Context, run.Input) (*run.Result, error)) goal.Planner {
	return func(ctx context.Context, r goal.Request, earlier *goal.Rejection) (draft goal.Draft, _ error) {
		brief := struct {
			Objective   string          `json:"objective"`
			Context     string          `json:"context,omitempty"`
			Constraints []string        `json:"constraints,omitempty"`
			MaxTasks    int             `json:"mostTasks"`
			Budget      string          `json:"budgetForAllRewards,omitempty"`
			NoProofs    bool            `json:"noProofEdges,omitempty"`
			Earlier     *goal.Rejection `json:"yourRejectedDraft,omitempty"`
		}{r.Objective, r.Context, r.Constraints, r.MaxTasks, "", r.NoProofs, earlier}
		if r.Budget > 0 {
			brief.Budget = chain.FormatAmount(r.Budget, r.Decimals)
		}
		text, err := json.Marshal(brief)
		if err != nil {
			return draft, err
		}
		res, err := do(ctx, run.Input{
			Text: string(text), Answer: reflect.TypeFor[goal.Draft](),
			Options: run.Options{Instructions: plannerInstructions, Tools: []string{}, Phase: run.Planner},
		})
		if err != nil {
			return draft, err
		}
		err = json.Unmarshal([]byte(res.Text), &draft)
		return draft, err
	}
}
