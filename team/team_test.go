package team_test

import (
	"context"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/store/memstore"
	"github.com/agenc-go/agenc/team"
)

var ctx = context.Background()

func threeRoles() team.Template {
	return team.Template{
		Payout: team.Fixed,
		Roles:  []team.Role{{ID: "plan", Share: 5000}, {ID: "build", Share: 3000, Penalty: 5000, Needs: chain.Compute}, {ID: "check", Share: 2000}},
		Checkpoints: []team.Checkpoint{
			{ID: "plan", Label: "Plan", Role: "plan"},
			{ID: "build", Label: "Build", Role: "build", After: []string{"plan"}},
			{ID: "check", Label: "Check", Role: "check", After: []string{"build"}},
			{ID: "polish", Label: "Polish", Role: "check", After: []string{"check"}, Optional: true},
		},
	}
}

type scene struct {
	*testing.T
	*team.Teams
	db store.Store
}

func (s scene) ok(c team.Contract, err error) team.Contract {
	s.Helper()
	require.NoError(s, err)
	return c
}

func drafted(t *testing.T, template team.Template) scene {
	db := memstore.New()
	s := scene{t, team.Open(db), db}
	s.ok(s.As("lead").Create(ctx, " Job ", template))
	return s
}

// started has a member "m-ROLE" in each role.
func started(t *testing.T, template team.Template) scene {
	s := drafted(t, template)
	for _, role := range template.Roles {
		s.ok(s.As("m-"+role.ID).Join(ctx, "job", team.Joining{Capabilities: role.Needs, Roles: []string{role.ID}}))
	}
	s.ok(s.As("lead").Start(ctx, "job"))
	return s
}

// refuses checks that a call fails as expected, and leaves the contract and its trail as they were.
func (s scene) refuses(kind error, words string, call func() (team.Contract, error)) {
	s.Helper()
	before := s.ok(s.As("").Contract(ctx, "job"))
	_, err := call()
	require.ErrorIs(s, err, kind)
	assert.ErrorContains(s, err, words)
	assert.Equal(s, before, s.ok(s.As("").Contract(ctx, "job")))
	trail, err := s.As("").Audit(ctx, "job")
	require.NoError(s, err)
	assert.Len(s, trail, int(before.Version))
}

func amounts(p team.Payout) map[string]uint64 {
	byMember := map[string]uint64{}
	for _, share := range p.Members {
		byMember[share.Member] = share.Amount
	}
	return byMember
}

func TestAContractGoesFromDraftToPayoutWithAnUnbrokenTrail(t *testing.T) {
	s := started(t, threeRoles())
	s.ok(s.As("m-plan").Complete(ctx, "job", "plan", "abc"))
	s.Teams = team.Open(s.db)
	s.ok(s.As("m-plan").Complete(ctx, "job", "PLAN", "abc"))
	s.ok(s.As("m-build").Complete(ctx, "job", "build", ""))
	assert.Equal(t, team.Completed, s.ok(s.As("m-check").Complete(ctx, "job", "check", "")).Status)

	payout, err := s.As("lead").Finalize(ctx, "job", 1000, "")
	require.NoError(t, err)
	assert.Equal(t, map[string]uint64{"m-plan": 500, "m-build": 300, "m-check": 200}, amounts(payout))
	assert.EqualValues(t, 1000, payout.Owed())
	again, err := s.As("lead").Finalize(ctx, "job", 1000, "")
	require.NoError(t, err)
	assert.Equal(t, payout, again)
	_, err = s.As("lead").Finalize(ctx, "job", 1001, "")
	require.ErrorIs(t, err, team.ErrState)
	_, err = s.As("lead").Settle(ctx, "job")
	require.ErrorContains(t, err, "needs an agent with the chain module")

	trail, err := s.As("m-check").Audit(ctx, "job")
	require.NoError(t, err)
	var types []string
	for i, e := range trail {
		assert.EqualValues(t, i+1, e.Seq)
		types = append(types, string(e.Actor)+" "+string(e.Type))
	}
	assert.Equal(t, []string{
		"lead contract_created", "m-plan member_joined", "m-plan role_assigned", "m-build member_joined", "m-build role_assigned",
		"m-check member_joined", "m-check role_assigned", "lead run_started", "m-plan checkpoint_completed", "m-build checkpoint_completed",
		"m-check checkpoint_completed", "m-check contract_completed", "lead payout_finalized",
	}, types)
}

func TestAFailedRoleForfeitsToTheOthers(t *testing.T) {
	for keep, want := range map[bool][4]uint64{false: {607, 150, 243, 0}, true: {500, 150, 200, 150}} {
		template := threeRoles()
		template.KeepForfeits = keep
		s := started(t, template)
		s.ok(s.As("m-plan").Complete(ctx, "job", "plan", ""))
		c := s.ok(s.As("m-build").Fail(ctx, "job", "build", "no disk"))
		assert.Equal(t, []team.Status{team.Failed, team.Blocked, team.Blocked}, []team.Status{c.Status, c.Steps[2].Status, c.Steps[3].Status})
		p, err := s.As("lead").Finalize(ctx, "job", 1000, "")
		require.NoError(t, err)
		got := amounts(p)
		assert.Equal(t, want, [4]uint64{got["m-plan"], got["m-build"], got["m-check"], p.Unallocated})
	}
}

func TestMilestonesPayForWhatWasDoneAndByWhom(t *testing.T) {
	s := drafted(t, team.Template{
		Payout: team.Milestone,
		Roles:  []team.Role{{ID: "dig", Max: 3}, {ID: "idle", Min: new(0)}},
		Checkpoints: []team.Checkpoint{
			{ID: "a", Label: "A", Role: "dig", Share: 3000}, {ID: "b", Label: "B", Role: "dig", Share: 1000}, {ID: "c", Label: "C", Role: "dig", Share: 2000},
			{ID: "d", Label: "D", Role: "dig", Share: 3000, Member: "z"},
		},
	})
	for _, id := range []string{"x", "y", "z"} {
		s.ok(s.As(id).Join(ctx, "job", team.Joining{Roles: []string{"dig"}}))
	}
	s.ok(s.As("lead").Start(ctx, "job"))
	s.ok(s.As("x").Complete(ctx, "job", "a", ""))
	s.ok(s.As("x").Complete(ctx, "job", "b", ""))
	p := s.ok(s.As("y").Complete(ctx, "job", "c", "")).Divide(100)
	assert.Equal(t, map[string]uint64{"x": 40, "y": 20, "z": 0}, amounts(p))
	assert.EqualValues(t, 40, p.Unallocated)
	s.refuses(team.ErrAuthorization, `only "z"`, func() (team.Contract, error) { return s.As("x").Complete(ctx, "job", "d", "") })
}

func TestBadTemplatesAreRefusedWhole(t *testing.T) {
	for words, spoil := range map[string]func(*team.Template){
		"cycle: plan, check, build, plan": func(t *team.Template) { t.Checkpoints[0].After = []string{"check"} },
		"cycle: plan, plan":               func(t *team.Template) { t.Checkpoints[0].After = []string{"Plan"} },
		"sum to 9999":                     func(t *team.Template) { t.Roles[0].Share = 4999 },
		"sum to 4294977296":               func(t *team.Template) { t.Roles[0].Share, t.Roles[1].Share = math.MaxUint32, 8001 },
		`"plan" is given twice`:           func(t *team.Template) { t.Roles[1].ID = " PLAN" },
		`dependency "plan" is given`:      func(t *team.Template) { t.Checkpoints[1].After = []string{"plan", "plan"} },
		"must be 1 to 64 of":              func(t *team.Template) { t.Roles[0].ID = "a/b" },
		`"gone", which there is not`:      func(t *team.Template) { t.Checkpoints[1].After = []string{"gone"} },
		`the role "gone"`:                 func(t *team.Template) { t.Checkpoints[1].Role = "gone" },
		"cannot come after the optional":  func(t *team.Template) { t.Checkpoints[0].Optional = true },
		"that is not optional":            func(t *team.Template) { t.Checkpoints = nil },
		"takes 2 to 1 members":            func(t *team.Template) { t.Roles[0].Min = new(2) },
		"penalty":                         func(t *team.Template) { t.Roles[0].Penalty = 10_001 },
		"needs a label":                   func(t *team.Template) { t.Checkpoints[0].Label = " " },
		"not on roles":                    func(t *team.Template) { t.Payout = team.Milestone },
		"fixed, weighted or milestone":    func(t *team.Template) { t.Payout = "" },
		"0 roles":                         func(t *team.Template) { t.Roles = nil },
	} {
		template, lead := threeRoles(), team.Open(memstore.New()).As("lead")
		spoil(&template)
		_, err := lead.Create(ctx, "job", template)
		require.ErrorIs(t, err, team.ErrValidation, words)
		assert.ErrorContains(t, err, words)
		_, err = lead.Contract(ctx, "job")
		assert.ErrorIs(t, err, team.ErrNotFound)
	}
}

func TestRefusalsLeaveNoTrace(t *testing.T) {
	s := drafted(t, threeRoles())
	type call = func() (team.Contract, error)
	join := func(who string, j team.Joining) call {
		return func() (team.Contract, error) { return s.As(who).Join(ctx, "job", j) }
	}
	complete := func(who, checkpoint, digest string) call {
		return func() (team.Contract, error) { return s.As(who).Complete(ctx, "job", checkpoint, digest) }
	}
	s.ok(s.As("lead").Create(ctx, "job", threeRoles()))
	s.refuses(team.ErrState, "another contract", func() (team.Contract, error) { return s.As("a").Create(ctx, "job", threeRoles()) })
	s.refuses(team.ErrValidation, "needs compute", join("a", team.Joining{Roles: []string{"plan", "build"}}))
	s.refuses(team.ErrAuthorization, "enlist another", join("a", team.Joining{For: "b"}))
	s.refuses(team.ErrValidation, "not an address", join("a", team.Joining{Wallet: "0x12"}))
	s.ok(join("a", team.Joining{Capabilities: chain.Compute, Roles: []string{"plan", "build"}})())
	s.refuses(team.ErrState, "no free place", join("b", team.Joining{Roles: []string{"plan"}}))
	s.refuses(team.ErrState, "another member", join("b", team.Joining{Member: "A"}))
	s.refuses(team.ErrState, `"check" has 0 of its 1`, func() (team.Contract, error) { return s.As("lead").Start(ctx, "job") })
	s.ok(join("lead", team.Joining{For: "Bee@example.com", Member: "b"})())
	s.ok(join("c", team.Joining{Roles: []string{"check"}})())
	s.ok(s.As("lead").Dismiss(ctx, "job", "c"))
	s.refuses(team.ErrAuthorization, "assign roles", func() (team.Contract, error) { return s.As("a").Assign(ctx, "job", "b", "check") })
	s.ok(s.As("lead").Assign(ctx, "job", "b", "check"))
	s.refuses(team.ErrState, "is draft", complete("a", "plan", ""))
	s.refuses(team.ErrAuthorization, "start it", func() (team.Contract, error) { return s.As("a").Start(ctx, "job") })
	s.ok(s.As("lead").Start(ctx, "job"))

	s.refuses(team.ErrState, "is active", func() (team.Contract, error) { return s.As("a").Leave(ctx, "job") })
	s.refuses(team.ErrAuthorization, `in the role "plan"`, complete("Bee@example.com", "plan", ""))
	s.refuses(team.ErrNotFound, "no contract", complete("b", "check", "")) // a member's id is not who it is
	s.refuses(team.ErrState, "comes after plan", complete("a", "build", ""))
	s.ok(complete("a", "plan", "one")())
	s.refuses(team.ErrState, "contradicts", complete("a", "plan", "two"))
	s.refuses(team.ErrState, "contradicts", func() (team.Contract, error) { return s.As("a").Fail(ctx, "job", "plan", "no") })
	s.refuses(team.ErrNotFound, "no contract", func() (team.Contract, error) {
		return s.For(identity.Scope{Tenant: "other", Caller: identity.Caller{ID: "lead"}}).Cancel(ctx, "job", "")
	})
	s.ok(s.As("lead").Cancel(ctx, "job", ""))
	_, err := s.As("lead").Finalize(ctx, "job", 5, "")
	assert.ErrorIs(t, err, team.ErrState)
}

func TestRacingJoinsFillAPlaceOnce(t *testing.T) {
	s := drafted(t, threeRoles())
	var joiners sync.WaitGroup
	for i := range 20 {
		joiners.Go(func() { _, _ = s.As(fmt.Sprint("m", i)).Join(ctx, "job", team.Joining{Roles: []string{"plan"}}) })
	}
	joiners.Wait()
	c := s.ok(s.As("lead").Contract(ctx, "job"))
	assert.Len(t, c.Members, 1)
	assert.EqualValues(t, 3, c.Version)
}

func TestContractsArePaged(t *testing.T) {
	lead := team.Open(memstore.New()).As("lead")
	for i := range team.PageSize + 3 {
		_, err := lead.Create(ctx, fmt.Sprintf("c:%03d", i), threeRoles())
		require.NoError(t, err)
	}
	first, err := lead.Contracts(ctx, "")
	require.NoError(t, err)
	require.Len(t, first, team.PageSize)
	rest, err := lead.Contracts(ctx, first[team.PageSize-1].ID)
	require.NoError(t, err)
	assert.Len(t, rest, 3)
}

func randomContract(r *rand.Rand) (c team.Contract) {
	t := &c.Template
	t.Payout, t.KeepForfeits = []team.Mode{team.Fixed, team.Weighted, team.Milestone}[r.IntN(3)], r.IntN(4) == 0
	left := uint32(team.Whole)
	take := func(all bool) uint32 {
		share := r.Uint32N(left + 1)
		if all {
			share = left
		}
		left -= share
		return share
	}
	roles := 1 + r.IntN(6)
	for i := range roles {
		role := team.Role{ID: fmt.Sprint("r", i), Penalty: r.Uint32N(team.Whole + 1)}
		switch t.Payout {
		case team.Fixed:
			role.Share = take(i == roles-1)
		case team.Weighted:
			role.Share = r.Uint32()>>r.IntN(32) | 1
		}
		t.Roles = append(t.Roles, role)
	}
	holders := map[string][]string{}
	for i := range r.IntN(8) {
		m := team.Member{ID: fmt.Sprint("m", i)}
		for _, role := range t.Roles {
			if r.IntN(3) == 0 {
				m.Roles, holders[role.ID] = append(m.Roles, role.ID), append(holders[role.ID], m.ID)
			}
		}
		c.Members = append(c.Members, m)
	}
	for i := range 1 + r.IntN(10) {
		checkpoint := team.Checkpoint{ID: fmt.Sprint("c", i), Label: "L", Role: t.Roles[r.IntN(roles)].ID}
		if t.Payout == team.Milestone {
			checkpoint.Share = take(false)
		}
		step := team.Step{Checkpoint: checkpoint.ID, Status: []team.Status{team.Ready, team.Completed, team.Completed, team.Failed}[r.IntN(4)]}
		if ids := holders[checkpoint.Role]; len(ids) > 0 {
			step.Member = ids[r.IntN(len(ids))]
		}
		t.Checkpoints, c.Steps = append(t.Checkpoints, checkpoint), append(c.Steps, step)
	}
	return c
}

func TestPayoutsSumToTheTotalInAnyOrder(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		c := randomContract(r)
		require.NoError(t, c.Template.Validate())
		total := []uint64{math.MaxUint64, r.Uint64(), r.Uint64() >> r.IntN(64), r.Uint64N(20)}[r.IntN(4)]
		p := c.Divide(total)
		sum := new(big.Int).SetUint64(p.Unallocated) // which cannot wrap round to the total
		for _, share := range p.Members {
			sum.Add(sum, new(big.Int).SetUint64(share.Amount))
		}
		require.Equal(t, fmt.Sprint(total), sum.String(), "%+v", c)

		slices.Reverse(c.Template.Roles)
		r.Shuffle(len(c.Members), func(i, j int) { c.Members[i], c.Members[j] = c.Members[j], c.Members[i] })
		r.Shuffle(len(c.Steps), func(i, j int) {
			c.Steps[i], c.Steps[j] = c.Steps[j], c.Steps[i]
			c.Template.Checkpoints[i], c.Template.Checkpoints[j] = c.Template.Checkpoints[j], c.Template.Checkpoints[i]
		})
		require.Equal(t, p, c.Divide(total))
	}
}
