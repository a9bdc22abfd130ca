package chaintest

import (
	"context"
	"errors"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gagliardetto/solana-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/store/memstore"
	"github.com/agenc-go/agenc/core/trace"
	"github.com/agenc-go/agenc/eval"
	"github.com/agenc-go/agenc/eval/evidence"
	"github.com/agenc-go/agenc/eval/timeline"
	"github.com/agenc-go/agenc/protocol"
	"github.com/agenc-go/agenc/protocol/executor"
	"github.com/agenc-go/agenc/protocol/program"
	"github.com/agenc-go/agenc/protocol/wallet"
)

func sure[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func collect[T any](all iter.Seq2[T, error]) (items []T) {
	for item, err := range all {
		items = append(items, sure(item, err))
	}
	return items
}

// trade has tasks end in every way that the agent's own API reaches.
func (w *world) trade() (disputed chain.Address) {
	ann, _ := w.newAgent()
	bob, _ := w.newAgent()
	work := chain.Work{Proof: chain.Hash{1}}
	shared := w.post("shared", chain.Posting{Kind: chain.Collaborative, Workers: 2})
	for _, worker := range []*protocol.Chain{ann, bob} {
		w.ok(worker.Claim(w.ctx, fresh(), shared))
		w.ok(worker.Deliver(w.ctx, fresh(), shared, work))
	}
	child := w.post("child", chain.Posting{Parent: shared, Review: time.Hour})
	w.ok(ann.Claim(w.ctx, fresh(), child))
	w.ok(ann.Deliver(w.ctx, fresh(), child, work))
	w.accept(child)
	w.ok(w.employer.Cancel(w.ctx, fresh(), w.post("withdrawn", chain.Posting{})))
	disputed = w.post("disputed", reviewed)
	w.ok(bob.Claim(w.ctx, fresh(), disputed))
	w.ok(bob.Deliver(w.ctx, fresh(), disputed, work))
	w.ok(bob.Dispute(w.ctx, fresh(), disputed, w.claimant(disputed), "It is unclear."))
	return disputed
}

// twins registers two agents in one transaction.
func (w *world) twins() {
	keys := []*wallet.Key{w.newKey(), w.newKey()}
	var instructions []solana.Instruction
	for _, key := range keys {
		id := chain.Hash(key.PublicKey())
		instructions = append(instructions, sure(w.Deployment().Build(&program.RegisterAgent{
			AgentID: id, Capabilities: 1, Endpoint: "https://example.com", StakeAmount: chain.SOL,
			Accounts: program.RegisterAgentAccounts{Authority: key.PublicKey()},
		})))
	}
	sure(w.Send(keys, instructions...))
}

func TestABackfillThatIsKilledBesideLiveIntakeGivesTheSameTimeline(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		for range 60 {
			w.twins()
		}
		disputed, disk := w.trade(), memstore.New()
		// Its first page is written, and it dies before it hears so.
		dying := coretest.NewFaultyStore(disk, coretest.Fault{Write: 1, After: true, Stop: true, Err: errors.New("killed")})
		_, err := timeline.Open(dying, "test/eval/timeline/").Backfill(w.ctx, w.employer.History, 0)
		require.ErrorContains(t, err, "killed")

		ev := eval.New(eval.Config{Follow: true, Poll: time.Hour})
		w.build(builder().Store(store.Borrow(disk)).Use(protocol.New(w.config(w.newKey())), ev))
		resumed := sure(ev.Timeline())
		assert.Len(t, collect(resumed.Query(w.ctx, timeline.Query{})), 100)
		pass(time.Second)
		w.twins()
		w.trade()
		pass(time.Minute)
		live := len(collect(resumed.Query(w.ctx, timeline.Query{}))) - 100
		counts := sure(ev.Backfill(w.ctx, 0))

		clean := timeline.Open(memstore.New(), "clean/")
		all := sure(clean.Backfill(w.ctx, w.employer.History, 0))
		assert.Equal(t, timeline.Counts{New: all.New}, all, "an honest chain has no anomaly")
		assert.Positive(t, live)
		assert.Equal(t, timeline.Counts{New: all.New - 100 - live, Duplicate: live}, counts)
		entries := collect(clean.Query(w.ctx, timeline.Query{}))
		assert.Equal(t, entries, collect(resumed.Query(w.ctx, timeline.Query{})))
		assert.Equal(t, []string{"agent:registered", "agent:registered", entries[1].Signature}, []string{entries[1].Type, entries[2].Type, entries[2].Signature})

		opened := collect(clean.Query(w.ctx, timeline.Query{Task: disputed, Type: "dispute:initiated"}))
		require.Len(t, opened, 1)
		assert.NotEmpty(t, w.Account(w.key(opened[0].Dispute)).Data, "the dispute's address is that of its account")

		incident, dir := sure(clean.Incident(w.ctx, timeline.Query{}, "")), filepath.Join(t.TempDir(), "pack")
		sure(evidence.OfIncident(incident).Write(dir, &evidence.Seal{}))
		assert.True(t, sure(evidence.Verify(os.DirFS(dir))).Sealed)
		text := string(sure(os.ReadFile(dir+"/events.jsonl"))) + string(sure(os.ReadFile(dir+"/incident-case.jsonl")))
		self := sure(w.employer.Self(w.ctx))
		for _, actor := range []chain.Address{self.Address, self.Wallet, w.claimant(disputed), wallet.Address(w.Moderator().PublicKey())} {
			assert.NotContains(t, text, string(actor))
		}
		assert.True(t, strings.Contains(text, string(disputed)))
	})
}

func TestAWorkersTraceAgreesWithTheChain(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		h, ev := w.hire(executor.Config{}), eval.New(eval.Config{Follow: true})
		h.first = func(_ context.Context, name string) error {
			if name == "hopeless" {
				return errors.New("it cannot be done")
			}
			return nil
		}
		w.build(h.builder(w.config(h.key)).Use(ev))
		done, hopeless := w.post("easy", chain.Posting{}), w.post("hopeless", chain.Posting{})
		pass(20 * time.Minute)

		for task, last := range map[chain.Address]trace.Type{done: trace.Completed, hopeless: trace.Failed} {
			own := sure(ev.Export(w.ctx, eval.Selection{Task: string(task)}))
			outcome, err := own.Replay()
			require.NoError(t, err)
			assert.Equal(t, last, outcome.Tasks[string(task)])
			assert.EqualValues(t, chain.SOL, outcome.Lamports)
			assert.Empty(t, sure(sure(ev.Timeline()).Compare(w.ctx, own)))
		}
		h.first = nil
		require.NoError(t, h.Retry(w.ctx, hopeless))
		pass(5 * time.Minute)
		assert.Equal(t, trace.Completed, sure(sure(ev.Export(w.ctx, eval.Selection{Task: string(hopeless)})).Replay()).Tasks[string(hopeless)])

		forged := sure(ev.Export(w.ctx, eval.Selection{Task: string(done)}))
		forged.Events[len(forged.Events)-1].Payload.ResultHash, forged.Events[0].Payload.TaskID = "00", "01"
		found := sure(sure(ev.Timeline()).Compare(w.ctx, forged))
		for _, code := range []timeline.Code{timeline.HashMismatch, timeline.TaskIDMismatch} {
			assert.True(t, slices.ContainsFunc(found, func(a timeline.Anomaly) bool { return a.Code == code }), code)
		}
	})
}
