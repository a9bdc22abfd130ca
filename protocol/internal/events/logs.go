package events

import (
	"encoding/base64"
	"iter"
	"strconv"
	"strings"

	"github.com/agenc-go/agenc/protocol/program"
)

// place is an event's among the program's in a transaction, and that of the outermost instruction that led to it.
type place struct{ index, instruction int }

// placed yields nil for an event that is unknown or malformed.
func placed(d program.Deployment, logs []string) iter.Seq2[place, program.Event] {
	return func(yield func(place, program.Event) bool) {
		ours, at := d.ID().String(), place{instruction: -1}
		var stack []string
		for _, line := range logs {
			rest, ok := strings.CutPrefix(line, "Program ")
			subject, rest, _ := strings.Cut(rest, " ")
			switch {
			case line == "Log truncated": // lines are missing from here on, so the stack cannot be known
				return
			case !ok:
			case subject == "data:" && len(stack) > 0 && stack[len(stack)-1] == ours:
				if !yield(at, decode(rest)) {
					return
				}
				at.index++
			case strings.HasSuffix(subject, ":"): // a program's own words, whatever they look like
			case rest == "invoke ["+strconv.Itoa(len(stack)+1)+"]":
				if stack = append(stack, subject); len(stack) == 1 {
					at.instruction++
				}
			case len(stack) > 0 && (rest == "success" || strings.HasPrefix(rest, "failed")) && subject == stack[len(stack)-1]:
				stack = stack[:len(stack)-1]
			}
		}
	}
}

func decode(encoded string) program.Event {
	data, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		return nil
	}
	event, err := program.DecodeEvent(data)
	if err != nil {
		return nil
	}
	return event
}
