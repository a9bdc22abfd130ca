package workflowtest

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	agenc "github.com/agenc-go/agenc/runtime"
	"github.com/agenc-go/agenc/workflow"
)

func TestAResultThatTheNextStepCouldNotReadIsRefused(t *testing.T) {
	flow := workflow.New("pay", func(in number) number {
		paid := workflow.Step("charge", in, func(context.Context, int) (int, error) { return 0, agenc.ErrOutcomeUnknown })
		return workflow.Map("double", paid, func(cents int) int { return 2 * cents })
	})
	agent := build(t, builder(flow))
	r := must(flow.Start(t.Context(), 7))(t)
	unknown := question(t, r)

	_, err := agent.Decide(t.Context(), unknown.ID, agenc.ResolveDone("reviewer", "It went through."))
	require.ErrorIs(t, err, agenc.ErrInvalid)
	assert.ErrorContains(t, err, `the step "charge" as JSON, of the type int`)

	must(agent.Decide(t.Context(), unknown.ID, agenc.ResolveDone("reviewer", "7")))(t)
	assert.Equal(t, 14, must(r.Wait(t.Context()))(t))
}
