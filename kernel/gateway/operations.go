package gateway

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/agenc-go/agenc/core/gateway"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/kernel/gateway/api"
	"github.com/agenc-go/agenc/kernel/internal/release"
)

// This file turns typed functions into routes. Huma validates their input, and derives the OpenAPI document.

const (
	apiChannel  = "api"
	bodyTimeout = time.Minute
)

type route struct{ id, method, path, role, summary string }

type option func(*huma.Operation)

// none is the input of a route that takes none.
type none struct{}

type loginKey struct{}

func loginOf(ctx context.Context) Login {
	login, _ := ctx.Value(loginKey{}).(Login)
	return login
}

// handle adds a route that is served only to those whom role lets in.
func (s *server) handle(pattern, role string, h http.HandlerFunc) {
	s.routes = append(s.routes, pattern)
	s.mux.Handle(pattern, s.guarded(pattern, role, h))
}

// guarded counts a route's requests, and logs their senders in.
func (s *server) guarded(pattern, role string, h http.HandlerFunc) http.Handler {
	return s.metrics.count(pattern, func(w http.ResponseWriter, r *http.Request) {
		ctx := r.Context()
		if tracer, err := run.TracerToken.Resolve(s.host); err == nil && tracer.Parent(ctx) == "" {
			ctx = tracer.Join(ctx, r.Header.Get("Traceparent"))
		}
		if role != public {
			login, err := s.login(r, apiChannel)
			if err == nil && !login.Allows(role) {
				err = notAnOperator(role)
			}
			if err != nil {
				writeProblem(w, err)
				return
			}
			ctx = context.WithValue(ctx, loginKey{}, login)
		}
		h(w, r.WithContext(ctx))
	})
}

func notAnOperator(role string) error {
	return fmt.Errorf("%w: it takes the role %s, in the default tenant", gateway.ErrForbidden, role)
}

func tooLarge(limit int64) error {
	return fmt.Errorf("the body is %w: the limit is %d bytes", run.ErrTooLarge, limit)
}

// readBody refuses a body that is too large before reading it, if its length is known.
func readBody(w http.ResponseWriter, r *http.Request, limit int64) ([]byte, error) {
	if r.ContentLength > limit {
		return nil, tooLarge(limit)
	}
	control := http.NewResponseController(w)
	_ = control.SetReadDeadline(time.Now().Add(bodyTimeout)) // not every writer has one
	body, err := io.ReadAll(io.LimitReader(r.Body, limit+1))
	switch {
	case err != nil:
		return nil, run.Invalidf("reading the body: %w", err)
	case int64(len(body)) > limit:
		return nil, tooLarge(limit)
	}
	_ = control.SetReadDeadline(time.Time{}) // or it would end a long reply
	return body, nil
}

// operations is the API while its routes are being added.
type operations struct {
	huma.API
	*server
	adding *huma.Operation
	role   string
}

func (s *server) newAPI() *operations {
	format := huma.Format{Unmarshal: json.Unmarshal, Marshal: func(w io.Writer, value any) error {
		if refusal, ok := value.(*huma.ErrorModel); ok {
			for _, detail := range refusal.Errors {
				detail.Value = nil // which may be the whole body
			}
		}
		data, err := s.encode(value)
		if err == nil {
			_, err = w.Write(data)
		}
		return err
	}}
	a := &operations{server: s}
	a.API = humago.New(a, huma.Config{
		OpenAPI: &huma.OpenAPI{
			OpenAPI: "3.1.0",
			Info:    &huma.Info{Title: "AgenC", Version: release.Version()},
			OnAddOperation: []huma.AddOpFunc{func(doc *huma.OpenAPI, op *huma.Operation) {
				if op.RequestBody != nil {
					allowNulls(doc.Components.Schemas, op.RequestBody.Content["application/json"].Schema)
				}
			}},
			Servers: []*huma.Server{{URL: "./", Description: "Wherever this document is served."}},
			Components: &huma.Components{
				Schemas:         huma.NewMapRegistry("#/components/schemas/", schemaName),
				SecuritySchemes: map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer", BearerFormat: "JWT"}},
			},
		},
		Formats:       map[string]huma.Format{"application/json": format, "json": format},
		DefaultFormat: "application/json",
	})
	return a
}

// allowNulls has the document say what is so: in a body, null stands for a field that is left out.
func allowNulls(schemas huma.Registry, schema *huma.Schema) {
	if schema.Ref != "" {
		schema = schemas.SchemaFromRef(schema.Ref)
	}
	if schema.Items != nil {
		allowNulls(schemas, schema.Items)
	}
	for name, field := range schema.Properties {
		if allowNulls(schemas, field); slices.Contains(schema.Required, name) {
			continue
		}
		if field.Ref == "" {
			field.Nullable = field.Type != ""
		} else {
			schema.Properties[name] = &huma.Schema{AnyOf: []*huma.Schema{field, {Type: "null"}}}
		}
	}
}

// schemaName keeps the names of core's types apart, as "RunToolCall" and "ModelToolCall".
func schemaName(t reflect.Type, hint string) string {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	_, subject, _ := strings.Cut(t.PkgPath(), "/core/")
	if subject != "" {
		subject = strings.ToUpper(subject[:1]) + subject[1:]
	}
	return subject + huma.DefaultSchemaNamer(t, hint)
}

// HandleFunc is how huma adds the operation in hand.
func (a *operations) HandleFunc(pattern string, h func(http.ResponseWriter, *http.Request)) {
	limit := a.adding.MaxBodyBytes
	a.handle(pattern, a.role, func(w http.ResponseWriter, r *http.Request) {
		if r.ContentLength > limit {
			writeProblem(w, tooLarge(limit))
			return
		}
		h(w, r)
	})
}

// ServeHTTP completes huma's idea of a router.
func (a *operations) ServeHTTP(w http.ResponseWriter, r *http.Request) { a.mux.ServeHTTP(w, r) }

func (a *operations) begin(r route, options []option) huma.Operation {
	op := huma.Operation{
		OperationID: r.id, Method: r.method, Path: r.path, Summary: r.summary, MaxBodyBytes: a.cfg.BodyBytes, BodyReadTimeout: bodyTimeout,
	}
	if r.role != public {
		op.Security = []map[string][]string{{"token": {}}}
	}
	if r.role != public && r.role != anyLogin {
		op.Description = "It takes the role " + r.role + ", in the default tenant."
	}
	for _, apply := range options {
		apply(&op)
	}
	a.adding, a.role = &op, r.role
	return op
}

func register[In, Out any](a *operations, r route, options []option, f func(context.Context, Login, In) (*Out, error)) {
	huma.Register(a.API, a.begin(r, options), func(ctx context.Context, in *In) (*Out, error) {
		out, err := f(ctx, loginOf(ctx), *in)
		if err != nil {
			p := a.explain(ctx, err)
			return nil, &huma.ErrorModel{Type: p.Type, Title: p.Title, Status: p.Status, Detail: p.Detail}
		}
		return out, nil
	})
}

// serve adds a route that answers with JSON.
func serve[In, Out any](a *operations, r route, f func(context.Context, Login, In) (Out, error), options ...option) {
	type reply struct{ Body Out }
	register(a, r, options, func(ctx context.Context, by Login, in In) (*reply, error) {
		out, err := f(ctx, by, in)
		return &reply{out}, err
	})
}

// act adds a route that answers with no content.
func act[In any](a *operations, r route, f func(context.Context, Login, In) error) {
	register(a, r, nil, func(ctx context.Context, by Login, in In) (*none, error) { return nil, f(ctx, by, in) })
}

// stream adds a route that checks its request, and then writes the reply itself.
func stream[In any](a *operations, r route, f func(context.Context, Login, In) (http.HandlerFunc, error), content option) {
	register(a, r, []option{content}, func(ctx context.Context, by Login, in In) (*huma.StreamResponse, error) {
		write, err := f(ctx, by, in)
		return &huma.StreamResponse{Body: func(c huma.Context) {
			r, w := humago.Unwrap(c)
			write(w, r)
		}}, err
	})
}

// plain adds a handler that huma only documents.
func (a *operations) plain(r route, h http.HandlerFunc, content option) {
	op := a.begin(r, []option{content})
	if op.Responses["default"] == nil {
		op.Responses["default"] = response("Error", "application/problem+json", a.schemaOf(api.Problem{}))
	}
	a.OpenAPI().AddOperation(&op)
	a.handle(r.method+" "+r.path, r.role, h)
}

func (a *operations) schemaOf(value any) *huma.Schema {
	return a.OpenAPI().Components.Schemas.Schema(reflect.TypeOf(value), true, "")
}

func response(description, mediaType string, schema *huma.Schema) *huma.Response {
	return &huma.Response{Description: description, Content: map[string]*huma.MediaType{mediaType: {Schema: schema}}}
}

func succeeding(with *huma.Response) option {
	return func(op *huma.Operation) { op.Responses = map[string]*huma.Response{"200": with} }
}

func text() option {
	return succeeding(response("OK", "text/plain", &huma.Schema{Type: huma.TypeString}))
}

func download() option {
	return succeeding(response("The file's bytes", "application/octet-stream", &huma.Schema{Type: huma.TypeString, Format: "binary"}))
}

func (a *operations) eventStream() option {
	return succeeding(response(
		`Server-sent events. Each has an id to resume from, and as its data the JSON of `+a.schemaOf(run.Event{}).Ref+
			`. One named "failure" holds a Problem, and is the last.`,
		"text/event-stream", nil))
}

func (a *operations) document() http.HandlerFunc {
	document := sync.OnceValues(func() ([]byte, error) { return json.Marshal(a.OpenAPI()) })
	return func(w http.ResponseWriter, r *http.Request) {
		data, err := document()
		if err != nil {
			writeProblem(w, a.explain(r.Context(), err))
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(data) // a client that has gone needs no answer
	}
}
