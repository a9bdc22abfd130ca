package memory_test

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/core/module"
	"github.com/agenc-go/agenc/core/secret"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/store/memstore"
	"github.com/agenc-go/agenc/memory"
)

// refusing is a Host that takes no service.
type refusing struct {
	*coretest.Host
	offered store.Store
}

var errRefused = errors.New("refused")

func (h *refusing) Provide(_ module.Key, service any) error {
	h.offered = service.(store.Store)
	return errRefused
}

type opener struct{ err error }

func (o opener) Open(context.Context) (store.Store, error) { return memstore.New(), o.err }
func (opener) Config() any                                 { return "settings" }
func (opener) Secrets() []secret.Value                     { return []secret.Value{"correct horse"} }

func TestTheModuleOpensProvidesAndCloses(t *testing.T) {
	m, h := memory.Module(nil), coretest.NewHost()
	assert.Equal(t, module.Manifest{Name: "store", Ring: module.Foundation, Provides: []module.Key{store.Token}}, m.Manifest())
	require.NoError(t, h.Boot(t.Context(), m))
	db, err := store.Token.Resolve(h)
	require.NoError(t, err)
	assert.NoError(t, db.Commit(t.Context(), &store.Batch{}))

	require.NoError(t, h.Close())
	assert.ErrorIs(t, db.Commit(t.Context(), &store.Batch{}), store.ErrClosed)
	_, err = m.(module.Checker).Check(t.Context())
	assert.ErrorIs(t, err, store.ErrClosed)
}

func TestTheOpenersConfigAndSecretsAreKnownThoughItFails(t *testing.T) {
	down := errors.New("down")
	m, h := memory.Module(opener{down}), coretest.NewHost()
	assert.Equal(t, "settings", m.Manifest().Config)
	assert.ErrorIs(t, m.Register(t.Context(), h), down)
	assert.Equal(t, secret.Mask, h.Secrets().Redact("correct horse"))
}

func TestAStoreThatCannotBeProvidedIsClosed(t *testing.T) {
	h := &refusing{Host: coretest.NewHost()}
	assert.ErrorIs(t, memory.Module(opener{}).Register(t.Context(), h), errRefused)
	assert.ErrorIs(t, h.offered.Commit(t.Context(), &store.Batch{}), store.ErrClosed)
}
