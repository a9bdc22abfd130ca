package webchat

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/agenc-go/agenc/core/channel"
	"github.com/agenc-go/agenc/core/hook"
	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/core/tool"
)

const (
	// mailboxSize is how far a client may fall behind before it is dropped.
	mailboxSize = 256
	maxFilters  = 64
)

var errTooSlow = errors.New("the client does not keep up with its events")

// audience is this process's clients, to whom it pushes what happens outside the session that they follow.
type audience struct {
	mu      sync.RWMutex
	byOwner map[ownerKey][]*client
}

type ownerKey struct{ tenant, caller string }

func keyOf(c *client) ownerKey { return ownerKey{c.owner.Tenant, c.owner.Caller.ID} }

func (a *audience) add(c *client) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.byOwner == nil {
		a.byOwner = map[ownerKey][]*client{}
	}
	a.byOwner[keyOf(c)] = append(a.byOwner[keyOf(c)], c)
}

func (a *audience) remove(c *client) {
	a.mu.Lock()
	defer a.mu.Unlock()
	key := keyOf(c)
	if a.byOwner[key] = slices.DeleteFunc(a.byOwner[key], func(other *client) bool { return other == c }); len(a.byOwner[key]) == 0 {
		delete(a.byOwner, key)
	}
}

func (a *audience) of(tenant, caller string) []*client {
	a.mu.RLock()
	defer a.mu.RUnlock()
	return slices.Clone(a.byOwner[ownerKey{tenant, caller}])
}

// Name implements [channel.Channel].
func (*audience) Name() string { return Name }

// Send implements [channel.Channel].
func (a *audience) Send(_ context.Context, out channel.Outbound) error {
	clients := a.of(identity.DefaultTenant, out.To)
	if len(clients) == 0 {
		return fmt.Errorf("%q is not connected to this process", out.To)
	}
	for _, c := range clients {
		c.push("chat.message", byAgent(out.Text, time.Now()))
	}
	return nil
}

// event is the payload of events.event. Its data holds no content: the trace has that.
type event struct {
	Type  string    `json:"eventType"`
	Data  eventData `json:"data"`
	Time  int64     `json:"timestamp"`
	Trace string    `json:"traceId,omitempty"`
}

type eventData struct {
	Session string         `json:"sessionId"`
	Tool    string         `json:"toolName,omitempty"`
	IsError bool           `json:"isError,omitempty"`
	Request string         `json:"requestId,omitempty"`
	Verdict run.Verdict    `json:"verdict,omitempty"`
	Stop    run.StopReason `json:"stop,omitempty"`
}

func (a *audience) hooks() []hook.Handler {
	return []hook.Handler{
		announce(a, run.SessionStart, func(s identity.Scope) (identity.Scope, eventData) { return s, eventData{} }),
		announce(a, run.SessionEnd, func(t run.Transcript) (identity.Scope, eventData) { return t.Scope, eventData{} }),
		announce(a, run.SessionCompacted, func(u run.Utterance) (identity.Scope, eventData) { return u.Scope, eventData{} }),
		announce(a, run.Finished, func(e run.Ending) (identity.Scope, eventData) { return e.Scope, eventData{Stop: e.Stop} }),
		announce(a, tool.After, func(o tool.Outcome) (identity.Scope, eventData) {
			return o.Scope, eventData{Tool: o.Tool, IsError: o.Result.IsError}
		}),
		announce(a, run.Asked, func(q run.Approval) (identity.Scope, eventData) {
			return q.Scope, eventData{Tool: q.Tool, Request: q.ID}
		}),
		announce(a, run.Resolved, func(r run.Ruling) (identity.Scope, eventData) {
			return r.Approval.Scope, eventData{Tool: r.Approval.Tool, Request: r.Approval.ID, Verdict: r.Decision.Verdict}
		}),
		run.Escalated.Observe(Name, a.escalate),
	}
}

// announce passes a hook's events on to the subscribers whose own they are.
func announce[T any](a *audience, e hook.Event[T], describe func(T) (identity.Scope, eventData)) hook.Handler {
	return e.Observe(Name, func(_ context.Context, payload T) error {
		scope, data := describe(payload)
		data.Session = scope.Session
		for _, c := range a.of(scope.Tenant, scope.Caller.ID) {
			if c.wants(e.Name()) {
				c.push("events.event", event{e.Name(), data, time.Now().UnixMilli(), scope.Run})
			}
		}
		return nil
	})
}

func (a *audience) escalate(_ context.Context, approval run.Approval) error {
	a.mu.RLock()
	defer a.mu.RUnlock()
	for _, clients := range a.byOwner {
		for _, c := range clients {
			if c.isAsked(approval) {
				c.push("approval.escalated", requestOf(approval))
			}
		}
	}
	return nil
}

type subscription struct {
	Filters []string `json:"filters"`
}

func (c *client) subscribe(_ context.Context, id string, in subscription) error {
	if len(in.Filters) > maxFilters {
		return run.Invalidf("a subscription may have %d filters at most", maxFilters)
	}
	if len(in.Filters) == 0 {
		in.Filters = []string{"*"}
	}
	c.setFilters(in.Filters)
	return c.conn.Send("events.subscribe", id, in)
}

func (c *client) unsubscribe(_ context.Context, id string, _ none) error {
	c.setFilters(nil)
	return c.conn.Send("events.unsubscribe", id, nil)
}

func (c *client) setFilters(filters []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.filters = filters
}

func (c *client) wants(eventType string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.ContainsFunc(c.filters, func(filter string) bool {
		prefix, open := strings.CutSuffix(filter, "*")
		return filter == "" || filter == eventType || open && strings.HasPrefix(eventType, prefix)
	})
}

// letter is a frame in a client's mailbox.
type letter struct {
	frameType string
	payload   any
}

// push never waits, for its caller is somebody's run.
func (c *client) push(frameType string, payload any) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.mailbox) > mailboxSize {
		return
	}
	if c.mailbox = append(c.mailbox, letter{frameType, payload}); !c.draining {
		c.draining = true
		c.conn.Go(c.drain)
	}
}

func (c *client) drain(context.Context) error {
	for {
		c.mu.Lock()
		letters := c.mailbox
		c.mailbox, c.draining = nil, len(letters) > 0
		c.mu.Unlock()
		switch {
		case len(letters) == 0:
			return nil
		case len(letters) > mailboxSize:
			return errTooSlow
		}
		for _, l := range letters {
			if err := c.conn.Send(l.frameType, "", l.payload); err != nil {
				return err
			}
		}
	}
}
