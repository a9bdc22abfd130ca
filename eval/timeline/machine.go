package timeline

import (
	"fmt"
	"slices"

	"github.com/agenc-go/agenc/core/chain"
)

type status string

const (
	open      status = "open"
	working   status = "in progress"
	reviewed  status = "pending validation"
	frozen    status = "frozen"
	disputed  status = "disputed"
	settled   status = "settled by a dispute"
	completed status = "completed"
	cancelled status = "cancelled"
)

const collaborative = 1

// task is what the events so far say of one.
type task struct {
	// Entries are the ids of its events, sorted. A key for each would cost the Store a page for each, since addresses are random.
	Entries []string `json:"entries"`
	Status  status   `json:"status,omitempty"`
	// Shared means that several workers may each complete it, or that its creation was not seen.
	Shared bool            `json:"shared,omitempty"`
	Done   []chain.Address `json:"done,omitempty"`   // the workers who have
	Moved  string          `json:"moved,omitempty"`  // the transaction of its last step
	Resume status          `json:"resume,omitempty"` // if its dispute is withdrawn
}

// moves have the states from which each event may come. A claim's expiry is not announced, so a task that
// seems in progress may be open again. With several workers, one may claim while another's work is reviewed.
var moves = map[string]struct {
	from []status
	to   status
}{
	"TaskCreated":          {nil, open},
	"DependentTaskCreated": {nil, open},
	"TaskClaimed":          {[]status{open, working, reviewed}, working},
	"BidAccepted":          {[]status{open, working}, working},
	"TaskResultSubmitted":  {[]status{working, reviewed}, reviewed},
	"TaskChangesRequested": {[]status{working, reviewed}, working},
	"TaskResultRejected":   {[]status{working, reviewed}, working},
	"TaskRejectFrozen":     {[]status{working, reviewed}, frozen},
	"TaskCompleted":        {[]status{working, reviewed, frozen, disputed}, completed},
	"TaskCancelled":        {[]status{open, working, frozen, disputed}, cancelled},
	"DisputeInitiated":     {[]status{working, reviewed}, disputed},
	"DisputeCancelled":     {[]status{disputed}, ""},
	"DisputeResolved":      {[]status{disputed}, settled},
	"DisputeExpired":       {[]status{disputed}, settled},
}

// apply moves t on, and says why e is illegal, if it is. The chain is believed even then.
func (t *task) apply(e Entry) (illegal string) {
	move, was := moves[e.Name], t.Status
	ends := func(s status) bool { return s == settled || s == completed || s == cancelled }
	again := e.Name == "TaskCompleted" && slices.Contains(t.Done, e.Facts.Worker)
	switch {
	case was == "":
		t.Shared = move.to != open
	case again:
		illegal = "its worker had completed it before"
	case e.Signature == t.Moved && (was == open && move.to == open || was != move.to && (was == settled && ends(move.to) || ends(was) && move.to == settled)):
		// One instruction may announce a creation, or a dispute's end, in two events.
	case t.Shared && was == completed && slices.Contains(move.from, working):
	case !slices.Contains(move.from, was):
		illegal = fmt.Sprintf("the task was %s", was)
	}
	if e.Facts.TaskType != nil {
		t.Shared = *e.Facts.TaskType == collaborative
	}
	switch t.Status, t.Moved = move.to, e.Signature; {
	case move.to == disputed:
		t.Resume = was
	case move.to == "":
		t.Status = t.Resume
	case move.to == completed && !again:
		t.Done = append(t.Done, e.Facts.Worker)
	}
	return illegal
}
