package monetization

import (
	"context"
	"encoding/json"
	"math"
	"math/big"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/schedule"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/store/memstore"
	"github.com/agenc-go/agenc/core/tool"
	"github.com/agenc-go/agenc/tools/internal/tooltest"
	"github.com/agenc-go/agenc/tools/skills"
)

func plans() Config {
	return Config{Treasury: "treasury", Plans: map[string]Plan{
		"bank": {Developer: "dev", Monthly: 1000, Yearly: 10_001, Trial: 7 * day, Free: []string{"bank_rates"}},
		"maps": {Developer: "dev", Monthly: 5, Split: Split{Developer: whole}, Mint: "mint"},
	}}
}

var aMonth = []chain.Transfer{{To: "dev", Units: 800}, {To: "treasury", Units: 200}}

// scheduler keeps its jobs in the Store, and works on them while the test waits.
type scheduler struct {
	schedule.Scheduler
	handle schedule.Handler
}

func jobKey(job schedule.Job) string { return "jobs/" + job.At.UTC().Format(time.RFC3339) + job.ID }

func (*scheduler) Put(batch *store.Batch, job schedule.Job) {
	value, _ := json.Marshal(job)
	batch.Put(jobKey(job), store.AnyVersion, value)
}

func (*scheduler) Delete(batch *store.Batch, job schedule.Job) {
	batch.Delete(jobKey(job), store.AnyVersion)
}

func (s *scheduler) Handle(_ string, h schedule.Handler) func() {
	s.handle = h
	return func() {}
}

type replica struct {
	*Billing
	agent  *tooltest.Agent
	t      *testing.T
	db     store.Store
	jobs   scheduler
	wallet *tooltest.Wallet
}

func boot(t *testing.T, db store.Store, w *tooltest.Wallet, cfg Config) *replica {
	r := &replica{Billing: New(cfg), t: t, db: db, wallet: w}
	r.agent = tooltest.BootWith(t, tooltest.Services{store.Token: db, schedule.Token: &r.jobs, chain.WalletToken: w}, r.Billing)
	return r
}

func bubble(t *testing.T, test func(*testing.T, context.Context, *replica)) {
	synctest.Test(t, func(t *testing.T) {
		db := memstore.New()
		defer db.Close()
		test(t, t.Context(), boot(t, db, &tooltest.Wallet{}, plans()))
	})
}

// wait lets d pass, and delivers each job that falls due twice.
func (r *replica) wait(d time.Duration) {
	for end := time.Now().Add(d); ; {
		docs, err := r.db.Scan(r.t.Context(), store.Range{Prefix: "jobs/", Limit: 1})
		require.NoError(r.t, err)
		var job schedule.Job
		if len(docs) == 0 || json.Unmarshal(docs[0].Value, &job) != nil || job.At.After(end) {
			time.Sleep(time.Until(end))
			return
		}
		time.Sleep(time.Until(job.At))
		for range 2 {
			require.NoError(r.t, r.jobs.handle(r.t.Context(), &schedule.Claim{Job: job}))
		}
	}
}

func (r *replica) is(state State, left time.Duration) {
	r.t.Helper()
	s, err := r.Subscription(r.t.Context(), "acme", "bank")
	require.NoError(r.t, err)
	assert.Equal(r.t, state, s.State)
	assert.Equal(r.t, left, max(0, time.Until(s.Expires)))
	if err := r.use("acme", "bank_pay"); state == Expired {
		assert.ErrorIs(r.t, err, ErrNoAccess)
	} else {
		assert.NoError(r.t, err)
	}
}

func (r *replica) use(tenant, name string) error {
	return tool.Before.Fire(r.t.Context(), r.agent.Hooks(), &tool.Attempt{Call: tool.Call{Scope: identity.Scope{Tenant: tenant}, Tool: name}})
}

func (r *replica) subscribe(period Period) error {
	_, err := r.Subscribe(r.t.Context(), "acme", "bank", period)
	return err
}

func TestATrialLapsesAndIsGivenOnce(t *testing.T) {
	bubble(t, func(t *testing.T, ctx context.Context, r *replica) {
		r.is(Expired, 0)
		require.NoError(t, r.use("acme", "bank_rates"), "the free tier")
		require.NoError(t, r.use("acme", "bash"))
		for _, left := range []time.Duration{7 * day, 6 * day} {
			_, err := r.StartTrial(ctx, "acme", "Bank")
			require.NoError(t, err)
			r.is(Trial, left)
			r.wait(day)
		}
		require.ErrorIs(t, r.use("other", "bank_pay"), ErrNoAccess)
		r.wait(5 * day)
		r.is(Expired, 0)
		require.ErrorIs(t, skills.Loading.Fire(ctx, r.agent.Hooks(), &skills.Use{Scope: identity.Scope{Tenant: "acme"}, Skill: "BANK"}), ErrNoAccess)
		_, err := r.StartTrial(ctx, "acme", "bank")
		require.ErrorIs(t, err, ErrTrialUsed)
		_, err = r.StartTrial(ctx, "acme", "maps")
		require.ErrorIs(t, err, ErrNoPlan)
		assert.Empty(t, r.wallet.Paid)
	})
}

func TestEachPeriodIsChargedAndCancellingKeepsWhatIsPaid(t *testing.T) {
	bubble(t, func(t *testing.T, ctx context.Context, r *replica) {
		_, err := r.StartTrial(ctx, "acme", "bank")
		require.NoError(t, err)
		require.NoError(t, r.subscribe(Monthly))
		require.NoError(t, r.subscribe(Monthly))
		r.is(Active, 37*day)
		assert.Equal(t, aMonth, r.wallet.Paid)

		r.wait(37 * day)
		r.is(Active, 30*day)
		require.NoError(t, r.subscribe(Yearly))
		assert.Len(t, r.wallet.Paid, 4)
		r.wait(30 * day)
		r.is(Active, 365*day)
		assert.Equal(t, []chain.Transfer{{To: "dev", Units: 8001}, {To: "treasury", Units: 2000}}, r.wallet.Paid[4:])

		_, err = r.Cancel(ctx, "acme", "bank")
		require.NoError(t, err)
		r.wait(365*day - 1)
		r.is(Cancelled, 1)
		r.wait(1)
		r.is(Expired, 0)
		r.wait(100 * day)
		assert.Len(t, r.wallet.Paid, 6)
		require.NoError(t, r.subscribe(Monthly))
		r.is(Active, 30*day)
	})
}

func TestARefusedPaymentGrantsNothing(t *testing.T) {
	bubble(t, func(t *testing.T, _ context.Context, r *replica) {
		broke := func(chain.Intent) error { return chain.ErrFunds }
		r.wallet.Before = broke
		require.ErrorIs(t, r.subscribe(Yearly), chain.ErrFunds)
		r.wallet.Before = nil
		r.wait(day)
		r.is(Expired, 0)

		require.NoError(t, r.subscribe(Monthly))
		r.wallet.Before = broke
		r.wait(31 * day)
		r.is(Expired, 0)
		r.wallet.Before = nil
		r.wait(retryAfter)
		r.is(Active, 30*day)

		r.wallet.Before = broke
		r.wait(34 * day)
		r.wallet.Before = nil
		r.wait(day)
		r.is(Expired, 0)
		assert.Len(t, r.wallet.Paid, 4)
	})
}

func TestAChargeThatHasBegunIsFinishedOnItsOwnTerms(t *testing.T) {
	for name, w := range map[string]*tooltest.Wallet{
		"a lost answer": {After: func(chain.Intent) error { return chain.ErrOutcomeUnknown }},
		"half paid": {Before: func(in chain.Intent) error {
			return map[bool]error{true: chain.ErrFunds}[strings.HasSuffix(in.Key, "protocol")]
		}},
	} {
		bubble(t, func(t *testing.T, ctx context.Context, r *replica) {
			r = boot(t, r.db, w, plans())
			require.ErrorContains(t, r.subscribe(Monthly), "tried again", name)
			r.is(Expired, 0)
			_, err := r.Cancel(ctx, "acme", "bank")
			require.NoError(t, err)

			w.Before, w.After = nil, nil
			r = boot(t, r.db, w, Config{Treasury: "new", Plans: map[string]Plan{"bank": {Developer: "dev", Monthly: 9000}}})
			r.wait(retryAfter)
			r.is(Cancelled, 30*day)
			assert.Equal(t, aMonth, w.Paid, name)
		})
	}
}

func TestACrashAtAnyWriteChargesOnce(t *testing.T) {
	for write := 1; write <= 2; write++ {
		for _, applied := range []bool{false, true} {
			bubble(t, func(t *testing.T, _ context.Context, r *replica) {
				dying := coretest.NewFaultyStore(r.db, coretest.Fault{Write: write, After: applied, Stop: true})
				require.Error(t, boot(t, dying, r.wallet, plans()).subscribe(Monthly))
				r.wait(retryAfter)
				s, err := r.Subscription(t.Context(), "acme", "bank")
				require.NoError(t, err)
				assert.Len(t, r.wallet.Paid, 2*s.Paid, "time and payment go together")
				require.NoError(t, r.subscribe(Monthly))
				assert.Equal(t, aMonth, r.wallet.Paid)
			})
		}
	}
}

func TestReplicasChargeOnce(t *testing.T) {
	bubble(t, func(t *testing.T, _ context.Context, r *replica) {
		var all sync.WaitGroup
		for range 8 {
			other := boot(t, r.db, r.wallet, plans())
			all.Go(func() { assert.NoError(t, other.subscribe(Monthly)) })
		}
		all.Wait()
		r.is(Active, 30*day)
		assert.Equal(t, aMonth, r.wallet.Paid)
	})
}

func TestSharesAlwaysSum(t *testing.T) {
	random := rand.New(rand.NewPCG(8, 0))
	for i := range 20_000 {
		amount, bps := random.Uint64()>>random.UintN(64), uint16(random.UintN(whole+1))
		if i%4 == 0 {
			amount = math.MaxUint64 - uint64(i%3)
		}
		developer, protocol, err := Split{whole - bps, bps}.Shares(amount)
		exact := new(big.Int).SetUint64(amount)
		exact.Quo(exact.Mul(exact, big.NewInt(int64(bps))), big.NewInt(whole))
		if err != nil || protocol != exact.Uint64() || developer > amount || developer+protocol != amount {
			t.Fatalf("%d at %d: %d and %d, %v", amount, bps, developer, protocol, err)
		}
	}
	_, _, err := Split{65_535, 10_001}.Shares(1) // which wraps to 10,000 in 16 bits
	assert.ErrorContains(t, err, "must total 10000")
}

func TestABadPlanIsNamed(t *testing.T) {
	err := Config{Plans: map[string]Plan{"a": {Tools: []string{"["}}, "A": {Split: Split{1, 1}}}}.Validate()
	for _, want := range []string{"plans.a: set developer", "set treasury", "a yearly price", "not a pattern", "another plan", "plans.A: the split totals 2"} {
		assert.ErrorContains(t, err, want)
	}
}

func TestTheToolsDeclareWhatTheyPay(t *testing.T) {
	bubble(t, func(t *testing.T, _ context.Context, r *replica) {
		args := tooltest.Args{"skill": "bank", "period": "monthly"}
		declared, err := r.agent.Inspect(subscribeTool, args)
		require.NoError(t, err)
		assert.EqualValues(t, 1000, declared.Lamports)
		assert.Contains(t, r.agent.Text(subscribeTool, args), `"state":"active"`)
		assert.Equal(t, []uint64{800, 200}, []uint64{r.wallet.Intents[0].Reserved, r.wallet.Intents[1].Reserved})
		r.agent.Text(cancelTool, tooltest.Args{"skill": "bank"})
		assert.Contains(t, r.agent.Text(listTool, nil), `"state":"cancelled"`)

		r.agent.Text(subscribeTool, tooltest.Args{"skill": "maps", "period": "monthly"})
		assert.Equal(t, []chain.Transfer{{To: "dev", Mint: "mint", Units: 5}}, r.wallet.Paid[2:])
		r.agent.Refuses(subscribeTool, tooltest.Args{"skill": "maps", "period": "yearly"}, "no such plan")
	})
}

func TestAnalytics(t *testing.T) {
	bubble(t, func(t *testing.T, ctx context.Context, r *replica) {
		call := func(name, caller string, took time.Duration, failed bool) {
			tool.After.Notify(ctx, r.agent.Hooks(), tool.Outcome{
				Call:    tool.Call{Tool: name, Scope: identity.Scope{Caller: identity.Caller{ID: caller}}},
				Started: took > 0, Duration: took, Result: tool.Result{IsError: failed},
			})
		}
		require.NoError(t, r.subscribe(Monthly))
		call("bank_pay", "ann", time.Second, false)
		call("bank_pay", "bob", 3*time.Second, true)
		call("bank_pay", "denied", 0, true)
		call("maps_route", "early", time.Second, true)
		for range keptEvents {
			call("maps_route", "ann", time.Second, false)
		}
		top, err := r.Top(ctx, 5)
		require.NoError(t, err)
		assert.Equal(t, []Stats{
			{"maps", keptEvents, 1, time.Second, 1, map[chain.Address]uint64{}},
			{"bank", 2, 0.5, 2 * time.Second, 2, map[chain.Address]uint64{"": 1000}},
		}, top)
		b, err := r.live.Get(moduleName)
		require.NoError(t, err)
		kept, err := r.db.Read(ctx, b.events("maps"), store.Span{})
		require.NoError(t, err)
		assert.Len(t, kept, keptEvents)
	})
}
