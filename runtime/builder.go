package agenc

import (
	"context"
	"log/slog"
	"time"

	"github.com/agenc-go/agenc/core/hook"
	"github.com/agenc-go/agenc/core/module"
	"github.com/agenc-go/agenc/core/secret"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/engine"
	"github.com/agenc-go/agenc/kernel/scheduler"
	"github.com/agenc-go/agenc/providers"
)

// AgentBuilder describes an agent. Its methods never fail: [AgentBuilder.Build]
// reports whatever is wrong, all at once. Those that take lists add to them.
type AgentBuilder struct {
	name        string
	model       Model
	models      []namedModel
	specialists []Specialist
	retry       providers.RetryConfig
	store       store.Opener
	scheduler   module.Module
	tools       []Tool
	hooks       []hook.Handler
	modules     []module.Module
	secrets     []secret.Value
	logger      *slog.Logger
	place       string

	engine  engine.Config
	workers scheduler.Config
}

// NewAgentBuilder begins an agent. The name marks its part of the Store:
// processes that use one name and one Store are replicas of one agent.
func NewAgentBuilder(name string) *AgentBuilder { return &AgentBuilder{name: name} }

// Model sets the language model: one from [OpenAICompatible], [OpenAI], [Grok], [Ollama]
// or package anthropic, your own, or several in a [Fallback].
func (b *AgentBuilder) Model(m Model) *AgentBuilder {
	b.model = m
	return b
}

// NamedModel adds a further model, which a run chooses with [WithModel].
func (b *AgentBuilder) NamedModel(name string, m Model) *AgentBuilder {
	b.models = append(b.models, namedModel{name, m})
	return b
}

// InstructionsFunc has f write the system message of each run, in the context
// of whoever sends its message. A run that resumes keeps what it was given.
func (b *AgentBuilder) InstructionsFunc(f func(context.Context, Scope) (string, error)) *AgentBuilder {
	b.engine.Instruct = f
	return b
}

// Specialists adds roles that the model can hand a conversation over to.
func (b *AgentBuilder) Specialists(specialists ...Specialist) *AgentBuilder {
	b.specialists = append(b.specialists, specialists...)
	return b
}

// Evaluate has a model score each answer, and one that scores too low written once more.
func (b *AgentBuilder) Evaluate(e Evaluator) *AgentBuilder {
	b.engine.Evaluator = &e
	return b
}

// Environment hides the tools of the other side: it is "host", "desktop" or, by default, "both".
func (b *AgentBuilder) Environment(mode string) *AgentBuilder {
	b.engine.Environment = mode
	return b
}

// Instructions sets the system message.
func (b *AgentBuilder) Instructions(text string) *AgentBuilder {
	b.engine.Instructions = text
	return b
}

// Temperature sets the sampling temperature. Unless it is set, none is sent.
func (b *AgentBuilder) Temperature(t float64) *AgentBuilder {
	b.engine.Options.Temperature = &t
	return b
}

// MaxOutputTokens bounds each reply of the model.
func (b *AgentBuilder) MaxOutputTokens(n int) *AgentBuilder {
	b.engine.Options.MaxOutputTokens = n
	return b
}

// Retry changes how failed requests to the model are repeated.
func (b *AgentBuilder) Retry(cfg RetryConfig) *AgentBuilder {
	b.retry = cfg
	return b
}

// Tools adds tools.
func (b *AgentBuilder) Tools(tools ...Tool) *AgentBuilder {
	b.tools = append(b.tools, tools...)
	return b
}

// Allow lets the named tools, such as "bash", run without the approval that
// they ask for. It waives neither a tool's ApproveIf nor a policy's rules.
func (b *AgentBuilder) Allow(names ...string) *AgentBuilder {
	b.engine.Allow = append(b.engine.Allow, names...)
	return b
}

// Store sets where the agent keeps its state. Without one it is kept in memory.
func (b *AgentBuilder) Store(s store.Opener) *AgentBuilder {
	b.store = s
	return b
}

// Retention deletes each session once it has been idle for d.
func (b *AgentBuilder) Retention(d time.Duration) *AgentBuilder {
	b.engine.Retention = d
	return b
}

// Limits replaces the bounds on a run and its input. Zero fields keep their defaults.
func (b *AgentBuilder) Limits(l Limits) *AgentBuilder {
	b.engine.Limits = l
	return b
}

// TellUnknownOutcomes makes a run go on when nobody knows whether a call took
// effect: the model is told so, and may then repeat it. By default the run pauses.
func (b *AgentBuilder) TellUnknownOutcomes() *AgentBuilder {
	b.engine.TellUnknownOutcomes = true
	return b
}

// Work sets which of the agent's runs this process works on. The default is [AllRuns].
func (b *AgentBuilder) Work(share Work) *AgentBuilder {
	b.engine.Work = share
	return b
}

// Workers tunes the leases and polling by which processes share the runs.
func (b *AgentBuilder) Workers(cfg WorkerConfig) *AgentBuilder {
	b.workers = cfg
	return b
}

// Scheduler replaces the agent's own, which has every process look for due work in the
// Store: with one from package workflow/temporal, or any module that passes schedulertest.
func (b *AgentBuilder) Scheduler(m module.Module) *AgentBuilder {
	b.scheduler = m
	return b
}

// Pin keeps each run that this process starts for processes pinned to the same
// place, and keeps this one off all others. It is for processes that share a
// Store but not their tools, such as two with different working folders.
func (b *AgentBuilder) Pin(place string) *AgentBuilder {
	b.place = place
	return b
}

// Hooks adds handlers, such as tool.Before.Gate("office-hours", check).
func (b *AgentBuilder) Hooks(handlers ...hook.Handler) *AgentBuilder {
	b.hooks = append(b.hooks, handlers...)
	return b
}

// Use adds modules: ours, such as a policy, or your own.
func (b *AgentBuilder) Use(modules ...module.Module) *AgentBuilder {
	b.modules = append(b.modules, modules...)
	return b
}

// Secrets adds values to remove from messages, results and logs before they
// are stored or sent. The model's key and the Store's password are known already.
func (b *AgentBuilder) Secrets(values ...string) *AgentBuilder {
	for _, v := range values {
		b.secrets = append(b.secrets, secret.Value(v))
	}
	return b
}

// Logger sets where the agent logs. Without one it logs nothing.
func (b *AgentBuilder) Logger(logger *slog.Logger) *AgentBuilder {
	b.logger = logger
	return b
}

// Check returns the [*ConfigError] that Build would, and starts nothing.
func (b *AgentBuilder) Check() error {
	_, err := b.assemble()
	return err
}

// Build checks the description and starts the agent, which runs until
// [Agent.Close]; ctx bounds only the start. Mistakes in the description come
// back together in a [*ConfigError], before anything has been opened.
func (b *AgentBuilder) Build(ctx context.Context) (*Agent, error) {
	agent, err := b.assemble()
	if err != nil {
		return nil, err
	}
	if err := agent.start(ctx); err != nil {
		return nil, err
	}
	return agent, nil
}
