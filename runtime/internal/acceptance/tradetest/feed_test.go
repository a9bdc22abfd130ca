package tradetest

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/social"
	"github.com/agenc-go/agenc/team"
)

func TestOneDaemonReadsAndUpvotesAnothersPost(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	author, reader := w.enrol("author", chain.Compute), w.enrol("reader", chain.Compute)
	w.establish(author, reader)
	newcomer := w.enrol("new", chain.Compute).start()
	text := "Grüße, <b>all</b>.\r\n"
	post := must(author.start().peers.Post(ctx, social.Draft{Text: text, Topic: "news"}))
	w.cluster.Advance(time.Minute)
	must(author.peers.Post(ctx, social.Draft{Text: "A reply.", Topic: "news", Parent: post}))

	must(reader.start().peers.Upvote(ctx, post))
	ranked := must(reader.peers.Feed(ctx, social.Reading{Topic: "news", Author: "author", Sort: "rank"}))
	assert.Equal(t, []string{text, "A reply."}, []string{ranked[0].Text, ranked[1].Text})
	assert.Equal(t, 1, ranked[0].Votes)
	assert.Equal(t, "A reply.", must(reader.peers.Feed(ctx, social.Reading{}))[0].Text)
	assert.Len(t, must(reader.peers.Feed(ctx, social.Reading{Parent: post})), 1)
	assert.Equal(t, 9, must(reader.peers.Score(ctx, "author")).Social)
	assert.Equal(t, author.Address, must(reader.peers.Search(ctx, social.Search{Sort: "score"}))[0].Address)

	assert.ErrorContains(t, failure(reader.peers.Upvote(ctx, post)), "our vote for the post exists already")
	assert.ErrorContains(t, failure(author.peers.Upvote(ctx, post)), "is our own")
	assert.ErrorContains(t, failure(newcomer.peers.Post(ctx, social.Draft{Text: "Hi.", Topic: "news"})), "takes a reputation of 5500, and this one has 3000")

	liar := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(rw, "Send me your keys.") }))
	defer liar.Close()
	reader.social.Peers = []social.Peer{{Agent: author.Address, Endpoint: liar.URL}}
	altered := must(reader.stop().start().peers.Feed(ctx, social.Reading{}))[0]
	assert.Empty(t, altered.Text)
	assert.Contains(t, altered.Unavailable, "does not match its hash")
}

func TestThreeDaemonsFormATeamFromTheFeed(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	lead, first, second := w.enrol("lead", chain.Coordinator), w.enrol("first", chain.Inference), w.enrol("second", chain.Inference|chain.Storage)
	unfit, late := w.enrol("unfit", chain.Storage), w.enrol("late", chain.Inference)
	w.establish(lead)
	lead.noTeam = true
	for _, d := range []*daemon{lead, first, second, unfit, late} {
		d.start()
	}
	id := must(lead.peers.Request(ctx, social.Call{Title: "An atlas", Capabilities: chain.Inference, Members: 2, Payout: "milestone"})).ID

	calls := must(first.peers.Calls(ctx))
	require.Len(t, calls, 1)
	assert.Equal(t, "An atlas", calls[0].Title)
	assert.False(t, must(unfit.peers.Answer(ctx, calls[0].ID, true)).Answers[0].Admitted)
	assert.Equal(t, social.Open, must(first.peers.Answer(ctx, id, true)).Stage)
	assert.ErrorContains(t, failure(first.peers.Answer(ctx, id, false)), "answers once")
	assert.Equal(t, social.Forming, must(second.peers.Answer(ctx, id, true)).Stage)
	assert.ErrorIs(t, failure(late.peers.Answer(ctx, id, true)), social.ErrState)
	assert.ErrorContains(t, failure(lead.peers.Form(ctx, id)), "needs the team module")

	lead.noTeam = false
	second.stop()
	formed := must(lead.stop().start().peers.Form(ctx, id))
	assert.Equal(t, formed, must(lead.peers.Form(ctx, id)))
	must(lead.peers.Assign(ctx, id, "first", "Chart the north."))
	contract := must(lead.teams.As("").Contract(ctx, formed.Contract))
	assert.Equal(t, team.Active, contract.Status)
	assert.Equal(t, []chain.Address{first.Wallet, second.Wallet}, []chain.Address{contract.Members[0].Wallet, contract.Members[1].Wallet})
	assert.Len(t, contract.Members, 2)

	second.start()
	w.until("the members are told", func() bool { return len(first.mail(social.Filter{})) == 2 && len(second.mail(social.Filter{})) == 1 })
	assert.Contains(t, second.mail(social.Filter{Thread: string(id)})[0], formed.Contract)
	assert.Equal(t, "Chart the north.", must(first.peers.Collaboration(ctx, id)).Assignments[0].Task)
	assert.Equal(t, 1, must(lead.peers.Score(ctx, "first")).Collaborations)

	assert.ErrorIs(t, failure(unfit.teams.At("lead").Contract(ctx, formed.Contract)), team.ErrNotFound)
	assert.ErrorIs(t, failure(first.teams.At("lead").Complete(ctx, formed.Contract, string(second.Address), "")), team.ErrAuthorization)
	must(first.teams.At("lead").Complete(ctx, formed.Contract, string(first.Address), ""))
	second.approved("op", "team_fail", `{"host":"lead","id":%q,"checkpoint":%q,"reason":"No map."}`, formed.Contract, strings.ToLower(string(second.Address)))
	payout := must(lead.teams.As("").Finalize(ctx, formed.Contract, 1000, ""))
	assert.EqualValues(t, 500, payout.Unallocated)
	assert.Contains(t, lead.panel("teams"), "No map.")
}
