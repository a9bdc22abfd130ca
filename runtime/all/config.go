// Package all links every module, and activates those that a config names.
//
//	file := all.File("config.yaml")
//	a, err := all.Load(file, all.Serving)
//	defer a.Close()
//	agent, err := a.Tools(refund).Build(ctx)
//
// A module gets its section by a field in [Config] and a line in sections.go.
package all

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/agenc-go/agenc/autonomous/background"
	"github.com/agenc-go/agenc/autonomous/delegate"
	"github.com/agenc-go/agenc/autonomous/goals"
	"github.com/agenc-go/agenc/desktop"
	"github.com/agenc-go/agenc/desktop/docker"
	"github.com/agenc-go/agenc/desktop/sandbox"
	"github.com/agenc-go/agenc/engine/planner"
	"github.com/agenc-go/agenc/eval"
	"github.com/agenc-go/agenc/kernel/chat"
	"github.com/agenc-go/agenc/kernel/config"
	"github.com/agenc-go/agenc/kernel/cron"
	"github.com/agenc-go/agenc/kernel/heartbeat"
	"github.com/agenc-go/agenc/kernel/logs"
	"github.com/agenc-go/agenc/kernel/mcp"
	"github.com/agenc-go/agenc/kernel/telemetry/otlp"
	"github.com/agenc-go/agenc/kernel/workspace"
	"github.com/agenc-go/agenc/marketplace"
	"github.com/agenc-go/agenc/policy"
	"github.com/agenc-go/agenc/policy/txguard"
	agenc "github.com/agenc-go/agenc/runtime"
	"github.com/agenc-go/agenc/social"
	"github.com/agenc-go/agenc/team"
	"github.com/agenc-go/agenc/tools/jupiter"
	"github.com/agenc-go/agenc/tools/monetization"
	"github.com/agenc-go/agenc/tools/skills"
	"github.com/agenc-go/agenc/voice/live"
	"github.com/agenc-go/agenc/workflow/onchain"
	"github.com/agenc-go/agenc/workflow/temporal"
)

// FileName is that of the config file in the home folder.
const FileName = "config.yaml"

// Config is the whole of config.yaml. The zero Config works, given a key in the environment.
type Config struct {
	// Home holds the database, logs, skills and workspaces. By default it is that of [Home].
	Home string `json:"-"`
	// Workdir is where the tools work. By default it is workspace.hostPath, or else the current folder.
	Workdir string `json:"-"`
	path    string // of the file

	Agent  Agent             `json:"agent"`
	Model  Model             `json:"model"`
	Models map[string]Model  `json:"models" validate:"dive"`
	Retry  agenc.RetryConfig `json:"retry"`
	Store  Store             `json:"store"`
	Limits agenc.Limits      `json:"limits"`

	Temporal *temporal.Config `json:"temporal"`

	Tools Tools    `json:"tools"`
	Allow []string `json:"allow"`
	// MCPServers are by name. MCPConfig is a file of more, in the JSON that other clients use.
	MCPServers map[string]mcp.Server `json:"mcpServers"`
	MCPConfig  string                `json:"mcpConfig"`
	Skills     skills.Config         `json:"skills"`

	Policy     *policy.Config   `json:"policy"`
	PolicyFile string           `json:"policyFile"`
	Memory     *Memory          `json:"memory"`
	Planner    *planner.Config  `json:"planner"`
	Delegation *delegate.Config `json:"delegation"`
	Eval       *eval.Config     `json:"eval"`
	Telemetry  *otlp.Config     `json:"telemetry"`
	Voice      *Voice           `json:"voice"`

	Chain         *Chain               `json:"chain"`
	Graphs        *onchain.Config      `json:"graphs"`
	Worker        *Worker              `json:"worker"`
	Goals         *goals.Config        `json:"goals"`
	Jupiter       *jupiter.Config      `json:"jupiter"`
	Subscriptions *monetization.Config `json:"subscriptions"`
	TxGuard       *txguard.Config      `json:"txGuard"`

	Social      *social.Config      `json:"social"`
	Marketplace *marketplace.Config `json:"marketplace"`
	Team        *team.Config        `json:"team"`
	Bridges     Bridges             `json:"bridges"`

	Docker         docker.Config   `json:"docker"`
	Desktop        *desktop.Config `json:"desktop"`
	CommandSandbox sandbox.Config  `json:"commandSandbox"`

	Workspace workspace.Config `json:"workspace"`
	Chat      chat.Config      `json:"chat"`

	Gateway    Gateway           `json:"gateway"`
	Auth       Auth              `json:"auth"`
	Channels   Channels          `json:"channels"`
	Cron       cron.Config       `json:"cron"`
	Heartbeat  heartbeat.Config  `json:"heartbeat"`
	Background background.Config `json:"background"`
	LiveVoice  *live.Config      `json:"liveVoice"`
	Logs       logs.Config       `json:"logs"`
}

// Agent is the section "agent".
type Agent struct {
	// Name marks the agent's part of the Store: "agenc".
	Name            string   `json:"name"`
	Instructions    string   `json:"instructions"`
	Temperature     *float64 `json:"temperature" validate:"omitnil,gte=0,lte=2"`
	MaxOutputTokens int      `json:"maxOutputTokens" validate:"gte=0"`
	// Retention deletes a session that has been idle for so long. Zero keeps it for ever.
	Retention time.Duration `json:"retention" validate:"gte=0"`
}

// Name returns the agent's.
func (c Config) Name() string { return cmp.Or(c.Agent.Name, "agenc") }

// HasPolicy reports whether the agent gets one.
func (c Config) HasPolicy() bool { return c.Policy != nil || c.PolicyFile != "" }

// Validate checks what spans sections.
func (c Config) Validate() error {
	problems := append(c.checkChain(), c.checkTrade()...)
	if c.Policy != nil && c.PolicyFile != "" {
		problems = append(problems, config.Errorf("policyFile", "give either it or the section policy"))
	}
	if c.Eval != nil && c.Eval.Follow && c.Chain == nil {
		problems = append(problems, config.Errorf("eval.follow", "it needs the section chain"))
	}
	if c.Gateway.Exposed() && c.Auth.Secret == "" && c.Auth.Authenticate == nil {
		problems = append(problems, config.Errorf("gateway.bind",
			"%s can be reached from other machines: set auth.secret to 32 characters or more, or bind to 127.0.0.1", c.Gateway.Bind))
	}
	for _, name := range sortedKeys(c.Models) {
		if c.Models[name].Name == "" && c.Models[name].Own == nil {
			problems = append(problems, config.Errorf("models."+name, "it names no model"))
		}
	}
	return errors.Join(problems...)
}

// Home returns AGENC_HOME, or else ~/.agenc.
func Home() (string, error) {
	if home := os.Getenv("AGENC_HOME"); home != "" {
		return filepath.Abs(home)
	}
	dir, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("finding where to keep state (set AGENC_HOME instead): %w", err)
	}
	return filepath.Join(dir, ".agenc"), nil
}

// DefaultFile returns the file that AGENC_CONFIG names, or else the one in [Home], which need not exist.
func DefaultFile() (config.File[Config], error) {
	if path := os.Getenv("AGENC_CONFIG"); path != "" {
		return File(path), nil
	}
	home, err := Home()
	file := File(filepath.Join(home, FileName))
	file.Optional = true
	return file, err
}

// File describes a config file. The paths in it are relative to its folder.
func File(path string) config.File[Config] {
	if whole, err := filepath.Abs(path); err == nil {
		path = whole
	}
	return config.File[Config]{
		Path:       path,
		Deprecated: map[string]string{"llm": "model", "session": "chat.session", "routing": "chat.routing"},
		Verbatim:   []string{"secret"}, // in the headers of a policy's credentials
		Complete:   func(c *Config) { c.anchor(path) },
	}
}

// anchor makes the paths absolute.
func (c *Config) anchor(file string) {
	c.path = file
	resolve := func(path *string) {
		home, _ := os.UserHomeDir()
		switch rest, tilde := strings.CutPrefix(*path+"/", "~/"); {
		case tilde && home != "":
			*path = filepath.Join(home, rest)
		case *path != "" && !filepath.IsAbs(*path):
			*path = filepath.Join(filepath.Dir(file), *path)
		}
	}
	for _, path := range []*string{&c.MCPConfig, &c.PolicyFile, &c.Workspace.Dir, &c.Workspace.HostPath, &c.CommandSandbox.Workspace} {
		resolve(path)
	}
	for i := range c.Skills.Dirs {
		resolve(&c.Skills.Dirs[i])
	}
	for name, server := range c.MCPServers {
		resolve(&server.Dir)
		c.MCPServers[name] = server
	}
	if c.Desktop != nil {
		resolve(&c.Desktop.Workspace)
	}
	if c.Memory != nil {
		resolve(&c.Memory.Workspace)
	}
	if t := c.Temporal; t != nil && t.TLS != nil {
		resolve(&t.TLS.CAFile)
		resolve(&t.TLS.CertFile)
		resolve(&t.TLS.KeyFile)
	}
	if c.Chain != nil {
		resolve(&c.Chain.KeyFile)
		resolve(&c.Chain.ModeratorKeyFile)
		resolve(&c.Chain.Content.Dir)
	}
}

// Settled returns c with its Home and Workdir filled in.
func (c Config) Settled() (_ Config, err error) {
	if c.Home == "" {
		if c.Home, err = Home(); err != nil {
			return c, err
		}
	}
	if c.Workdir, err = filepath.Abs(cmp.Or(c.Workdir, c.Workspace.HostPath)); err != nil {
		return c, fmt.Errorf("finding the working folder: %w", err)
	}
	if info, err := os.Stat(c.Workdir); err != nil || !info.IsDir() {
		return c, fmt.Errorf("the working folder %s is not a folder", c.Workdir)
	}
	return c, nil
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
