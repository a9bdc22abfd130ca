package policy_test

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/core/action"
	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/core/module"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/store/memstore"
	"github.com/agenc-go/agenc/core/tool"
	"github.com/agenc-go/agenc/policy"
	"github.com/agenc-go/agenc/policy/audit"
)

const signingKey = "a key for the tests alone"

var (
	admin = operator(identity.RoleAdmin)
	alice = identity.Caller{ID: "alice", Channel: "web"}
	acme  = identity.Scope{Tenant: "acme", Session: "s1", Run: "run1", Caller: alice}
	other = identity.Scope{Tenant: "other", Session: "s1", Run: "run2"}
)

func operator(role string) identity.Caller {
	return identity.Caller{ID: "the " + role, Roles: []string{role}}
}

// touches are arguments that say what a test's tool would touch.
type touches struct {
	Hosts, Writes []string
	Lamports      uint64
}

func testTools() map[string]tool.Tool {
	tools := map[string]tool.Tool{}
	for name, class := range map[string]tool.Class{
		"lookup": tool.ReadOnly, "http_get": tool.ReadOnly, "note": tool.Reversible, "refund": "", "delete_file": tool.Destructive,
		"bash": tool.Privileged, "transfer_sol": tool.Financial, "agenc_create_task": tool.Financial, "desktop_mouse_click": "",
	} {
		tools[name] = tool.New(name, "", func(context.Context, touches) (string, error) { return "", nil }).Class(class).
			Touches(func(in touches) (tool.Footprint, error) {
				return tool.Footprint{Hosts: in.Hosts, Writes: in.Writes, Lamports: in.Lamports}, nil
			})
	}
	return tools
}

// agent fires a policy's hooks as the engine does.
type agent struct {
	*policy.Policy
	t     *testing.T
	ctx   context.Context
	host  *coretest.Host
	store *meteredStore
	tools map[string]tool.Tool
}

func newStore(t *testing.T) *meteredStore {
	s := memstore.New()
	t.Cleanup(func() { _ = s.Close() })
	return &meteredStore{Store: s}
}

func start(t *testing.T, options ...policy.Option) *agent {
	t.Helper()
	return startOn(t, newStore(t), options...)
}

func startOn(t *testing.T, s *meteredStore, options ...policy.Option) *agent {
	t.Helper()
	a, err := boot(t, s, coretest.Script(), options...)
	require.NoError(t, err)
	return a
}

func boot(t *testing.T, s *meteredStore, m model.Model, options ...policy.Option) (*agent, error) {
	a := &agent{Policy: policy.New(options...), t: t, ctx: t.Context(), host: coretest.NewHost(), store: s, tools: testTools()}
	t.Cleanup(a.stop)
	require.NoError(t, errors.Join(
		store.Token.Provide(a.host, s), model.Token.Provide(a.host, m), tool.Offer(a.host, slices.Collect(maps.Values(a.tools))...),
	))
	return a, a.host.Boot(a.ctx, a.Policy)
}

func (a *agent) stop() { require.NoError(a.t, a.host.Close()) }

func provided[T any](a *agent, token module.Token[T]) T {
	service, err := token.Resolve(a.host)
	require.NoError(a.t, err)
	return service
}

func (a *agent) gate() action.Gate { return provided(a, action.Token) }

func (a *agent) attempt(scope identity.Scope, name, arguments string) tool.Attempt {
	call := tool.Call{Scope: scope, Key: rand.Text(), Tool: name, Arguments: []byte(arguments)}
	footprint, _ := a.tools[name].(tool.Inspector).Inspect(call.Arguments)
	return tool.Attempt{Call: call, Traits: a.tools[name].Spec().Traits, Footprint: footprint}
}

func (a *agent) admit(attempt tool.Attempt) error {
	if err := tool.Before.Fire(a.ctx, a.host.Hooks(), &attempt); err != nil {
		return err
	}
	return tool.Admit.Fire(a.ctx, a.host.Hooks(), &attempt)
}

func (a *agent) run(attempt tool.Attempt) error {
	err := a.admit(attempt)
	if asked(err) == nil {
		tool.After.Notify(a.ctx, a.host.Hooks(), tool.Outcome{Call: attempt.Call, Started: err == nil})
	}
	return err
}

func (a *agent) call(scope identity.Scope, name string) error {
	return a.run(a.attempt(scope, name, "{}"))
}

// plan fires model.Before for a request with so many tokens of input.
func (a *agent) plan(scope identity.Scope, input int64, maxOutput int) (model.Planned, error) {
	p := model.Planned{Scope: scope, Key: rand.Text(), Model: coretest.Script().Name(), EstimatedInput: input}
	p.Options.MaxOutputTokens = maxOutput
	err := model.Before.Fire(a.ctx, a.host.Hooks(), &p)
	if err != nil {
		model.After.Notify(a.ctx, a.host.Hooks(), model.Answered{Planned: p, Err: err})
	}
	return p, err
}

func (a *agent) answer(p model.Planned, input, output int64) {
	model.After.Notify(a.ctx, a.host.Hooks(), model.Answered{Planned: p, Sent: true, By: p.Model, Usage: model.Usage{Input: input, Output: output}})
}

// pause takes an attempt as far as its question.
func (a *agent) pause(attempt tool.Attempt) run.Approval {
	a.t.Helper()
	ask := asked(a.run(attempt))
	require.NotNil(a.t, ask)
	approval := run.Approval{
		ID: rand.Text(), Kind: run.Permission, Scope: attempt.Scope, Key: attempt.Key, Tool: attempt.Tool,
		Arguments: attempt.Arguments, Rule: ask.Rule, Roles: ask.Roles, Requested: time.Now(),
	}
	run.Asked.Notify(a.ctx, a.host.Hooks(), approval)
	return approval
}

// decideAndCrash commits a decision, and tells no observer.
func (a *agent) decideAndCrash(approval run.Approval, verdict run.Verdict, by identity.Caller) (run.Ruling, error) {
	ruling := run.Ruling{Approval: approval, Decision: run.Decision{Verdict: verdict, By: by, At: time.Now()}, Batch: new(store.Batch)}
	if err := run.Deciding.Fire(a.ctx, a.host.Hooks(), &ruling); err != nil {
		return ruling, err
	}
	return ruling, a.store.Commit(a.ctx, ruling.Batch)
}

func (a *agent) decide(approval run.Approval, verdict run.Verdict, by identity.Caller) error {
	ruling, err := a.decideAndCrash(approval, verdict, by)
	if err == nil {
		run.Resolved.Notify(a.ctx, a.host.Hooks(), ruling)
	}
	return err
}

func (a *agent) status(scope identity.Scope) policy.Status {
	a.t.Helper()
	status, err := a.Status(a.ctx, admin, scope)
	require.NoError(a.t, err)
	return status
}

func (a *agent) used(scope identity.Scope) (used []uint64) {
	a.t.Helper()
	for _, u := range a.status(scope).Budgets {
		used = append(used, u.Used)
	}
	return used
}

func (a *agent) export() string {
	a.t.Helper()
	var out bytes.Buffer
	require.NoError(a.t, a.ExportAudit(a.ctx, admin, &out))
	return out.String()
}

func (a *agent) records(kind audit.Type) (records []audit.Record) {
	a.t.Helper()
	for line := range strings.Lines(a.export()) {
		var r audit.Record
		require.NoError(a.t, json.Unmarshal([]byte(line), &r))
		if r.Type == kind {
			records = append(records, r)
		}
	}
	return records
}

func (a *agent) documents(prefix string) []store.Document {
	a.t.Helper()
	docs, err := a.store.Scan(a.ctx, store.Range{Prefix: prefix})
	require.NoError(a.t, err)
	return docs
}

func asked(err error) *tool.Ask {
	ask, _ := errors.AsType[*tool.Ask](err)
	return ask
}

// codes returns why err denies, which is nothing if it is nil.
func codes(t *testing.T, err error) (found []action.Code) {
	t.Helper()
	if err == nil {
		return nil
	}
	var denial *action.Denial
	require.ErrorAs(t, err, &denial)
	for _, v := range denial.Violations {
		found = append(found, v.Code)
	}
	return found
}

func parsed(t *testing.T, text string) policy.Config {
	t.Helper()
	c, err := policy.Parse([]byte(text))
	require.NoError(t, err)
	return c
}
