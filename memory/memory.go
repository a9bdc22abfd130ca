// Package memory gives an agent its [store.Store].
//
//	builder.Store(memory.Encrypted(sqlite.File("agent.db"), key))
//
// Without a Store an agent has [InProcess], which survives nothing. The durable
// ones are in packages sqlite and redis, so only those who import them link
// them, and [Encrypted] wraps any. The builder calls [Module] for you.
//
// Long-term memory is package recall. For data of a module's own there are
// packages kv and thread, and for a Store of your own, storetest.
package memory

import (
	"context"

	"github.com/agenc-go/agenc/core/module"
	"github.com/agenc-go/agenc/core/secret"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/store/memstore"
)

// InProcess describes a Store in the process's memory. Each Open gives a new,
// empty one, whose contents end when it is closed.
func InProcess() store.Opener { return inProcess{} }

type inProcess struct{}

func (inProcess) Open(context.Context) (store.Store, error) { return memstore.New(), nil }

// Module returns the module that provides [store.Token]. It opens the Store at
// boot and closes it at the end. A nil opener means [InProcess].
func Module(opener store.Opener) module.Module {
	if opener == nil {
		opener = InProcess()
	}
	return &storeModule{opener: opener}
}

type storeModule struct {
	opener store.Opener
	store  store.Store
}

var (
	_ module.Stopper = (*storeModule)(nil)
	_ module.Checker = (*storeModule)(nil)
)

func (m *storeModule) Manifest() module.Manifest {
	manifest := module.Manifest{Name: "store", Ring: module.Foundation, Provides: []module.Key{store.Token}}
	if configured, ok := m.opener.(module.Configured); ok {
		manifest.Config = configured.Config()
	}
	return manifest
}

func (m *storeModule) Register(ctx context.Context, host module.Host) error {
	// First, so that an error from Open is already masked.
	if holder, ok := m.opener.(secret.Holder); ok {
		host.Secrets().Add(holder.Secrets()...)
	}
	opened, err := m.opener.Open(ctx)
	if err != nil {
		return err
	}
	if opened.Guarantees().Durable {
		_, borrowed := m.opener.(store.Store)
		err = requirePlain(ctx, opened, !borrowed)
	}
	if err == nil {
		err = store.Token.Provide(host, opened)
	}
	if err != nil {
		_ = opened.Close() // no Stop follows a failed Register
		return err
	}
	m.store = opened
	return nil
}

func (m *storeModule) Check(ctx context.Context) ([]string, error) { return m.store.Check(ctx) }

func (m *storeModule) Stop(context.Context) error { return m.store.Close() }
