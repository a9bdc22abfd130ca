// Package timeline keeps the chain's events in their order, checks each against
// the protocol's state machines, and compares them with what the agent believes.
//
// An agent's timeline comes from its eval module; [Open] makes one on any Store.
// [Timeline.Backfill] fills and checks it, and [Timeline.Query] reads it.
// [Timeline.Compare] holds a trace against it, and [Timeline.Incident] gathers a
// case for package evidence.
package timeline

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/trace"
	"github.com/agenc-go/agenc/eval/internal/canon"
)

// The types of events that cannot be read.
const (
	Unknown   = "unknown"
	Malformed = "malformed"
)

// Entry is an event of the chain. Once compacted it has no Data.
type Entry struct {
	chain.Event
	// Type is a task's step, such as "claimed", or else is like "dispute:initiated".
	Type string `json:"type"`
	// Actors have their roles: creator, worker, arbiter, authority, or else participant.
	Actors  map[chain.Address]string `json:"actors,omitempty"`
	Facts   Facts                    `json:"facts,omitzero"`
	Anomaly *Anomaly                 `json:"anomaly,omitempty"`
	// Hash is of all the rest, so damage in the Store is noticed.
	Hash string `json:"hash"`
}

// Facts are the parts of an event's data on which the checks rest.
type Facts struct {
	TaskID   string        `json:"task_id,omitempty"`
	Worker   chain.Address `json:"worker,omitempty"`
	Proof    string        `json:"proof_hash,omitempty"`
	TaskType *uint8        `json:"task_type,omitempty"`
}

func (e Entry) sum() string {
	e.Hash = ""
	data, _ := json.Marshal(e) // its Data is valid, and its order is fixed
	return canon.Sum(data)
}

// id does not depend on who saw the event, or when.
func id(p chain.Position) string { return fmt.Sprintf("%020d.%s.%06d", p.Slot, p.Signature, p.Index) }

func compare(a, b chain.Event) int {
	return cmp.Or(cmp.Compare(a.Slot, b.Slot), cmp.Compare(a.Order, b.Order), cmp.Compare(a.Signature, b.Signature), cmp.Compare(a.Index, b.Index))
}

var steps = map[string]trace.Type{
	"TaskCreated": trace.Discovered, "DependentTaskCreated": trace.Discovered,
	"TaskClaimed": trace.Claimed, "TaskCompleted": trace.Completed, "TaskCancelled": trace.Failed,
}

var wordBreak = regexp.MustCompile(`([a-z])([A-Z])`)

func typeOf(name string) string {
	if step, ok := steps[name]; ok {
		return string(step)
	}
	words := strings.ToLower(wordBreak.ReplaceAllString(name, "${1}_$2"))
	switch first, rest, _ := strings.Cut(words, "_"); first {
	case "dispute", "agent", "bond", "protocol":
		return first + ":" + rest
	case "reputation":
		return "agent:" + words
	case "speculative", "speculation":
		return "speculation:" + rest
	}
	return "protocol:" + words
}

var (
	address = regexp.MustCompile(`^[1-9A-HJ-NP-Za-km-z]{32,44}$`)
	roles   = map[string]string{
		"creator": "creator", "buyer": "creator", "worker": "worker", "bidder": "worker", "provider_agent": "worker",
		"resolved_by": "arbiter", "resolver": "arbiter", "authority": "authority", "updated_by": "authority",
	}
	// things are the fields with an address that is nobody's. Any other is taken for an actor, so that a seal misses none.
	things = []string{"task", "depends_on", "reward_mint", "mint", "listing", "bid_book", "dispute", "proposal"}
)

// project makes an entry of an event. A task's step that names no task is malformed.
func project(event chain.Event) Entry {
	e := Entry{Event: event, Type: typeOf(event.Name)}
	var fields map[string]any
	if json.Unmarshal(e.Data, &fields) != nil || json.Unmarshal(e.Data, &e.Facts) != nil {
		e.Type, e.Data, e.Facts = Malformed, nil, Facts{}
	}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		value, _ := fields[key].(string)
		if key == "task" {
			e.Task = chain.Address(value)
		}
		if who := chain.Address(value); address.MatchString(value) && !slices.Contains(things, key) && (e.Actors[who] == "" || roles[key] != "") {
			if e.Actors == nil {
				e.Actors = map[chain.Address]string{}
			}
			e.Actors[who] = cmp.Or(roles[key], "participant")
		}
	}
	if _, isStep := steps[e.Name]; isStep && e.Task == "" {
		e.Type = Malformed
	}
	if e.Name == "" {
		e.Type = Unknown
	}
	return e
}
