package webchat

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/agenc-go/agenc/core/channel"
	"github.com/agenc-go/agenc/core/gateway"
	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/core/store"
)

type incoming struct {
	Content     string `json:"content"`
	Attachments []struct {
		Filename string `json:"filename"`
		MimeType string `json:"mimeType"`
		Data     []byte `json:"data"`
	} `json:"attachments"`
	Policy struct {
		Tenant  string `json:"tenant"`
		Project string `json:"project"`
	} `json:"policyContext"`
}

// said is a message as a client is shown it.
type said struct {
	Content string `json:"content"`
	Sender  string `json:"sender"`    // "user" or "agent"
	Time    int64  `json:"timestamp"` // in milliseconds since 1970
}

func byAgent(text string, at time.Time) said { return said{text, "agent", at.UnixMilli()} }

type sessionID struct {
	Session string `json:"sessionId"`
}

func (c *client) message(ctx context.Context, id string, m incoming) error {
	in, err := c.inbound(m)
	if err != nil {
		return err
	}
	sent, err := c.remember(ctx, id)
	if err != nil {
		return err
	}
	in.ID, in.Session = sent.Request, sent.Session
	receipt, err := c.hub.Receive(ctx, in)
	if err != nil {
		return err
	}
	session := receipt.Session.Name
	if c.chosen = sent.Session != ""; session != c.session {
		c.release()
	}
	if err := c.conn.Send("chat.session", id, sessionID{session}); err != nil {
		return err
	}
	if receipt.Reply != "" {
		if err := c.conn.Send("chat.message", id, byAgent(receipt.Reply, time.Now())); err != nil {
			return err
		}
	}
	switch {
	case c.session == session:
		return nil
	case receipt.Run == nil:
		return c.join(ctx, session)
	}
	started, err := c.engine.Run(ctx, c.owner.Tenant, receipt.Run.ID())
	if err == nil {
		c.bind(session, started.First-1)
	}
	return err
}

func (c *client) inbound(m incoming) (channel.Inbound, error) {
	in := channel.Inbound{Channel: Name, Tenant: c.owner.Tenant, Project: m.Policy.Project, Caller: c.owner.Caller, Text: m.Content, Time: time.Now()}
	switch {
	case strings.TrimSpace(m.Content) == "" && len(m.Attachments) == 0:
		return in, run.Invalidf("the message is empty")
	case m.Policy.Tenant != "" && m.Policy.Tenant != c.owner.Tenant:
		return in, fmt.Errorf("%w: the login is not granted the tenant %q", gateway.ErrForbidden, m.Policy.Tenant)
	}
	for _, a := range m.Attachments {
		if int64(len(a.Data)) <= c.cfg.MaxAttachmentBytes {
			in.Files = append(in.Files, model.File{Name: a.Filename, MediaType: a.MimeType, Data: a.Data})
			continue
		}
		notice := fmt.Sprintf("The attachment %q was left out: it has %d bytes, and the limit is %d.", a.Filename, len(a.Data), c.cfg.MaxAttachmentBytes)
		in.Text += "\n\n[" + notice + "]"
		if err := c.conn.Send("chat.notice", "", byAgent(notice, in.Time)); err != nil {
			return in, err
		}
	}
	return in, c.owner.CheckProject(in.Project)
}

// sending is where a message went. A client's ids may come round again, so they
// stand for a request only for a while, and the engine is given one of our own.
type sending struct {
	Format  int    `json:"v"`
	Request string `json:"request"`
	Session string `json:"session,omitempty"`
}

// remember returns where the message with this id goes, which for a repeat is where it went.
func (c *client) remember(ctx context.Context, id string) (sending, error) {
	sent := sending{Format: 1}
	if c.chosen {
		sent.Session = c.session
	}
	if id == "" {
		return sent, nil
	}
	sent.Request = rand.Text()
	key := store.SpaceOf(c.host).Key("sent", c.owner.Tenant, c.owner.Caller.ID, fmt.Sprintf("%x", sha256.Sum256([]byte(id))))
	value, _ := json.Marshal(sent) // strings always encode
	var batch store.Batch
	batch.PutFor(key, store.Absent, value, c.cfg.RepeatWindow)
	err := c.store.Commit(ctx, &batch)
	if errors.Is(err, store.ErrConflict) {
		var first store.Document
		if first, err = c.store.Get(ctx, key); err == nil {
			sent = sending{}
			err = json.Unmarshal(first.Value, &sent)
		}
	}
	if err != nil {
		return sent, fmt.Errorf("noting the message's id: %w", err)
	}
	return sent, nil
}

func (c *client) cancel(ctx context.Context, id string, _ none) error {
	runs, err := c.openRuns(ctx)
	if err != nil {
		return err
	}
	cancelled := false
	for _, r := range slices.Backward(runs) { // so that none of the inbox gets its turn
		info, err := c.engine.Run(ctx, c.owner.Tenant, r.ID())
		if err == nil && c.owner.Owns(info.Caller) { // a session may be shared
			cancelled, err = true, r.Cancel(ctx)
		}
		if err != nil {
			return err
		}
	}
	return c.conn.Send("chat.cancelled", id, struct {
		Cancelled bool `json:"cancelled"`
	}{cancelled})
}

type response struct {
	Request  string `json:"requestId"`
	Approved *bool  `json:"approved,omitempty"`
	// Verdict stands in for Approved: it can say "approved_always", or what became of a call whose outcome is unknown.
	Verdict run.Verdict `json:"verdict,omitempty"`
	Text    string      `json:"text,omitempty"`
}

func (c *client) respond(ctx context.Context, id string, in response) error {
	switch {
	case in.Verdict != "":
	case in.Approved == nil:
		return run.Invalidf("the response does not say whether the call is approved")
	case *in.Approved:
		in.Verdict = run.Approved
	default:
		in.Verdict = run.Denied
	}
	a, err := c.engine.Approval(ctx, c.owner.Tenant, in.Request)
	if err != nil {
		return err
	}
	if !c.isAsked(a) {
		return fmt.Errorf("approval %q: %w", in.Request, run.ErrNotFound)
	}
	if _, err := c.engine.Decide(ctx, a.Tenant, a.ID, run.Decision{Verdict: in.Verdict, Text: in.Text, By: c.owner.Caller}); err != nil {
		return err
	}
	return c.conn.Send("approval.respond", id, response{Request: a.ID, Verdict: in.Verdict})
}

// isAsked reports whether the client made the call, or has a role that its rule names.
func (c *client) isAsked(a run.Approval) bool {
	return a.Tenant == c.owner.Tenant && (c.owner.Owns(a.Caller.ID) || !c.owner.Local && slices.ContainsFunc(a.Roles, c.owner.Caller.Holds))
}
