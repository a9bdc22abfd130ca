package team

import (
	"slices"
	"time"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/peer"
)

// Contract is a team's job as it stands.
type Contract struct {
	ID      string     `json:"id"`
	Creator peer.Actor `json:"creator"`
	Status  Status     `json:"status"`
	// Version is the number of entries in its audit trail.
	Version  int64     `json:"version"`
	Created  time.Time `json:"created"`
	Template Template  `json:"template"`
	Members  []Member  `json:"members,omitempty"`
	// Steps are in the order of the template's checkpoints.
	Steps  []Step  `json:"steps"`
	Payout *Payout `json:"payout,omitempty"` // once it is final
	Launch *Launch `json:"launch,omitempty"`
}

// Status is how far a contract, or a step of it, has come.
type Status string

// A contract goes from Draft to Active, and a step from Pending to Ready, or to Blocked by a failure before it.
const (
	Draft     Status = "draft"
	Active    Status = "active"
	Cancelled Status = "cancelled"

	Pending Status = "pending"
	Ready   Status = "ready"
	Blocked Status = "blocked"

	Completed Status = "completed"
	Failed    Status = "failed"
)

// Member is someone in a team.
type Member struct {
	ID           string             `json:"id"`
	Actor        peer.Actor         `json:"actor"`
	Wallet       chain.Address      `json:"wallet,omitempty"`
	Capabilities chain.Capabilities `json:"capabilities,omitempty"`
	Registered   bool               `json:"registered,omitempty"` // the capabilities are from the chain's register
	Roles        []string           `json:"roles,omitempty"`
}

// Step is how far a checkpoint has come.
type Step struct {
	Checkpoint string `json:"checkpoint"`
	Status     Status `json:"status"`
	Member     string `json:"member,omitempty"` // who reported
	Digest     string `json:"digest,omitempty"`
	Reason     string `json:"reason,omitempty"`
	// Outsider flags a launched task that no member of its role completed. It is that worker's wallet, or "unknown".
	Outsider string `json:"outsider,omitempty"`
}

func (c *Contract) member(match func(Member) bool) *Member {
	if i := slices.IndexFunc(c.Members, match); i >= 0 {
		return &c.Members[i]
	}
	return nil
}

func (c *Contract) memberAs(actor peer.Actor) *Member {
	return c.member(func(m Member) bool { return m.Actor == actor })
}

func (c *Contract) memberNamed(id string) *Member {
	return c.member(func(m Member) bool { return m.ID == id })
}

func (c *Contract) holders(role string) (ids []string) {
	for _, m := range c.Members {
		if slices.Contains(m.Roles, role) {
			ids = append(ids, m.ID)
		}
	}
	return ids
}

func (c *Contract) role(id string) (Role, bool) {
	i := slices.IndexFunc(c.Template.Roles, func(r Role) bool { return r.ID == id })
	if i < 0 {
		return Role{}, false
	}
	return c.Template.Roles[i], true
}

func (c *Contract) stepOf(checkpoint string) int {
	return slices.IndexFunc(c.Steps, func(s Step) bool { return s.Checkpoint == checkpoint })
}

// outlook is what the steps before step i make of it.
func (c *Contract) outlook(i int) Status {
	outlook := Ready
	for _, id := range c.Template.Checkpoints[i].After {
		switch c.Steps[c.stepOf(id)].Status {
		case Completed:
		case Failed, Blocked:
			return Blocked
		default:
			outlook = Pending
		}
	}
	return outlook
}

// spread moves each pending step as far as those before it allow.
func (c *Contract) spread() {
	for moved := true; moved; {
		moved = false
		for i := range c.Steps {
			if step := &c.Steps[i]; step.Status == Pending {
				step.Status = c.outlook(i)
				moved = moved || step.Status == Blocked
			}
		}
	}
}
