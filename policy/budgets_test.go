package policy_test

import (
	"math"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/core/action"
	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/tool"
	"github.com/agenc-go/agenc/policy"
)

func stampede(n int, replicas ...*agent) int {
	var admitted atomic.Int64
	var calls sync.WaitGroup
	for i := range n {
		calls.Go(func() {
			if replicas[i%len(replicas)].call(acme, "refund") == nil {
				admitted.Add(1)
			}
		})
	}
	calls.Wait()
	return int(admitted.Load())
}

func TestReplicasShareABudgetExactly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, budget := newStore(t), policy.Calls("refund", 10, policy.PerDay)
		s.latency, s.networked = time.Millisecond, true
		a := startOn(t, s, budget)
		assert.Equal(t, 10, stampede(100, a, startOn(t, s, budget), startOn(t, s, budget)))
		assert.Equal(t, []uint64{10}, a.used(acme))
		report, err := a.VerifyAudit(a.ctx, admin)
		require.NoError(t, err)
		assert.EqualValues(t, 90, report.Records)
	})
}

func TestCallersInOneProcessShareCommits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newStore(t)
		s.latency = time.Millisecond
		assert.Equal(t, 100, stampede(100, startOn(t, s, policy.Calls("*", 100, policy.PerDay))))
		assert.LessOrEqual(t, s.commits.Load(), int64(3))
	})
}

func TestAllBudgetsAreChargedOrNone(t *testing.T) {
	a := start(t, policy.Calls("*", 3, policy.PerDay), policy.EachTenant(policy.Calls("*", 2, policy.PerDay)),
		policy.Tenant("acme", policy.Calls("*", 1, policy.PerHour)))
	require.NoError(t, a.call(acme, "note"))
	late := a.attempt(acme, "lookup", "{}")
	err := tool.Admit.Fire(a.ctx, a.host.Hooks(), &late)
	require.ErrorIs(t, err, run.ErrOverBudget)
	assert.EqualError(t, err, "refused by policy: the tenant's budget of 1 call of tool_call:* per hour has no room for 1 call (action_budget_exceeded)")
	assert.Equal(t, []uint64{1, 1, 1}, a.used(acme))
	require.NoError(t, a.call(other, "note"))
	require.NoError(t, a.call(other, "lookup"))
	assert.Equal(t, []uint64{3, 2}, a.used(other))
}

func TestProjectsAndRunsHaveTheirOwnPools(t *testing.T) {
	a := start(t, policy.Project("*", policy.Calls("note", 1, policy.PerDay)), policy.Calls("lookup", 1, policy.PerRun))
	first, second, foreign := acme, acme, other
	first.Project, second.Project, foreign.Project, second.Run = "p1", "p2", "p1", "run3"
	for _, name := range []string{"note", "lookup"} {
		require.NoError(t, a.call(first, name))
		assert.Error(t, a.call(first, name))
		assert.NoError(t, a.call(second, name))
		assert.NoError(t, a.call(foreign, name))
	}
	run.Finished.Notify(a.ctx, a.host.Hooks(), run.Ending{Scope: first})
	a.stop()
	assert.Len(t, a.documents("test/policy/usage/run/"), 2)
	assert.Empty(t, a.documents("test/policy/holds/"))
}

func TestAReservationIsKeptUnderItsKey(t *testing.T) {
	s, budget := newStore(t), policy.Calls("*", 1, policy.PerDay)
	a := startOn(t, s, budget)
	attempt := a.attempt(acme, "refund", "{}")
	require.NoError(t, a.admit(attempt))

	a = startOn(t, s, budget)
	require.NoError(t, a.admit(attempt), "after a crash, the call that took the last of a budget goes on")
	assert.Error(t, a.call(acme, "refund"))
	assert.Equal(t, []uint64{1}, a.used(acme))

	tool.After.Notify(a.ctx, a.host.Hooks(), tool.Outcome{Call: attempt.Call})
	require.NoError(t, a.call(acme, "refund"), "it never started")
	tool.After.Notify(a.ctx, a.host.Hooks(), tool.Outcome{Call: attempt.Call})
	assert.Equal(t, []uint64{1}, a.used(acme), "a second refund gives nothing back")
}

func TestAReservationWhoseReplyIsLostIsRefunded(t *testing.T) {
	s := newStore(t)
	s.Store = coretest.NewFaultyStore(s.Store, coretest.Fault{Write: 1, After: true})
	a := startOn(t, s, policy.Calls("*", 1, policy.PerDay))
	require.ErrorIs(t, a.call(acme, "refund"), coretest.ErrInjected)
	assert.NoError(t, a.call(acme, "refund"))
}

func TestADamagedPoolDeniesOnlyItsOwn(t *testing.T) {
	a := start(t, policy.EachTenant(policy.Calls("*", 5, policy.PerDay)))
	require.NoError(t, a.call(acme, "note"))
	var batch store.Batch
	batch.Put(a.documents("test/policy/usage/")[0].Key, store.AnyVersion, []byte(`{"v":2}`))
	require.NoError(t, a.store.Commit(a.ctx, &batch))
	assert.ErrorContains(t, a.call(acme, "note"), "has format 2")
	assert.NoError(t, a.call(other, "note"))
}

func TestOverBudgetIsDeniedBeforeAnybodyIsAsked(t *testing.T) {
	a := start(t, policy.Review("refund"), policy.Calls("*", 1, policy.PerDay))
	a.pause(a.attempt(acme, "refund", "{}"))
	require.NoError(t, a.call(acme, "note"), "a call that waits has cost nothing")
	assert.Equal(t, []action.Code{action.CountExceeded}, codes(t, a.call(acme, "refund")))
}

func TestAWindowNeverAdmitsTooMuchAndStaysSmall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const limit = 150
		a := start(t, policy.Calls("*", limit, policy.PerHour))
		random := rand.New(rand.NewPCG(1, 2))
		var admitted []time.Time
		within := func(d time.Duration) (n int) {
			for _, at := range admitted {
				if time.Since(at) < d {
					n++
				}
			}
			return n
		}
		for range 1000 {
			time.Sleep(time.Duration(random.Int64N(int64(40 * time.Second))))
			if a.call(acme, "note") == nil {
				admitted = append(admitted, time.Now())
				require.LessOrEqual(t, within(time.Hour), limit)
			} else {
				require.GreaterOrEqual(t, within(time.Hour+time.Minute), limit)
			}
		}
		assert.Less(t, len(admitted), 1000)
		assert.Less(t, len(a.documents("test/policy/usage/")[0].Value), 2000)
		assert.LessOrEqual(t, len(a.documents("test/policy/holds/")), 1)
		time.Sleep(time.Hour + time.Minute)
		assert.Empty(t, a.documents("test/policy/usage/"))
	})
}

func TestCallsPerMinute(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := start(t, policy.ToolRule{Tool: "*", CallsPerMinute: new(int64(1))})
		require.NoError(t, a.call(acme, "note"))
		require.NoError(t, a.call(acme, "lookup"))
		assert.ErrorIs(t, a.call(acme, "note"), run.ErrOverBudget)
		time.Sleep(61 * time.Second)
		assert.NoError(t, a.call(acme, "note"))
	})
}

func TestReloadKeepsUsage(t *testing.T) {
	a := start(t, policy.Calls("*", 2, policy.PerHour))
	require.Equal(t, 2, stampede(5, a))
	for i, per := range []policy.Per{policy.PerHour, policy.PerDay, policy.PerMinute} {
		require.NoError(t, a.Reload(a.ctx, admin, policy.Calls("*", int64(3+i), per)))
		assert.Equal(t, 1, stampede(5, a), per)
	}
	assert.ErrorContains(t, a.Reload(a.ctx, admin, policy.MaxRisk(7)), "maxRiskScore: it must be at most 1")
	assert.ErrorContains(t, a.Reload(a.ctx, admin, policy.DenyTools("refnud")), `did you mean "refund"`)
	assert.Zero(t, stampede(1, a), "the old policy stands")
}

func TestLamportsKeepAllTheirBits(t *testing.T) {
	a := start(t, policy.Funds(math.MaxUint64, policy.PerDay))
	pay := func(key string, lamports uint64) action.Action {
		return action.Action{Key: key, Type: action.TxSubmission, Lamports: lamports}
	}
	require.NoError(t, a.gate().Admit(a.ctx, pay("a", math.MaxUint64-1)))
	assert.ErrorIs(t, a.gate().Admit(a.ctx, pay("b", 2)), run.ErrOverBudget)
	require.NoError(t, a.gate().Settle(a.ctx, pay("a", 7)))
	require.NoError(t, a.gate().Admit(a.ctx, pay("c", 0)))
	require.NoError(t, a.gate().Settle(a.ctx, pay("c", 5)))
	require.NoError(t, a.gate().Settle(a.ctx, pay("c", 5)))
	assert.Equal(t, []uint64{12}, a.used(acme))
}

func TestARequestReservesItsMostAndSettles(t *testing.T) {
	a := start(t, policy.Price("scripted", 2*policy.Dollar, 10*policy.Dollar), policy.Price("coretest:scrip*", 0, 0),
		policy.Spend(policy.Dollar, policy.PerDay), policy.Tokens(1e6, policy.PerDay))
	planned, err := a.plan(acme, 1000, 0)
	require.NoError(t, err)
	assert.Equal(t, 4096, planned.Options.MaxOutputTokens)
	assert.Equal(t, []uint64{2000 + 40960, 5096}, a.used(acme))
	a.answer(planned, 900, 100)
	assert.Equal(t, []uint64{2800, 1000}, a.used(acme))

	planned, _ = a.plan(acme, 1000, 500)
	model.After.Notify(a.ctx, a.host.Hooks(), model.Answered{Planned: planned})
	assert.Equal(t, []uint64{2800, 1000}, a.used(acme), "another gate refused it")

	planned, _ = a.plan(acme, 1000, 500)
	a.answer(planned, 0, 0)
	assert.Equal(t, []uint64{9800, 2500}, a.used(acme), "a reply without usage stays charged")

	planned, _ = a.plan(acme, 1000, 500)
	a.answer(planned, 1e6, 1)
	assert.Equal(t, "$2.00981 of the agent's $1 per day", a.status(acme).Budgets[0].String())
	_, err = a.plan(acme, 1, 1)
	assert.ErrorIs(t, err, run.ErrOverBudget)
}

func TestASmallBudgetShortensTheReply(t *testing.T) {
	a := start(t, policy.Price("*", 2*policy.Dollar, 10*policy.Dollar), policy.Spend(policy.Cent, policy.PerDay))
	planned, err := a.plan(acme, 1000, 0)
	require.NoError(t, err)
	assert.Equal(t, 800, planned.Options.MaxOutputTokens)
	a.answer(planned, 1000, 550)
	_, err = a.plan(acme, 1000, 0)
	assert.ErrorIs(t, err, run.ErrOverBudget, "50 tokens are no answer")
}

func TestASlowRequestIsChargedWhenItEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := start(t, policy.Tokens(1000, policy.PerMinute))
		planned, err := a.plan(acme, 100, 100)
		require.NoError(t, err)
		time.Sleep(5 * time.Minute)
		a.answer(planned, 100, 50)
		assert.Equal(t, []uint64{150}, a.used(acme))
	})
}

type pricedModel struct{ *coretest.Model }

func (pricedModel) Price(name model.Name) (model.Price, bool) {
	if name.Model == "fallback" {
		return model.Price{Input: 9e6, Output: 9e6}, true
	}
	return model.Price{Input: 1e6, Output: 1e6}, true
}

func TestWherePricesComeFrom(t *testing.T) {
	budget := policy.EachTenant(policy.Spend(policy.Dollar, policy.PerDay))
	_, err := boot(t, newStore(t), coretest.Script(), budget)
	require.ErrorContains(t, err, `policy.Price("coretest:scripted", input, output)`)

	a, err := boot(t, newStore(t), pricedModel{coretest.Script()}, budget)
	require.NoError(t, err)
	planned, _ := a.plan(acme, 10, 10)
	assert.Equal(t, []uint64{20}, a.used(acme))
	planned.Model.Model = "fallback"
	a.answer(planned, 10, 10)
	assert.Equal(t, []uint64{180}, a.used(acme), "who answered sets the price")

	require.NoError(t, a.Reload(a.ctx, admin, budget, policy.Price("coretest:scripted", 3*policy.Dollar, 0)))
	_, _ = a.plan(other, 10, 10)
	assert.Equal(t, []uint64{30}, a.used(other), "the table comes first")
}
