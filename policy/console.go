package policy

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"

	slash "github.com/agenc-go/agenc/core/command"
	"github.com/agenc-go/agenc/core/gateway"
	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/module"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/core/tool"
)

const commandUsage = "[status | simulate TOOL [JSON] | credentials | revoke-credentials [PATTERN [SESSION]]]"

// serve adds the ways in which operators reach the policy from a chat, a socket and the console.
// Each asks for a role, which only the default tenant's callers can have for the agent as a whole.
func (p *Policy) serve(host module.Host) error {
	return errors.Join(
		slash.Commands.Add(host, slash.Command{Name: "policy", Usage: commandUsage, Summary: "Inspect the policy", Role: identity.RoleRead, Run: p.answerCommand}),
		gateway.Frames.Add(host, gateway.Answer("policy.simulate", identity.RoleRead, p.answerFrame)),
		gateway.Panels.Add(host, gateway.Panel{Name: "policy", Title: "Policy", Role: identity.RoleRead, View: p.view, Act: p.act}),
	)
}

type simulateFrame struct {
	Tool      string          `json:"tool"`
	Arguments json.RawMessage `json:"arguments"`
	Tenant    string          `json:"tenant"`
	Project   string          `json:"project"`
	Session   string          `json:"sessionId"`
}

func (p *Policy) answerFrame(ctx context.Context, by gateway.Login, in simulateFrame) (Simulation, error) {
	scope := identity.Scope{Tenant: cmp.Or(in.Tenant, by.Tenant), Project: in.Project, Session: in.Session, Caller: by.Caller}
	return p.Simulate(ctx, by.Caller, tool.Call{Scope: scope, Tool: in.Tool, Arguments: in.Arguments})
}

func cutWord(text string) (word, rest string) {
	end := strings.IndexFunc(text+" ", unicode.IsSpace)
	return text[:end], strings.TrimSpace(text[end:])
}

func (p *Policy) answerCommand(ctx context.Context, call slash.Call) (string, error) {
	verb, args := cutWord(call.Args)
	first, rest := cutWord(args)
	var lines []string
	switch verb = strings.ToLower(verb); {
	case verb == "" || verb == "status":
		status, err := p.Status(ctx, call.Caller, call.Scope)
		for _, fact := range status.facts() {
			lines = append(lines, "- "+fact.Name+": "+fact.Value)
		}
		return strings.Join(lines, "\n"), err
	case verb == "simulate" && first != "":
		s, err := p.Simulate(ctx, call.Caller, tool.Call{Scope: call.Scope, Tool: first, Arguments: json.RawMessage(rest)})
		return s.describe(), err
	case verb == "credentials":
		leases, err := p.Leases(ctx, call.Caller, call.Tenant)
		for _, l := range leases {
			lines = append(lines, fmt.Sprintf("- %s in `%s`: %s", l.Credential, l.Session.Name, l.standing()))
		}
		return cmp.Or(strings.Join(lines, "\n"), "No session holds a credential."), err
	case verb == "revoke-credentials":
		session := run.Session{Tenant: call.Tenant, Name: cmp.Or(rest, call.Session)}
		return "Revoked for `" + session.Name + "`.", p.Revoke(ctx, call.Caller, session, cmp.Or(first, "*"))
	}
	return "", errors.New("use /policy " + commandUsage)
}

func (s Status) facts() []gateway.Fact {
	facts := []gateway.Fact{
		{Name: "Mode", Value: string(cmp.Or(s.Mode, Enforce))},
		{Name: "Circuit breaker", Value: strings.TrimSpace(string(s.Breaker.Mode) + " " + s.Breaker.Reason)},
		{Name: "Audit records", Value: strconv.FormatInt(s.Audit.Last.Seq, 10)},
	}
	if s.LegalHold != "" {
		facts = append(facts, gateway.Fact{Name: "Legal hold", Value: s.LegalHold})
	}
	if len(s.Blocks) > 0 {
		facts = append(facts, gateway.Fact{Name: "Blocks in this session", Value: strconv.Itoa(len(s.Blocks))})
	}
	for _, u := range s.Budgets {
		facts = append(facts, gateway.Fact{Name: "Budget", Value: u.String()})
	}
	return facts
}

func (s Simulation) describe() string {
	text := "It would be allowed."
	if !s.Allowed {
		text = "It would be denied."
	} else if s.Approval != nil {
		text = "It would need approval: " + s.Approval.Reason
	}
	for _, v := range s.Violations {
		text += fmt.Sprintf("\n- %s (%s)", v.Message, v.Code)
	}
	return text
}

func (l Lease) standing() string {
	if l.Revoked {
		return "revoked"
	}
	return "until " + l.Expires.Format(time.RFC3339)
}

func (p *Policy) view(ctx context.Context, by gateway.Login) (gateway.View, error) {
	status, unread := p.Status(ctx, by.Caller, identity.Scope{Tenant: by.Tenant, Caller: by.Caller})
	leases, err := p.Leases(ctx, by.Caller, by.Tenant)
	credentials := gateway.Section{Title: "Credentials", Text: "No session holds one."}
	for _, l := range leases {
		credentials.Text, credentials.Columns = "", []string{"Credential", "Session", "Standing"}
		row, target := gateway.Row{Cells: []string{l.Credential, l.Session.Name, l.standing()}}, l.Credential+"\n"+l.Session.Name
		if !l.Revoked && by.Allows(identity.RoleExecute) {
			row.Actions = []gateway.Action{{Name: "revoke", Target: target, Label: "Revoke", Confirm: "Revoke " + l.Credential + " for this session?"}}
		} else if l.Revoked && by.Allows(identity.RoleAdmin) {
			row.Actions = []gateway.Action{{Name: "restore", Target: target, Label: "Restore"}}
		}
		credentials.Rows = append(credentials.Rows, row)
	}
	return gateway.View{Sections: []gateway.Section{{Title: "Status", Facts: status.facts()}, credentials}}, cmp.Or(unread, err)
}

// act leaves the roles to Revoke and Restore, which put a refusal on record.
func (p *Policy) act(ctx context.Context, by gateway.Login, a gateway.Action) (done string, err error) {
	credential, name, _ := strings.Cut(a.Target, "\n")
	switch session := (run.Session{Tenant: by.Tenant, Name: name}); {
	case name != "" && a.Name == "revoke":
		done, err = "Revoked.", p.Revoke(ctx, by.Caller, session, credential)
	case name != "" && a.Name == "restore":
		done, err = "Restored.", p.Restore(ctx, by.Caller, session, credential)
	default:
		err = run.Invalidf("the policy's panel has no such action")
	}
	if errors.Is(err, ErrForbidden) {
		err = fmt.Errorf("%w: %w", gateway.ErrForbidden, err)
	}
	return done, err
}
