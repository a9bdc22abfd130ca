package cli

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/kernel/config"
	agenc "github.com/agenc-go/agenc/runtime"
	"github.com/agenc-go/agenc/runtime/all"
)

var noModel = model.Func(func(context.Context, *model.Request, func(model.Delta)) (*model.Response, error) {
	return nil, errors.New("this process was started without a model")
})

// overlay puts the flags over c.
func (s *settings) overlay(c *all.Config) {
	if s.Model != "" {
		c.Model = c.Model.Renamed(s.Model)
	}
	if s.BaseURL != "" {
		c.Model = c.Model.Moved(s.BaseURL)
	}
	c.Model.Own = s.standIn
	c.Workdir = s.Workdir
	c.MCPConfig = cmp.Or(s.MCPConfig, c.MCPConfig)
	c.Agent.Temperature = cmp.Or(s.Temperature, c.Agent.Temperature)
	c.Limits.ContextWindow = cmp.Or(s.ContextWindow, c.Limits.ContextWindow)
	if s.Instructions != "" {
		c.Agent.Instructions, c.Workspace.Preamble = s.Instructions, ""
	}
	if s.Sandbox != "" {
		c.Tools.Sandbox, c.Tools.SandboxNetwork = s.Sandbox, false
	}
	c.Tools.SandboxNetwork = c.Tools.SandboxNetwork || s.Network
	for list, flag := range map[*[]string][]string{
		&c.Allow: s.allow, &c.Tools.Sets: s.Toolsets, &c.Tools.AllowPrivate: s.AllowPrivate, &c.Tools.AllowPrograms: s.Programs,
	} {
		if flag != nil {
			*list = tidy(flag)
		}
	}
}

// assemble describes the agent of the config file under the flags.
func (s *settings) assemble(ctx context.Context, doc *config.Document[all.Config], extent all.Extent) (_ *all.Assembly, err error) {
	if s.ContextWindow != 0 && s.ContextWindow < smallestWindow {
		return nil, usagef("--context-window must be at least %d", smallestWindow)
	}
	if s.MCPConfig != "" {
		if s.MCPConfig, err = filepath.Abs(s.MCPConfig); err != nil {
			return nil, err
		}
	}
	c := doc.Value
	s.overlay(&c)
	a, err := all.Assemble(c, extent)
	if err != nil {
		return nil, usageError{err}
	}
	s.secrets = secretsOf(doc)
	a.Secrets(s.secrets...)
	return a, s.checkAllow(ctx, a)
}

// checkAllow refuses an --allow that names no tool. An MCP server's are known only once it has started.
func (s *settings) checkAllow(ctx context.Context, a *all.Assembly) error {
	if len(s.allow) == 0 {
		return nil
	}
	names, err := a.ToolNames(ctx)
	if err != nil {
		return err
	}
	hasServers := a.Config.MCPConfig != "" || len(a.Config.MCPServers) > 0
	for _, name := range a.Config.Allow {
		if mayBeAServers := hasServers && strings.HasPrefix(name, mcpPrefix); !mayBeAServers && !slices.Contains(names, name) {
			return usagef("--allow names %q, but the tools are %s", name, strings.Join(names, ", "))
		}
	}
	return nil
}

// builder describes an agent that lasts for one command, and completes the settings for remembering.
// Its runs are pinned to its place, so that a daemon on the same Store leaves them alone.
func (s *settings) builder(ctx context.Context, extent all.Extent) (*agenc.AgentBuilder, error) {
	doc, err := loadConfig()
	if err != nil {
		return nil, err
	}
	a, err := s.assemble(ctx, doc, extent)
	if err != nil {
		return nil, err
	}
	c := a.Config
	if s.AddressWithheld && c.Model.Address() == "" { // the provider's own server must not get the conversation
		return nil, usagef("give --base-url again: the last one may have held a secret, so it was not stored")
	}
	if s.Model != "" || doc.Value.Model.String() == "" { // or else resume reads the file again
		s.Model, s.BaseURL = cmp.Or(s.Model, all.DefaultModel()), c.Model.Address()
	}
	s.Workdir, s.Sandbox, s.Network = c.Workdir, c.Tools.Mode(), c.Tools.SandboxNetwork
	s.Toolsets, s.AllowPrivate, s.Programs = c.Tools.Sets, c.Tools.AllowPrivate, c.Tools.AllowPrograms
	machine := ""
	if c.Store.Redis != "" {
		machine, _ = os.Hostname() // without one, the folder must do
	}
	return a.Work(agenc.OwnRuns).Pin("cli@" + machine + ":" + cmp.Or(s.begunIn, s.place())), nil
}

// warn says which MCP servers and sets of tools the agent goes without, in whole or in part.
func (s *settings) warn(ctx context.Context, term *terminal, agent *agenc.Agent) {
	for _, status := range agent.Health(ctx) {
		if !strings.HasPrefix(status.Name, mcpPrefix) && status.Name != "skills" && !slices.Contains(s.Toolsets, status.Name) {
			continue
		}
		if status.Error != "" {
			term.notef("Going on without its tools: %s", status.Error)
		}
		for _, warning := range status.Warnings {
			term.notef("%s: %s", status.Name, warning)
		}
	}
}

// reader describes an agent that has only the journal, and runs nothing.
func reader(doc *config.Document[all.Config]) *agenc.AgentBuilder {
	return agenc.NewAgentBuilder(doc.Value.Name()).Work(agenc.NoRuns).Secrets(secretsOf(doc)...)
}

// recordKeeper is a reader that may also decide and forget: a policy must judge a decision, and modules forget with a session.
func recordKeeper() (*agenc.AgentBuilder, error) {
	doc, err := loadConfig()
	if err != nil {
		return nil, err
	}
	if c := doc.Value; !c.HasPolicy() && c.Memory == nil && c.Eval == nil && c.Desktop == nil && c.CommandSandbox.Mode == "" {
		return reader(doc), nil
	}
	a, err := assembleIdle(doc)
	if err != nil {
		return nil, err
	}
	return a.AgentBuilder, nil
}

// assembleIdle describes the config's agent without its servers, for a command that runs nothing.
func assembleIdle(doc *config.Document[all.Config]) (*all.Assembly, error) {
	c := doc.Value
	c.MCPServers, c.MCPConfig, c.Telemetry = nil, "", nil
	if c.Model.String() == "" && all.DefaultModel() == "" {
		c.Model.Own = noModel
	}
	a, err := all.Assemble(c, all.Alone)
	if err != nil {
		return nil, err
	}
	a.Work(agenc.NoRuns).Secrets(secretsOf(doc)...)
	return a, nil
}

func withRecords(ctx context.Context, f func(*agenc.Agent, store.Store) error) error {
	b, err := recordKeeper()
	if err != nil {
		return err
	}
	return withStore(ctx, func(db store.Store) error {
		return withAgent(ctx, b, db, func(agent *agenc.Agent) error { return f(agent, db) })
	})
}
