// Package thread is a view on a Store for modules that keep messages of their
// own. An agent's sessions are not here: they are in its journal.
//
//	threads := thread.Open(db, store.SpaceOf(host).Sub("threads"))
//
// [Threads.Add] appends, and [Threads.Read] returns the last entries with their
// tool exchanges whole. [Threads.Query] selects by task, role and time.
package thread

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/store/stored"
	"github.com/agenc-go/agenc/memory/internal/keys"
)

// Entry is one message of a thread.
type Entry struct {
	model.Message
	ID       string          `json:"id"`      // set by Add, if empty
	Session  string          `json:"session"` // set by Add
	At       time.Time       `json:"at"`      // set by Add, if zero
	Task     string          `json:"task,omitempty"`
	Metadata json.RawMessage `json:"metadata,omitempty"`
	TTL      time.Duration   `json:"ttl_ns,omitempty"` // from when it is added; 0 is for ever
}

// Threads holds one thread for each session. It is safe for concurrent use.
type Threads struct {
	store store.Store
	space store.Space
	heads store.Space // SESSION: how many entries were ever added
}

// Open returns the Threads in space, which they must have to themselves.
func Open(s store.Store, space store.Space) Threads { return Threads{s, space, space.Sub("heads")} }

// entries holds a thread's entries, newest first, since a Store scans one way only.
func (t Threads) entries(session string) store.Space { return t.space.Sub("entries", session) }

// Add appends all of entries to a session's thread, or none.
func (t Threads) Add(ctx context.Context, session string, entries ...Entry) error {
	if session == "" {
		return errors.New("the thread's session name is empty")
	}
	return stored.Update(ctx, t.store, func(batch *store.Batch) error {
		head, err := stored.Get[int64](ctx, t.store, t.heads.Key(session))
		if err != nil {
			return err
		}
		for _, e := range entries {
			if e.Session = session; e.ID == "" {
				e.ID = rand.Text()
			}
			if e.At.IsZero() {
				e.At = time.Now()
			}
			data, err := stored.Encode(e)
			if err != nil {
				return fmt.Errorf("an entry of %q: %w", session, err)
			}
			head.Value++
			batch.PutFor(t.entries(session).Key(fmt.Sprintf("%016x", math.MaxInt64-head.Value)), store.AnyVersion, data, e.TTL)
		}
		return head.Put(batch)
	})
}

// Read returns a thread's last entries, oldest first; 0 means all. A tool
// exchange that the limit or an expiry has cut is left out whole.
func (t Threads) Read(ctx context.Context, session string, last int) ([]Entry, error) {
	entries, err := t.newest(ctx, session, Query{Limit: last})
	slices.Reverse(entries)
	return wholeExchanges(entries), err
}

func wholeExchanges(entries []Entry) (whole []Entry) {
	for len(entries) > 0 {
		first, n := entries[0], 1
		for n < len(entries) && n <= len(first.Calls) && entries[n].Role == model.Tool {
			n++
		}
		awaitsResults := n == len(entries)
		if first.Role != model.Tool && (n == 1+len(first.Calls) || awaitsResults) {
			whole = append(whole, entries[:n]...)
		}
		entries = entries[n:]
	}
	return whole
}

// Sessions returns, in order, the sessions with entries whose names begin with prefix, taken literally.
func (t Threads) Sessions(ctx context.Context, prefix string) (sessions []string, err error) {
	names, err := keys.Names(ctx, t.store, t.heads, prefix)
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		live, err := t.store.Scan(ctx, store.Range{Prefix: string(t.entries(name)), Limit: 1})
		if err != nil {
			return nil, err
		}
		if len(live) > 0 {
			sessions = append(sessions, name)
		}
	}
	slices.Sort(sessions)
	return sessions, nil
}

// Delete removes a thread, all at once.
func (t Threads) Delete(ctx context.Context, session string) error {
	return stored.Update(ctx, t.store, func(batch *store.Batch) error {
		head, err := stored.Get[int64](ctx, t.store, t.heads.Key(session))
		if err != nil {
			return err
		}
		batch.Delete(head.Key, head.Version)
		for doc, err := range store.Documents(ctx, t.store, t.entries(session).All()) {
			if err != nil {
				return err
			}
			batch.Delete(doc.Key, store.AnyVersion)
		}
		return nil
	})
}

// Clear removes every thread, and nothing else.
func (t Threads) Clear(ctx context.Context) error { return keys.Clear(ctx, t.store, t.space.All()) }
