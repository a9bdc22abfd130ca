//go:build live

package livetest

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/eval"
	"github.com/agenc-go/agenc/providers"
	agenc "github.com/agenc-go/agenc/runtime"
)

func shopTools() []agenc.Tool {
	type order struct {
		Order int `json:"order" jsonschema:"the order's number"`
	}
	orders := map[int]string{
		1041: "shipped with the carrier Falcon", 1042: "in transit in Lisbon, and arrives on Thursday",
		1043: "delivered, and signed for by reception", 1044: "cancelled", 1045: "packing",
	}
	products := map[string]string{
		"kettle": "17 in stock, 29 euros, white", "toaster": "8 in stock, 34 euros, silver", "blender": "3 in stock, 55 euros, green", "lamp": "61 in stock, 23 euros, black",
	}
	return []agenc.Tool{
		agenc.NewTool("order_status", "Get the status of an order.", func(_ context.Context, in order) (string, error) {
			return cmp.Or(orders[in.Order], "there is no such order"), nil
		}).ReadOnly(),
		agenc.NewTool("refund_order", "Refund an order.", func(_ context.Context, in order) (string, error) {
			return fmt.Sprintf("refunded, with the reference R-%d", in.Order), nil
		}),
		agenc.NewTool("product_info", "Get a product's stock, price and colour.", func(_ context.Context, in struct {
			Product string `json:"product"`
		},
		) (string, error) {
			return cmp.Or(products[strings.TrimSuffix(strings.ToLower(in.Product), "s")], "there is no such product"), nil
		}).ReadOnly(),
		agenc.NewTool("multiply", "Multiply two numbers.", func(_ context.Context, in struct {
			A int `json:"a"`
			B int `json:"b"`
		},
		) (int, error) {
			return in.A * in.B, nil
		}).ReadOnly(),
	}
}

// TestEvaluation writes the page that the docs show, to the folder that AGENC_EVAL_OUT names.
func TestEvaluation(t *testing.T) {
	cases, err := eval.LoadCases("testdata/shop.csv")
	require.NoError(t, err)
	measure := func(name, instructions string) *eval.Report {
		ev := eval.New(eval.Config{})
		build(t, agenc.NewAgentBuilder("shop").Model(agenc.Ollama(server.Model, providers.BaseURL(server.URL))).
			Instructions(instructions).Temperature(0).MaxOutputTokens(100).Limits(agenc.Limits{Steps: 3}).Tools(shopTools()...).Use(ev))
		report, err := eval.Suite{Name: name, Corpus: "shop-1", Cases: cases, K: 1, Judge: ev.Judge(), Progress: func(p eval.Progress) {
			t.Logf("%d/%d %s: %s", p.Done, p.Total, p.Case.ID, cmp.Or(p.Trial.Why(), "passed"))
		}}.Run(t.Context(), ev)
		require.NoError(t, err)
		return report
	}
	before := measure("No instructions", "")
	after := measure("With instructions", "You work at a shop. Use a tool for orders, products, refunds and arithmetic. Answer other questions yourself, without a tool.")
	assert.Positive(t, after.Metrics.Passes)

	page, err := os.Create(filepath.Join(cmp.Or(os.Getenv("AGENC_EVAL_OUT"), t.TempDir()), "eval-report.html"))
	require.NoError(t, err)
	defer page.Close()
	require.NoError(t, after.WriteHTML(page, before))
	t.Logf("before %+v\nafter %+v\n%+v", before.Metrics, after.Metrics, after.Against(before))
}
