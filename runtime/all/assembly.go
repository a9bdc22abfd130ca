package all

import (
	"errors"
	"io"

	"github.com/agenc-go/agenc/eval"
	"github.com/agenc-go/agenc/kernel/config"
	"github.com/agenc-go/agenc/kernel/gateway"
	"github.com/agenc-go/agenc/kernel/logs"
	"github.com/agenc-go/agenc/policy"
	"github.com/agenc-go/agenc/protocol"
	"github.com/agenc-go/agenc/protocol/executor"
	"github.com/agenc-go/agenc/providers"
	agenc "github.com/agenc-go/agenc/runtime"
	"github.com/agenc-go/agenc/tools/monetization"
	"github.com/agenc-go/agenc/tools/skills/registry"
)

// Extent says how much of a config is activated. Each includes the one before.
type Extent int

// The extents.
const (
	// Alone is the agent with its models, Store, tools, policy, memory and telemetry.
	Alone Extent = iota
	// Chatting adds workspaces and the chat hub, with its slash commands.
	Chatting
	// Serving adds what a daemon has: the gateway, channels, cron, the heartbeat and log files.
	Serving
)

// Assembly is an agent's builder, to which more can be added, with the parts that its owner may need.
type Assembly struct {
	*agenc.AgentBuilder
	// Config is settled.
	Config Config
	// Gateway and Log are nil below [Serving].
	Gateway *gateway.Gateway
	Log     *logs.Log
	// Policy is nil without the section "policy" or a "policyFile".
	Policy *policy.Policy
	// Protocol, Executor and SkillRegistry are nil without the section "chain", and Billing without "subscriptions".
	Protocol      *protocol.Module
	Executor      *executor.Executor
	SkillRegistry *registry.Registry
	Billing       *monetization.Billing
	// Evaluator is nil without the section "eval".
	Evaluator *eval.Evaluator
	// Reloader is nil unless the assembly is from [Load].
	Reloader *config.Reloader[Config]

	extent   Extent
	echo     io.Writer
	chains   map[string]*providers.Chain // by name; the agent's own has none
	live     []config.Live[Config]
	problems []error
}

// Option adjusts an [Assembly].
type Option func(*Assembly)

// EchoLog copies the log of a [Serving] agent to w.
func EchoLog(w io.Writer) Option { return func(a *Assembly) { a.echo = w } }

// Assemble describes the agent of c, and opens nothing. What a module finds wrong is reported by Build.
func Assemble(c Config, extent Extent, opts ...Option) (*Assembly, error) {
	c, err := c.Settled()
	if err != nil {
		return nil, err
	}
	a := &Assembly{AgentBuilder: agenc.NewAgentBuilder(c.Name()), Config: c, extent: extent, chains: map[string]*providers.Chain{}}
	for _, opt := range opts {
		opt(a)
	}
	a.fail(c.Validate())
	for _, s := range sections {
		if s.from <= extent {
			s.add(a, c)
		}
	}
	if len(a.problems) > 0 {
		return nil, errors.Join(a.problems...)
	}
	return a, nil
}

// Load is Assemble for a file, whose changes the agent then follows. A file of an earlier version is upgraded.
func Load(file config.File[Config], extent Extent, opts ...Option) (*Assembly, error) {
	doc, err := file.Load()
	if err != nil {
		return nil, err
	}
	if err := file.Upgrade(doc); err != nil {
		return nil, err
	}
	a, err := Assemble(doc.Value, extent, opts...)
	if err != nil {
		return nil, err
	}
	a.Reloader = file.Reloader(doc, func(next Config) error { return next.Check(extent) }, a.live...)
	a.Use(a.Reloader)
	return a, nil
}

// Check returns what would keep the agent of c from being built, as far as that is known without starting it.
func (c Config) Check(extent Extent) error {
	a, err := Assemble(c, extent)
	if err != nil {
		return err
	}
	return a.Check()
}

// Close closes the log. It belongs after the agent's.
func (a *Assembly) Close() error {
	if a.Log == nil {
		return nil
	}
	return a.Log.Close()
}

func (a *Assembly) fail(err error) {
	if err != nil {
		a.problems = append(a.problems, err)
	}
}

// follow has apply called when a reload changes one of the keys.
func (a *Assembly) follow(apply func(Config) error, keys ...string) {
	a.live = append(a.live, config.Live[Config]{Keys: keys, Apply: apply})
}
