package langchain

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"

	"github.com/agenc-go/agenc/bridges/internal/serve"
	"github.com/agenc-go/agenc/core/gateway"
	"github.com/agenc-go/agenc/core/run"
)

type described struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Schema      json.RawMessage `json:"schema"`
}

func (s *service) list(w http.ResponseWriter, _ *http.Request, _ gateway.Login) {
	tools := []described{}
	for _, listed := range s.cfg.Tools {
		if entry := s.offered(listed); entry != nil {
			tools = append(tools, described{listed, entry.Spec.Description, entry.Shape.Schema()})
		}
	}
	s.Reply(w, http.StatusOK, tools)
}

// invoke takes the arguments as its body. A call that pauses is answered by 202, and asked after with the same Idempotency-Key.
func (s *service) invoke(w http.ResponseWriter, r *http.Request, by gateway.Login) {
	out, err := s.call(r, by)
	switch {
	case err != nil:
		s.Fail(w, r, err)
	case out.Status == serve.Paused:
		s.Reply(w, http.StatusAccepted, out)
	default:
		s.Reply(w, http.StatusOK, out)
	}
}

func (s *service) call(r *http.Request, by gateway.Login) (out serve.Outcome, _ error) {
	tool := r.PathValue("name")
	if s.cfg.Tools == nil || s.offered(tool) == nil {
		return out, fmt.Errorf("the tool %.80q: %w", tool, run.ErrNotFound)
	}
	arguments, err := io.ReadAll(r.Body)
	if len(arguments) == 0 {
		arguments = []byte("{}")
	}
	if err != nil || !json.Valid(arguments) {
		return out, run.Invalidf("the body must be the arguments, as a JSON object")
	}
	started, err := s.Call(r.Context(), by, r.Header.Get("Idempotency-Key"), tool, arguments, s.cfg.Tools)
	if err != nil {
		return out, err
	}
	return serve.Await(r.Context(), started)
}
