// Package agui serves an agent to front ends that speak AG-UI 1.0, such as CopilotKit.
//
//	agent, err := builder.Use(gateway.New(cfg), agui.New(agui.Config{})).Build(ctx)
//
// The endpoint is POST /ag-ui on the gateway, under its logins. A thread is a
// session, and an approval is an interrupt. The journal holds the conversation,
// so of the messages that a client sends only the new ones count.
package agui

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strconv"
	"strings"

	"github.com/agenc-go/agenc/bridges/internal/serve"
	"github.com/agenc-go/agenc/core/gateway"
	"github.com/agenc-go/agenc/core/module"
	"github.com/agenc-go/agenc/core/run"
)

// Config says what is served.
type Config struct {
	// Path is the endpoint's: /ag-ui.
	Path string `json:"path" validate:"omitempty,startswith=/"`
	// Reasoning sends the model's thinking too.
	Reasoning bool `json:"reasoning"`
}

// New returns the module.
func New(cfg Config) module.Module {
	cfg.Path = cmp.Or(cfg.Path, "/ag-ui")
	return bridge{cfg}
}

type bridge struct{ cfg Config }

type service struct {
	serve.Agent
	cfg Config
}

func (b bridge) Manifest() module.Manifest {
	return module.Manifest{Name: "agui", Requires: []module.Key{run.Token}, Config: b.cfg}
}

func (b bridge) Register(_ context.Context, host module.Host) error {
	agent, err := serve.Of(host)
	if err != nil {
		return err
	}
	return errors.Join(
		gateway.Routes.Add(host, gateway.Route{Pattern: "POST " + b.cfg.Path, Handle: service{agent, b.cfg}.handle}),
		gateway.Panels.Add(host, agent.Panel("AG-UI", "Front ends post to "+b.cfg.Path+".")),
	)
}

func (s service) handle(w http.ResponseWriter, r *http.Request, by gateway.Login) {
	var in input
	if err := json.NewDecoder(r.Body).Decode(&in); err != nil {
		s.Fail(w, r, run.Invalidf("the body is no RunAgentInput: %w", err))
		return
	}
	started, after, err := s.begin(r.Context(), by, in)
	if err != nil {
		s.Fail(w, r, err)
		return
	}
	newStream(s, w, in, started).follow(r.Context(), after)
}

// begin returns the run that in starts or resumes, and the event after which the client has not seen it.
func (s service) begin(ctx context.Context, by gateway.Login, in input) (_ run.Run, after int64, _ error) {
	if in.Thread == "" || in.Run == "" {
		return nil, 0, run.Invalidf("a request needs a threadId and a runId")
	}
	thread := serve.Digest(in.Thread)
	if len(in.Resume) == 0 {
		message, err := in.message()
		if err != nil {
			return nil, 0, err
		}
		started, err := s.Start(ctx, by, thread, message)
		return started, 0, err
	}
	var resumed run.Run
	session := s.Session(by, thread)
	for _, answer := range in.Resume {
		at, err := parseInterrupt(answer.Interrupt)
		if err == nil {
			resumed, err = s.Engine.Attach(ctx, session, at.run)
		}
		if err != nil {
			return nil, 0, err
		}
		if after = at.event; at.approval == "" {
			continue
		}
		approve, reason, err := answer.verdict()
		if err == nil {
			err = s.Decide(ctx, by, session, at.approval, approve, reason)
		}
		if err != nil {
			return nil, 0, err
		}
	}
	return resumed, after, nil
}

// place is an interrupt's id, so that a resume needs nothing kept. One that only an operator can answer has no approval.
type place struct {
	run      string
	event    int64
	approval string
}

func (p place) String() string {
	return p.run + "/" + strconv.FormatInt(p.event, 10) + "/" + p.approval
}

func parseInterrupt(id string) (p place, err error) {
	parts := strings.SplitN(id, "/", 3)
	if len(parts) == 3 {
		p.run, p.approval = parts[0], parts[2]
		p.event, err = strconv.ParseInt(parts[1], 10, 64)
	}
	if len(parts) != 3 || err != nil || p.event < 0 {
		return p, run.Invalidf("%.100q is no interrupt of this agent's", id)
	}
	return p, nil
}
