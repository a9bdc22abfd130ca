package skilltest

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/store/memstore"
	"github.com/agenc-go/agenc/protocol/wallet"
	"github.com/agenc-go/agenc/tools/monetization"
)

func TestASubscriptionIsPaidOnceThroughACrashAtAnyWrite(t *testing.T) {
	caught := 0
	for write, tripped := 1, true; tripped; write++ {
		for _, after := range []bool{false, true} {
			synctest.Test(t, func(t *testing.T) {
				s, disk, ctx := newScene(t), memstore.New(), t.Context()
				defer disk.Close()
				key, developer, treasury := s.funded(), wallet.NewKey(), wallet.NewKey()
				live := func(db store.Opener) error {
					billing := monetization.New(monetization.Config{Treasury: addressOf(treasury), Plans: map[string]monetization.Plan{
						"bank": {Developer: addressOf(developer), Monthly: chain.SOL},
					}})
					agent, err := puppet().Store(db).Use(s.chainOf(key), billing).Build(ctx)
					if err != nil {
						return err
					}
					defer agent.Close(ctx)
					patience, cancel := context.WithTimeout(ctx, 5*time.Minute)
					defer cancel()
					_, err = billing.Subscribe(patience, "acme", "bank", monetization.Monthly)
					return err
				}
				faulty := coretest.NewFaultyStore(disk, coretest.Fault{Write: write, After: after, Stop: true})
				if live(faulty) != nil && s.Balance(developer.PublicKey()) > 0 {
					caught++
				}
				tripped = faulty.Tripped()
				require.NoError(t, faulty.ExpireLeases(ctx))
				require.NoError(t, live(store.Borrow(disk)), "write %d", write)
				assert.Equal(t, []uint64{800_000_000, 200_000_000}, []uint64{s.Balance(developer.PublicKey()), s.Balance(treasury.PublicKey())}, "write %d", write)
			})
		}
	}
	assert.Positive(t, caught, "no crash fell between a payment and its record")
}
