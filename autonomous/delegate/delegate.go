// Package delegate lets an agent hand work to sub-agents, each within a scope
// and a budget that the gate enforces.
//
//	builder.Use(delegate.New(delegate.Config{}))
//
// The model then has the tools [Tool] and [SetTool], and the tasks of its plans
// come under the same rules. A sub-agent is an ordinary run of the engine.
//
// [Config] bounds what they may touch, and [Limits] how many there are and what they
// spend. [Delegator.Run] runs a [Set] from your own code.
package delegate

import (
	"context"
	"errors"
	"fmt"

	"github.com/agenc-go/agenc/core/command"
	"github.com/agenc-go/agenc/core/gateway"
	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/core/module"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/core/secret"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/tool"
)

const name = "delegation"

// The tools that the model gets.
const (
	// Tool takes a [Task], and returns its [Outcome].
	Tool = "execute_with_agent"
	// SetTool takes a [Set], and returns it [Joined].
	SetTool = "execute_with_agents"

	// memberTool is the hidden step that runs one member of a set.
	memberTool = "execute_with_agents_member"
	// The planner's tool, and one of the file tools.
	planTool, listTool = "plan", "list_dir"
)

// Delegator is the module. It serves one agent.
type Delegator struct {
	cfg  Config
	live module.Live[service]
}

// New returns the module.
func New(cfg Config) *Delegator { return &Delegator{cfg: cfg} }

// service is the module while its agent runs.
type service struct {
	cfg     Config
	top     grant // that of a run which is no sub-agent's
	engine  run.Engine
	tools   tool.Registry
	store   store.Store
	secrets *secret.Set
	keys    keys
	seats   *seats
}

// Manifest implements [module.Module].
func (d *Delegator) Manifest() module.Manifest {
	return module.Manifest{
		Name: name, Config: d.cfg, OnFailure: module.Abort,
		Provides: []module.Key{run.SubAgentsToken},
		Requires: []module.Key{run.Token, tool.RegistryToken, store.Token, model.TokenFor(d.cfg.Model), model.TokenFor(d.cfg.Verifier)},
		Guards:   []string{tool.Before.Name(), tool.Admit.Name(), tool.Reaching.Name()},
	}
}

// Register implements [module.Module].
func (d *Delegator) Register(_ context.Context, host module.Host) error {
	s := &service{cfg: d.cfg.withDefaults(), secrets: host.Secrets(), keys: keys{store.SpaceOf(host)}}
	var err error
	if s.top, err = topGrant(s.cfg); err != nil {
		return err
	}
	if err := errors.Join(run.Token.Into(host, &s.engine), tool.RegistryToken.Into(host, &s.tools), store.Token.Into(host, &s.store)); err != nil {
		return err
	}
	s.seats = newSeats(s.cfg.Limits)
	if err := d.live.Begin(host, s); err != nil {
		return err
	}

	engine := func() (run.Engine, error) { return s.engine, nil }
	one := fmt.Sprintf("Have a sub-agent do one task. It sees nothing of this conversation. "+
		"The task and its criteria must be under %d characters.", s.cfg.Limits.BriefChars)
	several := fmt.Sprintf("Have up to %d sub-agents work together, and join their results. "+
		"Planners go first, then workers in parallel, then critics and verifiers, then an aggregator.", s.cfg.Limits.PerTurn)
	var errs [4]error
	errs[0] = host.On(
		tool.Before.Gate(name, s.checkCall), tool.Admit.Gate(name, s.admitCall), tool.Reaching.Gate(name, s.checkHost),
		tool.After.Observe(name, s.closeCall), model.Before.Gate(name, s.checkTokens), model.After.Observe(name, s.chargeTokens),
		run.Forgetting.Gate(name, s.forget),
	)
	errs[1] = tool.Offer(host,
		run.Delegator(tool.New(Tool, one, s.execute), engine),
		run.Delegator(tool.New(SetTool, several, s.executeSet), engine),
		run.Delegator(tool.New(memberTool, "Run one sub-agent of a set.", s.executeMember).Hidden(), engine),
	)
	if s.cfg.Decision != nil {
		errs[2] = command.Commands.Add(host, s.command())
	}
	if s.cfg.Learning != nil {
		errs[3] = host.On(run.Finished.Observe(name, s.reward))
	}
	return errors.Join(errors.Join(errs[:]...), run.SubAgentsToken.Provide(host, s), gateway.Panels.Add(host, s.panel()))
}
