package team

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/agenc-go/agenc/core/chain"
)

// Whole is 100%, in basis points.
const Whole = 10_000

// The bounds of a contract.
const (
	mostRoles       = 64
	mostCheckpoints = 256
	mostMembers     = 256
	longestText     = 1024
)

// Template is a job's roles, checkpoints and shares. It cannot change once its contract exists.
type Template struct {
	Title       string       `json:"title,omitempty"`
	Roles       []Role       `json:"roles"`
	Checkpoints []Checkpoint `json:"checkpoints"`
	Payout      Mode         `json:"payout" jsonschema:"fixed, weighted or milestone"`
	// KeepForfeits leaves what a failed role forfeits unallocated, instead of giving it to the other roles.
	KeepForfeits bool `json:"keepForfeits,omitempty"`
	// Registered admits only agents of the chain's register, so that nobody's capabilities are their own word.
	Registered bool `json:"registered,omitempty"`
}

// Mode is what a role's share comes from.
type Mode string

// The modes.
const (
	Fixed     Mode = "fixed"     // its Share, in basis points that sum to [Whole]
	Weighted  Mode = "weighted"  // its Share over the sum of all
	Milestone Mode = "milestone" // the Share of its completed checkpoints, in basis points that sum to at most [Whole]
)

// Role is a place in the team.
type Role struct {
	ID    string             `json:"id"`
	Needs chain.Capabilities `json:"needs,omitempty" jsonschema:"capabilities, such as compute,inference"`
	// Min and Max bound its members. Both are 1 by default.
	Min   *int   `json:"min,omitempty"`
	Max   int    `json:"max,omitempty"`
	Share uint32 `json:"share,omitempty" jsonschema:"basis points if the payout is fixed, or a weight"`
	// Penalty is the basis points of its share that it forfeits if a checkpoint of its fails.
	Penalty uint32 `json:"penalty,omitempty"`
}

// Checkpoint is a step of the job.
type Checkpoint struct {
	ID       string   `json:"id"`
	Label    string   `json:"label"`
	Role     string   `json:"role"`
	After    []string `json:"after,omitempty" jsonschema:"the checkpoints that must complete first"`
	Optional bool     `json:"optional,omitempty"`
	Share    uint32   `json:"share,omitempty" jsonschema:"basis points, if the payout is by milestone"`
	// Member, if set, is the only one of the role who may report on it.
	Member string `json:"member,omitempty"`
}

var validID = regexp.MustCompile(`^[a-z0-9:_-]{1,64}$`)

func tidy(id string) string { return strings.ToLower(strings.TrimSpace(id)) }

// faults collects all that is wrong with some input.
type faults []string

func (f *faults) require(ok bool, format string, args ...any) {
	if !ok {
		*f = append(*f, fmt.Sprintf(format, args...))
	}
}

// id cleans one up. If seen is not nil, the id must be new to it.
func (f *faults) id(what, raw string, seen map[string]bool) string {
	id := tidy(raw)
	f.require(validID.MatchString(id), "the %s id %.80q must be 1 to 64 of a-z, 0-9, colon, underscore and dash", what, raw)
	if seen != nil {
		f.require(!seen[id], "the %s %.80q is given twice", what, id)
		seen[id] = true
	}
	return id
}

func (f faults) err() error {
	if len(f) == 0 {
		return nil
	}
	return ErrValidation.Because("%s", strings.Join(f, "; "))
}

// Validate reports all that is wrong with t.
func (t Template) Validate() error {
	_, err := t.clean()
	return err
}

// clean returns a copy with tidy ids and its defaults filled in.
func (t Template) clean() (Template, error) {
	var f faults
	f.require(1 <= len(t.Roles) && len(t.Roles) <= mostRoles, "there are %d roles, and must be 1 to %d", len(t.Roles), mostRoles)
	f.require(len(t.Checkpoints) <= mostCheckpoints, "there are %d checkpoints, and may be %d", len(t.Checkpoints), mostCheckpoints)
	f.require(len(t.Title) <= longestText, "the title is over %d bytes", longestText)
	if len(f) > 0 {
		return t, f.err()
	}
	t.Roles, t.Checkpoints, t.Payout = slices.Clone(t.Roles), slices.Clone(t.Checkpoints), Mode(tidy(string(t.Payout)))
	roles, checkpoints := map[string]bool{}, map[string]bool{}
	for i := range t.Roles {
		r := &t.Roles[i]
		r.ID, r.Min, r.Max = f.id("role", r.ID, roles), new(*cmp.Or(r.Min, new(1))), cmp.Or(r.Max, 1)
		f.require(0 <= *r.Min && *r.Min <= r.Max && 1 <= r.Max, "the role %q takes %d to %d members: min must be 0 or more, and max at least min and 1", r.ID, *r.Min, r.Max)
		f.require(r.Penalty <= Whole, "the penalty of role %q is over %d", r.ID, Whole)
	}
	for i := range t.Checkpoints {
		c := &t.Checkpoints[i]
		c.ID, c.Role, c.Label = f.id("checkpoint", c.ID, checkpoints), tidy(c.Role), strings.TrimSpace(c.Label)
		f.require(roles[c.Role], "the checkpoint %q names the role %.80q, which there is not", c.ID, c.Role)
		f.require(c.Label != "" && len(c.Label) <= longestText, "the checkpoint %q needs a label of at most %d bytes", c.ID, longestText)
		if c.Member != "" {
			c.Member = f.id("member", c.Member, nil)
		}
		after, seen := c.After, map[string]bool{}
		c.After = nil
		for _, id := range after[:min(len(after), mostCheckpoints+1)] { // more than that must hold a fault
			c.After = append(c.After, f.id("dependency", id, seen))
		}
	}
	t.checkOrder(&f)
	t.checkShares(&f)
	return t, f.err()
}

func (t Template) checkOrder(f *faults) {
	byID := map[string]Checkpoint{}
	for _, c := range t.Checkpoints {
		byID[c.ID] = c
	}
	f.require(slices.ContainsFunc(t.Checkpoints, func(c Checkpoint) bool { return !c.Optional }), "there must be a checkpoint that is not optional")
	var path []string
	done := map[string]bool{}
	var visit func(c Checkpoint)
	visit = func(c Checkpoint) {
		if i := slices.Index(path, c.ID); i >= 0 {
			f.require(false, "the checkpoints wait in a cycle: %s, %s", strings.Join(path[i:], ", "), c.ID)
		}
		if done[c.ID] {
			return
		}
		done[c.ID], path = true, append(path, c.ID)
		for _, id := range c.After {
			earlier, known := byID[id]
			f.require(known, "the checkpoint %q comes after %.80q, which there is not", c.ID, id)
			f.require(c.Optional || !earlier.Optional, "the required checkpoint %q cannot come after the optional %q", c.ID, id)
			if known {
				visit(earlier)
			}
		}
		path = path[:len(path)-1]
	}
	for _, c := range t.Checkpoints {
		visit(c)
	}
}

func (t Template) checkShares(f *faults) {
	var roles, checkpoints uint64
	for _, r := range t.Roles {
		roles += uint64(r.Share)
	}
	for _, c := range t.Checkpoints {
		checkpoints += uint64(c.Share)
	}
	switch t.Payout {
	case Fixed:
		f.require(roles == Whole, "the roles' shares sum to %d, and must sum to %d", roles, Whole)
	case Weighted:
		f.require(roles > 0, "some role needs a share above 0")
	case Milestone:
		f.require(checkpoints <= Whole, "the checkpoints' shares sum to %d, which is over %d", checkpoints, Whole)
		f.require(roles == 0, "a payout by milestone takes shares on checkpoints, not on roles")
	default:
		f.require(false, "the payout %.80q must be fixed, weighted or milestone", t.Payout)
	}
	f.require(checkpoints == 0 || t.Payout == Milestone, "only a payout by milestone takes shares on checkpoints")
}
