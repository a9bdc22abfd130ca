// Package handles keeps track of work that outlives the call which started it.
//
// A handle belongs to a session and is kept in the Store, so it survives a
// restart. One set of tools (handle_status, handle_logs, handle_resume and
// handle_stop) serves every family of work, and each family adds the tool that starts it:
//
//	builder.Use(handles.New(process.Family(bash, logDir), research.Family()))
//
// A family of your own is a [Family] whose Open calls [Keep].
package handles

import (
	"context"
	"slices"
	"time"

	"github.com/agenc-go/agenc/core/identity"
)

// State is where a handle is in its life.
type State string

// The states of a live handle.
const (
	Starting State = "starting"
	Pending  State = "pending"
	Running  State = "running"
	Blocked  State = "blocked"
)

// The states of a handle that has ended. They are final.
const (
	Exited    State = "exited"
	Stopped   State = "stopped"
	Completed State = "completed"
	Failed    State = "failed"
	Cancelled State = "cancelled"
)

// Live reports whether the work has yet to end.
func (s State) Live() bool { return slices.Contains([]State{Starting, Pending, Running, Blocked}, s) }

// Header is what every handle has. A family changes only State and Reason.
type Header struct {
	ID      string    `json:"id"` // unique in the agent, and safe in a path or URL
	Family  string    `json:"family"`
	Label   string    `json:"label,omitempty"`
	State   State     `json:"state"`
	Reason  string    `json:"reason,omitempty"` // why it is in that state
	Created time.Time `json:"created"`
	Ended   time.Time `json:"ended,omitzero"`
}

// Handle is one piece of work. Data is its family's own, and is stored as JSON.
type Handle[D any] struct {
	Header
	Owner identity.Scope
	Data  D

	save func(context.Context) error
}

// Save stores the handle at once, ahead of a step that a crash must not hide.
// Otherwise it is stored when the function that was given it returns.
func (h *Handle[D]) Save(ctx context.Context) error { return h.save(ctx) }

// Status is what the model is told of a handle.
type Status struct {
	Header
	Detail any    `json:"detail,omitempty"` // from [Kind.Describe]
	Logs   string `json:"logs,omitempty"`
}

// Request is the arguments that every starting tool has. Embed it in the tool's input.
type Request struct {
	Label          string `json:"label,omitempty" jsonschema:"optional name, which other tools accept in place of the id"`
	IdempotencyKey string `json:"idempotencyKey,omitempty" jsonschema:"optional; the same key returns the same handle and starts nothing"`
}

// Kind is how the work of one family behaves. Only Name is required.
//
// No two of its functions run for one handle at once. Each may be called again
// after a crash, and with Data as an interrupted launch left it.
type Kind[D any] struct {
	Name string // such as "browser_session"
	// Local work is on one machine. Other replicas see it, but cannot act on it.
	Local bool
	// Poll is the time between two refreshes while a call waits. The default is 250 ms.
	Poll time.Duration
	// Watched handles are also refreshed about once a second outside any call, so that their end is noticed.
	Watched bool

	// Refresh brings a live handle up to date with its work.
	Refresh func(ctx context.Context, h *Handle[D]) error
	// Resume takes up a live handle again, as after a restart. Refresh follows it.
	Resume func(ctx context.Context, h *Handle[D]) error
	// Stop ends the work of a live handle. One that it leaves live becomes [Stopped].
	Stop func(ctx context.Context, h *Handle[D]) error
	// Remove deletes what an ended handle has left, as the handle itself is deleted.
	Remove func(ctx context.Context, h *Handle[D]) error
	// Logs returns the last bytes of the work's output.
	Logs func(ctx context.Context, h *Handle[D], bytes int) (string, error)
	// Describe returns a struct of what the model may know about Data.
	Describe func(h *Handle[D]) any
}
