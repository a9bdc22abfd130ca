package all

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/agenc-go/agenc/core/secret"
	"github.com/agenc-go/agenc/kernel/config"
	"github.com/agenc-go/agenc/providers"
	"github.com/agenc-go/agenc/providers/anthropic"
	agenc "github.com/agenc-go/agenc/runtime"
)

// ErrNoModel is returned when neither a config nor the environment names one.
var ErrNoModel = errors.New("no model is chosen: set XAI_API_KEY, OPENAI_API_KEY or ANTHROPIC_API_KEY, " +
	"or pass --model, as in --model ollama:qwen3, or set model in the config file")

type provider struct{ name, keyVariable, addressVariable, defaultModel string }

// known lists the providers in the order in which one is picked by its key when none is named.
var known = []provider{
	{"xai", "XAI_API_KEY", "", providers.DefaultGrokModel},
	{"openai", "OPENAI_API_KEY", "OPENAI_BASE_URL", "gpt-5-mini"},
	{"anthropic", "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", anthropic.DefaultModel},
	{"ollama", "", "OLLAMA_HOST", ""},
}

func (p provider) key() string { return strings.TrimSpace(os.Getenv(p.keyVariable)) }

// KeysInEnvironment returns the values of the providers' usual variables.
func KeysInEnvironment() (keys []string) {
	for _, p := range known {
		keys = append(keys, p.key())
	}
	return keys
}

// DefaultModel returns the PROVIDER:NAME that the environment points to, or "".
func DefaultModel() string {
	if named := os.Getenv("AGENC_MODEL"); named != "" {
		return named
	}
	for _, p := range known {
		if p.key() != "" {
			return p.name + ":" + p.defaultModel
		}
	}
	return ""
}

// Model is the section "model". In a file, its Name alone may stand for it.
type Model struct {
	// Name is PROVIDER:NAME, or with a Provider just the name. By default it is that of [DefaultModel].
	Name     string `json:"name"`
	Provider string `json:"provider"`
	// BaseURL and APIKey are by default in the provider's usual variables.
	BaseURL       string                  `json:"baseURL"`
	APIKey        secret.Value            `json:"apiKey"`
	Headers       map[string]secret.Value `json:"headers"`
	ContextWindow int                     `json:"contextWindow" validate:"omitempty,gte=512"`
	Timeout       time.Duration           `json:"timeout" validate:"gte=0"`
	// EventBytes bounds one event of a reply's stream: 16 MiB. ReplyBytes bounds the whole reply: 256 MiB.
	EventBytes int `json:"eventBytes" validate:"gte=0"`
	ReplyBytes int `json:"replyBytes" validate:"gte=0"`
	// Fallbacks are asked in turn when it fails.
	Fallbacks []Model `json:"fallbacks" validate:"dive"`
	// Own, if set, is used in place of all but the Fallbacks.
	Own agenc.Model `json:"-" validate:"-"`
}

// UnmarshalText reads a name.
func (m *Model) UnmarshalText(text []byte) error {
	m.Name = string(text)
	return nil
}

// String returns PROVIDER:NAME as m gives it, or "".
func (m Model) String() string {
	if m.Provider != "" {
		return m.Provider + ":" + m.Name
	}
	return m.Name
}

func (m Model) split() (provider, name string) {
	provider, name, _ = strings.Cut(cmp.Or(m.String(), DefaultModel()), ":")
	return strings.ToLower(strings.TrimSpace(provider)), strings.TrimSpace(name)
}

func (m Model) provider() provider {
	name, _ := m.split()
	for _, p := range known {
		if p.name == name {
			return p
		}
	}
	return provider{}
}

// Renamed returns m for another model. The server and its key stay only if the provider does.
func (m Model) Renamed(name string) Model {
	other := Model{Name: name}
	switch {
	case name == m.String():
		return m
	case m.String() == "" || other.provider() == m.provider():
		other.BaseURL, other.APIKey, other.Headers, other.Timeout = m.BaseURL, m.APIKey, m.Headers, m.Timeout
	}
	return other
}

// Moved returns m at another server, which does not get what was meant for the first.
func (m Model) Moved(baseURL string) Model {
	if baseURL != m.Address() {
		m.BaseURL, m.APIKey, m.Headers = baseURL, "", nil
	}
	return m
}

// Address returns the model's server, or "" for its provider's own.
func (m Model) Address() string { return cmp.Or(m.BaseURL, os.Getenv(m.provider().addressVariable)) }

func (m Model) key() string { return cmp.Or(string(m.APIKey), m.provider().key()) }

// Validate checks the names.
func (m Model) Validate() error {
	var problems []error
	if m.String() != "" && m.provider().name == "" {
		problems = append(problems, noProvider(m.String()))
	}
	for i, fallback := range m.Fallbacks {
		if fallback.Own == nil && (fallback.String() == "" || fallback.provider().name == "" || len(fallback.Fallbacks) > 0) {
			problems = append(problems, config.Errorf(fmt.Sprintf("fallbacks[%d]", i), "it must name a model, as PROVIDER:NAME, and have no fallbacks of its own"))
		}
	}
	return errors.Join(problems...)
}

func noProvider(name string) error {
	return fmt.Errorf("the model %q names no provider: write PROVIDER:NAME, where PROVIDER is xai, openai, anthropic or ollama", name)
}

// lineup returns the model and its fallbacks. An Ollama must be told the window that the agent will fill.
func (m Model) lineup(window int) (models []agenc.Model, _ error) {
	for _, each := range append([]Model{m}, m.Fallbacks...) {
		opened, err := each.open(window)
		if err != nil {
			return nil, err
		}
		models = append(models, opened)
	}
	return models, nil
}

func (m Model) open(window int) (agenc.Model, error) {
	if m.Own != nil {
		return m.Own, nil
	}
	provider, name := m.split()
	name = cmp.Or(name, m.provider().defaultModel)
	opts := []providers.Option{providers.ReplyLimits(m.EventBytes, m.ReplyBytes)}
	if m.ContextWindow != 0 {
		opts = append(opts, providers.ContextWindow(m.ContextWindow))
	}
	if m.Timeout != 0 {
		opts = append(opts, providers.Timeout(m.Timeout))
	}
	for _, header := range sortedKeys(m.Headers) {
		opts = append(opts, providers.Header(header, string(m.Headers[header])))
	}
	switch at := providers.BaseURL(m.Address()); provider {
	case "":
		return nil, ErrNoModel
	case "xai":
		return agenc.Grok(m.key(), name, append(opts, at)...), nil
	case "openai":
		if m.Address() != "" {
			return agenc.OpenAICompatible(m.Address(), m.key(), name, opts...), nil
		}
		return agenc.OpenAI(m.key(), name, opts...), nil
	case "anthropic":
		return anthropic.New(m.key(), name, append(opts, at)...), nil
	case "ollama":
		return agenc.Ollama(name, append(opts, at, providers.ContextWindow(cmp.Or(window, m.ContextWindow)))...), nil
	}
	return nil, noProvider(cmp.Or(m.String(), DefaultModel()))
}

func addModels(a *Assembly, c Config) {
	a.Secrets(KeysInEnvironment()...)
	a.Model(a.chain("", "model.", func(c Config) Model { return c.Model }))
	for _, name := range sortedKeys(c.Models) {
		a.NamedModel(name, a.chain(name, "models."+name+".", func(c Config) Model { return c.Models[name] }))
	}
}

// chain returns the model of a section, which a reload swaps.
func (a *Assembly) chain(name, key string, section func(Config) Model) agenc.Model {
	window := a.Config.Limits.ContextWindow
	models, err := section(a.Config).lineup(window)
	a.fail(err)
	chain := providers.Fallback(models...)
	if a.chains[name] = chain; len(models) == 1 && a.extent < Serving {
		return models[0] // whose errors read better than a chain's
	}
	a.follow(func(next Config) error {
		models, err := section(next).lineup(window)
		if err != nil {
			return err
		}
		return chain.Swap(models...)
	}, key)
	return chain
}
