package chaintest

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/autonomous/worker"
	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/store/memstore"
	"github.com/agenc-go/agenc/engine/tasks"
	"github.com/agenc-go/agenc/protocol"
	"github.com/agenc-go/agenc/protocol/executor"
	"github.com/agenc-go/agenc/protocol/wallet"
	agenc "github.com/agenc-go/agenc/runtime"
)

const (
	passed   = `{"verdict":"pass","confidence":0.9}`
	rejected = `{"verdict":"needs_revision","confidence":0.9,"reasons":[{"code":"too_short","message":"Say more."}]}`
)

// risky is a task of the highest tier: dear, nearly due, competitive, and with most of its places taken.
func (w *world) risky() chain.Address {
	task := w.post("A", chain.Posting{Kind: chain.Competitive, Workers: 4, Within: 10 * time.Minute})
	for range 3 {
		rival, _ := w.newAgent()
		w.ok(rival.Claim(w.ctx, fresh(), task))
	}
	return task
}

// earner is an agent whose nth answer is "answer n", and whose critic gives the verdicts in turn, and then the last again.
type earner struct {
	*executor.Executor
	w           *world
	key         *wallet.Key
	cfg         worker.Config
	db          store.Store
	verdicts    []coretest.Reply
	answers     []string // if set, instead
	briefs      list[string]
	judged      list[string]
	escalations list[*worker.Escalation]
	posts       postbox
}

func (w *world) earner(cfg worker.Config, verdicts ...string) *earner {
	e := &earner{w: w, cfg: cfg, db: memstore.New()}
	_, e.key = w.newAgent()
	for _, v := range verdicts {
		e.verdicts = append(e.verdicts, coretest.Say(v))
	}
	return e
}

func (e *earner) reply(req *model.Request) coretest.Reply {
	last := coretest.Prompt(req)
	if slices.ContainsFunc(req.Messages, func(m *model.Message) bool { return strings.HasPrefix(m.Text, "The task: ") }) {
		e.judged.add(last)
		return e.verdicts[min(len(e.judged.all()), len(e.verdicts))-1]
	}
	if e.briefs.add(last); e.answers != nil {
		return coretest.Say(e.answers[len(e.briefs.all())-1])
	}
	return coretest.Reply{Text: fmt.Sprint("answer ", len(e.briefs.all())), Usage: model.Usage{Output: 2}}
}

func (e *earner) start() *agenc.Agent {
	e.Executor = executor.New(executor.Config{})
	agent := e.w.build(builder().Model(coretest.Respond(e.reply)).Store(store.Borrow(e.db)).
		Use(protocol.New(e.w.config(e.key)), e.Executor, tasks.New(tasks.Config{}), worker.New(e.cfg), e.posts.hub(), &e.posts).
		Hooks(worker.Escalated.Observe("test", func(_ context.Context, escalation *worker.Escalation) error {
			e.escalations.add(escalation)
			return nil
		})))
	pass(3 * time.Second)
	return agent
}

func TestAMatchingTaskIsVerifiedAndPaidAndABlockedCreatorsIsLeftAlone(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		wanted := w.post("Name a city.", chain.Posting{})
		w.employer, _ = w.newAgent()
		blocked := w.post("Name a river.", chain.Posting{Reward: 2 * chain.SOL})
		e := w.earner(worker.Config{Filter: worker.Filter{Blocked: []chain.Address{w.employer.Wallet.Address()}}}, passed)
		before := w.Balance(e.key.PublicKey())
		e.start()
		pass(20 * time.Second)

		assert.Equal(t, "answer 1", w.answerTo(wanted))
		assert.InDelta(t, payout, w.Balance(e.key.PublicKey())-before, 20_000)
		require.Len(t, e.judged.all(), 1)
		assert.Regexp(t, `Name a city(?s).*answer 1`, e.judged.all()[0])
		assert.Equal(t, chain.Open, w.task(blocked).Status)
	})
}

func TestARiskyAnswerIsRevisedAndThenSubmittedThroughARestart(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		task, e := w.risky(), w.earner(worker.Config{Verifier: worker.Verifier{High: worker.Tier{From: 0.65}}}, rejected, passed, passed)
		e.verdicts[1].Hang = true
		halt(e.start())
		require.Zero(t, w.Count(completions))
		e.start()

		assert.Equal(t, "answer 2", w.answerTo(task))
		require.Len(t, e.briefs.all(), 2, "no attempt is made again")
		assert.Contains(t, e.briefs.all()[1], "Say more.")
	})
}

func TestAnAnswerThatNeverPassesEscalatesAndSendsNoTransaction(t *testing.T) {
	high, failing, slow := worker.Tier{From: 0.01}, coretest.Reply{Err: fmt.Errorf("no")}, coretest.Reply{Hang: true}
	for name, c := range map[string]struct {
		worker.Verifier
		verdict  coretest.Reply
		attempts int
		want     string
	}{
		"high":       {worker.Verifier{High: high}, coretest.Say(rejected), 3, `no answer passed the critic. Verdicts: [needs_revision at 0.90 "too_short"; needs`},
		"medium":     {worker.Verifier{}, coretest.Say(`{"verdict":"pass","confidence":0.69}`), 2, "low_confidence"},
		"low":        {worker.Verifier{Medium: worker.Tier{From: 0.69}}, coretest.Say(`{"verdict":"fine","confidence":1}`), 1, "unreadable_verdict"},
		"unreadable": {worker.Verifier{}, coretest.Say("Looks good!"), 2, "critic_error"},
		"broken":     {worker.Verifier{}, failing, 2, "critic_error"},
		"slow":       {worker.Verifier{}, slow, 1, "time for verification ran out"},
		"dear":       {worker.Verifier{High: high, MaxTokens: 1}, coretest.Say(rejected), 1, "budget for verification is spent"},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(t *testing.T, w *world) {
				w.post("A", chain.Posting{})
				e := w.earner(worker.Config{Verifier: c.Verifier})
				e.verdicts = []coretest.Reply{c.verdict}
				sent := len(w.Transactions())
				e.start()
				pass(40 * time.Second)

				letters, err := e.DeadLetters(w.ctx)
				require.NoError(t, err)
				require.Len(t, letters, 1)
				assert.Contains(t, letters[0].Error, c.want)
				assert.Len(t, e.briefs.all(), c.attempts)
				assert.Equal(t, name == "high", strings.Contains(strings.Join(e.briefs.all(), ""), "A critic turned"))
				assert.Len(t, e.escalations.all(), 1)
				assert.Equal(t, 1, strings.Count(strings.Join(e.posts.all(), "\n"), "needs you"))
				assert.Equal(t, []int{1, 1}, []int{len(w.Transactions()) - sent, w.Count(claims)}, "nothing was sent but the claim")
			})
		})
	}
}

func TestTheCriticsRecordRaisesTheRiskAndARetryStartsAfresh(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		task, e := w.post("A", chain.Posting{}), w.earner(worker.Config{}, rejected, rejected, rejected, rejected, rejected, passed)
		e.start()
		for range 2 {
			require.NoError(t, e.Retry(w.ctx, task))
			pass(3 * time.Second)
		}
		risks := e.escalations.all()
		require.Len(t, risks, 2)
		assert.Equal(t, []float64{0, 1}, []float64{risks[0].Risk.Signals.Disagreement, risks[1].Risk.Signals.Disagreement})
		assert.Equal(t, "answer 6", w.answerTo(task))
	})
}

func TestOfSeveralCandidatesTheOneThatOthersAgreeWithIsDelivered(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		agreed, split := w.post("A", chain.Posting{Reward: 2 * chain.SOL}), w.post("B", chain.Posting{})
		e := w.earner(worker.Config{Candidates: worker.Candidates{Count: 3}, Verifier: worker.Verifier{MinReward: 2 * chain.SOL}}, passed)
		e.answers = []string{"Cusco", "It is Lima.", "it is lima", "one", "two", "three"}
		e.start()
		assert.Equal(t, "It is Lima.", w.answerTo(agreed))
		assert.Len(t, e.judged.all(), 3, "the lane is only for the dearer")
		require.Len(t, e.escalations.all(), 1)
		assert.Equal(t, []string{string(split), "its answers disagree"}, []string{string(e.escalations.all()[0].Task), e.escalations.all()[0].Reason})
	})
}

func TestWithoutAChainTheWorkerIsOffAndSaysSo(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		health := w.build(builder().Use(tasks.New(tasks.Config{}), worker.New(worker.Config{}))).Health(w.ctx)
		assert.True(t, health.OK())
		assert.Contains(t, health.Module("worker").Warnings[0], "no chain")

		_, err := builder().Use(tasks.New(tasks.Config{}), worker.New(worker.Config{Filter: worker.Filter{Blocked: []chain.Address{"0xabc"}}})).Build(w.ctx)
		assert.ErrorContains(t, err, `"0xabc"`)
	})
}
