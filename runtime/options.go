package agenc

import (
	"time"

	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/core/run"
)

// RunOption adds to a message.
type RunOption func(*run.Input)

// RequestID makes a message safe to send twice: within a session, or among a
// tenant's one-offs, a repeated id returns the first message's run.
func RequestID(id string) RunOption { return func(in *run.Input) { in.RequestID = id } }

// From says who sent the message, for tools, hooks and policies to see.
func From(caller Caller) RunOption { return func(in *run.Input) { in.Caller = caller } }

// Project files the run under a project of its tenant, which a policy may limit.
func Project(name string) RunOption { return func(in *run.Input) { in.Project = name } }

// InGroup says that others besides the sender read the session, so that no private memory is recalled into it.
func InGroup() RunOption { return func(in *run.Input) { in.Group = true } }

// WithFiles attaches images or documents, or audio for the voice module. A file without a MediaType has it detected.
func WithFiles(files ...File) RunOption {
	return func(in *run.Input) { in.Files = append(in.Files, files...) }
}

// WithHistory is [Session.Import] together with the message, for a one-off too.
func WithHistory(messages []Message) RunOption { return func(in *run.Input) { in.History = messages } }

// WithModel has the run answered by a model that [AgentBuilder.NamedModel] added.
func WithModel(name string) RunOption { return func(in *run.Input) { in.Options.Model = name } }

// WithInstructions replaces the system message for the run.
func WithInstructions(text string) RunOption {
	return func(in *run.Input) { in.Options.Instructions = text }
}

// WithTemperature sets the sampling temperature for the run.
func WithTemperature(t float64) RunOption { return func(in *run.Input) { in.Options.Temperature = &t } }

// WithMaxOutputTokens bounds each of the run's replies.
func WithMaxOutputTokens(n int) RunOption {
	return func(in *run.Input) { in.Options.MaxOutputTokens = n }
}

// WithSteps lowers the run's limit on replies of the model.
func WithSteps(n int) RunOption { return func(in *run.Input) { in.Options.Steps = n } }

// WithRunTime lowers the run's limit on time, pauses apart.
func WithRunTime(d time.Duration) RunOption { return func(in *run.Input) { in.Options.RunTime = d } }

// WithTools lets the run use only the named tools, or none at all.
func WithTools(names ...string) RunOption {
	return func(in *run.Input) { in.Options.Tools = append([]string{}, names...) }
}

// MustCall makes the model begin with a call of the named tool, or of any if name is empty.
func MustCall(name string) RunOption {
	return func(in *run.Input) { in.Options.ToolChoice = model.ToolChoice{Mode: model.ToolsRequired, Name: name} }
}

// RequireEvidence sends an answer back, once, unless a tool call has succeeded. A second such answer fails the run.
func RequireEvidence() RunOption { return func(in *run.Input) { in.Options.RequireEvidence = true } }

func input(session run.Session, text string, opts []RunOption) run.Input {
	in := run.Input{Session: session, Text: text}
	for _, opt := range opts {
		opt(&in)
	}
	return in
}
