package desktop

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/tool"
	"github.com/agenc-go/agenc/desktop/internal/wire"
)

const (
	firstRedial = 500 * time.Millisecond
	lastRedial  = 5 * time.Second
	// maxSilence is three of the guest's pings.
	maxSilence = 45 * time.Second
)

// followExits announces the ends of a desktop's processes, also those that came while nobody listened.
func (m *manager) followExits(ctx context.Context, g *guest, seen int64) {
	for delay := firstRedial; pause(ctx, delay) == nil; delay = min(2*delay, lastRedial) {
		if m.listen(ctx, g, &seen) {
			delay = firstRedial / 2
		}
	}
}

func (m *manager) listen(ctx context.Context, g *guest, seen *int64) (connected bool) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	silence := time.AfterFunc(maxSilence, cancel)
	defer silence.Stop()
	body, err := g.request(ctx, http.MethodGet, "/events", http.Header{"Last-Event-Id": {strconv.FormatInt(*seen, 10)}}, nil)
	if err != nil {
		return false // the watchdog reports a desktop that stays away
	}
	defer body.Close()
	for lines := bufio.NewScanner(body); lines.Scan(); silence.Reset(maxSilence) {
		var exit wire.Exit
		if data, ok := bytes.CutPrefix(lines.Bytes(), []byte("data: ")); !ok || json.Unmarshal(data, &exit) != nil {
			continue
		}
		if m.announce(ctx, g, exit) != nil {
			return false
		}
		*seen = exit.Seq
	}
	return true
}

// announce tells only a conversation that the desktop serves, whichever the guest names.
func (m *manager) announce(ctx context.Context, g *guest, exit wire.Exit) error {
	var scope identity.Scope
	err := m.update(ctx, g.id, func(r *record) {
		scope = identity.Scope{}
		for _, session := range r.Sessions {
			if exit.Seq > r.Exits && sessionTag(r.Tenant, session) == exit.Session {
				scope = identity.Scope{Tenant: r.Tenant, Session: session, Caller: identity.Caller{ID: r.Owner}}
			}
		}
		r.Exits = max(r.Exits, exit.Seq)
	})
	if short := func(s string) string { return fmt.Sprintf("%.200s", s) }; err == nil && scope.Session != "" {
		tool.HandleEnded.Notify(ctx, m.host.Hooks(), tool.HandleEnd{
			Scope: scope, Family: "desktop_process", ID: short(exit.ID), Label: short(exit.Label), State: short(exit.State), Reason: short(exit.Reason),
		})
	}
	return err
}
