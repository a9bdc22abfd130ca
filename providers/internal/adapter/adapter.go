// Package adapter makes one attempt at a model request over HTTP. What differs
// between services is a [Format]; all else is here: the request's encoding and
// its caches, the timeout, the reading of events, and the wording of failures.
package adapter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/core/module"
	"github.com/agenc-go/agenc/core/secret"
	"github.com/agenc-go/agenc/providers/internal/fault"
	"github.com/agenc-go/agenc/providers/internal/reply"
	"github.com/agenc-go/agenc/providers/internal/stream"
)

// Settings are checked when an agent is built.
type Settings interface {
	Validate() error
}

// Model is a [model.Model] that speaks one Format to one Endpoint. Its secrets
// are all behind pointers, where printing it does not reach them.
type Model struct {
	endpoint *Endpoint
	format   Format
	settings Settings
	origin   string
	client   *http.Client
	template *http.Request
	lastHead atomic.Pointer[head]

	vision  *Model   // answers in its place when there are images, or nil
	notes   []string // of the settings that the service has no use for
	profile Cached[model.Profile]
	price   *model.Price
	aliases atomic.Pointer[[]string] // the other names under which the server has answered
}

var _ interface {
	model.Model
	model.Named
	model.Profiler
	model.Priced
	model.Checker
	secret.Holder
	module.Configured
} = (*Model)(nil)

// New returns a Model. It does not dial.
func New(e *Endpoint, formatFor func(*Endpoint) Format, settings Settings) *Model {
	m := newModel(e, formatFor(e), settings, clientFor(e))
	if e.VisionModel != "" {
		seeing := *e
		seeing.Name.Model, seeing.Price = e.VisionModel, nil
		m.vision = newModel(&seeing, formatFor(&seeing), settings, m.client)
	}
	return m
}

func newModel(e *Endpoint, format Format, settings Settings, client *http.Client) *Model {
	m := &Model{
		endpoint: e, format: format, settings: settings, origin: e.Origin(),
		client: client, template: requestTo(e, http.MethodPost, format.Path()),
		price: cmp.Or(e.Price, e.Facts().Price),
	}
	can := format.Abilities()
	if e.Continuation && !can.Continuation {
		m.notes = append(m.notes, Unsupported("continuation"))
	}
	if e.Search != SearchOff && !can.WebSearch {
		m.notes = append(m.notes, Unsupported("web_search"))
	}
	return m
}

// Unsupported words the note for something that was asked for and not sent.
func Unsupported(what string) string { return what + ": unsupported" }

// Name implements [model.Named].
func (m *Model) Name() model.Name { return m.endpoint.Name }

// Config implements [module.Configured].
func (m *Model) Config() any { return m.settings }

// CloseIdleConnections closes the idle connections of the adapter's own client.
// A client that the user gave is the user's to close.
func (m *Model) CloseIdleConnections() {
	if m.endpoint.Client == nil {
		m.client.CloseIdleConnections()
	}
}

// Generate implements [model.Model].
func (m *Model) Generate(ctx context.Context, req *model.Request, emit func(model.Delta)) (response *model.Response, err error) {
	if m.vision != nil && slices.ContainsFunc(req.Messages, hasImage) {
		return m.vision.Generate(ctx, req, emit)
	}
	if negotiator, ok := m.format.(Negotiator); ok {
		response, err = negotiator.Negotiate(req, func(o Offer) (*model.Response, error) { return m.try(ctx, o, emit) })
	} else {
		response, err = m.try(ctx, Offer{Format: m.format, Request: req}, emit)
	}
	if err != nil {
		return nil, err
	}
	response.Notes = append(response.Notes, m.notes...)
	m.noteAlias(response.By.Model)
	return response, nil
}

func hasImage(m *model.Message) bool {
	return slices.ContainsFunc(m.Files, func(f model.File) bool { return strings.HasPrefix(strings.ToLower(f.MediaType), "image/") })
}

func (m *Model) try(ctx context.Context, o Offer, emit func(model.Delta)) (*model.Response, error) {
	b := &reply.Builder{Emit: emit, Tools: o.Request.Tools, Origin: m.origin, By: m.endpoint.Name}
	t := m.newTrace(ctx)
	response, err := m.attempt(ctx, o, b, t)
	if err != nil {
		err = m.explain(ctx, err, b.Text())
	}
	t.ended(response, err)
	return response, err
}

func (m *Model) attempt(ctx context.Context, o Offer, b *reply.Builder, t *trace) (*model.Response, error) {
	if err := m.settings.Validate(); err != nil {
		return nil, &model.Error{Class: model.Invalid, Message: err.Error()}
	}
	body, err := m.encode(o)
	if err != nil {
		return nil, &model.Error{Class: model.Invalid, Message: err.Error(), Err: err}
	}
	t.sending(body)
	x := m.newExchange(ctx)
	defer x.close()
	x.trace = t
	if err := x.send(m.template, body); err != nil {
		return nil, err
	}
	decoder := o.Format.NewDecoder(b)
	if err := m.receive(x, decoder, b); err != nil {
		return nil, err
	}
	b.RequestBytes = int(body.size())
	return b.Response(decoder.Opaque())
}

func (m *Model) receive(x *exchange, decoder Decoder, b *reply.Builder) (failure error) {
	err := stream.Read(x, m.endpoint.MaxEvent, func(event stream.Event) bool {
		if event.Failure {
			failure = fault.Reported(0, event.Data)
		} else {
			failure = decoder.Decode(event)
		}
		return failure == nil && !b.Closed
	})
	foreign, isForeign := errors.AsType[*stream.ForeignError](err)
	switch {
	case failure != nil:
		return failure
	case b.Closed:
		x.drain()
		return nil
	case errors.Is(err, stream.ErrTooLarge):
		return overLimit("one event of the reply", m.endpoint.MaxEvent)
	case errors.Is(err, errReplyTooLarge):
		return overLimit("the reply", m.endpoint.MaxReply)
	case b.Finish != "":
		return nil // at worst the token counts are lost
	case isForeign:
		return fault.Unreadable(fmt.Sprintf("%s is not answering as a model, so check the base URL; it sent: %s",
			m.address(), fault.Plain(foreign.FirstLine)))
	case err == nil:
		err = io.ErrUnexpectedEOF
	}
	return x.broken("the reply ended before it was finished", err)
}

func overLimit(what string, limit int) error {
	return &model.Error{Class: model.Invalid, Message: fmt.Sprintf("%s is over the limit of %d bytes: raise that with the ReplyLimits option, or the model's eventBytes and replyBytes", what, limit)}
}
