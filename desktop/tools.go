package desktop

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/agenc-go/agenc/desktop/internal/site"

	"github.com/agenc-go/agenc/core/container"
	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/core/tool"
	"github.com/agenc-go/agenc/desktop/internal/wire"
)

const (
	callMargin = 15 * time.Second
	maxReply   = 32 << 20
)

type guestTool struct {
	wire.Tool
	m *manager
}

func (m *manager) tools() (tools []tool.Tool) {
	for _, t := range wire.Tools {
		if strings.HasPrefix(t.Name, "mcp_") {
			if len(m.cfg.Servers) == 0 {
				continue
			}
			t.Description += " Servers: " + strings.Join(slices.Sorted(maps.Keys(m.cfg.Servers)), ", ") + "."
		}
		tools = append(tools, guestTool{t, m})
	}
	return tools
}

func (t guestTool) Spec() tool.Spec {
	traits := tool.Traits{
		Class: tool.Privileged, NeedsApproval: !t.m.cfg.Unattended, Idempotent: t.Keyed, Family: name, Local: true,
		Timeout: pullWithin + roomWithin + readyWithin + t.Timeout + callMargin, // the call itself is bounded in send
	}
	if t.ReadOnly {
		traits.Class, traits.NeedsApproval, traits.Poll = tool.ReadOnly, false, true
	}
	return tool.Spec{Name: name + "_" + t.Name, Description: t.Description, Input: t.Input, Traits: traits}
}

func (t guestTool) Inspect(json.RawMessage) (tool.Footprint, error) {
	footprint := tool.Footprint{Sandboxed: t.m.cfg.Guest == nil}
	if dir := t.m.cfg.Workspace; dir != "" {
		if footprint.Reads = []string{dir}; !t.ReadOnly && !t.m.cfg.ReadOnly {
			footprint.Writes = footprint.Reads
		}
	}
	return footprint, nil
}

func (t guestTool) Run(ctx context.Context, call tool.Call) (tool.Result, error) {
	r, err := t.m.ensure(ctx, call.Scope, Size{})
	if err != nil {
		return tool.Result{}, err
	}
	g := t.m.guest(r)
	defer g.use()()
	reply, err := t.send(ctx, g, call)
	_ = t.m.update(ctx, r.ID, func(r *record) { r.Used = time.Now() }) // at worst it idles from the call's start
	if errors.Is(err, container.ErrGone) {
		if p, _ := t.m.read(ctx); p.byID(r.ID) != nil && p.byID(r.ID).State == Starting {
			return tool.Result{}, errors.New("the desktop is being restarted: try again")
		}
		_ = t.m.destroy(ctx, r.ID, Failed, "its container had ended")
		return tool.Result{}, fmt.Errorf("%w; the next call makes a new desktop, without the old one's files", err)
	}
	_, refused := errors.AsType[refusal](err)
	switch {
	case err == nil:
	case refused || errors.Is(err, errUnsent) || ctx.Err() != nil:
		return tool.Result{}, err
	case t.ReadOnly:
		return tool.Result{}, fmt.Errorf("%w: the connection to the desktop broke: %w", tool.ErrTransient, err)
	default: // the engine makes a call with a key once more, before it pauses
		return tool.Result{}, fmt.Errorf("%w: the connection to the desktop broke: %w", tool.ErrOutcomeUnknown, err)
	}
	result := tool.Result{Text: g.redact(reply.Text), IsError: reply.IsError}
	for _, image := range reply.Images {
		if kind := http.DetectContentType(image); strings.HasPrefix(kind, "image/") {
			result.Files = append(result.Files, model.File{Name: "screen." + strings.TrimPrefix(kind, "image/"), MediaType: kind, Data: image})
		}
	}
	return result, nil
}

func (t guestTool) send(ctx context.Context, g *guest, call tool.Call) (reply wire.Reply, _ error) {
	ctx, cancel := context.WithTimeout(ctx, t.Timeout+callMargin)
	defer cancel()
	header := http.Header{wire.KeyHeader: {digest(call.Key)}, wire.SessionHeader: {sessionTag(call.Tenant, site.Conversation(call.Scope))}}
	body, err := g.request(ctx, http.MethodPost, "/tools/"+t.Name, header, call.Arguments)
	if err != nil {
		return reply, err
	}
	defer body.Close()
	data, err := io.ReadAll(io.LimitReader(body, maxReply))
	if err != nil {
		return reply, err
	}
	err = json.Unmarshal(data, &reply)
	return reply, err
}

// digest makes any text fit for a header, and tells the guest nothing.
func digest(text string) string { return fmt.Sprintf("%.16x", sha256.Sum256([]byte(text))) }

func sessionTag(tenant, session string) string { return digest(tenant + "\x00" + session) }
