package skilltest

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/module"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/store/memstore"
	"github.com/agenc-go/agenc/protocol/wallet"
	agenc "github.com/agenc-go/agenc/runtime"
	"github.com/agenc-go/agenc/tools/monetization"
	"github.com/agenc-go/agenc/tools/skills"
)

func TestASubscriptionOnTwoReplicas(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const day, price = 24 * time.Hour, chain.SOL/10 + 3
		s, db, ctx := newScene(t), memstore.New(), t.Context()
		defer db.Close()
		key, developer, treasury := s.funded(), wallet.NewKey(), wallet.NewKey()
		cfg := monetization.Config{Treasury: addressOf(treasury), Plans: map[string]monetization.Plan{
			"bank": {Developer: addressOf(developer), Monthly: price, Trial: 7 * day},
		}}
		pay := agenc.NewTool("pay", "Pay.", func(context.Context, struct{}) (string, error) { return "paid", nil })

		// The agents are up for a minute at a time, or they would sweep the Store a million times.
		after := func(d time.Duration, usable bool, periods uint64, then func(*monetization.Billing) (monetization.Subscription, error)) {
			t.Helper()
			time.Sleep(d - time.Minute)
			var billing *monetization.Billing
			var agent *agenc.Agent
			for range 2 {
				billing = monetization.New(cfg)
				agent = build(t, puppet().Store(store.Borrow(db)).Use(s.chainOf(key), billing, skills.Code{Name: "bank", Actions: []agenc.Tool{pay}}.Module()))
				defer agent.Close(ctx)
			}
			time.Sleep(time.Minute)
			got := results(t, agent.Tenant("acme").Session(time.Now().String()), call("bank_pay", args{}))[0]
			assert.Equal(t, usable, got == "paid", got)
			assert.Equal(t, periods*80_000_003, s.Balance(developer.PublicKey()))
			assert.Equal(t, periods*20_000_000, s.Balance(treasury.PublicKey()))
			if then != nil {
				_, err := then(billing)
				require.NoError(t, err)
			}
		}
		after(day, false, 0, func(b *monetization.Billing) (monetization.Subscription, error) {
			return b.StartTrial(ctx, "acme", "bank")
		})
		after(6*day, true, 0, nil)
		after(day, false, 0, func(b *monetization.Billing) (monetization.Subscription, error) {
			return b.Subscribe(ctx, "acme", "bank", monetization.Monthly)
		})
		after(29*day, true, 1, nil)
		after(day-30*time.Minute, true, 2, func(b *monetization.Billing) (monetization.Subscription, error) { return b.Cancel(ctx, "acme", "bank") })
		after(30*day, true, 2, nil)
		after(time.Hour, false, 2, nil)
	})
}

func TestASkillsTextIsWithheldUntilItIsPaidForAndItsUseIsCounted(t *testing.T) {
	s, key, dir, ctx := newScene(t), wallet.NewKey(), t.TempDir(), t.Context()
	_, err := skills.Import(dir, strings.NewReader(haiku))
	require.NoError(t, err)
	billing := monetization.New(monetization.Config{Treasury: addressOf(wallet.NewKey()), Plans: map[string]monetization.Plan{
		"haiku": {Developer: addressOf(wallet.NewKey()), Monthly: chain.SOL / 10},
	}})
	count := agenc.NewTool("haiku_count", "Count.", func(context.Context, struct{}) (string, error) { return "17", nil })
	agent := build(t, puppet().Tools(count).Use(s.chainOf(key), billing, skills.New(skills.Config{Dirs: []string{dir}})))
	use := call("load_skill", args{"name": "haiku"}) + call("haiku_count", args{})

	_, err = billing.Subscribe(ctx, "", "haiku", monetization.Monthly)
	require.ErrorIs(t, err, chain.ErrFunds)
	for _, got := range results(t, agent.Session("unpaid"), use) {
		assert.Contains(t, got, "no subscription")
	}

	s.Fund(key.PublicKey(), chain.SOL)
	approve(t, agent, asked(t, agent.Session("paying"), call("skill_subscribe", args{"skill": "haiku", "period": "monthly"})))
	assert.Equal(t, []string{"Count the syllables.", "17"}, results(t, agent.Session("paid"), use))
	stats, err := billing.Stats(ctx, "haiku")
	require.NoError(t, err)
	assert.Equal(t, 2, stats.Calls)
	assert.EqualValues(t, chain.SOL/10, stats.Revenue[""])

	require.NoError(t, agent.Close(ctx))
	require.ErrorIs(t, billing.Access(ctx, "", "haiku"), module.ErrUnavailable)
}
