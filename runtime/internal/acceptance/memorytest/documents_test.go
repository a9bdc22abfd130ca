package memorytest

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/memory/recall"
)

func TestTheAgentSearchesTheSharedDocumentsAndItsTenantsOwn(t *testing.T) {
	ctx, mem := t.Context(), recall.New(recall.Config{SearchTool: "the terms of sale"})
	m := coretest.Script(coretest.Call("search_documents", `{"query":"refunds"}`), coretest.Say("Found."))
	agent := build(t, builder().Model(m).Use(mem))
	require.NoError(t, mem.Library().Add(ctx,
		recall.Document{ID: "refunds.md", Title: "Refunds", Text: "Ask within 30 days."},
		recall.Document{ID: "shipping.md", Text: "Parcels leave on Mondays."}))
	require.NoError(t, mem.TenantLibrary("acme").Add(ctx, recall.Document{ID: "contract", Text: "Acme gets a refund for 90 days."}))

	found := func(tenant string) string {
		res, err := agent.Tenant(tenant).Run(ctx, "Can I get my money back?")
		require.NoError(t, err)
		require.Len(t, res.Calls, 1)
		return res.Calls[0].Result
	}
	assert.Regexp(t, `^\[{"document":"refunds.md","title":"Refunds","relevance":"[\d.]+","text":"Ask within 30 days."}]$`, found("other"))
	assert.Contains(t, found("acme"), "30 days")
	assert.Contains(t, found("acme"), "90 days")
	assert.Contains(t, m.Requests()[0].Tools[0].Description, "the terms of sale")

	require.NoError(t, mem.Library().Remove(ctx, "refunds.md"))
	assert.JSONEq(t, `[]`, found("other"))
}
