package research_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/agenc-go/agenc/core/store/memstore"
	"github.com/agenc-go/agenc/tools/handles"
	"github.com/agenc-go/agenc/tools/handles/research"
	"github.com/agenc-go/agenc/tools/internal/tooltest"
)

type args = tooltest.Args

func note(title, text string) args { return args{"kind": "note", "title": title, "text": text} }

func TestANotebookOutlivesARestart(t *testing.T) {
	db := memstore.New()
	a := tooltest.Boot(t, db, handles.New(research.Family()))
	a.Text("research_start", args{"question": "Why is the sky blue?", "label": "sky"})
	a.Text("research_update", args{"id": "sky", "sources": []string{"a", "a"}, "artifacts": []args{note("Rayleigh", "draft")}, "progress": "half"})
	assert.Contains(t, a.Text("research_update", args{"id": "sky", "state": "blocked", "reason": "paywall"}), `"state":"blocked","reason":"paywall"`)
	a.Close()

	a = tooltest.Boot(t, db, handles.New(research.Family()))
	resumed := a.Text("handle_resume", args{"id": "sky"})
	assert.Contains(t, resumed, `"state":"running","created"`)
	assert.Contains(t, resumed, `"detail":{"question":"Why is the sky blue?","progress":"half","sources":["a"],"artifacts":[{"kind":"note","title":"Rayleigh"}]}`)

	last := args{"id": "sky", "state": "completed", "artifacts": []args{note("Rayleigh", "λ⁻⁴")}}
	a.Call.Key = "repeated after a crash"
	assert.Equal(t, a.Text("research_update", last), a.Text("research_update", last))
	a.Call.Key = ""
	a.Refuses("research_update", last, `"code":"ended"`)
	assert.Contains(t, a.Text("handle_stop", args{"id": "sky"}), `"state":"completed"`)
	assert.JSONEq(t, `{"kind":"note","title":"Rayleigh","text":"λ⁻⁴"}`, a.Text("research_artifact", args{"id": "sky", "title": "Rayleigh"}))
}

func TestAnUpdateThatDoesNotFitChangesNothing(t *testing.T) {
	a := tooltest.Boot(t, memstore.New(), handles.New(research.Family()))
	before := a.Text("research_start", args{"question": "?", "label": "n"})
	var notes []args
	for i := range 49 {
		notes = append(notes, note(strconv.Itoa(i), ""))
	}
	a.Refuses("research_update", args{"id": "n", "progress": "x", "artifacts": notes}, "48 artifacts")
	a.Refuses("research_update", args{"id": "n", "artifacts": []args{{"kind": "poem", "title": "t"}}}, "source, note, report")
	a.Refuses("research_update", args{"id": "n", "artifacts": []args{note("t", strings.Repeat("x", 20_001))}}, "at most 20000 bytes")
	a.Refuses("research_update", args{"id": "n", "state": "done"}, "the state must be")
	a.Refuses("research_artifact", args{"id": "n", "title": "t"}, "no artifact")
	a.Refuses("research_start", args{"question": " "}, "give a question")
	assert.Equal(t, before, a.Text("handle_status", args{"id": "n"}))
	assert.Contains(t, a.Text("handle_stop", args{"id": "n"}), `"state":"cancelled"`)
}
