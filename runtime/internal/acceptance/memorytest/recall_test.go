package memorytest

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/memory/embed"
	"github.com/agenc-go/agenc/memory/recall"
	agenc "github.com/agenc-go/agenc/runtime"
)

func TestAFactReachesItsPersonsNewSessionAfterARestartAndNobodyElses(t *testing.T) {
	onDurableStores(t, func(t *testing.T, db store.Opener) {
		a := listen(t, builder().Store(db).Use(recall.New(recall.Config{})))
		a.prompt(a.Session("monday"), fact, from("ann"))
		a.close()

		const question = "What is my beagle called?"
		a = listen(t, builder().Store(db).Use(recall.New(recall.Config{})))
		assert.Contains(t, a.prompt(a.Session("tuesday"), question, from("ann")), fact)
		assert.NotContains(t, a.prompt(a.Session("bob's"), question, from("bob")), "Pretzel")
		assert.NotContains(t, a.prompt(a.Session("nobody's"), question), "Pretzel")
		assert.NotContains(t, a.prompt(a.Session("team"), question, from("ann"), agenc.InGroup()), "Pretzel")
		assert.NotContains(t, a.prompt(a.Tenant("acme").Session("monday"), question, from("ann")), "Pretzel")
	})
}

func TestWhatWasRecalledLeavesTheHistoryWhenSomeoneElseJoins(t *testing.T) {
	mem := recall.New(recall.Config{})
	a := listen(t, builder().Use(mem))
	require.NoError(t, mem.Remember(t.Context(), agenc.Scope{Caller: agenc.Caller{ID: "ann"}}, fact))
	require.NoError(t, mem.Remember(t.Context(), agenc.Scope{Caller: agenc.Caller{ID: "bob"}}, "My beagle is called Rex."))
	for name, opts := range map[string][]agenc.RunOption{"bob": {from("bob")}, "nobody": nil, "group": {from("ann"), agenc.InGroup()}} {
		ticket := a.Session(name)
		require.Contains(t, a.prompt(ticket, "About my beagle.", from("ann")), fact)
		prompt := a.prompt(ticket, "Which beagle?", opts...)
		assert.NotContains(t, prompt, "Pretzel", name)
		assert.True(t, strings.HasPrefix(prompt, "About my beagle.\nNoted.\n"), prompt)
	}

	require.Contains(t, a.prompt(a.Session("original"), "About my beagle.", from("ann")), fact)
	fork, err := a.Session("original").Fork(t.Context(), "fork")
	require.NoError(t, err)
	prompt := a.prompt(fork, "Which beagle?", from("bob"))
	assert.NotContains(t, prompt, "Pretzel")
	assert.Contains(t, prompt, "Rex")
}

func TestWithTheEmbedderDownChatGoesOnAndRecallsByKeyword(t *testing.T) {
	server := startEmbedder(t)
	mem := recall.New(recall.Config{Embedder: embed.OpenAICompatible(server.url, "", "animals"), EmbedWait: time.Minute})
	a, ann := listen(t, builder().Use(mem)), agenc.Scope{Caller: agenc.Caller{ID: "ann"}}
	server.down.Store(true)
	require.NoError(t, mem.Remember(t.Context(), ann, fact))
	require.Error(t, mem.Flush(t.Context()))
	assert.Contains(t, a.prompt(a.Session("1"), "Who is Pretzel?", from("ann")), fact)
	assert.NotContains(t, a.prompt(a.Session("2"), "Walk the dog.", from("ann")), fact)
	assert.Contains(t, fmt.Sprint(a.Health(t.Context())), "the embedder fails")

	server.down.Store(false)
	require.NoError(t, mem.Flush(t.Context()))
	assert.Contains(t, a.prompt(a.Session("3"), "Walk the dog.", from("ann")), fact)
}

func TestWhatWasCompactedAwayIsRecalledInItsOwnSession(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := listen(t, builder().Use(recall.New(recall.Config{})))
		chat := a.Session("long")
		a.prompt(chat, fact)
		for i := range 5 {
			a.prompt(chat, fmt.Sprint("Small talk ", i))
		}
		_, err := chat.Compact(t.Context())
		require.NoError(t, err)
		time.Sleep(48 * time.Hour)
		assert.NotContains(t, a.prompt(chat, "Hello again."), fact)
		assert.Contains(t, a.prompt(chat, "What is my beagle called?"), fact)
	})
}

func TestAResetSessionIsRememberedByItsSummary(t *testing.T) {
	mem := recall.New(recall.Config{})
	agent := build(t, builder().Use(mem).Model(coretest.Script(coretest.Say(`Talk of kayaks. {"facts":[]}`))))
	_, err := agent.Session("s").Run(t.Context(), "Hello.", from("ann"))
	require.NoError(t, err)
	require.NoError(t, agent.Session("s").Reset(t.Context()))
	require.NoError(t, mem.Flush(t.Context()))
	hits, err := mem.Search(t.Context(), agenc.Scope{Caller: agenc.Caller{ID: "ann"}}, recall.Query{Text: "kayak", Role: recall.Episodic})
	require.NoError(t, err)
	require.Len(t, hits, 1)
	assert.Equal(t, "summary", hits[0].Provenance)
}
