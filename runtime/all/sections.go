package all

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"

	"github.com/agenc-go/agenc/engine/planner"
	"github.com/agenc-go/agenc/eval"
	"github.com/agenc-go/agenc/kernel/chat"
	"github.com/agenc-go/agenc/kernel/cron"
	"github.com/agenc-go/agenc/kernel/heartbeat"
	"github.com/agenc-go/agenc/kernel/logs"
	"github.com/agenc-go/agenc/kernel/mcp"
	"github.com/agenc-go/agenc/kernel/telemetry/otlp"
	"github.com/agenc-go/agenc/kernel/workspace"
	"github.com/agenc-go/agenc/policy"
	"github.com/agenc-go/agenc/tools/skills"
)

const defaultInstructions = "You are a helpful assistant with tools for a working folder. Use them when the answer depends on its files."

// sections add the parts of a config to an agent, from the least extent that has each.
var sections = []struct {
	from Extent
	add  func(*Assembly, Config)
}{
	{Serving, addLogs},
	{Alone, addAgent},
	{Alone, addModels},
	{Alone, addStore},
	{Alone, addTemporal},
	{Alone, addContainers},
	{Alone, addSkills},
	{Alone, addMCPServers},
	{Alone, addTools},
	{Alone, addMemory},
	{Alone, addPlanner},
	{Alone, addDelegation},
	{Alone, addPolicy},
	{Alone, addChain},
	{Alone, addGraphs},
	{Alone, addWorker},
	{Alone, addTrade},
	{Alone, addBridges},
	{Chatting, addGoals},
	{Alone, addEval},
	{Alone, addTelemetry},
	{Alone, addVoice},
	{Alone, addWorkspaces},
	{Chatting, addChat},
	{Serving, addGateway},
	{Serving, addServingBridges},
	{Serving, addChannels},
	{Serving, addLiveVoice},
	{Serving, addCron},
	{Serving, addHeartbeat},
	{Serving, addBackground},
}

func addLogs(a *Assembly, c Config) {
	c.Logs.Dir = c.Home
	a.Log = logs.New(c.Logs, a.echo)
	a.Logger(a.Log.Logger()).Use(a.Log)
	a.follow(func(next Config) error {
		a.Log.SetLevel(next.Logs.Level)
		return nil
	}, "logs.level")
}

func addAgent(a *Assembly, c Config) {
	a.Instructions(cmp.Or(c.Agent.Instructions, defaultInstructions)).
		MaxOutputTokens(c.Agent.MaxOutputTokens).
		Retention(c.Agent.Retention).
		Limits(c.Limits).
		Retry(c.Retry).
		Allow(c.Allow...)
	if c.Agent.Temperature != nil {
		a.Temperature(*c.Agent.Temperature)
	}
}

// SkillDirs returns where the skills are: the user's, which are installed, the config's, and then the project's.
func (c Config) SkillDirs() []string {
	return slices.Concat([]string{filepath.Join(c.Home, "skills")}, c.Skills.Dirs, []string{filepath.Join(c.Workdir, "skills")})
}

func addSkills(a *Assembly, c Config) {
	c.Skills.Dirs = c.SkillDirs()
	a.Use(skills.New(c.Skills))
}

func addMCPServers(a *Assembly, c Config) {
	for _, name := range sortedKeys(c.MCPServers) {
		server := c.MCPServers[name]
		server.Name = name
		a.Use(mcp.New(server))
	}
	if c.MCPConfig != "" {
		a.Use(mcp.File(c.MCPConfig)...)
	}
}

func addPlanner(a *Assembly, c Config) {
	if c.Planner != nil {
		a.Use(planner.New(*c.Planner))
	}
}

func addPolicy(a *Assembly, c Config) {
	switch {
	case c.Policy != nil:
		a.Policy = policy.New(*c.Policy)
	case c.PolicyFile != "":
		a.Policy = policy.New(policy.File(c.PolicyFile))
	default:
		return
	}
	a.Use(a.Policy)
}

func addEval(a *Assembly, c Config) {
	if c.Eval != nil {
		section := *c.Eval
		section.Follow = section.Follow && a.extent == Serving
		a.Evaluator = eval.New(section)
		a.Use(a.Evaluator)
	}
}

func addTelemetry(a *Assembly, c Config) {
	if c.Telemetry != nil {
		a.Use(otlp.New(*c.Telemetry))
	}
}

func (c Config) workspaceDir() string {
	return cmp.Or(c.Workspace.Dir, filepath.Join(c.Home, "workspaces"))
}

func addWorkspaces(a *Assembly, c Config) {
	if _, err := os.Stat(c.workspaceDir()); a.extent == Alone && err != nil && c.Workspace.Personality == "" && c.Workspace.Preamble == "" {
		return
	}
	section := func(next Config) workspace.Config {
		w := next.Workspace
		w.Dir, w.HostPath, w.Preamble = c.workspaceDir(), c.Workdir, cmp.Or(w.Preamble, next.Agent.Instructions, defaultInstructions)
		w.SkipBoot = a.extent < Serving
		return w
	}
	m := workspace.New(section(c))
	a.Use(m).InstructionsFunc(m.Instructions)
	a.follow(func(next Config) error { return m.Reload(section(next)) },
		"agent.instructions", "workspace.preamble", "workspace.personality", "workspace.promptChars")
}

func addChat(a *Assembly, c Config) {
	section := func(next Config) chat.Config {
		if next.Chat.Models == nil {
			next.Chat.Models = sortedKeys(c.Models)
		}
		return next.Chat
	}
	m := chat.New(section(c))
	a.Use(m)
	a.follow(func(next Config) error { return m.Reload(section(next)) },
		"chat.session", "chat.routing", "chat.roles", "chat.proactive", "chat.linking", "chat.sendAttempts")
}

func addCron(a *Assembly, c Config) {
	m := cron.New(c.Cron)
	a.Use(m)
	a.follow(func(next Config) error { return m.Reload(next.Cron) }, "cron")
}

func addHeartbeat(a *Assembly, c Config) {
	m := heartbeat.New(c.Heartbeat)
	a.Use(m)
	a.follow(func(next Config) error { return m.Reload(next.Heartbeat) }, "heartbeat")
}
