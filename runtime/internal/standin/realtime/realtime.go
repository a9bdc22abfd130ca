// Package realtime is a stand-in for xAI's realtime voice server, for tests of
// calls and their clients. It follows xAI's documentation, and fails the test on
// any event, field or order of events that the documentation does not give.
//
// Its speech is text: see [Speech].
package realtime

import (
	"bytes"
	"cmp"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/coder/websocket"
)

// Key is the only one that the server takes.
const Key = "xai-a-key-for-the-stand-in"

// Speech returns audio in which the server hears text. It speaks the same way.
func Speech(text string) []byte { return append([]byte(text), make([]byte, len(text)%2)...) }

// Words returns the text in audio from [Speech].
func Words(audio []byte) string { return string(bytes.ReplaceAll(audio, []byte{0}, nil)) }

// Silence returns a second of it, which ends a turn that the server detects.
func Silence() []byte { return make([]byte, 48_000) }

// Item is an entry of a conversation.
type Item struct {
	Role string // user, assistant, system, or tool for a function's output
	Text string
}

// Reply is what the voice model does when its turn comes.
type Reply struct {
	Text  string
	Audio []byte // by default the [Speech] of each word of Text
	Calls []Call
	// Hold leaves the response unfinished until it is cancelled. Then a last piece of audio still comes, as one in flight would.
	Hold bool
}

// Call is a call of a function.
type Call struct{ Name, Arguments string }

// Config scripts the server.
type Config struct {
	// Reply is given the connection's conversation so far. By default it is [Parrot].
	Reply func(conversation []Item) Reply
	// Hear transcribes a turn. By default it is [Words].
	Hear func(audio []byte) string
	// LateTranscripts sends the user's after the answer. Otherwise it comes before, and twice: in part, then whole.
	LateTranscripts bool
}

// Server listens on loopback until its test ends.
type Server struct {
	URL string

	t   testing.TB
	cfg Config

	mu       sync.Mutex
	status   int
	attempts int
	all      []*connection
	handlers sync.WaitGroup
}

// Serve starts a server.
func Serve(t testing.TB, cfg Config) *Server {
	if cfg.Reply == nil {
		cfg.Reply = Parrot
	}
	if cfg.Hear == nil {
		cfg.Hear = Words
	}
	s := &Server{t: t, cfg: cfg}
	server := httptest.NewServer(http.HandlerFunc(s.serve))
	s.URL = "ws" + strings.TrimPrefix(server.URL, "http") + "/v1/realtime"
	t.Cleanup(func() {
		server.Close()
		s.Cut()
		s.handlers.Wait()
	})
	return s
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	s.handlers.Add(1)
	defer s.handlers.Done()
	s.mu.Lock()
	s.attempts++
	status := s.status
	s.mu.Unlock()
	switch key, _ := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer "); {
	case r.URL.Path != "/v1/realtime":
		http.NotFound(w, r)
	case key != Key:
		http.Error(w, `{"error":"Incorrect API key provided: `+key+`"}`, cmp.Or(status, http.StatusUnauthorized))
	case status != 0:
		http.Error(w, `{"error":"as the test wishes"}`, status)
	default:
		s.accept(w, r)
	}
}

func (s *Server) accept(w http.ResponseWriter, r *http.Request) {
	ws, err := websocket.Accept(w, r, nil)
	if err != nil {
		return
	}
	ws.SetReadLimit(16 << 20)
	c := &connection{server: s, ws: ws, Connection: Connection{Model: r.URL.Query().Get("model"), Open: true}}
	s.mu.Lock()
	s.all = append(s.all, c)
	s.mu.Unlock()
	c.serve(r.Context())
}

// Refuse answers new connections with an HTTP status, or with 0 takes them again.
func (s *Server) Refuse(status int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.status = status
}

// Attempts counts the requests to connect, refused ones too.
func (s *Server) Attempts() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.attempts
}

func (s *Server) connections() []*connection {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.all)
}

// Cut drops every connection without a word.
func (s *Server) Cut() {
	for _, c := range s.connections() {
		_ = c.ws.CloseNow() // it may be closed already
	}
}

// Emit sends text to every open connection, as it is.
func (s *Server) Emit(text string) {
	for _, c := range s.connections() {
		c.write([]byte(text))
	}
}

// Connection is what has become of one.
type Connection struct {
	Model   string
	Setup   Setup
	Items   []Item
	Cancels int // that the client has sent
	Open    bool
}

// Connections describes those that were accepted, oldest first.
func (s *Server) Connections() (all []Connection) {
	for _, c := range s.connections() {
		c.mu.Lock()
		one := c.Connection
		one.Items = slices.Clone(one.Items)
		c.mu.Unlock()
		all = append(all, one)
	}
	return all
}
