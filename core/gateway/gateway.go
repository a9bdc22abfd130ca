// Package gateway is how modules reach the agent's HTTP and WebSocket clients.
//
// They add to its slots whether or not the agent has a gateway. The gateway
// authenticates, bounds input and checks each Role before a handler is called.
package gateway

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"time"

	"github.com/agenc-go/agenc/core/hook"
	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/module"
)

// What modules may add.
var (
	Webhooks = module.NewSlot("webhooks", func(w Webhook) string { return w.Method + " " + parameter.ReplaceAllString(w.Path, "/:") })
	Routes   = module.NewSlot("routes", func(r Route) string { return r.Pattern })
	Frames   = module.NewSlot("socket frames", func(h FrameHandler) string { return h.Type })
	Panels   = module.NewSlot("console panels", func(p Panel) string { return p.Name })
)

// Observers of these are given the address on which the gateway listens, or "" if it is only a handler.
var (
	Started  = hook.New[string]("gateway:startup")
	Stopping = hook.New[string]("gateway:shutdown")
)

// ErrForbidden is wrapped when a login may not do what it asks.
var ErrForbidden = errors.New("forbidden")

// Login is who a client is.
type Login struct {
	Tenant string          `json:"tenant"`
	Caller identity.Caller `json:"caller"`
	// Projects are those under which it may file runs.
	Projects []string `json:"projects,omitempty"`
	// Local means that it proved nothing, and is let in for being on this machine.
	Local   bool      `json:"local,omitempty"`
	Expires time.Time `json:"expires,omitzero"` // when its streams and sockets are closed; zero means never
}

// Allows reports whether l may use what asks for role: any login if that is empty, and otherwise by [identity.Operates].
func (l Login) Allows(role string) bool {
	return role == "" || identity.Operates(l.Tenant, l.Caller, role)
}

// Owns reports whether what belongs to owner, in l's tenant, is l's.
func (l Login) Owns(owner string) bool { return owner != "" && owner == l.Caller.ID }

// Guest returns a Local login as the holder of an owner's token, which tells it from this machine's other clients.
func (l Login) Guest(token string) Login {
	l.Caller.ID = fmt.Sprintf("guest:%x", sha256.Sum256([]byte(token)))
	return l
}

// CheckProject refuses a project that l is not granted. An admin is granted all.
func (l Login) CheckProject(name string) error {
	if name == "" || slices.Contains(l.Projects, name) || l.Caller.Holds(identity.RoleAdmin) {
		return nil
	}
	return fmt.Errorf("%w: the login is not granted the project %q", ErrForbidden, name)
}

// Route speaks another protocol beside the gateway's own routes, which it cannot replace.
type Route struct {
	Pattern string // as for an [http.ServeMux]
	Public  bool   // it takes no login, and Handle gets the zero Login
	Handle  func(w http.ResponseWriter, r *http.Request, by Login)
}

// Webhook takes requests from another service, which has no login: the handler must check their signature.
type Webhook struct {
	Method string
	// Path follows "/webhooks". It begins with its owner's name and may have parameters, as in "/jobs/:id", for [http.Request.PathValue].
	Path string
	// Handle gets the body whole, and r.Body still reads it. An error that wraps
	// a JSON syntax or type error is a 400, and any other a 500 without details.
	Handle func(ctx context.Context, w http.ResponseWriter, r *http.Request, body []byte) error
}

var parameter = regexp.MustCompile(`/:[^/]+`)

// Pattern returns w's route for an [http.ServeMux].
func (w Webhook) Pattern() string {
	return w.Method + " /webhooks" + parameter.ReplaceAllStringFunc(w.Path, func(p string) string { return "/{" + p[2:] + "}" })
}
