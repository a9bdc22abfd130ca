package chain

import (
	"context"
	"encoding/json"
	"iter"
	"time"

	"github.com/agenc-go/agenc/core/module"
)

// EventsToken is what the program has announced.
var EventsToken = module.NewToken[Events]("chain.events")

// HistoryToken is the same with each event's Task, for which every transaction is fetched.
var HistoryToken = module.NewToken[Events]("chain.history")

// Events reads the program's events, oldest first. A node may cut a
// transaction's logs short, so take an event as a cue to read the account.
type Events interface {
	// Past yields the events after a position, or all from the zero Position, and ends.
	Past(ctx context.Context, after Position) iter.Seq2[Event, error]
	// Follow yields each event after a position once, through lost connections,
	// until ctx ends. The zero Position means from now.
	Follow(ctx context.Context, after Position) iter.Seq2[Event, error]
	// About yields the past events of the transactions that touched an account, such as a task.
	About(ctx context.Context, account Address) iter.Seq2[Event, error]
}

// Position is an event's place in the chain.
type Position struct {
	Slot      uint64 `json:"slot"`
	Signature string `json:"signature"`
	Index     int    `json:"index"` // among the program's events in the transaction, known or not
}

// Event is one announcement of a transaction that succeeded.
type Event struct {
	Position
	Order   int             `json:"order"`             // of its transaction, among those that were listed for its slot
	Task    Address         `json:"task,omitempty"`    // that its instruction works on: see [HistoryToken]
	Dispute Address         `json:"dispute,omitempty"` // likewise
	Name    string          `json:"name"`              // as in "TaskCreated"
	Time    time.Time       `json:"time,omitzero"`
	Data    json.RawMessage `json:"data"`
}
