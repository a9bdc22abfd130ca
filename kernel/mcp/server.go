package mcp

import (
	"errors"
	"fmt"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/agenc-go/agenc/core/secret"
)

const (
	defaultListTimeout = 30 * time.Second
	defaultCallTimeout = 45 * time.Second
)

// Server says how to reach an MCP server: by Command, Image or URL.
type Server struct {
	// Name goes into the names of its tools, and is the server's name in a policy.
	Name string `json:"name" validate:"required"`

	Command string   `json:"command"`
	Args    []string `json:"args"`
	// Env is added to the few variables that the process inherits, such as PATH and HOME.
	Env map[string]string `json:"env"`
	Dir string            `json:"dir"`

	// Image runs the server in a container, which another module supplies, such as that of package desktop/docker.
	// Command may then be empty, for the image's own. It inherits nothing, and has Dir, if set, at /workspace.
	Image   string `json:"image"`
	Network bool   `json:"network"` // for that container

	URL     string            `json:"url"`
	Headers map[string]string `json:"headers"`
	// SSE means that URL speaks the older HTTP+SSE transport.
	SSE bool `json:"sse"`

	// These take globs of the server's own names for its tools. Only, unless it
	// is empty, and Except choose which are offered; Allow, which need no approval.
	Only   []string `json:"only"`
	Except []string `json:"except"`
	Allow  []string `json:"allow"`
	// IgnoreHints counts every tool as destructive, whatever the server says of it.
	IgnoreHints bool `json:"ignoreHints"`

	// ListTimeout bounds connecting and listing the tools: 30 s. CallTimeout bounds a call: 45 s.
	ListTimeout time.Duration `json:"listTimeout" validate:"gte=0"`
	CallTimeout time.Duration `json:"callTimeout" validate:"gte=0"`
}

// Validate checks what the tags cannot.
func (s Server) Validate() error {
	var problems []error
	if (s.Command == "" && s.Image == "") == (s.URL == "") {
		problems = append(problems, errors.New("give either the server's command or its url; an image may stand for the command"))
	}
	if u, err := url.Parse(s.URL); s.URL != "" && (err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https") {
		problems = append(problems, errors.New("the url must be like https://example.com/mcp"))
	}
	for _, glob := range slices.Concat(s.Only, s.Except, s.Allow) {
		if _, err := path.Match(glob, ""); err != nil {
			problems = append(problems, fmt.Errorf("%q is not a glob: %w", glob, err))
		}
	}
	return errors.Join(problems...)
}

func (s Server) offers(name string) bool {
	return (len(s.Only) == 0 || matches(s.Only, name)) && !matches(s.Except, name)
}

// hosts returns the hosts that a call reaches, as far as is known.
func (s Server) hosts() []string {
	if u, err := url.Parse(s.URL); err == nil && u.Host != "" {
		return []string{u.Hostname()}
	}
	return nil
}

func matches(globs []string, name string) bool {
	// A tool's name is no path, so * stands for slashes too.
	unslash := strings.NewReplacer("/", "\x00").Replace
	return slices.ContainsFunc(globs, func(glob string) bool {
		ok, _ := path.Match(unslash(glob), unslash(name)) // Validate has checked it
		return ok
	})
}

var credentialName = regexp.MustCompile(`(?i)key|token|secret|passw|credential|authorization|cookie`)

// secrets returns the values whose names say that they are credentials, and the passwords in URLs.
func (s Server) secrets() (found []secret.Value) {
	add := func(name, value string) {
		if credentialName.MatchString(name) {
			found = append(found, secret.Value(value), secret.Value(strings.TrimPrefix(value, "Bearer ")))
		}
	}
	addURL := func(text string) {
		if u, err := url.Parse(text); err == nil && u.Host != "" {
			password, _ := u.User.Password()
			add("password", password)
			for name := range u.Query() {
				add(name, u.Query().Get(name))
			}
		}
	}
	for _, values := range []map[string]string{s.Env, s.Headers} {
		for name, value := range values {
			add(name, value)
			addURL(value)
		}
	}
	addURL(s.URL)
	for _, arg := range s.Args {
		addURL(arg)
	}
	return found
}
