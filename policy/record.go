package policy

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"time"

	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/policy/audit"
	"github.com/agenc-go/agenc/policy/internal/auditlog"
	"github.com/agenc-go/agenc/policy/internal/seal"
	"github.com/agenc-go/agenc/policy/internal/txn"
)

const pruneEvery = time.Minute

// errAbandoned discards a change that has found it should not be made.
var errAbandoned = errors.New("abandoned")

func entryFor(t audit.Type, s identity.Scope, subject string) auditlog.Entry {
	return auditlog.Entry{
		Type: t, Actor: s.Caller.ID, Subject: subject,
		Scope:   audit.Scope{Tenant: s.Tenant, Project: s.Project, Session: s.Session, Run: s.Run},
		Payload: audit.Payload{Channel: s.Caller.Channel},
	}
}

func (b *rulebook) digest(content []byte) string {
	if content == nil {
		return ""
	}
	return seal.Digest(b.log.Key, content)
}

func stamp(t time.Time) string { return t.UTC().Format(time.RFC3339Nano) }

// commit makes a change that appends to the audit log. It goes on when ctx
// ends, so that nobody keeps an act off the record by hanging up.
func (e *enforcer) commit(ctx context.Context, change func(context.Context, *txn.Tx, *auditlog.Log) error) error {
	log := e.book.Load().log
	err := e.writer.Do(context.WithoutCancel(ctx), func(ctx context.Context, tx *txn.Tx) error { return change(ctx, tx, log) })
	if err == nil || errors.Is(err, errAbandoned) {
		return nil
	}
	e.unrecorded.Add(1)
	return fmt.Errorf("the audit log cannot be written: %w", err)
}

func (e *enforcer) record(ctx context.Context, entry auditlog.Entry) error {
	return e.commit(ctx, func(ctx context.Context, tx *txn.Tx, log *auditlog.Log) error { return log.Append(ctx, tx, entry) })
}

// checkRecording fails, once a record has been lost, until the log takes one that says so.
func (e *enforcer) checkRecording(ctx context.Context) error {
	lost := e.unrecorded.Load()
	if lost == 0 {
		return nil
	}
	entry := entryFor(audit.Resumed, identity.Scope{}, "audit")
	entry.Payload.Reason = fmt.Sprintf("%d writes to this log failed", lost)
	log := e.book.Load().log
	if err := e.writer.Do(ctx, func(ctx context.Context, tx *txn.Tx) error { return log.Append(ctx, tx, entry) }); err != nil {
		return fmt.Errorf("the audit log cannot be written: %w", err)
	}
	e.unrecorded.CompareAndSwap(lost, 0)
	return nil
}

func (b *rulebook) prune(ctx context.Context) (int64, error) {
	return b.log.Prune(ctx, auditlog.Retention{Age: b.Audit.MaxAge, Count: b.Audit.MaxRecords, Archive: b.Audit.Archive})
}

// keepPruning is no chore of the Scheduler, which would write its job each minute even with nothing to prune.
func (e *enforcer) keepPruning(ctx context.Context) error {
	for ticks := time.Tick(pruneEvery); ; {
		select {
		case <-ctx.Done():
			return nil
		case <-ticks:
		}
		if _, err := e.book.Load().prune(ctx); err != nil && ctx.Err() == nil {
			e.host.Logger().ErrorContext(ctx, "the audit log was not pruned", "error", err)
		}
	}
}

// ExportAudit writes the audit log for [audit.Verify], a broken one too. It takes [identity.RoleRead].
func (p *Policy) ExportAudit(ctx context.Context, by identity.Caller, w io.Writer) error {
	c, err := p.begin(ctx, by, "audit.export", identity.RoleRead)
	if err != nil {
		return err
	}
	// It is when the log cannot be written that somebody most needs to read it.
	if err := c.commit(ctx, nil, nil); err != nil {
		c.enforcer.host.Logger().ErrorContext(ctx, "an export of the audit log is not on record", "error", err)
	}
	return c.book.log.Export(ctx, w)
}

// VerifyAudit checks the stored audit log as [audit.Verify] does an export. It takes [identity.RoleRead].
func (p *Policy) VerifyAudit(ctx context.Context, by identity.Caller) (audit.Report, error) {
	c, err := p.begin(ctx, by, "audit.verify", identity.RoleRead)
	if err != nil {
		return audit.Report{}, err
	}
	return c.book.log.Verify(ctx)
}

// Annotate adds a note on subject, such as a run, to the audit log. It takes [identity.RoleInvestigate].
func (p *Policy) Annotate(ctx context.Context, by identity.Caller, subject, note string) error {
	c, err := p.begin(ctx, by, "audit.annotate", identity.RoleInvestigate)
	if err != nil {
		return err
	}
	c.entry.Payload.Key, c.entry.Payload.Reason = subject, note
	return c.commit(ctx, []string{subject, note}, nil)
}

// PruneAudit applies retention now, as happens every minute, and returns how many records went. It takes [identity.RoleExecute].
func (p *Policy) PruneAudit(ctx context.Context, by identity.Caller) (int64, error) {
	c, err := p.begin(ctx, by, "audit.prune", identity.RoleExecute)
	if err != nil {
		return 0, err
	}
	removed, err := c.book.prune(ctx)
	return removed, errors.Join(err, c.commit(ctx, nil, func(context.Context, *txn.Tx) (string, error) {
		return "removed " + strconv.FormatInt(removed, 10), nil
	}))
}

// PlaceHold stops the removal of audit records, on every replica. It takes [identity.RoleAdmin].
func (p *Policy) PlaceHold(ctx context.Context, by identity.Caller, reason string) error {
	if reason == "" {
		return errors.New("a legal hold needs a reason")
	}
	return p.setHold(ctx, by, "audit.hold", reason)
}

// ReleaseHold ends the legal hold. It takes [identity.RoleAdmin].
func (p *Policy) ReleaseHold(ctx context.Context, by identity.Caller) error {
	return p.setHold(ctx, by, "audit.release", "")
}

func (p *Policy) setHold(ctx context.Context, by identity.Caller, name, reason string) error {
	c, err := p.begin(ctx, by, name, identity.RoleAdmin)
	if err != nil {
		return err
	}
	c.entry.Payload.Reason = reason
	return c.commit(ctx, []string{reason}, func(_ context.Context, tx *txn.Tx) (string, error) {
		c.book.log.SetHold(tx, reason)
		return "done", nil
	})
}
