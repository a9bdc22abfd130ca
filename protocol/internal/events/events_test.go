package events_test

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"iter"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gagliardetto/solana-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/protocol/internal/events"
	"github.com/agenc-go/agenc/protocol/internal/rpcpool"
	"github.com/agenc-go/agenc/protocol/ledger"
	"github.com/agenc-go/agenc/protocol/program"
	"github.com/agenc-go/agenc/protocol/wallet"
)

var (
	ours  = program.Deployment{}.ID()
	other = solana.PublicKey{7}
)

// event is one that carries a number.
func event(n uint64) []byte {
	data, _ := program.Encode(&program.TaskCompleted{RewardPaid: n})
	return data
}

func number(t *testing.T, e chain.Event) uint64 {
	var data struct {
		N uint64 `json:"reward_paid,string"`
	}
	assert.Equal(t, "TaskCompleted", e.Name)
	assert.NoError(t, json.Unmarshal(e.Data, &data))
	return data.N
}

// stage is the test ledger with both programs replaced by one that announces its instruction's bytes, and fails at a zero.
type stage struct {
	*ledger.Ledger
	t      *testing.T
	reader events.Reader
	down   atomic.Bool
	calls  atomic.Int64
}

func newStage(t *testing.T) *stage {
	s := &stage{Ledger: ledger.New(ledger.Config{}), t: t}
	for _, id := range []solana.PublicKey{ours, other} {
		s.Install(id, func(c *ledger.Call) error {
			for _, n := range c.Data {
				if n == 0 {
					return ledger.Code(1)
				}
				c.Emit(event(uint64(n)))
			}
			return nil
		})
	}
	pool, err := rpcpool.New(rpcpool.Config{URLs: []string{"http://ledger.test"}, HTTPClient: &http.Client{Transport: s}})
	require.NoError(t, err)
	s.reader = events.Reader{Node: pool}
	return s
}

func (s *stage) RoundTrip(r *http.Request) (*http.Response, error) {
	if s.calls.Add(1); s.down.Load() {
		return nil, errors.New("connection reset")
	}
	return s.HTTPClient().Transport.RoundTrip(r)
}

// announce lands a transaction, even one that fails. It mentions our program whichever it calls.
func (s *stage) announce(by solana.PublicKey, numbers ...byte) {
	ctx, payer, rpc := s.t.Context(), wallet.NewKey(), direct(s.t, s.Ledger).RPC()
	s.Fund(payer.PublicKey(), chain.SOL)
	latest, err := rpc.GetLatestBlockhash(ctx, "")
	require.NoError(s.t, err)
	accounts := solana.AccountMetaSlice{solana.Meta(ours), solana.Meta(solana.PublicKey{1, numbers[0]})}
	tx, err := solana.NewTransaction([]solana.Instruction{solana.NewInstruction(by, accounts, numbers)}, latest.Value.Blockhash, solana.TransactionPayer(payer.PublicKey()))
	require.NoError(s.t, err)
	message, err := tx.Message.MarshalBinary()
	require.NoError(s.t, err)
	signature, err := payer.Sign(ctx, message)
	require.NoError(s.t, err)
	tx.Signatures = []solana.Signature{signature}
	var landed string
	require.NoError(s.t, rpc.RPCCallForInto(ctx, &landed, "sendTransaction", []any{tx.MustToBase64(), json.RawMessage(`{"encoding":"base64","skipPreflight":true}`)}))
}

func direct(t *testing.T, l *ledger.Ledger) *rpcpool.Pool {
	pool, err := rpcpool.New(rpcpool.Config{URLs: []string{"http://ledger.test"}, HTTPClient: l.HTTPClient()})
	require.NoError(t, err)
	return pool
}

// follow returns a function that gives the numbers delivered so far.
func (s *stage) follow(after chain.Position) func() []uint64 {
	var mu sync.Mutex
	var got []uint64
	var follower sync.WaitGroup
	s.t.Cleanup(follower.Wait)
	follower.Go(func() {
		for e, err := range s.reader.Follow(s.t.Context(), after) {
			if err != nil {
				assert.ErrorIs(s.t, err, context.Canceled)
				return
			}
			mu.Lock()
			got = append(got, number(s.t, e))
			mu.Unlock()
		}
	})
	synctest.Wait()
	return func() []uint64 {
		synctest.Wait()
		mu.Lock()
		defer mu.Unlock()
		return slices.Clone(got)
	}
}

func collect(t *testing.T, all iter.Seq2[chain.Event, error]) (list []chain.Event, numbers []uint64) {
	for e, err := range all {
		require.NoError(t, err)
		list, numbers = append(list, e), append(numbers, number(t, e))
	}
	return list, numbers
}

func TestOnOurModelACutSubscriptionDeliversEachEventOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, random := newStage(t), rand.New(rand.NewPCG(3, 4))
		s.announce(ours, 255)
		delivered := s.follow(chain.Position{})
		var want []uint64
		for n := byte(1); n < 160; n += 2 {
			switch random.IntN(8) {
			case 0:
				s.CutSubscriptions()
			case 1:
				s.down.Store(true)
				s.CutSubscriptions()
			case 2, 3:
				s.down.Store(false)
			case 4:
				s.announce(other, 200)
			case 5:
				s.announce(ours, 201, 0)
			}
			s.announce(ours, n, n+1)
			want = append(want, uint64(n), uint64(n+1))
			time.Sleep(time.Duration(random.IntN(3)) * time.Second)
		}
		s.down.Store(false)
		time.Sleep(2 * time.Minute)
		assert.Equal(t, want, delivered())
		assert.Equal(t, 1, s.Subscriptions())
	})
}

func TestAnAnnouncedEventComesAtOnceAndCostsOneRequest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newStage(t)
		delivered := s.follow(chain.Position{})
		before := s.calls.Load()
		s.announce(ours, 1)
		assert.Equal(t, []uint64{1}, delivered())
		assert.Equal(t, before+1, s.calls.Load())
	})
}

func TestReadingGoesOnFromAnyPosition(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newStage(t)
		for n := byte(1); n < 60; n += 2 { // more than a page
			s.announce(ours, n, n+1)
		}
		all, numbers := collect(t, s.reader.Past(t.Context(), chain.Position{}))
		require.Len(t, all, 60)
		require.True(t, slices.IsSorted(numbers))
		for _, i := range []int{0, 1, 30, 58} {
			_, rest := collect(t, s.reader.Past(t.Context(), all[i].Position))
			assert.Equal(t, numbers[i+1:], rest)
		}
		delivered := s.follow(all[56].Position)
		s.announce(ours, 61)
		assert.Equal(t, []uint64{58, 59, 60, 61}, delivered())

		_, about := collect(t, s.reader.About(t.Context(), wallet.Address(solana.PublicKey{1, 5})))
		assert.Equal(t, []uint64{5, 6}, about)
	})
}

func TestANodeThatLacksThePositionRepeatsAndSkipsNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newStage(t)
		s.Advance(time.Minute)
		s.announce(ours, 1)
		elsewhere := solana.Signature{1}.String()
		ahead, _ := collect(t, s.reader.Past(t.Context(), chain.Position{Slot: 1 << 40, Signature: elsewhere}))
		assert.Empty(t, ahead, "the node lags")
		var last error
		for _, last = range s.reader.Follow(t.Context(), chain.Position{Signature: elsewhere}) {
			require.Error(t, last)
		}
		assert.ErrorIs(t, last, events.ErrForgotten)
	})
}

func inLogs(logs string) (found map[int]uint64) {
	data := func(n uint64) string { return "Program data: " + base64.StdEncoding.EncodeToString(event(n)) }
	logs = strings.NewReplacer("US", "Program "+ours.String(), "THEM", "Program "+other.String(), "#1", data(1), "#2", data(2), "#3", data(3)).Replace(logs)
	found = map[int]uint64{}
	for i, e := range events.InLogs(program.Deployment{}, strings.Split(logs, "|")) {
		if completed, ok := e.(*program.TaskCompleted); ok {
			found[i] = completed.RewardPaid
		}
	}
	return found
}

var logs = map[string]map[int]uint64{
	"US invoke [1]|#1|THEM invoke [2]|#2|THEM success|#3|US success|#2":                    {0: 1, 1: 3},
	"THEM invoke [1]|#1|US invoke [2]|#2|US success|#3|THEM success":                       {0: 2},
	"THEM invoke [1]|Program log: US invoke [2]|#1|Program log: invoke [2]|#2":             {},
	"US invoke [1]|THEM invoke [2]|Program log: success|#1|THEM failed: x|#2":              {0: 2},
	"US invoke [1]|Program data: AAAAAAAAAAAA|Program data: !|Program data:|#1|US success": {3: 1},
	"US invoke [1]|#1|Log truncated|#2":                                                    {0: 1},
}

func TestOnlyTheProgramOnTopOfTheStackIsHeard(t *testing.T) {
	for log, want := range logs {
		assert.Equal(t, want, inLogs(log), log)
	}
}

func FuzzInLogs(f *testing.F) {
	for log := range logs {
		f.Add(log)
	}
	f.Fuzz(func(t *testing.T, log string) {
		if len(inLogs(log)) > 0 && !strings.Contains(log, ours.String()) {
			assert.Contains(t, log, "US invoke")
		}
	})
}
