// Package store is the one persistence contract: streams, documents and
// leases, written together in atomic batches.
//
// The three kinds have separate key spaces. Keys are non-empty UTF-8 without
// NUL, compared byte by byte; a write to any other is refused. A module makes
// its keys from its [Space].
// Every implementation passes the suite in memory/storetest.
package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/agenc-go/agenc/core/module"
)

// Token is the agent's Store.
var Token = module.NewToken[Store]("store")

// Errors that every Store reports in the same way. Match them with [errors.Is].
var (
	// ErrConflict means that a stream or document was not at the expected version.
	ErrConflict = errors.New("version conflict")
	// ErrFenced means that the batch's lease has been released or taken over.
	ErrFenced = errors.New("lease lost")
	// ErrNotFound means that a document does not exist, or has expired.
	ErrNotFound = errors.New("not found")
	// ErrClosed means that the Store has been closed.
	ErrClosed = errors.New("store is closed")
)

// Store keeps everything that an agent must not lose. It is safe for
// concurrent use. It keeps no slice that it is given, and what it returns is the caller's.
type Store interface {
	// Commit applies all of the batch or none of it. After [ErrConflict] or
	// [ErrFenced] none was applied; after any other error it may be either.
	// A batch that is both fenced and in conflict reports ErrFenced.
	Commit(ctx context.Context, batch *Batch) error

	// Read returns records of a stream. A stream that does not exist is empty.
	Read(ctx context.Context, stream string, span Span) ([]Record, error)
	// Watch calls changed with a stream's version soon after it changes, until
	// stop is called. It may skip versions and repeat them, but a change by any
	// process is reported within about a second. changed must not block or use
	// the Store; it may run on the goroutine of the Commit.
	Watch(stream string, changed func(version int64)) (stop func())

	// Get returns a document, or [ErrNotFound].
	Get(ctx context.Context, key string) (Document, error)
	// Scan returns documents in the order of their keys.
	Scan(ctx context.Context, r Range) ([]Document, error)

	// Acquire takes a lease that is free or has lapsed by the Store's clock.
	// Otherwise it returns a [*HeldError], to the present owner too.
	Acquire(ctx context.Context, name, owner string, ttl time.Duration) (Lease, error)
	// Renew makes each lease last ttl from now, and returns those that were
	// lost. A lease that lapsed is not lost until someone else takes it.
	Renew(ctx context.Context, ttl time.Duration, leases ...Lease) (lost []Lease, err error)

	// Guarantees says what the Store survives.
	Guarantees() Guarantees
	// Check returns the settings that can lose data, and an error if the Store cannot be used.
	Check(ctx context.Context) (warnings []string, err error)
	// Close releases the Store. Any later use returns [ErrClosed].
	Close() error
}

// Guarantees describes a Store.
type Guarantees struct {
	Durable   bool // commits outlive the process
	Networked bool // other machines may share it
}

// Opener describes a Store that is not open yet. The agent opens it at boot and closes it at the end.
type Opener interface {
	Open(ctx context.Context) (Store, error)
}

// Borrow returns an Opener for a Store that is already open and that its owner
// will close, so that several agents can share it.
func Borrow(s Store) Opener { return borrowed{s} }

type borrowed struct{ Store }

func (b borrowed) Open(context.Context) (Store, error) { return b, nil }

func (borrowed) Close() error { return nil }

// Record is one entry of a stream. The first has Seq 1, and a stream's version
// is the Seq of the last ever appended, or 0.
type Record struct {
	Seq  int64
	Data []byte
}

// Span selects records. The zero Span is the whole stream, oldest first.
type Span struct {
	After    int64 // only records with a greater Seq
	Before   int64 // if not 0, only records with a smaller Seq
	Limit    int   // if not 0, at most this many, from the end where reading starts
	Backward bool  // newest first
}

// Document is a value under a key.
type Document struct {
	Key   string
	Value []byte
	// Version is positive and changes with every write. A key never has the
	// same version twice, even if it was deleted in between.
	Version int64
}

// Range selects documents. For the next page, set After to the last key of this one.
type Range struct {
	Prefix string // taken literally
	After  string // if not empty, only greater keys
	Before string // if not empty, only smaller keys
	Limit  int    // if not 0, at most this many
}

// Lease is the exclusive right to something, for a time.
type Lease struct {
	Name  string
	Owner string
	Fence int64 // greater than that of any earlier lease of this name
}

// HeldError reports that someone holds the lease.
type HeldError struct {
	Lease Lease
}

func (e *HeldError) Error() string {
	return fmt.Sprintf("lease %q is held by %s", e.Lease.Name, e.Lease.Owner)
}
