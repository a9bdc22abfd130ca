package desktop

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/agenc-go/agenc/core/container"
	"github.com/agenc-go/agenc/core/secret"
	"github.com/agenc-go/agenc/desktop/internal/clip"
	"github.com/agenc-go/agenc/desktop/internal/wire"
)

const healthWithin = 5 * time.Second

// errUnsent marks a request that certainly did not reach the guest.
var errUnsent = errors.New("the desktop cannot be reached")

// guest is this process's line to one desktop. Whatever comes back on it is as untrusted as the desktop.
type guest struct {
	id, token string
	transport *http.Transport
	hangUp    context.CancelFunc
	users     atomic.Int32
	misses    int // the watchdog's own
}

// guest returns the line to r, and follows its exits from then on.
func (m *manager) guest(r record) *guest {
	m.mu.Lock()
	defer m.mu.Unlock()
	if g := m.guests[r.ID]; g != nil {
		return g
	}
	life, hangUp := context.WithCancel(m.life)
	g := &guest{id: r.ID, token: r.Token, hangUp: hangUp}
	if m.cfg.Guest != nil {
		g.token = string(m.cfg.Guest.Token)
	}
	g.transport = &http.Transport{DialContext: func(context.Context, string, string) (net.Conn, error) { return m.dial(life, r.ID) }}
	m.guests[r.ID] = g
	if life.Err() == nil {
		m.working.Go(func() { m.followExits(life, g, r.Exits) })
	}
	return g
}

func (m *manager) drop(id string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if g := m.guests[id]; g != nil {
		g.hangUp()
		delete(m.guests, id)
	}
}

// dropAllBut hangs up on desktops that another process has destroyed.
func (m *manager) dropAllBut(p pool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for id, g := range m.guests {
		if p.byID(id) == nil && !g.inUse() {
			g.hangUp()
			delete(m.guests, id)
		}
	}
}

// dial reaches the guest through the engine, so a desktop needs no network and has no open port.
func (m *manager) dial(ctx context.Context, id string) (net.Conn, error) {
	engine, err := m.engine()
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errUnsent, err)
	}
	ctx, cancel := context.WithCancel(ctx)
	near, far := net.Pipe()
	context.AfterFunc(ctx, func() { far.Close() })
	ended := make(chan error, 1)
	if !m.spawn(func() {
		defer cancel()
		var said clip.Buffer
		_, err := engine.Exec(ctx, id, container.Command{Args: []string{"agenc-guest", "dial"}, Stdin: far, Stdout: far, Stderr: &said})
		ended <- cmp.Or(err, errors.New(cmp.Or(strings.TrimSpace(said.String()), "agenc-guest did not run")))
	}) {
		cancel()
		return nil, errUnsent
	}
	defer time.AfterFunc(2*healthWithin, cancel).Stop()
	var first [1]byte
	if _, err := io.ReadFull(near, first[:]); err != nil || first[0] != wire.Connected {
		cancel()
		return nil, fmt.Errorf("%w: %w", errUnsent, <-ended)
	}
	return tunnel{near, cancel}, nil
}

type tunnel struct {
	net.Conn
	end context.CancelFunc
}

func (t tunnel) Close() error {
	t.end()
	return t.Conn.Close()
}

// use keeps the watchdog from taking the desktop for idle or dead, until done is called.
func (g *guest) use() (done func()) {
	g.users.Add(1)
	return func() { g.users.Add(-1) }
}

func (g *guest) inUse() bool { return g.users.Load() > 0 }

// RoundTrip adds the token.
func (g *guest) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+g.token)
	return g.transport.RoundTrip(r)
}

// refusal is an answer other than 200.
type refusal string

func (r refusal) Error() string { return "the desktop refused: " + string(r) }

func (g *guest) request(ctx context.Context, method, path string, header http.Header, body []byte) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, method, "http://guest"+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header = header
	response, err := g.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		defer response.Body.Close()
		words, _ := io.ReadAll(io.LimitReader(response.Body, 1<<10)) // the status says enough
		return nil, refusal(response.Status + ": " + g.redact(string(bytes.TrimSpace(words))))
	}
	return response.Body, nil
}

func (g *guest) redact(text string) string { return strings.ReplaceAll(text, g.token, secret.Mask) }

func (g *guest) health(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, healthWithin)
	defer cancel()
	body, err := g.request(ctx, http.MethodGet, "/health", http.Header{}, nil)
	if err != nil {
		return err
	}
	return body.Close()
}
