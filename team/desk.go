package team

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/module"
	"github.com/agenc-go/agenc/core/peer"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/store/stored"
)

// PageSize is the most contracts that one listing has.
const PageSize = 50

// Desk is the contracts of one tenant, as one actor has them. Repeating any of its calls is harmless.
type Desk struct {
	teams *Teams
	scope identity.Scope
	actor peer.Actor
}

// As returns the desk of a caller of the default tenant, whom the program has authenticated. With "" it is the program's own.
func (t *Teams) As(caller string) Desk {
	return t.For(identity.Scope{Caller: identity.Caller{ID: caller}})
}

// For returns the desk of a scope's caller.
func (t *Teams) For(scope identity.Scope) Desk {
	scope.Tenant = cmp.Or(scope.Tenant, identity.DefaultTenant)
	return Desk{t, scope, peer.CallerActor(scope.Caller)}
}

func (d Desk) service() (*service, error) {
	if d.teams == nil {
		return nil, errors.New("the Desk is empty: get one from Teams.As")
	}
	return d.teams.service()
}

// sees lets a tenant's callers find the drafts that they could join. Peers see only their own contracts.
func (d Desk) sees(c *Contract) bool {
	return c.Version > 0 && (c.Creator == d.actor || c.memberAs(d.actor) != nil || d.actor == peer.Self ||
		d.scope.Caller.Holds(identity.RoleRead) || c.Status == Draft && d.actor.Agent() == "")
}

func unknown(id string) error {
	return ErrNotFound.Because("there is no contract %.80q that you may see", id)
}

func (d Desk) read(ctx context.Context, id string) (*service, Contract, error) {
	s, err := d.service()
	if err != nil {
		return nil, Contract{}, err
	}
	doc, err := stored.Get[Contract](ctx, s.store, s.key(d.scope.Tenant, tidy(id)))
	if err == nil && !d.sees(&doc.Value) {
		return nil, Contract{}, unknown(id)
	}
	return s, doc.Value, err
}

func (d Desk) edit(ctx context.Context, id string, f func(*change) error) (Contract, error) {
	s, err := d.service()
	if err != nil {
		return Contract{}, err
	}
	return s.edit(ctx, d.scope.Tenant, tidy(id), d.actor, func(c *change) error {
		if !d.sees(c.Contract) {
			return unknown(id)
		}
		return f(c)
	})
}

// Contract returns one.
func (d Desk) Contract(ctx context.Context, id string) (Contract, error) {
	_, c, err := d.read(ctx, id)
	return c, err
}

// Contracts lists up to [PageSize] of them by ID, beginning after the given one.
func (d Desk) Contracts(ctx context.Context, after string) (page []Contract, _ error) {
	s, err := d.service()
	if err != nil {
		return nil, err
	}
	all := s.key(d.scope.Tenant, "")
	for doc, err := range stored.All[Contract](ctx, s.store, store.Range{Prefix: all, After: s.key(d.scope.Tenant, tidy(after))}) {
		if err != nil || len(page) == PageSize {
			return page, err
		}
		if d.sees(&doc.Value) {
			page = append(page, doc.Value)
		}
	}
	return page, nil
}

// Create makes a draft.
func (d Desk) Create(ctx context.Context, id string, t Template) (Contract, error) {
	var f faults
	id = f.id("contract", id, nil)
	t, invalid := t.clean()
	s, err := d.service()
	if err := cmp.Or(err, f.err(), invalid); err != nil {
		return Contract{}, err
	}
	return s.edit(ctx, d.scope.Tenant, id, d.actor, func(c *change) error { return c.create(t) })
}

// Joining is how someone enters a team.
type Joining struct {
	Member string        `json:"member,omitempty" jsonschema:"an id for the member; by default the joiner's own"`
	Wallet chain.Address `json:"wallet,omitempty" jsonschema:"where the member is paid"`
	// Capabilities give way to those of the wallet's registration, if it has one.
	Capabilities chain.Capabilities `json:"capabilities,omitempty" jsonschema:"such as compute,inference"`
	Roles        []string           `json:"roles,omitempty"`
	// For lets the creator enlist someone else.
	For peer.Actor `json:"for,omitempty" jsonschema:"for the creator, to enlist another: a caller's id, or agent:ADDRESS"`
}

// Join enters a draft with all the roles that j names, or not at all.
func (d Desk) Join(ctx context.Context, id string, j Joining) (Contract, error) {
	s, err := d.service()
	if err != nil {
		return Contract{}, err
	}
	var f faults
	m := Member{Actor: cmp.Or(j.For, d.actor), Wallet: chain.Address(strings.TrimSpace(string(j.Wallet))), Capabilities: j.Capabilities}
	m.ID = f.id("member", cmp.Or(j.Member, string(m.Actor.Agent()), string(m.Actor)), nil)
	f.require(m.Wallet == "" || m.Wallet.Plausible(), "the wallet %.80q is not an address", m.Wallet)
	f.require(len(j.For) <= longestText, "the one to enlist has a name of over %d bytes", longestText)
	if err := f.err(); err != nil {
		return Contract{}, err
	}
	if err := s.lookUp(ctx, &m); err != nil {
		return Contract{}, err
	}
	return d.edit(ctx, id, func(c *change) error { return c.join(m, j.Roles) })
}

// lookUp replaces what a member says of itself with what the chain's register does.
func (s *service) lookUp(ctx context.Context, m *Member) error {
	if s.host == nil || m.Wallet == "" && m.Actor.Agent() == "" {
		return nil
	}
	register, err := chain.AgentsToken.Resolve(s.host)
	if errors.Is(err, module.ErrNotProvided) {
		return nil
	} else if err != nil {
		return err
	}
	found := make([]chain.Agent, 1)
	if address := m.Actor.Agent(); address != "" {
		found[0], err = register.Agent(ctx, address)
	} else {
		found, err = register.Agents(ctx, m.Wallet)
	}
	if err != nil || len(found) == 0 {
		return err
	}
	m.Wallet, m.Capabilities, m.Registered = cmp.Or(m.Wallet, found[0].Wallet), 0, true
	for _, agent := range found {
		m.Capabilities |= agent.Capabilities
	}
	return nil
}

// Leave takes the actor out of a draft.
func (d Desk) Leave(ctx context.Context, id string) (Contract, error) {
	return d.edit(ctx, id, func(c *change) error { return c.remove(c.memberAs(c.by)) })
}

// Dismiss is the creator's way to take a member out of a draft.
func (d Desk) Dismiss(ctx context.Context, id, member string) (Contract, error) {
	return d.edit(ctx, id, func(c *change) error {
		if err := c.byCreator("dismiss a member"); err != nil {
			return err
		}
		return c.remove(c.memberNamed(tidy(member)))
	})
}

// Assign is the creator's way to give a member a role.
func (d Desk) Assign(ctx context.Context, id, member, role string) (Contract, error) {
	return d.edit(ctx, id, func(c *change) error {
		if err := c.byCreator("assign roles"); err != nil {
			return err
		}
		return c.give(tidy(member), tidy(role))
	})
}

// SetWallet says where the actor is paid, if it joined without a wallet.
func (d Desk) SetWallet(ctx context.Context, id string, wallet chain.Address) (Contract, error) {
	wallet = chain.Address(strings.TrimSpace(string(wallet)))
	return d.edit(ctx, id, func(c *change) error {
		switch m := c.memberAs(c.by); {
		case !wallet.Plausible():
			return ErrValidation.Because("the wallet %.80q is not an address", wallet)
		case m == nil:
			return ErrAuthorization.Because("you are no member of %q", c.ID)
		case m.Wallet == "":
			m.Wallet = wallet
			c.record(Event{Type: WalletSet, Member: m.ID, Detail: string(wallet)})
		case m.Wallet != wallet:
			return ErrState.Because("your wallet in %q is %s, and cannot change", c.ID, m.Wallet)
		}
		return nil
	})
}

// Start makes a draft active, if every role has its minimum.
func (d Desk) Start(ctx context.Context, id string) (Contract, error) {
	return d.edit(ctx, id, (*change).start)
}

// Cancel ends a draft or an active contract without a payout. A launched one's escrows are taken back.
func (d Desk) Cancel(ctx context.Context, id, reason string) (Contract, error) {
	if len(reason) > longestText {
		return Contract{}, ErrValidation.Because("the reason is over %d bytes", longestText)
	}
	return d.edit(ctx, id, func(c *change) error { return c.cancel(reason) })
}

// Complete reports that a checkpoint is done. The digest of its output may be empty.
func (d Desk) Complete(ctx context.Context, id, checkpoint, digest string) (Contract, error) {
	return d.report(ctx, id, Step{Checkpoint: checkpoint, Status: Completed, Digest: digest})
}

// Fail reports that a checkpoint cannot be done.
func (d Desk) Fail(ctx context.Context, id, checkpoint, reason string) (Contract, error) {
	return d.report(ctx, id, Step{Checkpoint: checkpoint, Status: Failed, Reason: reason})
}

func (d Desk) report(ctx context.Context, id string, outcome Step) (Contract, error) {
	outcome.Checkpoint, outcome.Digest, outcome.Reason = tidy(outcome.Checkpoint), strings.TrimSpace(outcome.Digest), strings.TrimSpace(outcome.Reason)
	var f faults
	f.require(outcome.Status == Completed || outcome.Reason != "", "a failure needs a reason")
	f.require(len(outcome.Digest)+len(outcome.Reason) <= longestText, "a digest or reason may have %d bytes", longestText)
	if err := f.err(); err != nil {
		return Contract{}, err
	}
	return d.edit(ctx, id, func(c *change) error { return c.report(outcome) })
}
