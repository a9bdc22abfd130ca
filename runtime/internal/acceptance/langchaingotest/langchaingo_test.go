// Package langchaingotest runs the real langchaingo against our bridge. It is a module of its own, so that no user of ours gets its dependencies.
package langchaingotest

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tmc/langchaingo/agents"
	"github.com/tmc/langchaingo/chains"
	"github.com/tmc/langchaingo/llms/fake"
	"github.com/tmc/langchaingo/schema"
	"github.com/tmc/langchaingo/tools"

	"github.com/agenc-go/agenc/bridges/langchain"
	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/policy"
	agenc "github.com/agenc-go/agenc/runtime"
)

type order struct {
	Order string `json:"order"`
}

func TestALangChainAgentUsesOurToolsUnderOurPolicy(t *testing.T) {
	var ran []string
	record := func(name string) agenc.Tool {
		return agenc.NewTool(name, "Work on an order.", func(ctx context.Context, in order) (string, error) {
			ran = append(ran, name+" by "+agenc.CallFrom(ctx).Caller.ID)
			return in.Order + " has shipped", nil
		})
	}
	bridge := langchain.New(langchain.Config{})
	agent, err := agenc.NewAgentBuilder("shop").Model(coretest.Script()).Tools(record("look_up"), record("refund")).
		Use(bridge, policy.New(policy.DenyTools("refund"))).Build(t.Context())
	require.NoError(t, err)
	defer agent.Close(context.Background())
	ours, err := bridge.Tools(agenc.Scope{Caller: agenc.Caller{ID: "chain"}})
	require.NoError(t, err)
	var theirs []tools.Tool
	for _, tool := range ours {
		theirs = append(theirs, tool)
	}

	script := fake.NewFakeLLM([]string{"Action: look_up\nAction Input: 7", "Action: refund\nAction Input: {\"order\": \"7\"}", "Final Answer: It has shipped."})
	executor := agents.NewExecutor(agents.NewOneShotAgent(script, theirs), agents.WithReturnIntermediateSteps())
	out, err := chains.Call(t.Context(), executor, map[string]any{"input": "Where is order 7?"})
	require.NoError(t, err)

	steps := out["intermediateSteps"].([]schema.AgentStep)
	assert.Equal(t, "7 has shipped", steps[0].Observation)
	assert.Contains(t, steps[1].Observation, "tool_denied")
	assert.Equal(t, "It has shipped.", strings.TrimSpace(out["output"].(string)))
	assert.Equal(t, []string{"look_up by chain"}, ran)
}

func TestOurAgentUsesALangChainTool(t *testing.T) {
	agent, err := agenc.NewAgentBuilder("sums").
		Model(coretest.Script(coretest.Call("calculator", `{"input":"6 * 7"}`), coretest.Say("Done."))).
		Tools(langchain.Import(tools.Calculator{}).ReadOnly()).Build(t.Context())
	require.NoError(t, err)
	defer agent.Close(context.Background())
	res, err := agent.Run(t.Context(), "What is six times seven?")
	require.NoError(t, err)
	assert.Equal(t, "42", res.Calls[0].Result)
}
