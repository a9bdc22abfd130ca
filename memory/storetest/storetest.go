// Package storetest is the suite that every Store must pass.
//
// Call [TestStore] from one test of your own Store. It has a subtest for each rule
// of [store.Store], so a failure names the rule that was broken.
package storetest

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"testing"
	"time"

	"github.com/agenc-go/agenc/core/store"
)

// TestStore checks a Store against the contract of package store, with one
// subtest for each rule. For each it calls empty, which returns an Opener for a
// place that holds nothing yet. A durable Store is opened more than once, and
// must then show the same data.
func TestStore(t *testing.T, empty func(t *testing.T) store.Opener) {
	for _, rule := range storeRules {
		t.Run(rule.name, func(t *testing.T) { rule.check(openProbe(t, empty(t))) })
	}
}

// storeProbe is an open Store with shorthands that fail the test.
type storeProbe struct {
	store.Store
	t      *testing.T
	ctx    context.Context
	opener store.Opener
}

func openProbe(t *testing.T, opener store.Opener) storeProbe {
	t.Helper()
	s, err := opener.Open(t.Context())
	if err != nil {
		t.Fatalf("Open: %v", err)
	}
	t.Cleanup(func() { _ = s.Close() }) // some rules have closed it already
	return storeProbe{s, t, t.Context(), opener}
}

// peer returns a second handle on the same data, or p if there can be none.
func (p storeProbe) peer() storeProbe {
	if !p.Guarantees().Durable {
		return p
	}
	return openProbe(p.t, p.opener)
}

func (p storeProbe) is(what string, err, want error) {
	p.t.Helper()
	if !errors.Is(err, want) {
		p.t.Fatalf("%s: got error %v, want %v", what, err, want)
	}
}

func (p storeProbe) equal(what string, got, want any) {
	p.t.Helper()
	if !reflect.DeepEqual(got, want) {
		p.t.Fatalf("%s:\n got %.500s\nwant %.500s", what, fmt.Sprintf("%#v", got), fmt.Sprintf("%#v", want))
	}
}

func (p storeProbe) eventually(what string, holds func() bool) {
	p.t.Helper()
	for deadline := time.Now().Add(10 * time.Second); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			p.t.Fatalf("%s: still not so after 10 s", what)
		}
	}
}

func (p storeProbe) try(fence store.Lease, ops ...store.Op) error {
	return p.Commit(p.ctx, &store.Batch{Fence: fence, Ops: ops})
}

func (p storeProbe) commit(ops ...store.Op) {
	p.t.Helper()
	p.is("Commit", p.try(store.Lease{}, ops...), nil)
}

func (p storeProbe) conflict(what string, ops ...store.Op) {
	p.t.Helper()
	p.is(what, p.try(store.Lease{}, ops...), store.ErrConflict)
}

// read spells records as "1=a 2=b ".
func (p storeProbe) read(stream string, span store.Span) string {
	p.t.Helper()
	records, err := p.Read(p.ctx, stream, span)
	p.is("Read", err, nil)
	var text []byte
	for _, r := range records {
		text = fmt.Appendf(text, "%d=%s ", r.Seq, r.Data)
	}
	return string(text)
}

// scan spells documents as "k=a l=b ".
func (p storeProbe) scan(r store.Range) string {
	p.t.Helper()
	docs, err := p.Scan(p.ctx, r)
	p.is("Scan", err, nil)
	var text []byte
	for _, doc := range docs {
		text = fmt.Appendf(text, "%s=%s ", doc.Key, doc.Value)
	}
	return string(text)
}

// get returns the zero Document if there is none.
func (p storeProbe) get(key string) store.Document {
	p.t.Helper()
	doc, err := p.Get(p.ctx, key)
	if err != nil {
		p.is("Get", err, store.ErrNotFound)
		return store.Document{}
	}
	return doc
}

// acquire waits for the lease to be free.
func (p storeProbe) acquire(name, owner string, ttl time.Duration) (lease store.Lease) {
	p.t.Helper()
	p.eventually("the lease is free", func() bool {
		var err error
		lease, err = p.Acquire(p.ctx, name, owner, ttl)
		if _, held := errors.AsType[*store.HeldError](err); held {
			return false
		}
		p.is("Acquire", err, nil)
		return true
	})
	return lease
}

func (p storeProbe) heldBy(lease store.Lease, asker string) {
	p.t.Helper()
	_, err := p.Acquire(p.ctx, lease.Name, asker, time.Hour)
	held, _ := errors.AsType[*store.HeldError](err)
	p.equal("Acquire of a held lease", held, &store.HeldError{Lease: lease})
}

func (p storeProbe) renew(ttl time.Duration, leases ...store.Lease) []store.Lease {
	p.t.Helper()
	lost, err := p.Renew(p.ctx, ttl, leases...)
	p.is("Renew", err, nil)
	return append([]store.Lease(nil), lost...)
}

func opAppend(stream string, expect int64, data string) store.Op {
	return store.Op{Kind: store.OpAppend, Key: stream, Version: expect, Data: []byte(data)}
}

func opTrim(stream string, keepFrom int64) store.Op {
	return store.Op{Kind: store.OpTrim, Key: stream, Version: keepFrom}
}

func opDeleteStream(stream string, expect int64) store.Op {
	return store.Op{Kind: store.OpDeleteStream, Key: stream, Version: expect}
}

func opPut(key string, expect int64, value string) store.Op {
	return store.Op{Kind: store.OpPut, Key: key, Version: expect, Data: []byte(value)}
}

func opPutFor(key string, ttl time.Duration) store.Op {
	return store.Op{Kind: store.OpPut, Key: key, Version: store.AnyVersion, TTL: ttl}
}

func opDelete(key string, expect int64) store.Op {
	return store.Op{Kind: store.OpDelete, Key: key, Version: expect}
}

func opRelease(lease store.Lease) store.Op {
	return store.Op{Kind: store.OpRelease, Key: lease.Name, Version: lease.Fence}
}
