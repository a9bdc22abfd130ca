package policy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/policy/audit"
	"github.com/agenc-go/agenc/policy/internal/auditlog"
	"github.com/agenc-go/agenc/policy/internal/txn"
)

// Lease is a session's leave to use a credential. It does not hold the secret.
type Lease struct {
	Session    run.Session `json:"session"`
	Credential string      `json:"credential"`
	Issued     time.Time   `json:"issued"`
	Expires    time.Time   `json:"expires"`
	// Revoked leases stay, and keep the session from getting another, until they are restored.
	Revoked bool   `json:"revoked,omitempty"`
	Issuer  string `json:"issuer"` // a random name for the process
}

func (e *enforcer) leaseKey(l Lease) string {
	return e.keys.leases.Key(l.Session.Tenant, l.Session.Name, l.Credential)
}

// lease returns the session's lease on a credential, which it issues if there is none.
func (e *enforcer) lease(ctx context.Context, s *subject, cr Credential) (Lease, error) {
	life, now := cmp.Or(cr.Lease, 5*time.Minute), time.Now().UTC()
	fresh := Lease{Session: run.Session{Tenant: s.Tenant, Name: s.Session}, Credential: cr.Name, Issued: now, Expires: now.Add(life), Issuer: e.id}
	key := e.leaseKey(fresh)
	lease, found, err := txn.Get[Lease](ctx, e.store, key)
	if found || err != nil {
		return lease, err
	}
	e.leased.Store(true)
	err = e.commit(ctx, func(ctx context.Context, tx *txn.Tx, log *auditlog.Log) (err error) {
		if lease, found, err = txn.Get[Lease](ctx, tx, key); found || err != nil {
			return err
		}
		lease = fresh
		txn.Put(tx, key, lease, life)
		entry := entryFor(audit.CredentialIssued, s.Scope, cr.Name)
		entry.Payload.Key, entry.Payload.Until = s.Key, stamp(lease.Expires)
		return log.Append(ctx, tx, entry)
	})
	return lease, err
}

func revocation(l Lease, by identity.Caller, why string) auditlog.Entry {
	entry := entryFor(audit.CredentialRevoked, identity.Scope{Tenant: l.Session.Tenant, Session: l.Session.Name, Caller: by}, l.Credential)
	entry.Payload.Reason = why
	return entry
}

// endLeases deletes the live leases in a space that are chosen.
func (e *enforcer) endLeases(ctx context.Context, space store.Space, why string, chosen func(Lease) bool) error {
	leases, err := list[Lease](ctx, e.store, space)
	leases = slices.DeleteFunc(leases, func(l Lease) bool { return !chosen(l) })
	for some := range slices.Chunk(leases, 256) {
		err = errors.Join(err, e.commit(ctx, func(ctx context.Context, tx *txn.Tx, log *auditlog.Log) error {
			for _, l := range some {
				now, found, err := txn.Get[Lease](ctx, tx, e.leaseKey(l))
				if found && !now.Revoked {
					tx.Delete(e.leaseKey(l))
					err = log.Append(ctx, tx, revocation(l, identity.Caller{}, why))
				}
				if err != nil {
					return err
				}
			}
			return nil
		}))
	}
	return err
}

// reset ends a session's leases. Revocations and blocks stay, or a reset would be a way round them.
func (e *enforcer) reset(ctx context.Context, s identity.Scope) error {
	return e.endLeases(ctx, e.keys.leases.Sub(s.Tenant, s.Session), "reset", func(Lease) bool { return true })
}

func (e *enforcer) endOwnLeases(ctx context.Context) error {
	if !e.leased.Load() {
		return nil
	}
	return e.endLeases(ctx, e.keys.leases, "shutdown", func(l Lease) bool { return l.Issuer == e.id })
}

// Leases lists a tenant's credential leases, revoked ones too. It takes [identity.RoleRead].
func (p *Policy) Leases(ctx context.Context, by identity.Caller, tenant string) ([]Lease, error) {
	c, err := p.begin(ctx, by, "credentials.list", identity.RoleRead)
	if err != nil {
		return nil, err
	}
	return list[Lease](ctx, c.enforcer.store, c.enforcer.keys.leases.Sub(cmp.Or(tenant, identity.DefaultTenant)))
}

// Revoke ends a session's leases on the credentials that match a pattern, and
// it gets no new ones until [Policy.Restore]. It takes [identity.RoleExecute].
func (p *Policy) Revoke(ctx context.Context, by identity.Caller, session run.Session, credentials string) error {
	return p.changeLeases(ctx, by, "credentials.revoke", identity.RoleExecute, session, credentials, func(ctx context.Context, c *command, tx *txn.Tx, l Lease) error {
		l.Revoked = true
		txn.Put(tx, c.enforcer.leaseKey(l), l, 0)
		return c.book.log.Append(ctx, tx, revocation(l, by, "revoked"))
	})
}

// Restore undoes [Policy.Revoke]. It takes [identity.RoleAdmin].
func (p *Policy) Restore(ctx context.Context, by identity.Caller, session run.Session, credentials string) error {
	return p.changeLeases(ctx, by, "credentials.restore", identity.RoleAdmin, session, credentials, func(_ context.Context, c *command, tx *txn.Tx, l Lease) error {
		if l.Revoked {
			tx.Delete(c.enforcer.leaseKey(l))
		}
		return nil
	})
}

func (p *Policy) changeLeases(ctx context.Context, by identity.Caller, name, role string, session run.Session, pattern string,
	change func(context.Context, *command, *txn.Tx, Lease) error,
) error {
	c, err := p.begin(ctx, by, name, role)
	if err != nil {
		return err
	}
	session.Tenant = cmp.Or(session.Tenant, identity.DefaultTenant)
	c.entry.Scope = audit.Scope{Tenant: session.Tenant, Session: session.Name}
	return c.commit(ctx, []string{session.Tenant, session.Name, pattern}, func(ctx context.Context, tx *txn.Tx) (string, error) {
		err := fmt.Errorf("a credential that matches %q: %w", pattern, run.ErrNotFound)
		for _, cr := range c.book.Credentials {
			if !matchesAny(pattern, []string{cr.Name}) {
				continue
			}
			var l Lease
			if l, _, err = txn.Get[Lease](ctx, tx, c.enforcer.leaseKey(Lease{Session: session, Credential: cr.Name})); err != nil {
				break
			}
			l.Session, l.Credential = session, cr.Name
			if err = change(ctx, c, tx, l); err != nil {
				break
			}
		}
		return "done", err
	})
}
