package gateway

import (
	"net/http"
	"slices"

	"github.com/danielgtaylor/huma/v2"

	"github.com/agenc-go/agenc/core/gateway"
	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/kernel/gateway/internal/console"
)

// The roles of routes, beside those of operators.
const (
	anyLogin = ""
	public   = "-"
)

func (s *server) addRoutes() {
	a := s.newAPI()
	get, post := http.MethodGet, http.MethodPost

	serve(a, route{"get-me", get, "/v1/me", anyLogin, "The agent, and who the client is to it"}, s.me)
	serve(a, route{"get-health", get, "/v1/health", identity.RoleRead, "Each module's state"}, s.health)

	serve(a, route{"list-sessions", get, "/v1/sessions", anyLogin, "List sessions"}, s.listSessions)
	serve(a, route{"create-session", post, "/v1/sessions", anyLogin, "Begin a session"}, s.createSession, answering(http.StatusCreated))
	serve(a, route{"get-session", get, "/v1/sessions/{session}", anyLogin, "Describe a session"}, s.getSession)
	act(a, route{"forget-session", http.MethodDelete, "/v1/sessions/{session}", anyLogin, "Cancel a session's runs, and delete it"}, s.forgetSession)
	act(a, route{"reset-session", post, "/v1/sessions/{session}/reset", anyLogin, "Begin its conversation anew"}, s.resetSession)
	serve(a, route{"send-message", post, "/v1/sessions/{session}/messages", anyLogin, "Send a message, which starts a run"}, s.send,
		answering(http.StatusAccepted), taking(s.cfg.MessageBytes))
	stream(a, route{"session-events", get, "/v1/sessions/{session}/events", anyLogin, "A session's events, of all its runs"}, s.sessionEvents, a.eventStream())
	stream(a, route{"get-file", get, "/v1/sessions/{session}/files/{sha256}", anyLogin, "A file that an event mentions"}, s.getFile, download())

	serve(a, route{"list-runs", get, "/v1/runs", anyLogin, "List runs"}, s.listRuns)
	serve(a, route{"get-run", get, "/v1/runs/{run}", anyLogin, "Describe a run"}, s.getRun)
	serve(a, route{"wait-for-run", get, "/v1/runs/{run}/outcome", anyLogin, "Wait until a run ends or pauses"}, s.waitForRun)
	stream(a, route{"run-events", get, "/v1/runs/{run}/events", anyLogin, "A run's events, until it ends or pauses"}, s.runEvents, a.eventStream())
	act(a, route{"cancel-run", post, "/v1/runs/{run}/cancel", anyLogin, "Cancel a run"}, s.cancelRun)
	serve(a, route{"get-trace", get, "/v1/runs/{run}/trace", anyLogin, "A run, step by step"}, s.trace)
	serve(a, route{"get-usage", get, "/v1/usage", anyLogin, "Runs, tokens and cost over time"}, s.summary)

	serve(a, route{"list-approvals", get, "/v1/approvals", anyLogin, "The calls that wait for a decision"}, s.listApprovals)
	serve(a, route{"decide", post, "/v1/approvals/{approval}", anyLogin, "Decide an approval, once"}, s.decide)

	serve(a, route{"view-panel", get, "/v1/panels/{panel}", anyLogin, "What a module's panel shows"}, s.viewPanel)
	serve(a, route{"act-in-panel", post, "/v1/panels/{panel}/actions", anyLogin, "Press one of its buttons"}, s.actInPanel)
	serve(a, route{"render-markdown", post, "/v1/markdown", anyLogin, "Turn Markdown into HTML that is safe in a page"}, renderMarkdown)

	serve(a, route{"list-models", get, "/v1/models", anyLogin, "The agent, as OpenAI lists a model"}, s.listModels)
	a.plain(route{"chat-completions", post, "/v1/chat/completions", public, "Chat, as with OpenAI"}, s.chatCompletions, a.completionShapes())

	a.plain(route{"live", get, "/healthz", public, "Whether the process answers"}, s.live, text())
	a.plain(route{"ready", get, "/readyz", public, "Whether it can take work"}, s.ready, text())
	a.plain(route{"metrics", get, "/metrics", identity.RoleRead, "Figures for Prometheus"}, s.metrics.handler().ServeHTTP, text())

	s.handle("GET /openapi.json", public, a.document())
	s.handle("GET /ws", public, s.socket) // a browser can only log in by a frame
	s.handle("/webhooks/", public, s.webhook)
	if !s.cfg.NoConsole {
		page := console.Handler().ServeHTTP
		s.handle("GET /{$}", public, page)
		s.handle("GET /console/", public, page)
	}
}

func answering(status int) option { return func(op *huma.Operation) { op.DefaultStatus = status } }

func taking(bytes int64) option { return func(op *huma.Operation) { op.MaxBodyBytes = bytes } }

// Surface lists all that a client can reach: each route as "METHOD /path", and each type of frame as "frame TYPE".
func (g *Gateway) Surface() []string {
	s := g.running.Load()
	if s == nil {
		return nil
	}
	surface := append(slices.Clone(s.routes), "frame "+pingFrame, "frame "+authFrame)
	for _, route := range gateway.Routes.Of(s.host).All {
		surface = append(surface, route.Pattern)
	}
	for _, h := range gateway.Frames.Of(s.host).All {
		surface = append(surface, "frame "+h.Type)
	}
	return surface
}
