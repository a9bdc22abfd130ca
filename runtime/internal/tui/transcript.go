package tui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/core/run"
)

// transcript is what a session's events add up to.
type transcript struct {
	entries []*entry
	runs    []*openRun // the one at work, and then those that wait
	ended   map[string]bool

	live     *entry // the reply that is being written
	written  strings.Builder
	thinking bool
	calls    map[string]*entry // that have started, by key
	progress string            // the latest of a sub-agent of those calls

	by    model.Name
	usage model.Usage
	cost  model.MicroUSD
}

type openRun struct {
	id       string
	message  string // until its turn comes, and it joins the entries
	accepted bool   // its event has come
}

func newTranscript(first block) *transcript {
	return &transcript{entries: []*entry{{block: first}}, ended: map[string]bool{}, calls: map[string]*entry{}}
}

func (t *transcript) busy() bool { return len(t.runs) > 0 }

func (t *transcript) add(b block) *entry {
	e := &entry{block: b}
	t.entries = append(t.entries, e)
	return e
}

// open notes a run, of which its receipt and its events tell in either order.
func (t *transcript) open(id string) *openRun {
	if i := slices.IndexFunc(t.runs, func(r *openRun) bool { return r.id == id }); i >= 0 {
		return t.runs[i]
	}
	r := &openRun{id: id}
	if !t.ended[id] {
		t.runs = append(t.runs, r)
	}
	return r
}

// expect shows a message by its receipt, for its event comes only after the reply that is being written.
func (t *transcript) expect(id, message string) {
	if r := t.open(id); !r.accepted {
		r.message = message
	}
}

func (t *transcript) begin(r *openRun) {
	if r.accepted && r.message != "" {
		t.add(prompt{text: r.message})
		r.message = ""
	}
}

// said returns the words of an accepted message.
func said(e run.Event) string {
	if e.Message == nil {
		return ""
	}
	return e.Message.Text
}

func (t *transcript) apply(e run.Event) {
	t.usage, t.cost, t.thinking = t.usage.Plus(e.Usage), t.cost+e.Cost, e.Kind == run.Reasoning
	switch e.Kind {
	case run.Accepted:
		r := t.open(e.Run)
		r.message, r.accepted = said(e), true
	case run.Said:
		if e.Message.Role == model.User {
			t.add(prompt{text: e.Message.Text})
		} else {
			t.add(answer(e.Message.Text))
		}
	case run.Text:
		t.written.WriteString(e.Text)
		t.write(t.written.String())
	case run.Reset:
		t.finish("")
	case run.Replied:
		t.by = cmp.Or(e.By, t.by)
		t.finish(e.Message.Text)
	case run.ToolStarted, run.ToolFinished:
		t.call(e)
	case run.Progressed:
		t.progress = e.Text
	case run.Compacted:
		t.add(notice{text: fmt.Sprintf("Older messages were summarised, from %s tokens to %s.", short(int64(e.Before.Total())), short(int64(e.After.Total())))})
	case run.HandedOff:
		t.add(notice{text: "Handed over to " + cmp.Or(e.Text, "the agent") + "."})
	case run.Cleared:
		t.add(notice{text: "The conversation begins anew: the model no longer sees what is above."})
	case run.Ended:
		t.end(e)
	}
	if t.busy() {
		t.begin(t.runs[0])
	}
}

func (t *transcript) write(text string) {
	if t.live == nil {
		t.live = t.add(nil)
	}
	*t.live = entry{block: answer(text)}
}

// finish replaces the pieces of a reply.
func (t *transcript) finish(text string) {
	if t.live != nil || text != "" {
		t.write(text)
	}
	t.live = nil
	t.written.Reset()
}

func (t *transcript) call(e run.Event) {
	t.progress = ""
	shown := t.calls[e.Call.Key]
	if shown == nil {
		shown = t.add(nil)
	}
	*shown = entry{block: call{*e.Call, e.Kind == run.ToolFinished}}
	if t.calls[e.Call.Key] = shown; e.Kind == run.ToolFinished {
		delete(t.calls, e.Call.Key)
	}
}

func (t *transcript) end(e run.Event) {
	r := t.open(e.Run)
	if t.busy() && r == t.runs[0] {
		t.finish(t.written.String())
		clear(t.calls)
	}
	t.begin(r)
	t.runs, t.ended[e.Run] = slices.DeleteFunc(t.runs, func(open *openRun) bool { return open == r }), true
	switch e.Stop {
	case run.Completed:
	case run.Cancelled:
		t.add(notice{text: "Interrupted."})
	default:
		t.add(notice{fmt.Sprintf("Stopped (%s): %s", e.Stop, e.Text), true})
	}
}

// activity says what the run at work is doing.
func (t *transcript) activity() string {
	switch {
	case len(t.calls) > 0 && t.progress != "":
		return t.progress
	case len(t.calls) > 0:
		return "Running " + count(len(t.calls), "tool")
	case t.thinking:
		return "Thinking"
	case t.live != nil:
		return "Writing"
	}
	return "Working"
}
