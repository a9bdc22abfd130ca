package gateway

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/agenc-go/agenc/core/gateway"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/kernel/internal/panics"
)

func (s *server) currentWebhooks() *router[gateway.Webhook] {
	return s.webhooks.of(gateway.Webhooks.Of(s.host), func(mux *http.ServeMux, hook gateway.Webhook) { mux.Handle(hook.Pattern(), s.deliver(hook)) })
}

func (s *server) webhook(w http.ResponseWriter, r *http.Request) { s.currentWebhooks().ServeHTTP(w, r) }

func (s *server) deliver(hook gateway.Webhook) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := readBody(w, r, s.cfg.BodyBytes)
		if err != nil {
			writeProblem(w, err)
			return
		}
		if strings.HasPrefix(r.Header.Get("Content-Type"), "application/json") && len(body) > 0 && !json.Valid(body) {
			writeProblem(w, run.Invalidf("the body is not valid JSON"))
			return
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		err = panics.Contain(func() error { return hook.Handle(r.Context(), w, r, body) })
		_, malformed := errors.AsType[*json.SyntaxError](err)
		_, mistyped := errors.AsType[*json.UnmarshalTypeError](err)
		switch {
		case malformed, mistyped:
			writeProblem(w, run.Invalidf("the body is not the JSON that this webhook takes"))
		case err != nil:
			s.log.ErrorContext(r.Context(), "a webhook failed", "path", hook.Path, "error", err)
			writeProblem(w, problem(http.StatusInternalServerError, "the webhook failed"))
		}
	}
}
