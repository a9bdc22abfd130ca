package team

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math/bits"
	"slices"

	"github.com/agenc-go/agenc/core/chain"
)

// Payout is how a total is shared. The members' amounts and Unallocated always sum to it.
type Payout struct {
	Total       uint64        `json:"total,string"`
	Mint        chain.Address `json:"mint,omitempty"`
	Members     []Share       `json:"members"` // by ID
	Unallocated uint64        `json:"unallocated,string"`
}

// Share is what a member gets, in base units.
type Share struct {
	Member string `json:"member"`
	Amount uint64 `json:"amount,string"`
	// Settled means that it is owed no more. It has a Signature unless the member's wallet is the payer's own.
	Settled   bool   `json:"settled"`
	Signature string `json:"signature,omitempty"`
}

// Owed returns what has not been settled.
func (p Payout) Owed() (units uint64) {
	for _, share := range p.Members {
		if !share.Settled {
			units += share.Amount
		}
	}
	return units
}

// nobody stands for the unallocated part. It sorts after every id, and so loses ties.
const nobody = "~"

// Divide previews how a total would be shared as c stands.
func (c Contract) Divide(total uint64) Payout {
	amounts := split(total, c.roleWeights())
	var forfeited uint64
	blameless := map[string]uint64{}
	for _, role := range c.Template.Roles {
		if c.count(role.ID, Failed) == nil {
			blameless[role.ID] = amounts[role.ID]
			continue
		}
		forfeit, _ := scale(amounts[role.ID], min(uint64(role.Penalty), Whole), Whole)
		amounts[role.ID] -= forfeit
		forfeited += forfeit
	}
	if c.Template.KeepForfeits {
		blameless = nil
	}
	for role, units := range split(forfeited, blameless) {
		amounts[role] += units
	}
	byMember := map[string]uint64{nobody: amounts[nobody]}
	for _, role := range c.Template.Roles {
		for member, units := range split(amounts[role.ID], c.memberWeights(role.ID)) {
			byMember[member] += units
		}
	}
	p := Payout{Total: total, Members: []Share{}, Unallocated: byMember[nobody]}
	for _, m := range c.Members {
		p.Members = append(p.Members, Share{Member: m.ID, Amount: byMember[m.ID]})
	}
	slices.SortFunc(p.Members, func(a, b Share) int { return cmp.Compare(a.Member, b.Member) })
	return p
}

func (c Contract) roleWeights() map[string]uint64 {
	weights := map[string]uint64{}
	if c.Template.Payout != Milestone {
		for _, role := range c.Template.Roles {
			weights[role.ID] = uint64(role.Share)
		}
		return weights
	}
	weights[nobody] = Whole
	for i, checkpoint := range c.Template.Checkpoints {
		if c.Steps[i].Status == Completed {
			weights[checkpoint.Role] += uint64(checkpoint.Share)
			weights[nobody] -= uint64(checkpoint.Share)
		}
	}
	return weights
}

// count returns how many of a role's checkpoints each member has brought to a status, or nil if none has it.
func (c Contract) count(role string, status Status) (byMember map[string]uint64) {
	for i, step := range c.Steps {
		if step.Status == status && c.Template.Checkpoints[i].Role == role {
			if byMember == nil {
				byMember = map[string]uint64{}
			}
			byMember[step.Member]++
		}
	}
	return byMember
}

func (c Contract) memberWeights(role string) map[string]uint64 {
	weights := c.count(role, Completed)
	if delete(weights, ""); len(weights) > 0 { // an outsider's work counts for no member
		return weights
	}
	weights = map[string]uint64{}
	for _, id := range c.holders(role) {
		weights[id] = 1
	}
	return weights
}

// split rounds each part down, and gives the units that are left to the largest remainders, ties to the
// smaller id. With no weight, all is nobody's. The weights' sum must fit in 64 bits.
func split(total uint64, weights map[string]uint64) map[string]uint64 {
	var sum uint64
	for _, weight := range weights {
		sum += weight
	}
	if sum == 0 {
		return map[string]uint64{nobody: total}
	}
	parts, remainders, left := map[string]uint64{}, map[string]uint64{}, total
	for id, weight := range weights {
		parts[id], remainders[id] = scale(total, weight, sum)
		left -= parts[id]
	}
	ids := slices.SortedFunc(maps.Keys(weights), func(a, b string) int { return cmp.Or(cmp.Compare(remainders[b], remainders[a]), cmp.Compare(a, b)) })
	for _, id := range ids[:left] {
		parts[id]++
	}
	return parts
}

// scale returns amount × part ÷ whole in 128 bits. Part is at most whole.
func scale(amount, part, whole uint64) (quotient, remainder uint64) {
	high, low := bits.Mul64(amount, part)
	return bits.Div64(high, low, whole)
}

// Finalize fixes the payout of a completed or failed contract, once. The total is in base units of mint, or of SOL. Nothing is paid yet.
func (d Desk) Finalize(ctx context.Context, id string, total uint64, mint chain.Address) (Payout, error) {
	c, err := d.edit(ctx, id, func(c *change) error {
		switch err := cmp.Or(c.byCreator("finalize it"), c.while("finalize it", Completed, Failed)); {
		case err != nil:
			return err
		case mint != "" && !mint.Plausible():
			return ErrValidation.Because("the mint %.80q is not an address", mint)
		case c.Payout == nil:
			c.Payout = new(c.Divide(total))
			c.Payout.Mint = mint
			c.record(Event{Type: PayoutFinalized, Detail: spell(total, mint)})
		case c.Payout.Total != total || c.Payout.Mint != mint:
			return ErrState.Because("the payout of %q is final, at %s", c.ID, spell(c.Payout.Total, c.Payout.Mint))
		}
		return nil
	})
	if err != nil {
		return Payout{}, err
	}
	return *c.Payout, nil
}

func spell(units uint64, mint chain.Address) string {
	if mint == "" {
		return fmt.Sprintf("%d lamports", units)
	}
	return fmt.Sprintf("%d units of %s", units, mint)
}
