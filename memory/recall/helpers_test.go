package recall_test

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/memory/recall"
)

// agent stands in for the engine, so that a test fires each event itself.
type agent struct {
	*recall.Memory
	t    *testing.T
	host *coretest.Host
}

func boot(t *testing.T, db store.Store, c recall.Config, m model.Model) *agent {
	if m == nil {
		m = coretest.Script()
	}
	a := &agent{recall.New(c), t, coretest.NewHost()}
	t.Cleanup(func() { require.NoError(t, a.host.Close()) })
	require.NoError(t, errors.Join(store.Token.Provide(a.host, db), model.Token.Provide(a.host, m), a.host.Boot(t.Context(), a.Memory)))
	return a
}

func in(session, person string) identity.Scope {
	return identity.Scope{Tenant: identity.DefaultTenant, Session: session, Caller: identity.Caller{ID: person}}
}

// brief returns what the memory adds to a run.
func (a *agent) brief(scope identity.Scope, message string, history ...*model.Message) (block string) {
	add := func(_, text string) { block = text }
	b := run.Briefing{Scope: scope, Message: message, History: history, Tokens: func() int { return 100_000 }, Add: add, Confide: add}
	require.NoError(a.t, run.Preparing.Fire(a.t.Context(), a.host.Hooks(), &b))
	return block
}

func (a *agent) say(scope identity.Scope, message string) {
	a.brief(scope, message)
	require.NoError(a.t, run.Finished.Fire(a.t.Context(), a.host.Hooks(), &run.Ending{Scope: scope, Stop: run.Completed, Message: message, Answer: "Noted."}))
}

func (a *agent) end(scope identity.Scope, history ...*model.Message) {
	require.NoError(a.t, run.SessionEnd.Fire(a.t.Context(), a.host.Hooks(), &run.Transcript{Scope: scope, History: history}))
}

func (a *agent) forget(session string) {
	scope := in(session, "")
	require.NoError(a.t, run.Forgetting.Fire(a.t.Context(), a.host.Hooks(), &scope))
}

func (a *agent) flush() { require.NoError(a.t, a.Flush(a.t.Context())) }

func (a *agent) find(scope identity.Scope, q recall.Query) []string {
	return texts(a.t)(a.Search(a.t.Context(), scope, q))
}

func texts(t *testing.T) func([]recall.Hit, error) []string {
	return func(hits []recall.Hit, err error) (list []string) {
		require.NoError(t, err)
		for _, h := range hits {
			list = append(list, h.Text)
		}
		return list
	}
}

func keysOf(t *testing.T, db store.Store) (keys []string) {
	docs, err := db.Scan(t.Context(), store.Range{})
	require.NoError(t, err)
	for _, doc := range docs {
		keys = append(keys, doc.Key)
	}
	return keys
}

// animals is an embedder to which a beagle is a dog, and all else alike.
type animals struct {
	name         string
	padding      int
	down, silent atomic.Bool
	texts        atomic.Int64
}

func (e *animals) Name() string { return "animals" + e.name }

func (e *animals) Embed(ctx context.Context, texts []string) (vectors [][]float32, err error) {
	if e.silent.Load() {
		<-ctx.Done()
		return nil, ctx.Err()
	}
	if e.down.Load() {
		return nil, errors.New("connection refused")
	}
	for _, text := range texts {
		v := make([]float32, 2+e.padding)
		switch {
		case strings.Contains(text, "unspeakable"):
			return nil, &model.Error{Class: model.Invalid, Message: "refused"}
		case strings.Contains(text, "dog"), strings.Contains(text, "beagle"):
			v[0] = 3
		default:
			v[1] = 3
		}
		vectors = append(vectors, v)
	}
	e.texts.Add(int64(len(texts)))
	return vectors, nil
}

// slowStore holds up the commits that put something on a shelf.
type slowStore struct {
	store.Store
	release chan struct{}
}

func (s slowStore) Commit(ctx context.Context, batch *store.Batch) error {
	for _, op := range batch.Ops {
		if op.Kind == store.OpAppend {
			select {
			case <-s.release:
			case <-ctx.Done():
				return ctx.Err()
			}
		}
	}
	return s.Store.Commit(ctx, batch)
}
