// Package langchain shares tools with LangChain, without importing it.
//
//	bridge := langchain.New(langchain.Config{})
//	agent, err := builder.Tools(langchain.Import(tools.Calculator{})).Use(bridge).Build(ctx)
//	ours, err := bridge.Tools(agenc.Scope{}) // each is a langchaingo tools.Tool
//
// Each call is a run of the agent, so hooks, policy and approvals apply.
package langchain

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/agenc-go/agenc/bridges/internal/serve"
	"github.com/agenc-go/agenc/core/gateway"
	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/module"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/core/tool"
)

const name = "langchain"

// Tool is the tool interface of LangChain's Go port.
type Tool interface {
	Name() string
	Description() string
	Call(ctx context.Context, input string) (string, error)
}

// Config says what is offered.
type Config struct {
	// Tools are the only ones offered. If it is nil, [Bridge.Tools] offers all, and the gateway's routes none.
	Tools []string `json:"tools"`
	// AwaitApprovals has [Tool.Call] wait for a person's decision, instead of answering that the call waits for one.
	AwaitApprovals bool `json:"-"`
}

// Bridge is a module for one agent. Its tools work while that agent runs.
type Bridge struct {
	cfg  Config
	live module.Live[service]
}

type service struct {
	serve.Agent
	cfg      Config
	registry tool.Registry
}

// New returns the module.
func New(cfg Config) *Bridge { return &Bridge{cfg: cfg} }

// Manifest implements [module.Module].
func (b *Bridge) Manifest() module.Manifest {
	return module.Manifest{Name: name, Requires: []module.Key{run.Token, tool.RegistryToken}, Config: b.cfg}
}

// Register implements [module.Module].
func (b *Bridge) Register(_ context.Context, host module.Host) error {
	agent, err := serve.Of(host)
	s := &service{Agent: agent, cfg: b.cfg}
	if err := errors.Join(err, tool.RegistryToken.Into(host, &s.registry), b.live.Begin(host, s)); err != nil {
		return err
	}
	return errors.Join(
		gateway.Routes.Add(host, gateway.Route{Pattern: "GET /langchain/tools", Handle: s.list}, gateway.Route{Pattern: "POST /langchain/tools/{name}", Handle: s.invoke}),
		gateway.Panels.Add(host, s.Panel("LangChain", "Programs list tools at /langchain/tools, and call one by a POST to its name there.")),
	)
}

// Check warns of a name that is no tool's. That is no error, since tools come and go.
func (b *Bridge) Check(context.Context) (warnings []string, _ error) {
	s, err := b.live.Get(name)
	for _, listed := range b.cfg.Tools {
		if err == nil && s.offered(listed) == nil {
			warnings = append(warnings, fmt.Sprintf("tools names %q, but the agent has no such tool to offer", listed))
		}
	}
	return warnings, err
}

func (s *service) offered(name string) *tool.Entry {
	if entry, ok := s.registry.Lookup(name); ok && !entry.Spec.Hidden && (s.cfg.Tools == nil || slices.Contains(s.cfg.Tools, name)) {
		return entry
	}
	return nil
}

// Tools returns the agent's tools as they are now, to be called as the scope's caller in its tenant.
func (b *Bridge) Tools(as identity.Scope) (tools []Tool, _ error) {
	s, err := b.live.Get(name)
	if err != nil {
		return nil, err
	}
	for _, def := range s.registry.Definitions() {
		if s.offered(def.Name) != nil {
			description := fmt.Sprintf("%s The input is a JSON object with this schema: %s", def.Description, def.Schema)
			tools = append(tools, exported{b, gateway.Login{Tenant: as.Tenant, Caller: as.Caller}, def.Name, description})
		}
	}
	return tools, nil
}

type exported struct {
	bridge            *Bridge
	by                gateway.Login
	name, description string
}

func (t exported) Name() string        { return t.name }
func (t exported) Description() string { return t.description }

// Call gives a failure or a denial as text for the calling agent. If ctx ends, the call is cancelled.
func (t exported) Call(ctx context.Context, input string) (string, error) {
	s, err := t.bridge.live.Get(name)
	if err != nil {
		return "", err
	}
	entry := s.offered(t.name)
	if entry == nil {
		return "", fmt.Errorf("the tool %q is gone: %w", t.name, run.ErrNotFound)
	}
	if err := ctx.Err(); err != nil {
		return "", err
	}
	started, err := s.Call(ctx, t.by, "", t.name, argumentsOf(input, entry.Shape.Schema()), s.cfg.Tools)
	if err != nil {
		return "", err
	}
	out, err := serve.Await(ctx, started)
	if err == nil && out.Status == serve.Paused && s.cfg.AwaitApprovals {
		for e, err := range s.Engine.Follow(ctx, started.Session(), 0) {
			if err != nil || e.Kind == run.Ended {
				break
			}
		}
		out, err = serve.Await(ctx, started)
	}
	switch {
	case ctx.Err() != nil:
		return "", errors.Join(ctx.Err(), started.Cancel(context.WithoutCancel(ctx)))
	case out.Status == serve.Failed && err == nil:
		return "The call failed: " + out.Result, nil
	}
	return out.Result, err
}

// argumentsOf takes a JSON object as it is. Other input fills the one required string, or else "input".
func argumentsOf(input string, schema json.RawMessage) json.RawMessage {
	if trimmed := strings.TrimSpace(input); strings.HasPrefix(trimmed, "{") && json.Valid([]byte(trimmed)) {
		return json.RawMessage(trimmed)
	}
	var shape struct {
		Required   []string
		Properties map[string]struct{ Type json.RawMessage }
	}
	_ = json.Unmarshal(schema, &shape) // a property that is no object is no string
	parameter := "input"
	switch texts := slices.DeleteFunc(shape.Required, func(p string) bool { return string(shape.Properties[p].Type) != `"string"` }); {
	case len(texts) == 1:
		parameter = texts[0]
	case len(shape.Properties) == 0: // LangChain's agents give input to a tool that takes none
		return json.RawMessage("{}")
	}
	arguments, _ := json.Marshal(map[string]string{parameter: input}) // strings always encode
	return arguments
}

// Input is the argument of an imported tool.
type Input struct {
	Input string `json:"input"`
}

var unfit = regexp.MustCompile(`[^a-z0-9_-]+`)

// Import makes a LangChain tool one of ours, with its name in snake case. Like any other, it counts
// as having effects and as unsafe to repeat, until a method such as ReadOnly says otherwise.
func Import(t Tool) tool.Func[Input] {
	name := strings.Trim(unfit.ReplaceAllString(strings.ToLower(t.Name()), "_"), "_")
	return tool.New(name, t.Description(), func(ctx context.Context, in Input) (string, error) { return t.Call(ctx, in.Input) })
}
