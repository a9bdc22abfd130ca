// Package identity says who is acting, and on whose data.
package identity

import (
	"strings"
)

// DefaultTenant owns the sessions of programs that name no tenant.
const DefaultTenant = "default"

// Caller is a person or service that the embedding program has authenticated.
// The zero Caller is anonymous and holds no role.
type Caller struct {
	ID      string   `json:"id,omitempty"`
	Roles   []string `json:"roles,omitempty"`
	Channel string   `json:"channel,omitempty"` // where the caller speaks from, such as "cli"
}

// Scope places an action. Every hook payload and tool call carries one.
type Scope struct {
	Tenant  string `json:"tenant"`
	Project string `json:"project,omitempty"`
	Session string `json:"session,omitempty"`
	Run     string `json:"run,omitempty"`
	Caller  Caller `json:"caller,omitzero"` // who sent the run's message
	// Group means that others besides the caller read the session, so nothing private belongs in it.
	Group bool `json:"group,omitempty"`
	// Parent is the session whose call started this run, and Depth counts such calls from the top.
	Parent string `json:"parent,omitempty"`
	Depth  int    `json:"depth,omitempty"`
	Root   string `json:"root,omitempty"` // the session at the top, if there is a Parent
	// Workdir is the run's own working folder, if it has one.
	Workdir string `json:"workdir,omitempty"`
}

// SingleCall stands in the name of a session that is made for one call,
// as an MCP client's is. What stands before it names whoever makes the calls.
const SingleCall = "~single-call~"

// Lasting returns the scope in which a tool keeps what later calls must find.
// It is s itself, unless the session is that of a [SingleCall].
func (s Scope) Lasting() Scope {
	s.Session, _, _ = strings.Cut(s.Session, SingleCall)
	return s
}
