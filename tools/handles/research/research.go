// Package research is a family of handles: notebooks in which an agent keeps
// the sources and findings of an inquiry that outlasts its context window.
//
//	builder.Use(handles.New(research.Family()))
package research

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/agenc-go/agenc/core/tool"
	"github.com/agenc-go/agenc/tools/handles"
	"github.com/agenc-go/agenc/tools/internal/excerpt"
)

const (
	name         = "research"
	maxSources   = 32
	maxArtifacts = 48
	maxText      = 20_000 // bytes of an artifact, so that one fits in a result
	maxLine      = 2_000  // bytes of any other field
)

var artifactKinds = []string{"source", "note", "report", "citation", "file"}

// Family offers research_start, research_update and research_artifact. They write only to the Store, and need no approval.
func Family() handles.Family { return family{} }

type family struct{}

type notebook struct {
	Question  string     `json:"question"`
	Progress  string     `json:"progress,omitempty"`
	Sources   []string   `json:"sources,omitempty"`
	Artifacts []artifact `json:"artifacts,omitempty"`
	LastCall  string     `json:"last_call,omitempty"`
}

type artifact struct {
	Kind  string `json:"kind" jsonschema:"source, note, report, citation or file"`
	Title string `json:"title" jsonschema:"replaces an artifact with the same title"`
	Text  string `json:"text,omitempty"`
}

type handle = handles.Handle[notebook]

type desk struct{ book *handles.Book[notebook] }

func (family) Open(_ context.Context, k *handles.Keeper) ([]tool.Tool, error) {
	d := desk{handles.Keep(k, handles.Kind[notebook]{Name: name, Resume: become(handles.Running), Stop: become(handles.Cancelled), Describe: outline})}
	return []tool.Tool{
		handles.NewTool(name, "research_start", "Open a lasting notebook for a long inquiry.", d.start).Class(tool.Reversible).Idempotent(),
		handles.NewTool(name, "research_update", "Add to a research notebook, or block or complete it.", d.update).Class(tool.Reversible).Idempotent(),
		handles.NewTool(name, "research_artifact", "Read an artifact of a research notebook.", d.read).ReadOnly(),
	}, nil
}

func become(state handles.State) func(context.Context, *handle) error {
	return func(_ context.Context, h *handle) error {
		h.State, h.Reason = state, ""
		return nil
	}
}

// outline leaves out the artifacts' text.
func outline(h *handle) any {
	n := h.Data
	n.LastCall, n.Artifacts = "", slices.Clone(n.Artifacts)
	for i := range n.Artifacts {
		n.Artifacts[i].Text = ""
	}
	return n
}

type startInput struct {
	Question string `json:"question" jsonschema:"what is to be found out"`
	handles.Request
}

func (d desk) start(ctx context.Context, in startInput) (handles.Status, error) {
	if strings.TrimSpace(in.Question) == "" || len(in.Question) > maxLine {
		return handles.Status{}, handles.Errorf(handles.Invalid, "give a question of at most %d bytes", maxLine)
	}
	return d.book.Start(ctx, in.Request, notebook{Question: in.Question}, become(handles.Running))
}

type updateInput struct {
	ID        string        `json:"id" jsonschema:"the notebook's id or label"`
	Progress  string        `json:"progress,omitempty" jsonschema:"where the inquiry stands"`
	Sources   []string      `json:"sources,omitempty" jsonschema:"URLs or paths to add"`
	Artifacts []artifact    `json:"artifacts,omitempty"`
	State     handles.State `json:"state,omitempty" jsonschema:"running, blocked, completed or failed"`
	Reason    string        `json:"reason,omitempty" jsonschema:"why it is blocked or has failed"`
}

func (d desk) update(ctx context.Context, in updateInput) (handles.Status, error) {
	if err := in.validate(); err != nil {
		return handles.Status{}, err
	}
	key := tool.CallFrom(ctx).Key
	if h, err := d.book.Get(ctx, in.ID); err == nil && key != "" && h.Data.LastCall == key {
		return handles.Status{Header: h.Header, Detail: outline(h)}, nil // it ran before a crash, and may have ended the notebook
	}
	return d.book.Update(ctx, in.ID, func(_ context.Context, h *handle) error {
		n := h.Data.with(in)
		if len(n.Sources) > maxSources || len(n.Artifacts) > maxArtifacts {
			return handles.Errorf(handles.Full, "a notebook holds %d sources and %d artifacts, so nothing was added: merge some under one title", maxSources, maxArtifacts)
		}
		if n.LastCall = key; in.State != "" {
			h.State, h.Reason = in.State, in.Reason
		}
		h.Data = n
		return nil
	})
}

func (in updateInput) validate() error {
	if !slices.Contains([]handles.State{"", handles.Running, handles.Blocked, handles.Completed, handles.Failed}, in.State) {
		return handles.Errorf(handles.Invalid, "the state must be running, blocked, completed or failed")
	}
	lines := append([]string{in.Progress, in.Reason}, in.Sources...)
	for _, a := range in.Artifacts {
		switch lines = append(lines, a.Title); {
		case !slices.Contains(artifactKinds, a.Kind):
			return handles.Errorf(handles.Invalid, "an artifact's kind must be one of %s", strings.Join(artifactKinds, ", "))
		case strings.TrimSpace(a.Title) == "" || len(a.Text) > maxText:
			return handles.Errorf(handles.Invalid, "an artifact needs a title, and at most %d bytes of text", maxText)
		}
	}
	if i := slices.IndexFunc(lines, func(line string) bool { return len(line) > maxLine }); i >= 0 {
		return handles.Errorf(handles.Invalid, "%q has more than %d bytes: put long text in an artifact", excerpt.Clip(lines[i], 40), maxLine)
	}
	return nil
}

func (n notebook) with(in updateInput) notebook {
	n.Progress, n.Sources, n.Artifacts = cmp.Or(in.Progress, n.Progress), slices.Clone(n.Sources), slices.Clone(n.Artifacts)
	for _, source := range in.Sources {
		if !slices.Contains(n.Sources, source) {
			n.Sources = append(n.Sources, source)
		}
	}
	for _, a := range in.Artifacts {
		if i := n.index(a.Title); i >= 0 {
			n.Artifacts[i] = a
		} else {
			n.Artifacts = append(n.Artifacts, a)
		}
	}
	return n
}

func (n notebook) index(title string) int {
	return slices.IndexFunc(n.Artifacts, func(a artifact) bool { return a.Title == title })
}

type readInput struct {
	ID    string `json:"id" jsonschema:"the notebook's id or label"`
	Title string `json:"title"`
}

func (d desk) read(ctx context.Context, in readInput) (artifact, error) {
	h, err := d.book.Get(ctx, in.ID)
	if err != nil {
		return artifact{}, err
	}
	i := h.Data.index(in.Title)
	if i < 0 {
		return artifact{}, handles.Errorf(handles.NotFound, "there is no artifact %.80q: handle_status lists the titles", in.Title)
	}
	return h.Data.Artifacts[i], nil
}
