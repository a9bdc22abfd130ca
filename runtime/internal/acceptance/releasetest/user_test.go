//go:build linux

package releasetest

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/core/module"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/kernel/gateway/api"
	agenc "github.com/agenc-go/agenc/runtime"
)

// user works with a program in the test's own process.
type user struct {
	*world
	front
	agent embedding
	t     *testing.T
	ctx   context.Context
}

func (w *world) use(t *testing.T, more ...module.Module) user {
	for name, e := range storedErrands { // before the runs that were stored go on
		w.script.teach(name, e)
	}
	p, err := launch(t.Context(), w.home, w.bank.url, more...)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, p.close(context.Background())) })
	return user{world: w, front: frontAt(t, p.assembly.Gateway.Addr()), agent: p}.in(t)
}

func (u user) in(t *testing.T) user {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	u.t, u.ctx = t, ctx
	return u
}

var operator = agenc.From(agenc.Caller{ID: "local", Roles: []string{identity.RoleAdmin}})

// begin sends the stored errand of that name to the session of that name.
func (u user) begin(name string) agenc.Run {
	started, err := u.agent.Session(name).Start(u.ctx, "errand-"+name, operator, agenc.RequestID(name))
	require.NoError(u.t, err)
	return started
}

// pause returns what r waits for.
func (u user) pause(r agenc.Run) agenc.Approval {
	_, err := r.Wait(u.ctx)
	var paused *agenc.PausedError
	require.ErrorAs(u.t, err, &paused)
	return paused.Approvals[0]
}

// finish approves all that r asks for, and returns its answer. Every call must succeed.
func (u user) finish(r agenc.Run) string {
	for {
		res, err := r.Wait(u.ctx)
		paused, ok := errors.AsType[*agenc.PausedError](err)
		if !ok {
			require.NoError(u.t, err)
			require.False(u.t, slices.ContainsFunc(res.Calls, func(c run.ToolCall) bool { return c.IsError }), res.Text)
			return res.Text
		}
		require.Equal(u.t, agenc.Permission, paused.Approvals[0].Kind)
		u.decide(paused.Approvals[0], agenc.Approve("local"))
	}
}

func (u user) decide(a agenc.Approval, d agenc.Decision) {
	_, err := u.agent.Decide(u.ctx, a.ID, d)
	require.NoError(u.t, err)
}

// do has the model make calls in the session "main", and returns their results.
func (u user) do(calls ...model.ToolCall) string {
	started, err := u.agent.Session("main").Start(u.ctx, u.script.teach(rand.Text(), errand{calls: calls}), operator)
	require.NoError(u.t, err)
	return u.finish(started)
}

// command gives a slash command, and returns the reply.
func (u user) command(text string) string {
	session, err := u.CreateSession(u.ctx)
	require.NoError(u.t, err)
	receipt, err := u.Send(u.ctx, session.Name, api.Message{Text: text, Chat: true})
	require.NoError(u.t, err)
	return receipt.Reply
}

func (u user) ask(frameType, payload string) string {
	var answer json.RawMessage
	require.NoError(u.t, u.frame(u.ctx, frameType, json.RawMessage(payload), &answer))
	return string(answer)
}

func (u user) panel(name string) string {
	view, err := u.Panel(u.ctx, name)
	require.NoError(u.t, err)
	return fmt.Sprint(view)
}

// sees waits until what look returns holds each of the facts.
func (u user) sees(look func() string, facts ...string) {
	u.t.Helper()
	var seen string
	err := until(u.ctx, func() (bool, error) {
		seen = look()
		return !slices.ContainsFunc(facts, func(fact string) bool { return !strings.Contains(seen, fact) }), nil
	})
	require.NoError(u.t, err, "wanted %q in %s", facts, seen)
}

func (u user) has(text string, facts ...string) {
	u.t.Helper()
	for _, fact := range facts {
		assert.Contains(u.t, text, fact)
	}
}

func (u user) awaitCharge(order string) {
	require.NoError(u.t, until(u.ctx, func() (bool, error) { return u.bank.charged(order) > 0, nil }), order)
}
