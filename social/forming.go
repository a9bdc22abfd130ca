package social

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/module"
	"github.com/agenc-go/agenc/core/peer"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/tool"
)

// lead edits a collaboration of ours, for whoever asked for it, an operator, or the program itself.
func (m *Social) lead(ctx context.Context, id chain.Address, f func(*service, *store.Batch, *Collaboration) error) (Collaboration, error) {
	caller := tool.CallFrom(ctx).Caller
	return with(m, func(s *service) (Collaboration, error) {
		return s.editCollaboration(ctx, id, func(batch *store.Batch, c *Collaboration) error {
			if by := peer.CallerActor(caller); by != c.By && by != peer.Self && !caller.Holds(identity.RoleExecute) {
				return ErrAuthorization.Because("the collaboration is somebody else's")
			}
			return f(s, batch, c)
		})
	})
}

// Form makes a team contract of those who have been admitted so far, and tells them. It needs the team module.
func (m *Social) Form(ctx context.Context, id chain.Address) (Collaboration, error) {
	return m.lead(ctx, id, func(s *service, batch *store.Batch, c *Collaboration) error {
		teams, err := peer.TeamsToken.Resolve(s.host)
		switch {
		case c.Stage == Formed:
			return errUnchanged
		case !c.gathering():
			return ErrState.Because("the collaboration is %s", c.Stage)
		case len(c.members()) == 0:
			return ErrState.Because("nobody with the capabilities has accepted yet")
		case errors.Is(err, module.ErrNotProvided):
			return ErrState.Because("forming a team needs the team module")
		case err != nil:
			return err
		}
		members := make([]chain.Agent, len(c.members()))
		for i, address := range c.members() {
			if members[i], err = s.agent(ctx, address); err != nil {
				return fmt.Errorf("the member %s: %w", address, err)
			}
		}
		if c.Contract, err = teams.Form(batch, c.By, c.Title, c.Payout, c.Capabilities, members); err != nil {
			return err
		}
		c.Stage = Formed
		for _, member := range members {
			text := fmt.Sprintf("The team for %q is formed. Its contract is %s, and your checkpoint is %s.", c.Title, c.Contract, strings.ToLower(string(member.Address)))
			err = errors.Join(err, s.credit(ctx, batch, member.Address), s.Tell(batch, member.Address, string(c.ID), text))
		}
		return errors.Join(err, s.credit(ctx, batch, c.Requester))
	})
}

func (s *service) credit(ctx context.Context, batch *store.Batch, agent chain.Address) error {
	known, err := s.acquaintance(ctx, agent)
	known.Value.Collaborations++
	return errors.Join(err, known.Put(batch))
}

// Cancel ends a collaboration that has not been formed, and tells those who were admitted.
func (m *Social) Cancel(ctx context.Context, id chain.Address) (Collaboration, error) {
	return m.lead(ctx, id, func(s *service, batch *store.Batch, c *Collaboration) (err error) {
		switch {
		case c.Stage == Cancelled:
			return errUnchanged
		case !c.gathering():
			return ErrState.Because("the collaboration is %s", c.Stage)
		}
		c.Stage = Cancelled
		for _, member := range c.members() {
			err = errors.Join(err, s.Tell(batch, member, string(c.ID), fmt.Sprintf("The collaboration %q is cancelled.", c.Title)))
		}
		return err
	})
}

// Assign hands a task, in words or by its address, to a member of a formed team, and tells the member.
func (m *Social) Assign(ctx context.Context, id chain.Address, member, task string) (Collaboration, error) {
	to, err := m.Find(ctx, member)
	if err != nil {
		return Collaboration{}, err
	}
	return m.lead(ctx, id, func(s *service, batch *store.Batch, c *Collaboration) error {
		assignment := Assignment{to.Address, strings.TrimSpace(task)}
		switch {
		case assignment.Task == "" || len(task) > longestDescription:
			return ErrValidation.Because("a task has 1 to %d bytes", longestDescription)
		case c.Stage != Formed:
			return ErrState.Because("the collaboration is %s, not formed", c.Stage)
		case !slices.Contains(c.members(), to.Address):
			return ErrValidation.Because("%s is no member of the team", to.Address)
		case slices.Contains(c.Assignments, assignment):
			return errUnchanged
		case len(c.Assignments) >= mostAssignments:
			return ErrState.Because("the team has %d assignments, which is the limit", mostAssignments)
		}
		c.Assignments = append(c.Assignments, assignment)
		return s.Tell(batch, to.Address, string(c.ID), "Your task: "+assignment.Task)
	})
}
