package recall_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/store/memstore"
	"github.com/agenc-go/agenc/memory/recall"
)

func user(text string) *model.Message { return &model.Message{Role: model.User, Text: text} }

func summarizer(before func()) *coretest.Model {
	return coretest.Respond(func(req *model.Request) coretest.Reply {
		before()
		if req.Options.Format == nil {
			return coretest.Reply{Text: "Ann talked of kayaks.", Usage: model.Usage{Input: 7}}
		}
		return coretest.Say("```json\n" + `{"facts":[{"text":"Ann owns a kayak.","name":"Ann","confidence":80},{"text":""}]}` + "\n```")
	})
}

func TestTheQueueCannotBringBackWhatAnotherReplicaForgot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db, dir := memstore.New(), t.TempDir()
		slow := slowStore{db, make(chan struct{})}
		a := boot(t, slow, recall.Config{Workspace: dir, DailyLogs: true}, summarizer(func() { <-slow.release }))
		replica := boot(t, db, recall.Config{}, nil)
		a.say(in("s", "ann"), "in the middle of its commit")
		a.say(in("s", "ann"), "in the queue")
		a.end(in("s", "ann"), user("with the model"))
		synctest.Wait()
		replica.forget("s")
		replica.brief(in("s", "ann"), "The name is used again.")
		close(slow.release)
		a.flush()
		assert.Equal(t, []string{"test/memory/tenants/default/sessions/s", "test/memory/tenants/default/spoke/ann/s"}, keysOf(t, db))
		assert.NoDirExists(t, dir+"/logs")
	})
}

func TestAFullQueueDropsAndSaysSoAndStopStoresTheRest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db := memstore.New()
		slow := slowStore{db, make(chan struct{})}
		a := boot(t, slow, recall.Config{Queue: 2}, nil)
		for i := range 3 {
			a.say(in("s", "ann"), fmt.Sprint("turn ", i))
			synctest.Wait()
		}
		a.say(in("s", "ann"), "turn 3")
		assert.Len(t, a.warnings(), 1)

		closed := make(chan error)
		go func() { closed <- a.host.Close() }()
		synctest.Wait()
		close(slow.release)
		require.ErrorContains(t, <-closed, "queue is full")
		assert.Equal(t, []string{"turn 2", "turn 1", "turn 0"}, boot(t, db, recall.Config{}, nil).find(in("", "ann"), recall.Query{Text: "turn"}))
	})
}

func TestTheEndOfASessionIsSummarizedAndItsFactsProposed(t *testing.T) {
	ctx, m := t.Context(), summarizer(func() {})
	a := boot(t, memstore.New(), recall.Config{Workspace: t.TempDir()}, m)
	var spent int64
	require.NoError(t, a.host.On(model.After.Observe("budget", func(_ context.Context, e model.Answered) error {
		spent += e.Usage.Total()
		return nil
	})))
	a.brief(in("s", "ann"), "")
	a.end(in("s", "ann"), &model.Message{Role: model.User, Source: "memory", Text: "from elsewhere"}, user("I have a kayak."))
	a.flush()
	assert.EqualValues(t, 7, spent)
	assert.Equal(t, "user: I have a kayak.", m.Requests()[0].Messages[1].Text)
	assert.ElementsMatch(t, []string{"Ann talked of kayaks.", "Ann owns a kayak."}, a.find(in("", "ann"), recall.Query{Text: "kayak"}))
	assert.Empty(t, a.brief(in("t", "bob"), "kayak"))

	proposals, err := a.Proposals(ctx, "")
	require.NoError(t, err)
	require.Len(t, proposals, 1)
	assert.Equal(t, recall.Fact{Text: "Ann owns a kayak.", Name: "Ann", Confidence: 1}, proposals[0].Fact)
	assert.ErrorIs(t, a.Accept(ctx, "acme", proposals[0].ID), store.ErrNotFound)
	require.NoError(t, a.Accept(ctx, "", proposals[0].ID))
	assert.ErrorIs(t, a.Reject(ctx, "", proposals[0].ID), store.ErrNotFound)
	assert.Contains(t, a.brief(in("t", "bob"), "kayak"), "Ann owns a kayak.")
}

func TestASpentBudgetStopsTheSummary(t *testing.T) {
	m := summarizer(func() {})
	a := boot(t, memstore.New(), recall.Config{}, m)
	require.NoError(t, a.host.On(model.Before.Gate("budget", func(context.Context, model.Planned) error { return errors.New("spent") })))
	a.brief(in("s", "ann"), "")
	a.end(in("s", "ann"), user("I have a kayak."))
	a.flush()
	assert.Empty(t, m.Requests())
	assert.Len(t, a.warnings(), 1)
}

func TestASessionIsSharedOnceASecondPersonSpeaks(t *testing.T) {
	a := boot(t, memstore.New(), recall.Config{}, summarizer(func() {}))
	a.say(in("ann's", "ann"), "My kayak is red.")
	a.say(in("ticket", "ann"), "Hello.")
	a.say(in("ticket", "bob"), "My kayak is blue.")
	a.end(in("ticket", "bob"), user("Hello."))
	a.flush()
	assert.NotContains(t, a.brief(in("ticket", "ann"), "kayak"), "is red")
	assert.Contains(t, a.brief(in("ticket", "ann"), "kayak"), "is blue")
	assert.Empty(t, a.brief(in("bob's", "bob"), "kayak"), "neither the turn nor the summary leaves the session")
}
