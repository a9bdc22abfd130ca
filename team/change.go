package team

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/agenc-go/agenc/core/peer"
	"github.com/agenc-go/agenc/core/store"
)

// change is one actor's edit of a contract. It is stored with its events, or if it has none, not at all.
type change struct {
	*Contract
	tenant string
	by     peer.Actor
	batch  *store.Batch
	events []Event
}

func (c *change) record(e Event) {
	c.Version++
	e.Tenant, e.Contract, e.Seq, e.Time, e.Actor = c.tenant, c.ID, c.Version, time.Now().UTC(), c.by
	c.events = append(c.events, e)
}

func (c *change) byCreator(to string) error {
	if c.by != c.Creator {
		return ErrAuthorization.Because("only the creator of %q may %s", c.ID, to)
	}
	return nil
}

func (c *change) while(to string, statuses ...Status) error {
	if !slices.Contains(statuses, c.Status) {
		return ErrState.Because("%q is %s, so nobody can %s", c.ID, c.Status, to)
	}
	return nil
}

func (c *change) create(t Template) error {
	if c.Version > 0 {
		if c.Creator != c.by || !reflect.DeepEqual(c.Template, t) {
			return ErrState.Because("another contract has the id %q", c.ID)
		}
		return nil
	}
	c.Creator, c.Status, c.Created, c.Template = c.by, Draft, time.Now().UTC(), t
	for _, checkpoint := range t.Checkpoints {
		c.Steps = append(c.Steps, Step{Checkpoint: checkpoint.ID, Status: Pending})
	}
	c.record(Event{Type: ContractCreated, Detail: t.Title})
	return nil
}

func (c *change) join(m Member, roles []string) error {
	if m.Actor != c.by {
		if err := c.byCreator("enlist another"); err != nil {
			return err
		}
	}
	switch known := c.memberAs(m.Actor); {
	case known != nil && (known.ID != m.ID || known.Wallet != m.Wallet):
		return ErrState.Because("%s is in %q already, as %q with the wallet %q", m.Actor, c.ID, known.ID, known.Wallet)
	case known != nil:
	case c.Status != Draft:
		return c.while("join it", Draft)
	case c.memberNamed(m.ID) != nil:
		return ErrState.Because("another member of %q has the id %q", c.ID, m.ID)
	case len(c.Members) >= mostMembers:
		return ErrState.Because("%q has %d members, which is the limit", c.ID, mostMembers)
	case c.Template.Registered && !m.Registered:
		return ErrValidation.Because("%q takes only registered agents, and %q is none", c.ID, m.ID)
	default:
		c.Members = append(c.Members, m)
		c.record(Event{Type: MemberJoined, Member: m.ID, Detail: string(m.Wallet)})
	}
	for _, role := range roles {
		if err := c.give(m.ID, tidy(role)); err != nil {
			return err
		}
	}
	return nil
}

func (c *change) give(member, roleID string) error {
	m := c.memberNamed(member)
	switch role, known := c.role(roleID); {
	case m == nil:
		return ErrValidation.Because("%q has no member %.80q", c.ID, member)
	case !known:
		return ErrValidation.Because("%q has no role %.80q", c.ID, roleID)
	case slices.Contains(m.Roles, roleID):
		return nil
	case c.Status != Draft:
		return c.while("take a role in it", Draft)
	case !m.Capabilities.Has(role.Needs):
		return ErrValidation.Because("the role %q needs %s, which %q lacks", roleID, role.Needs&^m.Capabilities, m.ID)
	case len(c.holders(roleID)) >= role.Max:
		return ErrState.Because("the role %q has no free place", roleID)
	}
	m.Roles = append(m.Roles, roleID)
	c.record(Event{Type: RoleAssigned, Member: m.ID, Role: roleID})
	return nil
}

func (c *change) remove(m *Member) error {
	if m == nil {
		return nil
	}
	if err := c.while("leave it", Draft); err != nil {
		return err
	}
	id := m.ID
	c.Members = slices.DeleteFunc(c.Members, func(m Member) bool { return m.ID == id })
	c.record(Event{Type: MemberLeft, Member: id})
	return nil
}

func (c *change) start() error {
	if err := c.byCreator("start it"); err != nil || c.Status == Active {
		return err
	}
	if err := c.while("start it", Draft); err != nil {
		return err
	}
	var short []string
	for _, r := range c.Template.Roles {
		if have := len(c.holders(r.ID)); have < *r.Min {
			short = append(short, fmt.Sprintf("the role %q has %d of its %d members", r.ID, have, *r.Min))
		}
	}
	for _, checkpoint := range c.Template.Checkpoints {
		if checkpoint.Member != "" && !slices.Contains(c.holders(checkpoint.Role), checkpoint.Member) {
			short = append(short, fmt.Sprintf("%q must hold the role %q", checkpoint.Member, checkpoint.Role))
		}
	}
	if len(short) > 0 {
		return ErrState.Because("%q cannot start: %s", c.ID, strings.Join(short, "; "))
	}
	c.Status = Active
	c.spread()
	c.record(Event{Type: RunStarted})
	return nil
}

func (c *change) cancel(reason string) error {
	if err := cmp.Or(c.byCreator("cancel it"), c.while("cancel it", Draft, Active, Cancelled)); err != nil || c.Status == Cancelled {
		return err
	}
	c.Status = Cancelled
	c.record(Event{Type: ContractCancelled, Detail: reason})
	return nil
}

// report takes a member's word on a checkpoint.
func (c *change) report(outcome Step) error {
	i, m := c.stepOf(outcome.Checkpoint), c.memberAs(c.by)
	if i < 0 {
		return ErrValidation.Because("%q has no checkpoint %.80q", c.ID, outcome.Checkpoint)
	}
	switch checkpoint := c.Template.Checkpoints[i]; {
	case m == nil || !slices.Contains(m.Roles, checkpoint.Role):
		return ErrAuthorization.Because("only a member in the role %q may report on %q", checkpoint.Role, checkpoint.ID)
	case checkpoint.Member != "" && checkpoint.Member != m.ID:
		return ErrAuthorization.Because("only %q may report on %q", checkpoint.Member, checkpoint.ID)
	case c.Launch != nil:
		return ErrState.Because("%q is launched, so its tasks on the chain decide its checkpoints", c.ID)
	}
	outcome.Member = m.ID
	switch step := c.Steps[i]; {
	case step.Status == outcome.Status && step.Digest == outcome.Digest:
		return nil
	case step.Status == Completed || step.Status == Failed:
		return ErrState.Because("%q was reported as %s by %q, and this report contradicts that", step.Checkpoint, step.Status, step.Member)
	case c.Status != Active:
		return c.while("report on it", Active)
	case step.Status != Ready:
		return ErrState.Because("%q is %s: it comes after %s", step.Checkpoint, step.Status, strings.Join(c.Template.Checkpoints[i].After, ", "))
	}
	c.conclude(i, outcome)
	return nil
}

// conclude ends a step that is ready, and perhaps the contract with it.
func (c *change) conclude(i int, outcome Step) {
	checkpoint := c.Template.Checkpoints[i]
	c.Steps[i] = outcome
	c.spread()
	e := Event{Type: CheckpointCompleted, Checkpoint: checkpoint.ID, Role: checkpoint.Role, Member: outcome.Member, Detail: outcome.Digest}
	if outcome.Outsider != "" {
		e.Detail = "by no member of its role: " + outcome.Outsider
	}
	if outcome.Status == Failed {
		e.Type, e.Detail = CheckpointFailed, outcome.Reason
	}
	switch c.record(e); {
	case checkpoint.Optional:
	case outcome.Status == Failed:
		c.Status, e.Type = Failed, ContractFailed
		c.record(e)
	case !slices.ContainsFunc(c.Template.Checkpoints, func(k Checkpoint) bool { return !k.Optional && c.Steps[c.stepOf(k.ID)].Status != Completed }):
		c.Status = Completed
		c.record(Event{Type: ContractCompleted})
	}
}
