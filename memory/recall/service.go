package recall

import (
	"cmp"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/core/module"
	"github.com/agenc-go/agenc/core/secret"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/memory/graph"
	"github.com/agenc-go/agenc/memory/internal/shelf"
	"github.com/agenc-go/agenc/memory/internal/workspace"
)

// How long closing waits for the model, and then for whatever else is slow.
const (
	drainTime  = 30 * time.Second
	lastChance = 5 * time.Second
)

// service is a [Memory] while its agent runs.
type service struct {
	config  Config
	host    module.Host
	store   store.Store
	model   model.Model
	keys    layout
	shelves *shelf.Shelves
	vectors *vectors
	files   workspace.Workspace
	ids     ids
	// lastRecall is how the last run's recall went. The run goes on without one that fails.
	lastRecall atomic.Pointer[error]
	// logging keeps a turn from reaching the daily log after it was forgotten.
	logging sync.Mutex
	// Endings wait for the model, so they have a queue of their own.
	turns, endings *queue
}

func newService(host module.Host, c Config) (*service, error) {
	var db store.Store
	var m model.Model
	if err := errors.Join(store.Token.Into(host, &db), model.Token.Into(host, &m)); err != nil {
		return nil, err
	}
	if holder, ok := c.Embedder.(secret.Holder); ok {
		host.Secrets().Add(holder.Secrets()...)
	}
	shelves := shelf.New(db, vectorTag(c), c.CacheBytes)
	return &service{
		config: c, host: host, store: db, model: m, keys: layout{store.SpaceOf(host)},
		shelves: shelves, vectors: newVectors(c, shelves, host.Logger()), files: workspace.At(c.Workspace),
		turns: newQueue(c.Queue, host.Logger()), endings: newQueue(c.Queue, host.Logger()),
	}, nil
}

func (s *service) graph(tenant string) graph.Graph {
	return graph.Open(s.store, s.keys.of(tenant, "graph"))
}

// layout is the layout of the module's part of the Store. Keys hold names and ids, never content.
type layout struct{ root store.Space }

func (k layout) of(tenant string, parts ...string) store.Space {
	return k.root.Sub("tenants", orDefault(tenant)).Sub(parts...)
}

func (k layout) session(tenant, session string) string { return k.of(tenant, "sessions").Key(session) }

// spokeIn lists the sessions in which a person has spoken.
func (k layout) spokeIn(tenant, person string) store.Space { return k.of(tenant, "spoke", person) }

func (k layout) proposals(tenant string) store.Space { return k.of(tenant, "proposals") }

// shelf is a person's own or, for no person, the session's.
func (k layout) shelf(tenant, person, session string) shelf.Shelf {
	if person == "" {
		return shelf.Shelf(k.of(tenant, "shared", session))
	}
	return shelf.Shelf(k.of(tenant, "people", person))
}

func (k layout) library() shelf.Shelf { return shelf.Shelf(k.root.Sub("library")) }

func (k layout) tenantLibrary(tenant string) shelf.Shelf { return shelf.Shelf(k.of(tenant, "library")) }

func orDefault(tenant string) string { return cmp.Or(tenant, identity.DefaultTenant) }
