// Package tape records what an agent's models and tools answer, and serves it
// back to the real engine, offline. In a test, use package evaltest.
//
// Calls still pass the gate on replay, but no tool runs and no model is asked.
//
// Give an agent a tape from [Record], by Use and [Tape.Model], and save
// [Tape.Trace] afterwards. Do the same with one from [Replay], and ask [Tape.Err]
// where the run departed from it.
package tape

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/core/module"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/core/secret"
	"github.com/agenc-go/agenc/core/tool"
	"github.com/agenc-go/agenc/eval/trajectory"
)

// ErrDiverged is wrapped when a run departs from the tape.
var ErrDiverged = errors.New("the run departs from the recording")

// Tape is a module, which several agents may share. Give each its model through [Tape.Model].
type Tape struct {
	recording, standingIn bool

	mu       sync.Mutex
	trace    trajectory.Trace
	requests [][]string // in full, for each event that has one
	used     []bool
	replied  int // the index of the reply that was served last
	models   int // wrapped so far
	masks    []*regexp.Regexp
	live     []string
	nested   map[string]bool // the sessions that have asked a model
	secrets  []*secret.Set
	engine   func() (run.Engine, error) // of the last agent to join
	err      error                      // the first divergence
}

// Record returns an empty tape.
func Record() *Tape { return &Tape{recording: true, nested: map[string]bool{}} }

// Replay returns a tape that serves t, which was recorded or exported.
func Replay(t *trajectory.Trace) *Tape {
	tape := &Tape{trace: *t, used: make([]bool, len(t.Events)), nested: map[string]bool{}}
	var last []string
	for _, e := range t.Events {
		var lines []string
		if r := e.Payload.Request; r != nil {
			lines = slices.Concat(last[:max(min(r.Keep, len(last)), 0)], r.Add)
			last = lines
		}
		tape.requests = append(tape.requests, lines)
	}
	return tape
}

// Recording reports whether the real models and tools are used.
func (t *Tape) Recording() bool { return t.recording }

// Mask leaves what matches out of the comparison of prompts, for text that differs from run to run, such as a date.
func (t *Tape) Mask(pattern *regexp.Regexp) *Tape {
	t.masks = append(t.masks, pattern)
	return t
}

// Live has the named tools really run on replay, so that they are under test too.
func (t *Tape) Live(tools ...string) *Tape {
	t.live = append(t.live, tools...)
	return t
}

// Manifest implements [module.Module].
func (t *Tape) Manifest() module.Manifest {
	return module.Manifest{Name: "tape", OnFailure: module.Abort, Guards: []string{tool.Running.Name()}, Uses: []module.Key{run.Token}}
}

// Register implements [module.Module].
func (t *Tape) Register(_ context.Context, host module.Host) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.secrets, t.engine = append(t.secrets, host.Secrets()), func() (run.Engine, error) { return run.Token.Resolve(host) }
	return host.On(
		tool.Running.Rewrite("tape", t.intercept).At(1000), // last, so that it has what would really run
		model.Before.Observe("tape", func(_ context.Context, p model.Planned) error {
			t.mu.Lock()
			defer t.mu.Unlock()
			t.nested[p.Session] = true
			return nil
		}),
	)
}

// The methods from here to Err need t.mu.

func (t *Tape) redact(text string) string {
	for _, set := range t.secrets {
		text = set.Redact(text)
	}
	return text
}

func (t *Tape) mask(text string) string {
	for _, pattern := range t.masks {
		text = pattern.ReplaceAllLiteralString(text, "[masked]")
	}
	return string([]rune(t.redact(text))) // as its file will have it: JSON replaces each byte that is not UTF-8
}

func (t *Tape) add(kind trajectory.Type, p trajectory.Payload, request []string) {
	p.Redact(t.redact)
	t.trace.Add(trajectory.Event{Type: kind, Payload: p})
	t.requests, t.used = append(t.requests, request), append(t.used, true)
}

// unused lists the events of a type that have not been served.
func (t *Tape) unused(kind trajectory.Type) (indexes []int) {
	for i, e := range t.trace.Events {
		if e.Type == kind && !t.used[i] {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

func (t *Tape) diverge(format string, args ...any) error {
	t.err = cmp.Or(t.err, fmt.Errorf("%w%s", ErrDiverged, fmt.Sprintf(format, args...)))
	return t.err
}

// Err returns the first divergence, or else says what is left on the tape. Call it when the runs are over.
func (t *Tape) Err() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	left := t.unused(trajectory.Reply)
	left = append(left, slices.DeleteFunc(t.unused(trajectory.Result), func(i int) bool {
		p := t.trace.Events[i].Payload
		return p.Refused || steers(p.Tool) || slices.Contains(t.live, p.Tool)
	})...)
	if t.err != nil || len(left) == 0 {
		return t.err
	}
	e := t.trace.Events[slices.Min(left)]
	return fmt.Errorf("%w: it stopped before event %d (%s): %.200q", ErrDiverged, e.Seq, strings.TrimSpace(string(e.Type)+" "+e.Payload.Tool), e.Payload.Text)
}

// Trace returns what has been recorded. After a replay it has the prompts that an export lacked.
func (t *Tape) Trace() *trajectory.Trace {
	t.mu.Lock()
	defer t.mu.Unlock()
	out := trajectory.Trace{Header: t.trace.Header, Events: slices.Clone(t.trace.Events)}
	var last []string
	for i, lines := range t.requests {
		if lines != nil {
			keep := commonPrefix(last, lines)
			out.Events[i].Payload.Request, last = &trajectory.Request{Keep: keep, Add: lines[keep:]}, lines
		}
	}
	return &out
}
