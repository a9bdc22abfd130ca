// Package providers connects an agent to language models: any OpenAI-compatible
// server, OpenAI, xAI's Grok and Ollama, alone or in a [Chain]. Package
// anthropic adds Claude.
//
//	builder.Model(providers.Ollama("qwen3:8b", providers.ContextWindow(16384)))
//	builder.Model(providers.Fallback(providers.Grok(xaiKey, ""), providers.OpenAI(openAIKey, "gpt-4.1")))
//
// The constructors never fail, dial or read the environment. A bad setting is
// reported when the agent is built. Each model makes one attempt at a request;
// [Module] puts it behind the one retry layer. Each is also a [model.Named],
// [model.Profiler], [model.Priced] and [model.Checker].
package providers

import (
	"cmp"
	"context"
	"strings"

	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/providers/internal/adapter"
	"github.com/agenc-go/agenc/providers/internal/catalog"
	"github.com/agenc-go/agenc/providers/internal/compat"
	"github.com/agenc-go/agenc/providers/internal/ollama"
	"github.com/agenc-go/agenc/providers/internal/responses"
	"github.com/agenc-go/agenc/providers/internal/setup"
)

// DefaultGrokModel is the model that [Grok] uses when given none.
const DefaultGrokModel = "grok-4.3"

// OpenAICompatible returns a model on any server that speaks Chat Completions.
// A base URL without a path gets the usual one. The key may be empty.
func OpenAICompatible(baseURL, apiKey, name string, opts ...Option) model.Model {
	return setup.Open(setup.Service{Provider: "openai-compatible", Address: baseURL, ParseURL: setup.OpenAIBase, Format: compat.New}, apiKey, name, opts)
}

// OpenAI returns one of OpenAI's models, through its Responses API.
// Nothing is stored there without [Continuation].
func OpenAI(apiKey, name string, opts ...Option) model.Model {
	return setup.Open(setup.Service{
		Provider: "openai", Vendor: catalog.OpenAI, Address: "https://api.openai.com/v1", KeyVariable: "OPENAI_API_KEY",
		ParseURL: setup.OpenAIBase, Format: responses.New,
	}, apiKey, name, opts)
}

// Grok returns one of xAI's models, through its Responses API. Nothing is
// stored there without [Continuation]. An empty name means [DefaultGrokModel].
func Grok(apiKey, name string, opts ...Option) model.Model {
	return setup.Open(setup.Service{
		Provider: "xai", Vendor: catalog.XAI, Address: "https://api.x.ai/v1", KeyVariable: "XAI_API_KEY",
		ParseURL: setup.OpenAIBase, Format: responses.New,
	}, apiKey, cmp.Or(strings.TrimSpace(name), DefaultGrokModel), opts)
}

// Ollama returns a model on an Ollama server, by default the one on this machine.
func Ollama(name string, opts ...Option) model.Model { return openOllama(name, opts) }

// OllamaModels lists the models that are installed on an Ollama server.
func OllamaModels(ctx context.Context, opts ...Option) (names []string, err error) {
	server := openOllama("", opts)
	defer server.CloseIdleConnections()
	err = server.Ask(ctx, func(ctx context.Context, fetch adapter.Fetcher) (err error) {
		names, err = ollama.Installed(ctx, fetch)
		return err
	})
	return names, err
}

func openOllama(name string, opts []Option) *adapter.Model {
	return setup.Open(setup.Service{Provider: "ollama", Vendor: catalog.Ollama, Address: "localhost", ParseURL: setup.OllamaBase, Format: ollama.New}, "", name, opts)
}
