package providers

import (
	"cmp"
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/providers/internal/adapter"
	"github.com/agenc-go/agenc/providers/internal/setup"
)

// Option changes how a model is reached or used. Given a zero value, each keeps the default.
type Option func(*setup.Config)

// BaseURL sets the server's address. For [Ollama] it takes whatever OLLAMA_HOST does.
func BaseURL(address string) Option {
	return func(c *setup.Config) { c.Address = cmp.Or(strings.TrimSpace(address), c.Address) }
}

// HTTPClient sends requests through client. Leave its Timeout at zero, for that
// would cut long answers short, and use [Timeout].
func HTTPClient(client *http.Client) Option { return func(c *setup.Config) { c.Client = client } }

// Header sets a header on every request. Its value counts as a secret if the
// name suggests one, as "api-key" and "Authorization" do.
func Header(name, value string) Option {
	return func(c *setup.Config) { c.Header.Set(name, strings.TrimSpace(value)) }
}

// Timeout bounds the wait for a reply to begin, and each silence within it. The default is 5 minutes.
func Timeout(d time.Duration) Option { return func(c *setup.Config) { c.Timeout = d } }

// ReplyLimits bounds one event of a reply (by default 16 MiB) and the whole
// reply (256 MiB), in bytes as the server sends them.
func ReplyLimits(event, whole int) Option {
	return func(c *setup.Config) { c.MaxEvent, c.MaxReply = event, whole }
}

// MaxTokensField names the field in which [OpenAICompatible] sends the output
// limit: "max_completion_tokens", the default for OpenAI's and Azure's hosts, or
// "max_tokens", the default elsewhere.
func MaxTokensField(name string) Option { return func(c *setup.Config) { c.MaxTokensField = name } }

// ContextWindow gives the model's window in tokens, in place of what its server
// or the table says. [Ollama] loads the model with it, by default with 8,192.
func ContextWindow(tokens int) Option { return func(c *setup.Config) { c.Window = tokens } }

// ServersWindow lets [Ollama] load the model with the window that the server or
// the Modelfile sets, unless there is a [ContextWindow].
func ServersWindow() Option { return func(c *setup.Config) { c.ServersWindow = true } }

// KeepAlive says how long [Ollama] keeps the model loaded after a request. A negative time is for ever.
func KeepAlive(d time.Duration) Option { return func(c *setup.Config) { c.KeepAlive = d } }

// Price says what the model costs, in place of the table. The zero price is free.
func Price(price model.Price) Option { return func(c *setup.Config) { c.Price = &price } }

// Abilities lets correct change the model's profile, after all else has been found out.
func Abilities(correct func(*model.Profile)) Option {
	return func(c *setup.Config) { c.Abilities = correct }
}

// VisionModel names a model on the same server that answers whenever the conversation holds an image.
func VisionModel(name string) Option {
	return func(c *setup.Config) { c.VisionModel = strings.TrimSpace(name) }
}

// Continuation lets [OpenAI] and [Grok] store the conversation on their
// servers, so that a request carries only what is new.
func Continuation() Option { return func(c *setup.Config) { c.Continuation = true } }

// ServerCompaction turns on [Continuation], and asks the service to compact
// what it stores once that has so many tokens, by default 16,000.
func ServerCompaction(tokens int) Option {
	return func(c *setup.Config) { c.Continuation, c.CompactAt = true, cmp.Or(tokens, 16_000) }
}

// SearchMode says whether the provider may search the web.
type SearchMode = adapter.SearchMode

// The modes of [WebSearch].
const (
	SearchOff  = adapter.SearchOff
	SearchAuto = adapter.SearchAuto // the model decides
	SearchOn   = adapter.SearchOn   // and is told to prefer a search
)

// WebSearch lets [OpenAI] and the grok-4 models search on their own servers.
// Such a search is no tool call: it passes no gate, and its fee is in no cost.
func WebSearch(mode SearchMode) Option { return func(c *setup.Config) { c.Search = mode } }

// TraceEvent tells of one attempt at a request: its Kind, Model, URL, RequestBytes
// and Elapsed time, a response's Usage and Finish, or an Err. With
// [TracePayloads] it has the body as its Payload. It never holds a key.
type TraceEvent = adapter.TraceEvent

// TraceKind is the part of an attempt that a [TraceEvent] tells of.
type TraceKind = adapter.TraceKind

// The kinds of [TraceEvent].
const (
	TraceRequest  = adapter.TraceRequest
	TraceResponse = adapter.TraceResponse
	TraceError    = adapter.TraceError
)

// Trace tells observe of each attempt's request, and of its response or error.
// It is called on the goroutine of the request.
func Trace(observe func(context.Context, TraceEvent)) Option {
	return func(c *setup.Config) { c.Trace = observe }
}

// TracePayloads adds the bodies, and so the whole conversation, to what [Trace] tells.
func TracePayloads() Option { return func(c *setup.Config) { c.TracePayloads = true } }
