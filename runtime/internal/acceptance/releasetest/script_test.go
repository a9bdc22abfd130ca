//go:build linux

package releasetest

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/core/model"
)

// script is the model. A message names an errand, whose calls it makes one by one.
// Only the name travels, so it survives being quoted for a sub-agent or a background run.
type script struct {
	errands sync.Map
	system  atomic.Pointer[string] // of the latest request
}

type errand struct {
	calls []model.ToolCall
	// answer is by default the errand's name, and the results of its calls.
	answer string
}

func call(tool, format string, args ...any) model.ToolCall {
	return model.ToolCall{Name: tool, Arguments: fmt.Sprintf(format, args...)}
}

// teach returns the message that asks for e.
func (s *script) teach(name string, e errand) string {
	s.errands.Store("errand-"+name, e)
	return "errand-" + name
}

var errandName = regexp.MustCompile(`errand-[\w-]+`)

func (s *script) answer(ctx context.Context, req *model.Request, emit func(model.Delta)) (*model.Response, error) {
	s.system.Store(&req.Messages[0].Text)
	reply := s.reply(req)
	reply.Usage = model.Usage{Input: 100, Output: 10}
	return coretest.Respond(func(*model.Request) coretest.Reply { return reply }).Generate(ctx, req, emit)
}

// reply goes on from the latest call rather than counting them, since a compaction may take the earlier ones away.
func (s *script) reply(req *model.Request) coretest.Reply {
	var results []string
	var latest model.ToolCall
	for _, m := range slices.Backward(req.Messages) {
		name := errandName.FindString(m.Text)
		known, _ := s.errands.Load(name)
		e, isErrand := known.(errand)
		next := 1 + slices.Index(e.calls, latest)
		switch {
		case m.Role == model.Tool:
			results = slices.Insert(results, 0, m.Text)
		case len(m.Calls) > 0:
			latest = cmp.Or(latest, model.ToolCall{Name: m.Calls[0].Name, Arguments: m.Calls[0].Arguments})
		case m.Role == model.Assistant, len(req.Tools) == 0 && e.answer == "":
			return coretest.Say(nothing) // to a turn without an errand, or to a request for a summary
		case m.Role != model.User || !isErrand:
		case next < len(e.calls) && (next > 0 || latest.Name == ""): // a call that is too large is not kept as it was made
			return coretest.Reply{Calls: e.calls[next : next+1]}
		default:
			return coretest.Say(cmp.Or(e.answer, name+": "+strings.Join(results, " | ")))
		}
	}
	return coretest.Say(nothing)
}

const nothing = "Nothing to add."
