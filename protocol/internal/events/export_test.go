package events

import (
	"iter"

	"github.com/agenc-go/agenc/protocol/program"
)

// InLogs yields the events that a deployment wrote in the logs of a transaction
// that succeeded, each with its index. Unknown and malformed ones only take up an index.
func InLogs(d program.Deployment, logs []string) iter.Seq2[int, program.Event] {
	return func(yield func(int, program.Event) bool) {
		for at, event := range placed(d, logs) {
			if event != nil && !yield(at.index, event) {
				return
			}
		}
	}
}
