// Package anthropic connects an agent to Claude, through Anthropic's own SDK.
// It is a package apart so that only those who import it link that.
//
//	builder.Model(anthropic.New(apiKey, "", anthropic.Thinking(0)))
//
// The SDK supplies the request's types, its headers and the API's version. Its
// retries, its telemetry and its reading of the environment are off, and the
// reply is read under the same timeout and limits as any other model's.
package anthropic

import (
	"cmp"
	"strings"

	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/providers"
	"github.com/agenc-go/agenc/providers/internal/catalog"
	"github.com/agenc-go/agenc/providers/internal/setup"
)

// DefaultModel is the model that [New] uses when given none.
const DefaultModel = "claude-sonnet-5-5"

// New returns one of Anthropic's models. It takes the options of package
// providers as well as those here. An empty name means [DefaultModel].
func New(apiKey, name string, opts ...providers.Option) model.Model {
	return setup.Open(setup.Service{
		Provider: "anthropic", Vendor: catalog.Anthropic, Address: "https://api.anthropic.com", KeyVariable: "ANTHROPIC_API_KEY",
		ParseURL: setup.AnthropicBase, Format: newFormat,
	}, apiKey, cmp.Or(strings.TrimSpace(name), DefaultModel), opts)
}

// Thinking has the model think, and stream a summary of its thoughts. With a
// budget of 0 it decides how much. A budget in tokens, at least 1,024, is for
// the older models that cannot, such as Haiku 4.5.
func Thinking(budget int) providers.Option { return func(c *setup.Config) { c.Thinking = &budget } }

// Effort sets how hard the model works, such as "low" or "high".
func Effort(level string) providers.Option { return func(c *setup.Config) { c.Effort = level } }

// NoCaching turns off prompt caching, which costs more than it saves where no prompt begins like another.
func NoCaching() providers.Option { return func(c *setup.Config) { c.NoCaching = true } }
