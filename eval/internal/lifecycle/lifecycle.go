// Package lifecycle knows the order of a task's steps in a trace.
package lifecycle

import (
	"slices"

	"github.com/agenc-go/agenc/core/trace"
)

// before has the steps from which a task may come to each. One that was given up may be taken up again.
var before = map[trace.Type][]trace.Type{
	trace.Discovered: {"", trace.Failed, trace.Escalated},
	trace.Claimed:    {trace.Discovered},
	trace.Executed:   {trace.Claimed},
	trace.Completed:  {trace.Executed},
	trace.Failed:     {trace.Discovered, trace.Claimed, trace.Executed},
	trace.Escalated:  {trace.Discovered, trace.Claimed, trace.Executed},
}

// Follows reports whether a task whose last step was last may take the step next.
func Follows(last, next trace.Type) bool { return slices.Contains(before[next], last) }

// Repeats reports whether the step next is one that a task whose last step was last has behind it.
func Repeats(last, next trace.Type) bool {
	rank := map[trace.Type]int{trace.Discovered: 1, trace.Claimed: 2, trace.Executed: 3, trace.Completed: 4, trace.Failed: 4, trace.Escalated: 4}
	return IsStep(next) && !Follows(last, next) && rank[next] <= rank[last]
}

// IsStep reports whether events of a type move a task on.
func IsStep(t trace.Type) bool { return before[t] != nil }
