package policy

import (
	"context"
	"crypto/rand"
	"errors"
	"sync/atomic"

	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/core/module"
	"github.com/agenc-go/agenc/core/schedule"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/tool"
	"github.com/agenc-go/agenc/policy/internal/ledger"
	"github.com/agenc-go/agenc/policy/internal/txn"
)

// enforcer is a policy at work in an agent. All that must outlast it is in the Store.
type enforcer struct {
	host      module.Host
	store     store.Store
	scheduler schedule.Scheduler
	model     model.Model
	tools     tool.Registry

	keys   keys
	writer *txn.Writer
	ledger ledger.Ledger
	id     string // of this process's credential leases

	book       atomic.Pointer[rulebook]
	unrecorded atomic.Int64 // writes to the audit log that have failed since the last that did not
	leased     atomic.Bool
}

func newEnforcer(host module.Host) (*enforcer, error) {
	e := &enforcer{host: host, keys: newKeys(store.SpaceOf(host)), id: rand.Text()}
	err := errors.Join(
		store.Token.Into(host, &e.store),
		schedule.Token.Into(host, &e.scheduler),
		model.Token.Into(host, &e.model),
		tool.RegistryToken.Into(host, &e.tools),
	)
	e.writer = txn.NewWriter(e.store)
	e.ledger = ledger.Ledger{Store: e.store, Writer: e.writer}
	return e, err
}

// keys is the layout of the policy's part of the Store.
type keys struct {
	breaker     string
	audit       store.Space
	usage       store.Space // by party, unit and pattern
	holds       store.Space // by tenant and action's key
	answers     store.Space // by tenant and approval
	blocks      store.Space // by tenant, session and rule
	escalations store.Space // by tenant, session and approval
	leases      store.Space // by tenant, session and credential
}

func newKeys(s store.Space) keys {
	return keys{
		s.Key("breaker"), s.Sub("audit"), s.Sub("usage"), s.Sub("holds"),
		s.Sub("answers"), s.Sub("blocks"), s.Sub("escalations"), s.Sub("leases"),
	}
}

// list reads every document in a space.
func list[T any](ctx context.Context, s store.Store, space store.Space) (values []T, err error) {
	for doc, err := range store.Documents(ctx, s, space.All()) {
		if err != nil {
			return nil, err
		}
		value, err := txn.Decode[T](doc)
		if err != nil {
			return nil, err
		}
		values = append(values, value)
	}
	return values, nil
}

// forget deletes what the policy knows of a session. Its usage stays, so that forgetting refills no budget.
func (e *enforcer) forget(ctx context.Context, s identity.Scope) error {
	if err := e.reset(ctx, s); err != nil {
		return err
	}
	var batch store.Batch
	for _, space := range []store.Space{e.keys.blocks, e.keys.escalations, e.keys.leases} {
		for doc, err := range store.Documents(ctx, e.store, space.Sub(s.Tenant, s.Session).All()) {
			if err != nil {
				return err
			}
			batch.Delete(doc.Key, store.AnyVersion)
		}
	}
	if len(batch.Ops) == 0 {
		return nil
	}
	return e.store.Commit(ctx, &batch)
}
