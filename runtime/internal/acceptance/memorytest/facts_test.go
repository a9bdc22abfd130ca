package memorytest

import (
	"context"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/core/task"
	"github.com/agenc-go/agenc/engine/tasks"
	"github.com/agenc-go/agenc/memory/graph"
	"github.com/agenc-go/agenc/memory/recall"
	agenc "github.com/agenc-go/agenc/runtime"
)

// market is an agent that looks a price up when a task tells it to, and a way to give it tasks.
type market struct {
	*agenc.Agent
	t        *testing.T
	memory   *recall.Memory
	model    *coretest.Model
	executor *tasks.Executor
	tasks    int
}

func openMarket(t *testing.T) *market {
	m := &market{t: t, memory: recall.New(recall.Config{}), executor: tasks.New(tasks.Config{Tools: []string{"price"}, Keep: 30 * day})}
	m.model = coretest.Respond(func(req *model.Request) coretest.Reply {
		if coretest.Step(req) == 0 && strings.Contains(shown(req), "Look up") {
			return coretest.Call("price", "{}")
		}
		return coretest.Say("Done.")
	})
	price := agenc.NewTool("price", "", func(context.Context, struct{}) (string, error) { return oldPrice, nil })
	m.Agent = build(t, builder().Model(m.model).Tools(price).Use(m.executor, m.memory).Workers(agenc.WorkerConfig{Poll: time.Hour, Lease: time.Hour}))
	return m
}

// prompt has a new task done, and returns all that the model was shown when it began.
func (m *market) prompt(tenant, description string) string {
	m.t.Helper()
	m.tasks++
	before := len(m.model.Requests())
	_, err := m.executor.Execute(m.t.Context(), task.Task{Tenant: tenant, Address: strconv.Itoa(m.tasks), Description: description})
	require.NoError(m.t, err)
	require.NoError(m.t, m.memory.Flush(m.t.Context()))
	return shown(&m.model.Requests()[before])
}

func (m *market) facts(q graph.Query) (graph.Graph, []graph.Node) {
	m.t.Helper()
	g, err := m.memory.Graph("acme")
	require.NoError(m.t, err)
	nodes, err := g.Query(m.t.Context(), q)
	require.NoError(m.t, err)
	return g, nodes
}

const (
	day                = 24 * time.Hour
	lookUp, question   = "Look up copper.", "What does copper cost?"
	oldPrice, newPrice = "Copper is at 9.", "Copper is at 11."
)

func TestWhatOneTaskLearnsReachesItsTenantsNextUntilItFades(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := openMarket(t)
		assert.NotContains(t, m.prompt("acme", lookUp), oldPrice)
		assert.Contains(t, m.prompt("acme", question), oldPrice)
		assert.NotContains(t, m.prompt("acme", "Translate a poem."), oldPrice)
		assert.NotContains(t, m.prompt("other", question), oldPrice)

		time.Sleep(2 * day)
		assert.Contains(t, m.prompt("acme", question), oldPrice)
		_, err := m.executor.Execute(t.Context(), task.Task{Tenant: "acme", Address: "1", Description: lookUp})
		require.NoError(t, err)
		time.Sleep(5 * day)
		assert.NotContains(t, m.prompt("acme", question), oldPrice)
		_, learnt := m.facts(graph.Query{Task: "1", Source: graph.ToolOutput})
		require.Len(t, learnt, 1, "the same attempt again neither adds a fact nor renews one")
		assert.InDelta(t, 0.4, learnt[0].Confidence, 1e-6)
	})
}

func TestATaskGetsNoFactThatIsSupersededOrForgotten(t *testing.T) {
	ctx, m := t.Context(), openMarket(t)
	m.prompt("acme", lookUp)
	g, learnt := m.facts(graph.Query{Task: "1"})
	require.Len(t, learnt, 1)
	newer, err := g.Put(ctx, graph.Node{Content: newPrice, Confidence: 1, Sources: []graph.Source{{Type: graph.Manual}}})
	require.NoError(t, err)
	require.NoError(t, g.Link(ctx, newer, graph.Supersedes, learnt[0].ID))
	prompt := m.prompt("acme", question)
	assert.Contains(t, prompt, newPrice)
	assert.NotContains(t, prompt, oldPrice)

	require.NoError(t, m.Tenant("acme").Session("conv:1").Forget(ctx))
	_, left := m.facts(graph.Query{Disputed: true})
	require.Len(t, left, 1)
	assert.Empty(t, left[0].Edges)
}

func TestATaskGetsNothingFromPeoplesConversations(t *testing.T) {
	ctx, m := t.Context(), openMarket(t)
	_, err := m.Tenant("acme").Session("s").Run(ctx, "My copper is hidden in Tromsø.", from("ann"))
	require.NoError(t, err)
	g, _ := m.facts(graph.Query{})
	for _, n := range []graph.Node{{Person: "ann"}, {Session: "s"}} {
		n.Content, n.Confidence, n.Sources = "The copper is in Tromsø.", 1, []graph.Source{{Type: graph.Manual}}
		_, err := g.Put(ctx, n)
		require.NoError(t, err)
	}
	m.prompt("acme", lookUp)
	prompt := m.prompt("acme", "Where is the copper hidden?")
	assert.Contains(t, prompt, oldPrice)
	assert.NotContains(t, prompt, "Tromsø")
}
