package storetest

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/agenc-go/agenc/core/store"
)

// storeModel is the contract for streams and documents, as plainly as it can be put.
type storeModel struct {
	streams map[string][]string // "" stands for a trimmed record
	docs    map[string]store.Document
}

func (m storeModel) version(op store.Op) int64 {
	if op.Kind == store.OpPut || op.Kind == store.OpDelete {
		return m.docs[op.Key].Version
	}
	return int64(len(m.streams[op.Key]))
}

func (m storeModel) apply(op store.Op) (ok bool) {
	ok = op.Kind == store.OpTrim || op.Version == anyVersion || op.Version == m.version(op)
	records := slices.Clone(m.streams[op.Key])
	switch op.Kind {
	case store.OpAppend:
		records = append(records, string(op.Data))
	case store.OpTrim:
		clear(records[:min(max(int(op.Version)-1, 0), len(records))])
	case store.OpDeleteStream:
		records = nil
	case store.OpPut:
		m.docs[op.Key] = store.Document{Value: op.Data, Version: anyVersion} // known once committed
	case store.OpDelete:
		delete(m.docs, op.Key)
	}
	m.streams[op.Key] = records
	return ok
}

func (m storeModel) read(stream string, span store.Span) string {
	var found []string
	for i, data := range m.streams[stream] {
		if seq := int64(i + 1); data != "" && seq > span.After && (span.Before == 0 || seq < span.Before) {
			found = append(found, fmt.Sprintf("%d=%s ", seq, data))
		}
	}
	if span.Backward {
		slices.Reverse(found)
	}
	return joinUpTo(span.Limit, found)
}

func (m storeModel) scan(r store.Range) string {
	var found []string
	for _, key := range slices.Sorted(maps.Keys(m.docs)) {
		if strings.HasPrefix(key, r.Prefix) && key > r.After && (r.Before == "" || key < r.Before) {
			found = append(found, fmt.Sprintf("%s=%s ", key, m.docs[key].Value))
		}
	}
	return joinUpTo(r.Limit, found)
}

func joinUpTo(limit int, found []string) string {
	if limit > 0 && limit < len(found) {
		found = found[:limit]
	}
	return strings.Join(found, "")
}

func agreesWithModel(p storeProbe) {
	rng := rand.New(rand.NewPCG(1, 2))
	keys := []string{"", "a", "a/", "a/b", "ab", "b", "é"}
	kinds := []store.OpKind{store.OpAppend, store.OpAppend, store.OpAppend, store.OpAppend, store.OpTrim, store.OpDeleteStream, store.OpPut, store.OpPut, store.OpDelete}
	bound := func() string { return keys[max(rng.IntN(2*len(keys))-len(keys), 0)] } // half are empty
	model := storeModel{map[string][]string{}, map[string]store.Document{}}
	for step := range 200 {
		next := storeModel{maps.Clone(model.streams), maps.Clone(model.docs)}
		ops := make([]store.Op, 1+rng.IntN(6))
		var want error
		for i := range ops {
			op := store.Op{Kind: kinds[rng.IntN(len(kinds))], Key: keys[1+rng.IntN(len(keys)-1)], Data: fmt.Append(nil, step, i)}
			op.Version = []int64{anyVersion, next.version(op), next.version(op), model.version(op)}[rng.IntN(4)]
			if op.Kind == store.OpTrim {
				op.Version = rng.Int64N(8)
			}
			if ops[i] = op; !next.apply(op) {
				want = store.ErrConflict
			}
		}
		what := fmt.Sprintf("step %d, %+v", step, ops)
		if p.is(what, p.try(store.Lease{}, ops...), want); want == nil {
			model = next
		}
		for key, doc := range model.docs {
			if doc.Version == anyVersion {
				model.docs[key] = store.Document{Value: doc.Value, Version: p.get(key).Version}
			}
		}
		span := store.Span{After: rng.Int64N(3), Before: rng.Int64N(2) * rng.Int64N(9), Limit: rng.IntN(4), Backward: rng.IntN(2) == 0}
		p.equal(fmt.Sprintf("%s, then %+v", what, span), p.read(ops[0].Key, span), model.read(ops[0].Key, span))
		r := store.Range{Prefix: bound(), After: bound(), Before: bound(), Limit: rng.IntN(4)}
		p.equal(fmt.Sprintf("%s, then %+v", what, r), p.scan(r), model.scan(r))
	}
}
