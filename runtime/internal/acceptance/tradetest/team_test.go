package tradetest

import (
	"context"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/module"
	"github.com/agenc-go/agenc/protocol/wallet"
	"github.com/agenc-go/agenc/team"
	"github.com/agenc-go/agenc/workflow/onchain"
)

func threeRoles() team.Template {
	return team.Template{
		Payout: team.Weighted,
		Roles:  []team.Role{{ID: "a", Share: 5, Needs: chain.Inference}, {ID: "b", Share: 3}, {ID: "c", Share: 2}},
		Checkpoints: []team.Checkpoint{
			{ID: "a", Label: "Plan", Role: "a"}, {ID: "b", Label: "Build", Role: "b", After: []string{"a"}}, {ID: "c", Label: "Check", Role: "c", After: []string{"b"}},
		},
	}
}

// staff starts the contract "job", with the members "a", "b" and "c" in their roles.
func (d *daemon) staff(wallets ...chain.Address) {
	must(d.teams.As("lead").Create(d.Context(), "job", threeRoles()))
	for i, id := range []string{"a", "b", "c"} {
		must(d.teams.As(id).Join(d.Context(), "job", team.Joining{Wallet: wallets[i], Capabilities: chain.Inference, Roles: []string{id}}))
	}
	must(d.teams.As("lead").Start(d.Context(), "job"))
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func TestSettlementThatIsInterruptedPaysEachMemberOnce(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	lead, keys := w.enrol("lead", chain.Coordinator), []*wallet.Key{wallet.NewKey(), wallet.NewKey(), wallet.NewKey()}
	settling, interrupt := context.WithCancel(ctx)
	defer interrupt()
	lead.rpc = &http.Client{Transport: roundTripper(func(r *http.Request) (*http.Response, error) {
		response, err := w.cluster.HTTPClient().Do(r)
		if w.cluster.Count("transfer") == 2 { // which has landed, and is not known to have
			interrupt()
		}
		return response, err
	})}
	lead.start().staff(wallet.Address(keys[0].PublicKey()), wallet.Address(keys[1].PublicKey()), "")
	for _, id := range []string{"a", "b", "c"} {
		must(lead.teams.As(id).Complete(ctx, "job", id, ""))
	}
	must(lead.teams.As("lead").Finalize(ctx, "job", chain.SOL+1, ""))
	assert.ErrorIs(t, failure(lead.teams.As("a").Settle(ctx, "job")), team.ErrAuthorization)
	require.Error(t, failure(lead.teams.As("lead").Settle(settling, "job")))

	payout, err := lead.stop().start().teams.As("lead").Settle(ctx, "job")
	assert.ErrorContains(t, err, `"c" is still owed 200000000 lamports: the member must set a wallet`)
	assert.EqualValues(t, 200_000_000, payout.Owed())
	must(lead.teams.As("c").SetWallet(ctx, "job", wallet.Address(keys[2].PublicKey())))
	for range 2 {
		lead.approved("lead", "team_settle", `{"id":"job","total":"1000000001"}`)
	}
	for i, want := range []uint64{500_000_001, 300_000_000, 200_000_000} {
		assert.Equal(t, want, w.cluster.Balance(keys[i].PublicKey()))
	}
	trail := must(lead.teams.As("lead").Audit(ctx, "job"))
	settled := 0
	for i, e := range trail {
		if assert.EqualValues(t, i+1, e.Seq); e.Type == team.PayoutSettled {
			settled++
		}
	}
	assert.Equal(t, []int{3, 3}, []int{settled, w.cluster.Count("transfer")})
}

func (d *daemon) withGraphs() *daemon {
	d.more = func() []module.Module { return []module.Module{onchain.New(onchain.Config{Poll: tick})} }
	return d
}

func (d *daemon) awaitOpenTask() (task chain.Address) {
	d.until("a task can be claimed", func() bool {
		for _, open := range must(d.chain.Tasks(d.Context(), chain.TaskQuery{Status: []chain.TaskStatus{chain.Open}})) {
			task = open.Address
			return failure(d.chain.Spec(d.Context(), task)) == nil
		}
		return false
	})
	return task
}

func TestALaunchedContractFollowsItsTasks(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	lead, outsider := w.enrol("lead", chain.Coordinator).withGraphs().start(), w.enrol("", chain.Compute)
	a, b, c := w.enrol("", chain.Inference), w.enrol("", chain.Compute), w.enrol("", chain.Compute)
	must(lead.teams.As("lead").Create(ctx, "other", threeRoles()))
	boast := team.Joining{Wallet: b.Wallet, Capabilities: chain.Inference, Roles: []string{"a"}}
	assert.ErrorContains(t, failure(lead.teams.As("b").Join(ctx, "other", boast)), "needs inference")

	lead.staff(a.Wallet, b.Wallet, c.Wallet)
	desk, terms := lead.teams.As("lead"), team.Terms{Reward: 2, Deadline: time.Now().Add(time.Hour)}
	assert.ErrorContains(t, failure(desk.Launch(ctx, "job", terms)), `"c" would have no reward`)
	terms.Reward = 1000 * chain.SOL
	assert.ErrorIs(t, failure(desk.Launch(ctx, "job", terms)), chain.ErrFunds)
	terms.Reward = 3 * chain.SOL
	must(desk.Launch(ctx, "job", terms))
	must(desk.Launch(ctx, "job", terms))
	assert.ErrorContains(t, failure(lead.teams.As("a").Complete(ctx, "job", "a", "")), "is launched")

	for _, worker := range []*daemon{a, outsider, c} {
		task := worker.awaitOpenTask()
		must(worker.chain.Claim(ctx, chain.Intent{Key: "claim"}, task))
		lead.stop().start()
		must(worker.chain.Answer(ctx, chain.Intent{Key: "answer"}, task, []byte("Done.")))
	}
	desk = lead.teams.As("lead")
	w.until("it completes", func() bool { return must(desk.Contract(ctx, "job")).Status == team.Completed })
	steps := must(desk.Contract(ctx, "job")).Steps
	assert.Equal(t, []string{"a", "", "c", string(outsider.Wallet)}, []string{steps[0].Member, steps[1].Member, steps[2].Member, steps[1].Outsider})
	assert.Equal(t, 3, w.cluster.Count("create_task")+w.cluster.Count("create_dependent_task"))
	must(desk.Finalize(ctx, "job", 3*chain.SOL, ""))
	assert.ErrorContains(t, failure(desk.Settle(ctx, "job")), "the chain has paid")
}

func TestCancellingALaunchedContractTakesBackItsEscrow(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	lead := w.enrol("lead", chain.Coordinator).withGraphs().start()
	lead.staff("", "", "")
	lead.approved("lead", "team_launch", `{"id":"job","reward":"3000000000","deadline":%q}`, time.Now().Add(time.Hour).Format(time.RFC3339))
	task := lead.awaitOpenTask()
	must(lead.teams.As("lead").Cancel(ctx, "job", ""))
	w.until("the task is cancelled", func() bool { return must(lead.chain.Task(ctx, task)).Status == chain.Cancelled })
}
