package tape

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/eval/internal/canon"
	"github.com/agenc-go/agenc/eval/trajectory"
)

const maxDiffLines = 60

// render spells a request for people to read and for a diff to compare. Ids of calls are left out, since they are random.
func (t *Tape) render(req *model.Request) (lines []string) {
	for _, def := range req.Tools {
		lines = t.section(lines, "tool "+def.Name, def.Description+"\n"+canon.Text(string(def.Schema), "  "))
	}
	if options, _ := canon.Marshal(req.Options, "  "); req.Options != (model.Options{}) { // its schema has been checked
		lines = t.section(lines, "options", strings.TrimSpace(string(options)))
	}
	for _, m := range req.Messages {
		lines = t.message(lines, m)
	}
	return lines
}

func (t *Tape) section(lines []string, title, body string) []string {
	lines = append(lines, title+":")
	for line := range strings.Lines(t.mask(body)) {
		lines = append(lines, "  "+strings.TrimRight(line, "\r\n"))
	}
	return lines
}

func (t *Tape) message(lines []string, m *model.Message) []string {
	title := string(m.Role)
	if m.Role == model.Tool {
		if title = "result of " + m.ToolName; m.IsError {
			title = "error of " + m.ToolName
		}
	}
	lines = t.section(lines, title, m.Text)
	for _, file := range m.Files {
		lines = append(lines, fmt.Sprintf("  [file %s %.16s]", file.MediaType, canon.Sum([]byte(t.redact(string(file.Data))))))
	}
	for _, call := range m.Calls {
		lines = append(lines, "  [calls "+call.Name+" "+t.mask(canon.Text(call.Arguments, ""))+"]")
	}
	return lines
}

// news renders what people and tools have said since the model's last reply.
func (t *Tape) news(req *model.Request) []string {
	var said []*model.Message
	for _, m := range req.Messages {
		if m.Role == model.Assistant {
			said = nil
		} else if m.Role != model.System && m.Source == "" {
			said = append(said, m)
		}
	}
	return t.sorted(said)
}

// newsBefore is news for the reply at an index of an exported trace.
func (t *Tape) newsBefore(index int) []string {
	var said []*model.Message
	for _, e := range slices.Backward(t.trace.Events[:index]) {
		switch p := e.Payload; {
		case e.Run != t.trace.Events[index].Run:
		case e.Type == trajectory.Reply:
			return t.sorted(said)
		case e.Type == trajectory.Message:
			said = append(said, &model.Message{Role: model.User, Text: p.Text, Files: p.Files})
		case e.Type == trajectory.Result:
			said = append(said, &model.Message{Role: model.Tool, Text: p.Text, Files: p.Files, ToolName: p.Tool, IsError: p.Failed})
		}
	}
	return t.sorted(said)
}

// sorted renders messages in an order that does not depend on which call ended first.
func (t *Tape) sorted(said []*model.Message) (lines []string) {
	slices.SortFunc(said, func(a, b *model.Message) int {
		return cmp.Or(cmp.Compare(a.ToolName, b.ToolName), cmp.Compare(a.Text, b.Text))
	})
	for _, m := range said {
		lines = t.message(lines, m)
	}
	return lines
}

func commonPrefix(a, b []string) (n int) {
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return n
}

// likeness is 0 for equal requests, and the lower the more lines lie between their first difference and their last.
func likeness(recorded, now []string) int {
	if recorded == nil {
		return -1 << 30
	}
	head, tail := commonPrefix(recorded, now), 0
	for head+tail < min(len(recorded), len(now)) && recorded[len(recorded)-1-tail] == now[len(now)-1-tail] {
		tail++
	}
	return 2*(head+tail) - len(recorded) - len(now)
}

// diff is unified, under the title of the section in which it begins.
func diff(recorded, now []string) string {
	text := udiff.Unified("recorded", "now", strings.Join(recorded, "\n")+"\n", strings.Join(now, "\n")+"\n")
	lines := strings.Split(strings.TrimSpace(text), "\n")
	if len(lines) > maxDiffLines {
		lines = append(lines[:maxDiffLines], fmt.Sprintf("[%d more lines]", len(lines)-maxDiffLines))
	}
	for _, line := range slices.Backward(now[:min(commonPrefix(recorded, now)+1, len(now))]) {
		if !strings.HasPrefix(line, " ") && len(lines) > 2 {
			lines[2] += " " + line
			break
		}
	}
	return strings.Join(lines, "\n")
}
