package storetest

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/agenc-go/agenc/core/store"
)

const (
	anyVersion = store.AnyVersion
	// A rule waits for what lasts a moment to end, and never counts on its lasting.
	moment = time.Millisecond
)

var storeRules = []struct {
	name  string
	check func(storeProbe)
}{
	{"a stream is written only at its expected version", func(p storeProbe) {
		p.equal("a missing stream", p.read("s", store.Span{}), "")
		p.conflict("appending past the end", opAppend("s", 1, "x"))
		p.commit(opAppend("s", store.Absent, "a"), opAppend("s", anyVersion, "b"))
		for _, wrong := range []int64{store.Absent, 1, 3, math.MaxInt64} {
			p.conflict("Append", opAppend("s", wrong, "x"))
			p.conflict("DeleteStream", opDeleteStream("s", wrong))
		}
		p.equal("the stream", p.read("s", store.Span{}), "1=a 2=b ")
		p.commit(opDeleteStream("s", 2), opDeleteStream("missing", store.Absent))
		p.commit(opAppend("s", store.Absent, "c"))
		p.equal("the stream, deleted and begun again", p.read("s", store.Span{}), "1=c ")
	}},
	{"a span selects records", func(p storeProbe) {
		p.commit(opAppend("s", 0, "a"), opAppend("s", 1, "b"), opAppend("s", 2, "c"), opAppend("s", 3, "d"))
		for span, want := range map[store.Span]string{
			{After: 1, Before: 4}:                 "2=b 3=c ",
			{After: 1, Limit: 2}:                  "2=b 3=c ",
			{Backward: true, Before: 4, Limit: 2}: "3=c 2=b ",
			{Backward: true, After: 2, Limit: 9}:  "4=d 3=c ",
			{After: 3, Before: 2}:                 "",
			{Before: 1}:                           "",
			{After: math.MaxInt64}:                "",

			{After: 3, Before: math.MaxInt64, Limit: math.MaxInt}: "4=d ",
		} {
			p.equal(fmt.Sprintf("%+v", span), p.read("s", span), want)
		}
	}},
	{"trim keeps the version", func(p storeProbe) {
		p.commit(opTrim("missing", 5), opTrim("s", 5), opAppend("s", 0, "a"), opAppend("s", 1, "b"), opTrim("s", 2), opTrim("s", 0))
		p.equal("the trimmed stream", p.read("s", store.Span{}), "2=b ")
		p.commit(opTrim("s", math.MaxInt64))
		p.equal("the stream with nothing left", p.read("s", store.Span{Backward: true}), "")
		p.conflict("appending as if it were new", opAppend("s", store.Absent, "x"))
		p.commit(opAppend("s", 2, "c"))
		p.equal("what came after", p.read("s", store.Span{Limit: 1}), "3=c ")
	}},
	{"a document is written only at its expected version, which never repeats", func(p storeProbe) {
		_, err := p.Get(p.ctx, "k")
		p.is("Get of a missing document", err, store.ErrNotFound)
		used := []int64{store.Absent}
		for range 2 {
			version := store.Absent
			for range 2 {
				p.commit(opPut("k", version, "same"))
				version = p.get("k").Version
				p.equal("the version is positive and new", version > 0 && !slices.Contains(used, version), true)
				for _, wrong := range append(used, version+1) {
					p.conflict("Put", opPut("k", wrong, "x"))
					p.conflict("Delete", opDelete("k", wrong))
				}
				used = append(used, version)
			}
			docs, err := p.Scan(p.ctx, store.Range{})
			p.is("Scan", err, nil)
			want := store.Document{Key: "k", Value: []byte("same"), Version: version}
			p.equal("Scan and Get", append(docs, p.get("k")), []store.Document{want, want})
			p.commit(opDelete("k", version), opDelete("k", store.Absent), opDelete("k", anyVersion))
			p.conflict("Put of a deleted document", opPut("k", version, "x"))
		}
	}},
	{"an expired document is absent", func(p storeProbe) {
		p.commit(opPutFor("kept", moment), opPut("kept", anyVersion, "v"), opPutFor("long", moment), opPutFor("long", math.MaxInt64))
		p.commit(opPutFor("a", -time.Second), opPutFor("b", time.Nanosecond), opPutFor("c", 20*moment))
		p.eventually("it has expired", func() bool { return p.get("c").Version == 0 })
		p.equal("a page after expired documents", p.scan(store.Range{Limit: 2}), "kept=v long= ")
		p.commit(opPut("a", store.Absent, "x"), opDelete("b", store.Absent), opPut("c", store.Absent, "y"))
		p.equal("documents written anew", p.scan(store.Range{}), "a=x c=y kept=v long= ")
	}},
	{"keys sort by their bytes, and a prefix is literal", func(p storeProbe) {
		keys := []string{"%", "%a", "*", "*a", "1", "10", "1e1", "9", "?", "A", "[", "[a]", `\`, "_", "_a", "a", "a b", "a'\"", "a/",
			"a/b", "a0", "a\x7f", "aé", "a\U0010ffff", "b", "e\u0301", "é", "日本", "\uffff", "😀"}
		for _, key := range slices.Backward(keys) {
			p.commit(opPut(key, store.Absent, ""), opAppend(key, store.Absent, key))
		}
		for _, prefix := range append(keys, "", "none") {
			var want strings.Builder
			for _, key := range keys {
				if strings.HasPrefix(key, prefix) {
					want.WriteString(key + "= ")
				}
			}
			p.equal("prefix "+prefix, p.scan(store.Range{Prefix: prefix}), want.String())
		}
		p.equal("bounds", p.scan(store.Range{Prefix: "a/", After: "a/", Before: "z"}), "a/b= ")
		p.equal("bounds", p.scan(store.Range{After: "b", Before: "日本"}), "e\u0301= é= ")
		p.equal("a stream", p.read("%", store.Span{}), "1=% ")
	}},
	{"a key that is not allowed is refused", func(p storeProbe) {
		for _, key := range []string{"", "a\x00b", "a\xff"} {
			_, err := p.Acquire(p.ctx, key, "me", time.Hour)
			for _, err := range []error{err, p.try(store.Lease{}, opPut("k", 0, ""), opPut(key, 0, "")), p.try(store.Lease{}, opAppend(key, 0, ""))} {
				p.equal(fmt.Sprintf("the key %q is refused", key), err != nil, true)
			}
		}
		p.equal("what was written", p.scan(store.Range{}), "")
	}},
	{"streams, documents and leases have separate keys", func(p storeProbe) {
		p.commit(opAppend("x", 0, "record"), opPut("x", 0, "document"))
		lease := p.acquire("x", "me", time.Hour)
		p.commit(opDeleteStream("x", 1))
		p.equal("the documents", p.scan(store.Range{}), "x=document ")
		p.commit(opAppend("x", 0, "record"), opDelete("x", anyVersion))
		p.equal("the stream", p.read("x", store.Span{}), "1=record ")
		p.heldBy(lease, "you")
	}},
	{"any bytes are kept, and no slice is shared", func(p storeProbe) {
		for _, value := range []string{"", "\x00", "007", strings.Repeat("\xff\x00\r\n", 1<<20)} {
			ops := []store.Op{opDeleteStream("s", anyVersion), opAppend("s", 0, value), opPut("k", anyVersion, value), {Kind: store.OpAppend, Key: "s", Version: 1}}
			p.commit(ops...)
			records, _ := p.Read(p.ctx, "s", store.Span{})
			docs, _ := p.Scan(p.ctx, store.Range{})
			p.equal("records and documents", []int{len(records), len(docs)}, []int{2, 1})
			for _, ours := range [][]byte{ops[1].Data, ops[2].Data, records[0].Data, docs[0].Value, p.get("k").Value} {
				clear(ours)
			}
			p.equal("the records", p.read("s", store.Span{}), "1="+value+" 2= ")
			p.equal("the document", p.scan(store.Range{}), "k="+value+" ")
		}
	}},
	{"a large batch reads back in pages", func(p storeProbe) {
		const n = 2560
		var ops []store.Op
		for i := range int64(n) {
			ops = append(ops, opAppend("s", i, ""), opPut(fmt.Sprintf("k%04d", i), 0, ""))
		}
		p.commit(ops...)
		i := 0
		for doc, err := range store.Documents(p.ctx, p, store.Range{Prefix: "k"}) {
			p.is("Scan", err, nil)
			p.equal("the next key", doc.Key, fmt.Sprintf("k%04d", i))
			i++
		}
		p.equal("documents", []int{i, strings.Count(p.scan(store.Range{}), "=")}, []int{n, n})
		for record, err := range store.Records(p.ctx, p, "s", store.Span{Backward: true}) {
			p.is("Read", err, nil)
			p.equal("the next Seq", record.Seq, int64(i))
			i--
		}
		p.equal("records not read", i, 0)
	}},
	{"an operation sees those before it", func(p storeProbe) {
		p.commit(opAppend("s", 0, "a"), opDeleteStream("s", 1), opAppend("s", 0, "b"), opPut("k", 0, "a"), opDelete("k", anyVersion), opPut("k", 0, "b"))
		p.equal("the outcome", p.read("s", store.Span{})+p.scan(store.Range{}), "1=b k=b ")
		version := p.get("k").Version
		p.conflict("one version twice", opAppend("s", 1, ""), opAppend("s", 1, ""))
		p.conflict("one version twice", opPut("k", version, ""), opPut("k", version, ""))
		p.conflict("absent twice", opPut("new", 0, ""), opPut("new", 0, ""))
	}},
	{"a batch that fails changes nothing, and a lost lease comes before a conflict", func(p storeProbe) {
		p.commit()
		p.commit(opAppend("s", 0, "a"), opAppend("t", 0, "a"), opPut("k", 0, "a"), opPut("l", 0, "a"))
		lease, before := p.acquire("x", "me", time.Hour), p.get("k")
		stale := store.Lease{Name: "x", Owner: "me", Fence: lease.Fence - 1}
		ops := []store.Op{opAppend("s", 1, "b"), opTrim("s", 9), opDeleteStream("t", 1), opPutFor("k", moment), opDelete("l", anyVersion), opPut("m", 0, ""), opRelease(lease), opAppend("u", 7, "")}
		p.is("a conflict", p.try(lease, ops...), store.ErrConflict)
		p.is("fenced", p.try(stale, ops[:7]...), store.ErrFenced)
		p.is("fenced and in conflict", p.try(stale, ops...), store.ErrFenced)
		p.is("fenced and empty", p.try(stale), store.ErrFenced)
		p.is("empty", p.try(lease), nil)
		p.equal("the contents", p.read("s", store.Span{})+p.read("t", store.Span{})+p.scan(store.Range{}), "1=a 1=a k=a l=a ")
		p.equal("the document", p.get("k"), before)
		p.heldBy(lease, "you")
	}},
	{"a lease has one holder until it is released", func(p storeProbe) {
		first := p.acquire("x", "me é", math.MaxInt64)
		p.equal("the lease", first, store.Lease{Name: "x", Owner: "me é", Fence: first.Fence})
		p.heldBy(first, "me é")
		p.peer().heldBy(first, "you")
		p.is("releasing in a fenced batch", p.try(first, opRelease(first), opPut("k", 0, "")), nil)
		p.is("writing after that", p.try(first), store.ErrFenced)
		p.equal("lost", p.renew(time.Hour, first), []store.Lease{first})
		second := p.acquire("x", "me é", time.Hour)
		p.equal("the fence rose", second.Fence > first.Fence, true)
		p.commit(opRelease(first), opRelease(store.Lease{}))
		p.heldBy(second, "you")
	}},
	{"a lapsed lease is lost only when it is taken", func(p storeProbe) {
		kept, taken := p.acquire("kept", "me", moment), p.acquire("taken", "me", time.Hour)
		p.equal("lost", len(p.renew(20*moment, taken))+len(p.renew(moment)), 0)
		next := p.acquire("taken", "you", time.Hour)
		p.equal("the fence rose", next.Fence > taken.Fence, true)
		p.is("writing under the taken lease", p.try(taken), store.ErrFenced)
		p.is("writing under the lapsed lease", p.try(kept), nil)
		p.equal("lost", p.renew(time.Hour, taken, kept), []store.Lease{taken})
		p.heldBy(kept, "you")
		p.heldBy(next, "me")
	}},
	{"of concurrent writers, one wins each version and each lease", func(p storeProbe) {
		const writers, rounds = 8, 10
		var wins, leases atomic.Int64
		var group sync.WaitGroup
		for _, h := range slices.Repeat([]storeProbe{p, p.peer()}, writers/2) {
			group.Go(func() {
				for i := range int64(rounds) {
					if err := h.try(store.Lease{}, opAppend("all", anyVersion, ""), opAppend("s", i, "")); err == nil {
						wins.Add(1)
					} else if !errors.Is(err, store.ErrConflict) {
						p.t.Errorf("Commit: %v", err)
					}
					if _, err := h.Acquire(p.ctx, fmt.Sprint(i), "me", time.Hour); err == nil {
						leases.Add(1)
					} else if !errors.As(err, new(*store.HeldError)) {
						p.t.Errorf("Acquire: %v", err)
					}
				}
			})
		}
		group.Wait()
		written := int64(strings.Count(p.read("all", store.Span{}), "="))
		p.equal("wins, records and leases", []int64{wins.Load(), written, leases.Load()}, []int64{rounds, rounds, rounds})
	}},
	{"a watcher hears of each change by any handle, until it stops", func(p storeProbe) {
		for _, writer := range []storeProbe{p, p.peer()} {
			var heard, stopped, other atomic.Int64
			hears := func(what string, version int64, ops ...store.Op) {
				heard.Store(-1)
				writer.commit(ops...)
				p.eventually(what, func() bool { return heard.Load() == version })
			}
			p.commit(opAppend("s", 0, ""))
			stopOther, stopFirst := p.Watch("other", other.Store), p.Watch("s", stopped.Store)
			stop := p.Watch("s", heard.Store)
			hears("a deletion just after Watch", 0, opDeleteStream("s", 1))
			stopFirst()
			stopFirst()
			stopped.Store(-1)
			hears("appends", 2, opAppend("s", 0, ""), opAppend("s", 1, ""))
			hears("new records at the old version", 2, opDeleteStream("s", 2), opAppend("s", 0, ""), opAppend("s", 1, ""))
			writer.conflict("a failed append", opAppend("other", 0, ""), opAppend("s", 0, ""))
			hears("a deletion", 0, opDeleteStream("s", 2))
			p.equal("heard after stop, and of another stream", []int64{stopped.Load(), other.Load()}, []int64{-1, 0})
			stop()
			stopOther()
		}
	}},
	{"a durable store reopens whole, and its fences and versions go on", func(p storeProbe) {
		if !p.Guarantees().Durable {
			p.t.Skip("the Store is not durable")
		}
		held, released := p.acquire("held", "me", time.Hour), p.acquire("released", "me", time.Hour)
		p.commit(opAppend("s", 0, "a"), opPut("k", 0, "a"), opPut("deleted", 0, ""))
		deleted := p.get("deleted")
		p.commit(opRelease(released), opDelete("deleted", anyVersion))
		p.is("Close", p.Close(), nil)
		p = p.peer()
		p.equal("the contents", p.read("s", store.Span{})+p.scan(store.Range{}), "1=a k=a ")
		p.heldBy(held, "you")
		p.equal("the fence rose", p.acquire("released", "me", time.Hour).Fence > released.Fence, true)
		p.commit(opPut("deleted", 0, ""))
		p.equal("the version is new", p.get("deleted").Version != deleted.Version, true)
	}},
	{"use after Close is an error", func(p storeProbe) {
		_, err := p.Check(p.ctx)
		p.is("Check", err, nil)
		defer p.Watch("s", func(int64) {})()
		p.is("Close", p.Close(), nil)
		p.Watch("s", func(int64) {})()
		errs := map[string]error{"Commit": p.try(store.Lease{})}
		_, errs["Read"] = p.Read(p.ctx, "s", store.Span{})
		_, errs["Get"] = p.Get(p.ctx, "k")
		_, errs["Scan"] = p.Scan(p.ctx, store.Range{})
		_, errs["Acquire"] = p.Acquire(p.ctx, "x", "me", time.Hour)
		_, errs["Renew"] = p.Renew(p.ctx, time.Hour)
		_, errs["Check"] = p.Check(p.ctx)
		for method, err := range errs {
			p.is(method, err, store.ErrClosed)
		}
	}},
	{"random batches agree with a model", agreesWithModel},
}
