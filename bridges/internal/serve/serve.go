// Package serve is what the bridges share in serving an agent to clients that have logged in.
package serve

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/agenc-go/agenc/core/gateway"
	"github.com/agenc-go/agenc/core/hook"
	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/module"
	"github.com/agenc-go/agenc/core/pipeline"
	"github.com/agenc-go/agenc/core/run"
)

// KeepFor is how long a call that belongs to no conversation stays on record.
const KeepFor = 7 * 24 * time.Hour

// Agent is an agent as one bridge serves it.
type Agent struct {
	module.Host
	Engine run.Engine
}

// Of needs the module to require [run.Token].
func Of(host module.Host) (Agent, error) {
	engine, err := run.Token.Resolve(host)
	return Agent{host, engine}, err
}

// Digest shortens a name that a client has chosen.
func Digest(name string) string {
	sum := sha256.Sum256([]byte(name))
	return fmt.Sprintf("%x", sum[:12])
}

// Session keeps each caller's sessions apart from all others, whatever names it sends.
func (a Agent) Session(by gateway.Login, name string) run.Session {
	return run.Session{Tenant: cmp.Or(by.Tenant, identity.DefaultTenant), Name: a.Module() + ":" + Digest(by.Caller.ID) + ":" + name}
}

// NameOf is the reverse of Session, for a session of by's.
func (a Agent) NameOf(by gateway.Login, session string) (name string, own bool) {
	return strings.CutPrefix(session, a.Session(by, "").Name)
}

// Start starts in as by's, in the named session. History is taken only by a session that is new.
func (a Agent) Start(ctx context.Context, by gateway.Login, name string, in run.Input) (run.Run, error) {
	in.Session, in.Caller = a.Session(by, name), by.Caller
	in.Caller.Channel = a.Module()
	switch info, err := a.Engine.Session(ctx, in.Session); {
	case errors.Is(err, run.ErrNotFound):
	case err != nil:
		return nil, err
	case info.Owner != by.Caller.ID:
		return nil, fmt.Errorf("%w: the conversation is somebody else's", gateway.ErrForbidden)
	default:
		in.History = nil
	}
	return a.Engine.Start(ctx, in)
}

// Call starts one call of a tool, through the gate. A repeat with the key, if there is one, is the same call.
// A tool that delegates may use only those in tools, unless that is nil.
func (a Agent) Call(ctx context.Context, by gateway.Login, key, tool string, arguments json.RawMessage, tools []string) (run.Run, error) {
	return a.Start(ctx, by, identity.SingleCall+Digest(tool+" "+cmp.Or(key, rand.Text())), run.Input{
		Pipeline: new(pipeline.Single(tool, arguments)), RequestID: "call", Options: run.Options{Tools: tools, KeepFor: KeepFor},
	})
}

// Outcome is how far a run has come, for a program to read.
type Outcome struct {
	Run       string         `json:"run"`
	Status    string         `json:"status"` // completed, failed or paused
	Result    string         `json:"result"`
	Approvals []run.Approval `json:"approvals,omitempty"`
}

// The statuses of an [Outcome].
const (
	Completed = "completed"
	Failed    = "failed"
	Paused    = "paused"
)

// Await waits until r ends or pauses. If it is a single call, the Result is the tool's own, also when that failed.
func Await(ctx context.Context, r run.Run) (Outcome, error) {
	res, err := r.Wait(ctx)
	out := Outcome{Run: r.ID(), Status: Failed}
	paused, isPaused := errors.AsType[*run.PausedError](err)
	_, stopped := errors.AsType[*run.StoppedError](err)
	switch {
	case isPaused:
		out.Status, out.Result, out.Approvals = Paused, "The "+paused.Error()+". Do not repeat the call: it goes on once a person has decided.", paused.Approvals
	case err == nil:
		out.Status, out.Result = Completed, res.Text
	case !stopped:
		return out, err
	case res != nil && len(res.Calls) > 0 && strings.Contains(r.Session().Name, identity.SingleCall):
		out.Result = res.Calls[0].Result
	default:
		out.Result = err.Error()
	}
	return out, nil
}

// Decide answers a request for permission in one of by's sessions. One that has been decided, or has expired, is left as it is.
func (a Agent) Decide(ctx context.Context, by gateway.Login, session run.Session, id string, approve bool, reason string) error {
	approval, err := a.Engine.Approval(ctx, session.Tenant, id)
	switch {
	case err != nil:
	case approval.Session != session.Name:
		err = fmt.Errorf("the approval %q: %w", id, run.ErrNotFound)
	case approval.Kind != run.Permission:
		err = run.Invalidf("the call of %s may or may not have taken effect, and an operator must find out", approval.Tool)
	default:
		decision := run.Decision{Verdict: run.Denied, Text: reason, By: by.Caller}
		if decision.By.Channel = a.Module(); approve {
			decision.Verdict, decision.Text = run.Approved, ""
		}
		_, err = a.Engine.Decide(ctx, session.Tenant, id, decision)
	}
	if errors.Is(err, run.ErrAlreadyDecided) || errors.Is(err, run.ErrExpired) {
		return nil
	}
	return err
}

// Question puts an approval in words.
func (a Agent) Question(approval run.Approval) string {
	text := fmt.Sprintf("May %s run with %s? (%s)", approval.Tool, approval.Arguments, approval.Reason)
	if approval.Kind == run.OutcomeUnknown {
		text = fmt.Sprintf("The call of %s may or may not have taken effect, and an operator must find out.", approval.Tool)
	}
	return a.Secrets().Redact(text)
}

// Explain returns what a client is told of err. The server's own troubles go to the log instead.
func (a Agent) Explain(ctx context.Context, err error) (status int, text string) {
	_, refused := errors.AsType[*hook.Refusal](err)
	_, stopped := errors.AsType[*run.StoppedError](err)
	switch {
	case errors.Is(err, run.ErrSuspended), errors.Is(err, run.ErrClosed), ctx.Err() != nil:
		return http.StatusServiceUnavailable, "the run is not over, and the agent cannot follow it now: ask again"
	case stopped:
		status = http.StatusUnprocessableEntity
	case refused, errors.Is(err, gateway.ErrForbidden):
		status = http.StatusForbidden
	case errors.Is(err, run.ErrNotFound):
		status = http.StatusNotFound
	case errors.Is(err, run.ErrInvalid), errors.Is(err, run.ErrTooLarge):
		status = http.StatusBadRequest
	case errors.Is(err, run.ErrInboxFull), errors.Is(err, run.ErrBusy):
		status = http.StatusTooManyRequests
	default:
		a.Logger().ErrorContext(ctx, "a request failed", "error", err)
		return http.StatusInternalServerError, "the request failed, and the agent's log says why"
	}
	return status, a.Secrets().Redact(err.Error())
}

// Fail answers with an error.
func (a Agent) Fail(w http.ResponseWriter, r *http.Request, err error) {
	status, text := a.Explain(r.Context(), err)
	a.Reply(w, status, struct {
		Error string `json:"error"`
	}{text})
}

// Reply answers with JSON that has none of the agent's secrets.
func (a Agent) Reply(w http.ResponseWriter, status int, value any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = io.WriteString(w, a.Encode(value)) // a client that has gone needs no answer
}

// Encode returns one line of JSON that has none of the agent's secrets.
func (a Agent) Encode(value any) string {
	data, _ := json.Marshal(value) // the bridges' own types always encode
	return a.Secrets().Redact(string(data))
}

// Panel lists a login's latest runs that came over the bridge.
func (a Agent) Panel(title, how string) gateway.Panel {
	const mostShown, mostSifted = 20, 1000
	return gateway.Panel{Name: a.Module(), Title: title, View: func(ctx context.Context, by gateway.Login) (gateway.View, error) {
		section, sifted := gateway.Section{Text: how, Columns: []string{"Started", "Caller", "Status", "Asked"}}, 0
		q := run.Query{Tenant: by.Tenant}
		if !by.Caller.Holds(identity.RoleRead) {
			q.Owner = by.Caller.ID
		}
		for info, err := range a.Engine.Runs(ctx, q) {
			if sifted++; err != nil || len(section.Rows) == mostShown || sifted > mostSifted {
				return gateway.View{Sections: []gateway.Section{section}}, err
			}
			if info.Channel == a.Module() {
				section.Rows = append(section.Rows, gateway.Row{Cells: []string{info.Started.UTC().Format(time.DateTime), info.Caller, string(info.Status), info.Label}})
			}
		}
		return gateway.View{Sections: []gateway.Section{section}}, nil
	}}
}
