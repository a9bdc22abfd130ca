// Package a2a speaks the Agent2Agent protocol, version 1.0, both ways.
//
//	agent, err := builder.Use(
//		gateway.New(cfg),
//		a2a.NewServer(a2a.Card{Description: "Handles refunds."}),
//		a2a.NewClient(a2a.Remote{Name: "weather", URL: "https://weather.example.com"}),
//	).Build(ctx)
//
// A task is a run and a context is a session, so both survive a restart, and an approval is the state input-required.
package a2a

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"time"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2asrv"
	"github.com/a2aproject/a2a-go/v2/log"

	"github.com/agenc-go/agenc/bridges/internal/serve"
	"github.com/agenc-go/agenc/core/gateway"
	"github.com/agenc-go/agenc/core/module"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/core/store"
)

const (
	name      = "a2a"
	endpoint  = "/a2a"
	keepAlive = 15 * time.Second
)

// Card is what the agent tells anyone of itself.
type Card struct {
	Name        string `json:"name"` // by default the agent's
	Description string `json:"description"`
	Version     string `json:"version"`
	// URL is where others reach the gateway's /a2a. By default it is made from each request for the card, which is wrong behind a proxy or a prefix.
	URL    string  `json:"url" validate:"omitempty,http_url"`
	Skills []Skill `json:"skills" validate:"dive"`
}

// Skill is something that the card says the agent can do.
type Skill struct {
	ID          string   `json:"id" validate:"required"`
	Name        string   `json:"name"`
	Description string   `json:"description" validate:"required"`
	Tags        []string `json:"tags"`
	Examples    []string `json:"examples"`
}

// NewServer returns the module that serves the agent on its gateway: the card to all, and JSON-RPC at /a2a to those who log in.
func NewServer(card Card) module.Module { return server{card} }

type server struct{ card Card }

func (s server) Manifest() module.Manifest {
	return module.Manifest{Name: name, Requires: []module.Key{run.Token, store.Token}, Config: s.card}
}

func (s server) Register(_ context.Context, host module.Host) error {
	agent, err := serve.Of(host)
	db, missing := store.Token.Resolve(host)
	if err := errors.Join(err, missing); err != nil {
		return err
	}
	return errors.Join(
		gateway.Routes.Add(host,
			gateway.Route{Pattern: "GET " + a2asrv.WellKnownAgentCardPath, Public: true, Handle: func(w http.ResponseWriter, r *http.Request, _ gateway.Login) {
				agent.Reply(w, http.StatusOK, s.describe(host.Agent(), r))
			}},
			gateway.Route{Pattern: "POST " + endpoint, Handle: func(w http.ResponseWriter, r *http.Request, by gateway.Login) {
				contained := a2asrv.WithTransportPanicHandler(func(value any) error {
					host.Logger().ErrorContext(r.Context(), "a request panicked", "value", value)
					return sdk.ErrInternalError
				})
				a2asrv.NewJSONRPCHandler(handler{agent, db, by}, a2asrv.WithTransportKeepAlive(keepAlive), contained).
					ServeHTTP(w, r.WithContext(log.AttachLogger(r.Context(), host.Logger())))
			}}),
		gateway.Panels.Add(host, agent.Panel("A2A", "Other agents read the card at "+a2asrv.WellKnownAgentCardPath+".")),
	)
}

func (s server) describe(agent string, r *http.Request) *sdk.AgentCard {
	scheme := "http://"
	if r.TLS != nil {
		scheme = "https://"
	}
	card := &sdk.AgentCard{
		Name: cmp.Or(s.card.Name, agent), Description: cmp.Or(s.card.Description, "An agent."), Version: cmp.Or(s.card.Version, "1"),
		SupportedInterfaces:  []*sdk.AgentInterface{sdk.NewAgentInterface(cmp.Or(s.card.URL, scheme+r.Host+endpoint), sdk.TransportProtocolJSONRPC)},
		Capabilities:         sdk.AgentCapabilities{Streaming: true},
		DefaultInputModes:    []string{"text/plain", "application/json", "image/*", "application/pdf"},
		DefaultOutputModes:   []string{"text/plain"},
		SecuritySchemes:      sdk.NamedSecuritySchemes{"token": sdk.HTTPAuthSecurityScheme{Scheme: "Bearer"}},
		SecurityRequirements: sdk.SecurityRequirementsOptions{{"token": {}}},
	}
	skills := s.card.Skills
	if len(skills) == 0 {
		skills = []Skill{{ID: "chat", Description: card.Description}}
	}
	for _, k := range skills {
		if len(k.Tags) == 0 {
			k.Tags = []string{k.ID} // the protocol requires one
		}
		card.Skills = append(card.Skills, sdk.AgentSkill{ID: k.ID, Name: cmp.Or(k.Name, k.ID), Description: k.Description, Tags: k.Tags, Examples: k.Examples})
	}
	return card
}
