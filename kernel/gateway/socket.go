package gateway

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/coder/websocket"

	"github.com/agenc-go/agenc/core/gateway"
	"github.com/agenc-go/agenc/kernel/gateway/api"
	"github.com/agenc-go/agenc/kernel/internal/panics"
)

const (
	socketChannel = "webchat"
	pingFrame     = "ping"
	authFrame     = "auth"
	errorFrame    = "error"

	// What a stranger gets before logging in.
	loginTime       = 10 * time.Second
	loginFrameBytes = 16 << 10
	// lastWords is how long a socket's goroutines have at the stop to send what they hold.
	lastWords = 500 * time.Millisecond
)

// conn is a client's WebSocket.
type conn struct {
	server  *server
	ws      *websocket.Conn
	upgrade *http.Request
	ctx     context.Context // ends with the socket
	cancel  context.CancelFunc
	expiry  *time.Timer // of the login, or of the wait for one
	tasks   sync.WaitGroup

	writing sync.Mutex
	stalled *time.Timer // runs while a frame is being written

	mu    sync.Mutex
	login Login // zero until there is one
	used  bool  // modules have seen the login
	state map[string]any
}

func (s *server) socket(w http.ResponseWriter, r *http.Request) {
	login, refused := s.login(r, socketChannel)
	if refused != nil && (r.Header.Get("Authorization") != "" || s.cfg.Secret == "" && s.cfg.Authenticate == nil) {
		writeProblem(w, refused)
		return
	}
	leave, err := s.seat()
	if err != nil {
		writeProblem(w, err)
		return
	}
	ws, err := websocket.Accept(lean{w}, r, &websocket.AcceptOptions{InsecureSkipVerify: true}) // screen has checked the origin
	if err != nil {
		leave()
		return // Accept has answered
	}
	ctx, cancel := context.WithCancel(context.WithoutCancel(r.Context()))
	c := &conn{server: s, ws: ws, upgrade: r, ctx: ctx, cancel: cancel}
	c.expiry = time.AfterFunc(loginTime, func() { c.close(websocket.StatusPolicyViolation, "there is no login, or it has expired") })
	c.stalled = time.AfterFunc(math.MaxInt64, c.hangUp)
	ws.SetReadLimit(loginFrameBytes)
	if refused == nil {
		c.setLogin(login)
	}
	// On a goroutine of its own, which frees the request's stack and buffers: most sockets only wait.
	s.requests.Go(func() {
		defer leave()
		c.live()
	})
}

func (c *conn) live() {
	defer context.AfterFunc(c.server.leaving, func() {
		time.AfterFunc(lastWords, func() { c.close(websocket.StatusGoingAway, "the agent is stopping") })
	})()
	defer context.AfterFunc(c.server.gone, c.hangUp)()
	for going := make(chan bool); ; {
		_, data, err := c.ws.Read(c.ctx)
		if err != nil {
			break
		}
		go func() { going <- c.receive(data) }() // so that the stack which a handler grows is not kept
		if !<-going {
			break
		}
	}
	c.hangUp()
	c.tasks.Wait()
	c.expiry.Stop()
	c.stalled.Stop()
}

func (c *conn) hangUp() {
	c.mu.Lock()
	c.cancel()
	c.mu.Unlock()
	_ = c.ws.CloseNow() // it may be closed already
}

func (c *conn) close(status websocket.StatusCode, reason string) {
	_ = c.ws.Close(status, reason) // the reader finds out, whatever comes of it
}

// receive answers a frame, and reports whether the socket stays open.
func (c *conn) receive(data []byte) bool {
	var frame gateway.Frame
	err := json.Unmarshal(data, &frame)
	if err != nil {
		err = fmt.Errorf("a frame must be a JSON object whose type and id are strings: %w", err)
	} else if err = panics.Contain(func() error { return c.handle(frame) }); err == nil {
		return true
	}
	if panics.Stack(err) != "" {
		err = c.server.explain(c.ctx, err)
	}
	_ = c.write(outgoing{Type: errorFrame, ID: frame.ID, Error: err.Error()}) // a failure ends the next read
	if frame.Type == authFrame {
		c.close(websocket.StatusPolicyViolation, "the login was refused")
	}
	return frame.Type != authFrame
}

func (c *conn) handle(frame gateway.Frame) error {
	switch frame.Type {
	case pingFrame:
		return c.Send("pong", frame.ID, nil)
	case authFrame:
		return c.logIn(frame)
	}
	login := c.Login()
	handler, found := gateway.Frames.Of(c.server.host).Find(frame.Type)
	switch {
	case login.Caller.ID == "":
		return fmt.Errorf("%w: send an auth frame first", api.ErrUnauthenticated)
	case !found:
		return fmt.Errorf("the frame type %.64q is unknown, or its module is not enabled", frame.Type)
	case !login.Allows(handler.Role):
		return notAnOperator(handler.Role)
	}
	c.used = true
	err := handler.Handle(c.ctx, c, frame)
	if err != nil && handler.Role == anyLogin { // only an operator may read the agent's own troubles
		return c.server.explain(c.ctx, err)
	}
	return err
}

// logIn also takes a fresh token for the same login, which keeps the socket open.
func (c *conn) logIn(frame gateway.Frame) error {
	var credentials struct {
		Token string `json:"token"`
	}
	if err := frame.Decode(&credentials); err != nil {
		return err
	}
	r := c.upgrade.Clone(c.ctx)
	if credentials.Token != "" {
		r.Header.Set("Authorization", "Bearer "+credentials.Token)
	}
	login, err := c.server.login(r, socketChannel)
	if err != nil {
		return err
	}
	if c.used && !sameRights(c.Login(), login) {
		return fmt.Errorf("%w: a socket that has been used cannot change its login, so open another", gateway.ErrForbidden)
	}
	c.setLogin(login)
	return c.Send(authFrame, frame.ID, login)
}

func sameRights(a, b Login) bool {
	return a.Tenant == b.Tenant && a.Caller.ID == b.Caller.ID && slices.Equal(a.Caller.Roles, b.Caller.Roles) && slices.Equal(a.Projects, b.Projects)
}

func (c *conn) setLogin(login Login) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.login = login
	c.ws.SetReadLimit(c.server.cfg.MessageBytes)
	if c.expiry.Stop(); !login.Expires.IsZero() {
		c.expiry.Reset(time.Until(login.Expires))
	}
}

func (c *conn) Login() Login {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.login
}

func (c *conn) Context() context.Context { return c.ctx }

// outgoing is a [gateway.Frame] whose payload is not encoded yet.
type outgoing struct {
	Type    string `json:"type"`
	ID      string `json:"id,omitempty"`
	Payload any    `json:"payload,omitempty"`
	Error   string `json:"error,omitempty"`
}

func (c *conn) Send(frameType, id string, payload any) error {
	return c.write(outgoing{Type: frameType, ID: id, Payload: payload})
}

// write closes the socket if the client does not take the frame in time.
func (c *conn) write(frame outgoing) error {
	data, err := c.server.encode(frame)
	if err != nil {
		return err
	}
	c.writing.Lock()
	defer c.writing.Unlock()
	c.stalled.Reset(c.server.cfg.WriteTimeout) // a context for each frame would cost as much as the write
	defer c.stalled.Stop()
	if err = c.ws.Write(context.Background(), websocket.MessageText, data); err != nil {
		c.hangUp()
	}
	return err
}

func (c *conn) Go(f func(context.Context) error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ctx.Err() != nil {
		return
	}
	c.tasks.Go(func() {
		if err := panics.Contain(func() error { return f(c.ctx) }); err != nil && c.ctx.Err() == nil {
			c.server.log.DebugContext(c.ctx, "a socket was closed", "error", err)
			c.close(websocket.StatusTryAgainLater, "the socket could not be kept up to date")
		}
	})
}

func (c *conn) State(name string, fresh func() any) any {
	c.mu.Lock()
	state, found := c.state[name]
	c.mu.Unlock()
	if found {
		return state
	}
	state = fresh() // unlocked, for it may use the socket; frames come one at a time
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.state == nil {
		c.state = map[string]any{}
	}
	c.state[name] = state
	return state
}
