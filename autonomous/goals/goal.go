package goals

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/run"
)

const longestGoal = 4000

// Errors of [Queue.Add].
var (
	ErrFull   = errors.New("the queue of goals is full")
	ErrRepeat = errors.New("it repeats a recent goal")
)

// Goal is something to be reached in one unattended run.
type Goal struct {
	Text     string   `json:"text"`
	Priority Priority `json:"priority"` // Medium if empty
	// Tools, unless nil, are the only ones that it may use.
	Tools []string `json:"tools,omitzero"`
	// Desktop goals are reached by looking at a screen and acting on it, with the desktop's tools alone.
	Desktop bool `json:"desktop,omitempty"`
	// Scope is whom it is for, and as whom it acts. Only its Tenant, Project and Caller are kept.
	Scope identity.Scope `json:"scope"`

	// The rest is the queue's to set.
	ID       string    `json:"id"`
	State    State     `json:"state"`
	Attempts int       `json:"attempts"`          // that were begun
	Outcome  string    `json:"outcome,omitempty"` // what the last of them came to, or waits for
	Earlier  string    `json:"earlier,omitempty"` // what the one before came to
	Added    time.Time `json:"added"`
	Ended    time.Time `json:"ended,omitzero"`
}

// Priority orders the goals. Equals go by age.
type Priority string

// The priorities, highest first.
const (
	Critical Priority = "critical"
	High     Priority = "high"
	Medium   Priority = "medium"
	Low      Priority = "low"
)

// rank is negative for what is no priority.
func (p Priority) rank() int { return slices.Index([]Priority{Critical, High, Medium, Low}, p) }

// State is how far a goal has come.
type State string

// The states.
const (
	Pending   State = "pending"
	Executing State = "executing"
	Completed State = "completed"
	Failed    State = "failed"
	Cancelled State = "cancelled"
)

func (g *Goal) live() bool { return g.State == Pending || g.State == Executing }

func (g *Goal) end(as State, outcome string) { g.State, g.Outcome, g.Ended = as, outcome, time.Now() }

// Session returns that of the goal's latest attempt.
func (g *Goal) Session() run.Session {
	session := run.Session{Tenant: g.Scope.Tenant, Name: fmt.Sprintf("goal:%s:%d", g.ID, g.Attempts)}
	if g.Desktop {
		session.Name = onDesktopOf(g.Scope.Caller) + session.Name
	}
	return session
}

// onDesktopOf begins the names of the sessions that share a caller's desktop.
func onDesktopOf(caller identity.Caller) string {
	return "goals:desktop:" + caller.ID + identity.SingleCall
}

// board is a tenant's goals: the live ones in their order, and then the past ones, newest first.
type board []Goal

func (b board) find(id string) *Goal {
	if i := slices.IndexFunc(b, func(g Goal) bool { return g.ID == id }); i >= 0 {
		return &b[i]
	}
	return nil
}

func (b board) live() board {
	return slices.DeleteFunc(slices.Clone(b), func(g Goal) bool { return !g.live() })
}

// tidy puts b in order, and drops the past goals beyond most.
func (b board) tidy(most int) board {
	live, past := b.live(), slices.DeleteFunc(b, func(g Goal) bool { return g.live() })
	slices.SortStableFunc(live, func(a, b Goal) int { return cmp.Compare(a.Priority.rank(), b.Priority.rank()) })
	slices.SortStableFunc(past, func(a, b Goal) int { return b.Ended.Compare(a.Ended) })
	return append(live, past[:min(len(past), most)]...)
}

// admits returns why g cannot be added, if it cannot.
func (b board) admits(g Goal, cfg Config) error {
	gist := func(g Goal) string { return strings.ToLower(strings.Join(strings.Fields(g.Text), " ")) }
	for _, other := range b {
		recent := other.live() || other.State != Cancelled && time.Since(other.Added) < cfg.RepeatWindow
		if recent && other.Scope.Caller.ID == g.Scope.Caller.ID && gist(other) == gist(g) {
			return fmt.Errorf("%w, %s", ErrRepeat, other.ID)
		}
	}
	if len(b.live()) >= cfg.Live {
		return fmt.Errorf("%w, with %d: wait, or cancel one", ErrFull, cfg.Live)
	}
	return nil
}
