package policy

import (
	"context"
	"errors"
	"fmt"

	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/policy/audit"
	"github.com/agenc-go/agenc/policy/internal/auditlog"
	"github.com/agenc-go/agenc/policy/internal/txn"
)

// anybody stands for the role of a command whose caller has been checked in another way.
const anybody = ""

// ErrForbidden is wrapped when a caller may not give a command or answer an approval.
var ErrForbidden = errors.New("forbidden")

func operatorRoles() []string {
	return []string{identity.RoleRead, identity.RoleInvestigate, identity.RoleExecute, identity.RoleAdmin}
}

// permit returns an error that wraps [ErrForbidden] unless caller is
// authenticated and holds role, or an operator's role that includes it.
func permit(caller identity.Caller, role string) error {
	switch {
	case caller.ID == "":
		return fmt.Errorf("%w: the caller is anonymous", ErrForbidden)
	case !caller.Holds(role):
		return fmt.Errorf("%w: it takes the role %s", ErrForbidden, role)
	}
	return nil
}

// command is an operator's command that has been permitted.
type command struct {
	enforcer *enforcer
	book     *rulebook
	entry    auditlog.Entry
}

// begin checks the caller's role, and records a refusal.
func (p *Policy) begin(ctx context.Context, by identity.Caller, name, role string) (*command, error) {
	e, err := p.live.Get(moduleName)
	if err != nil {
		return nil, err
	}
	c := &command{e, e.book.Load(), entryFor(audit.Command, identity.Scope{Caller: by}, name)}
	c.entry.Payload.Roles = by.Roles
	if err := permit(by, role); err != nil && role != anybody {
		c.entry.Payload.Outcome = "forbidden"
		return nil, errors.Join(fmt.Errorf("%s: %w", name, err), e.record(ctx, c.entry))
	}
	return c, nil
}

// commit makes a change together with its record, or neither. A nil change only records.
func (c *command) commit(ctx context.Context, input []string, change func(context.Context, *txn.Tx) (outcome string, err error)) error {
	var refusal error
	err := c.enforcer.commit(ctx, func(ctx context.Context, tx *txn.Tx, log *auditlog.Log) error {
		entry := c.entry
		entry.Payload.Outcome = "done"
		if change != nil {
			if entry.Payload.Outcome, refusal = change(ctx, tx); refusal != nil {
				return errAbandoned
			}
		}
		entry.Payload.InputHash = c.book.digest(fmt.Appendf(nil, "%q", input))
		entry.Payload.OutputHash = c.book.digest([]byte(entry.Payload.Outcome))
		return log.Append(ctx, tx, entry)
	})
	if err == nil {
		err = refusal
	}
	if err != nil {
		return fmt.Errorf("%s: %w", c.entry.Subject, err)
	}
	return nil
}
