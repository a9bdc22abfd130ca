//go:build unix

// Package guest is the server inside a desktop, which carries out the agent's
// calls. The agenc-guest command runs it. Outside a container it isolates nothing.
package guest

import (
	"bytes"
	"context"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"slices"
	"sync"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/agenc-go/agenc/desktop/internal/clip"
	"github.com/agenc-go/agenc/desktop/internal/wire"
)

const maxRequest = 1 << 20

// Config says what the server works on.
type Config struct {
	Token string // that every request must bear: at least 32 characters
	// Display is such as ":0". Without one, only the tools that need no screen work.
	Display string
	// Roots are the folders that the editor may touch. Commands run in the first.
	Roots []string
	// StateDir keeps the records and logs of processes, and videos.
	StateDir string
	// Servers are the command lines of MCP servers, by name.
	Servers map[string][]string
}

type server struct {
	Config
	tools     map[string]handler
	processes *processes
	editor    editor
	servers   mcpServers
}

// call is what a tool is told besides its input.
type call struct{ key, session string }

type handler func(ctx context.Context, c call, input []byte) (wire.Reply, error)

// Serve answers on listener until ctx ends. Managed processes outlive it.
func Serve(ctx context.Context, listener net.Listener, cfg Config) error {
	if len(cfg.Token) < 32 || len(cfg.Roots) == 0 || cfg.StateDir == "" {
		return errors.New("the guest server needs a token of 32 characters or more, a root and a folder for its state")
	}
	s := &server{Config: cfg, editor: editor{roots: cfg.Roots}}
	var err error
	if s.processes, err = openProcesses(cfg.StateDir, s.command); err != nil {
		return err
	}
	s.tools = map[string]handler{
		"screenshot": plain(s.screenshot), "screen_size": plain(s.screenSize),
		"mouse_click": plain(s.click), "mouse_move": plain(s.move), "mouse_drag": plain(s.drag), "mouse_scroll": plain(s.scroll),
		"keyboard_type": plain(s.typeText), "keyboard_key": plain(s.press),
		"window_list": plain(s.windows), "window_focus": plain(s.focus),
		"clipboard_get": plain(s.paste), "clipboard_set": plain(s.copyText),
		"bash": plain(s.bash), "text_editor": plain(s.editor.edit),
		"process_start": keyed(s.processes.start), "process_status": plain(s.processes.status), "process_stop": plain(s.processes.stop),
		"video_start": plain(s.startVideo), "video_stop": plain(s.stopVideo),
		"mcp_tools": plain(s.serverTools), "mcp_call": plain(s.serverCall),
	}
	defer s.servers.close()

	var watching sync.WaitGroup
	defer watching.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	watching.Go(func() { s.processes.watch(ctx) })

	web := &http.Server{Handler: s.routes(), ReadHeaderTimeout: time.Minute, BaseContext: func(net.Listener) context.Context { return ctx }}
	context.AfterFunc(ctx, func() { web.Close() })
	if err := web.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

func (s *server) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /health", s.health)
	mux.HandleFunc("GET /tools", listTools)
	mux.HandleFunc("POST /tools/{name}", s.call)
	mux.HandleFunc("GET /events", s.processes.stream)
	noVNC := &url.URL{Scheme: "http", Host: "127.0.0.1:6080"}
	mux.Handle("GET /view/", http.StripPrefix("/view", &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(noVNC) }}))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+s.Token)) != 1 {
			http.Error(w, "this needs the desktop's token", http.StatusUnauthorized)
			return
		}
		mux.ServeHTTP(w, r)
	})
}

func (s *server) health(w http.ResponseWriter, r *http.Request) {
	if _, err := s.screenSize(r.Context(), wire.None{}); err != nil && s.Display != "" {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
	}
}

func listTools(w http.ResponseWriter, _ *http.Request) {
	type listed struct {
		Name        string             `json:"name"`
		Description string             `json:"description"`
		Schema      *jsonschema.Schema `json:"inputSchema"`
	}
	var list []listed
	for _, t := range wire.Tools {
		schema, err := jsonschema.ForType(t.Input, nil)
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		list = append(list, listed{t.Name, t.Description, schema})
	}
	answer(w, list)
}

func (s *server) call(w http.ResponseWriter, r *http.Request) {
	i := slices.IndexFunc(wire.Tools, func(t wire.Tool) bool { return t.Name == r.PathValue("name") })
	if i < 0 {
		http.Error(w, "the guest has no such tool: build its image again", http.StatusNotFound)
		return
	}
	input, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxRequest))
	if err != nil {
		http.Error(w, "a call's arguments are 1 MiB at most", http.StatusRequestEntityTooLarge)
		return
	}
	ctx, cancel := context.WithTimeout(r.Context(), wire.Tools[i].Timeout)
	defer cancel()
	reply, err := s.tools[wire.Tools[i].Name](ctx, call{r.Header.Get(wire.KeyHeader), r.Header.Get(wire.SessionHeader)}, input)
	if err != nil {
		reply = wire.Reply{Text: err.Error(), IsError: true}
	}
	answer(w, reply)
}

func answer[T any](w http.ResponseWriter, value T) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(value) // it fails when the client has gone
}

func plain[In, Out any](f func(context.Context, In) (Out, error)) handler {
	return keyed(func(ctx context.Context, _ call, in In) (Out, error) { return f(ctx, in) })
}

func keyed[In, Out any](f func(context.Context, call, In) (Out, error)) handler {
	return func(ctx context.Context, c call, input []byte) (wire.Reply, error) {
		var in In
		decoder := json.NewDecoder(bytes.NewReader(input))
		decoder.DisallowUnknownFields()
		decoder.UseNumber()
		if err := decoder.Decode(&in); err != nil && !errors.Is(err, io.EOF) {
			return wire.Reply{}, fmt.Errorf("the arguments are wrong: %w", err)
		}
		out, err := f(ctx, c, in)
		if err != nil {
			return wire.Reply{}, err
		}
		return replyOf(out)
	}
}

func replyOf(out any) (wire.Reply, error) {
	switch out := out.(type) {
	case wire.Reply:
		return out, nil
	case string:
		return wire.Reply{Text: out}, nil
	}
	text, err := clip.JSON(out)
	return wire.Reply{Text: text}, err
}

// within checks a number for which 0 means the default.
func within[N int | float64](name string, n, byDefault, most N) (N, error) {
	if n < 0 || n > most {
		return 0, fmt.Errorf("%s is %v, and must be above 0 and at most %v", name, n, most)
	}
	if n == 0 {
		return byDefault, nil
	}
	return n, nil
}

func seconds(n float64) time.Duration { return time.Duration(n * float64(time.Second)) }
