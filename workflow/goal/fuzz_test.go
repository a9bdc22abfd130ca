package goal_test

import (
	"encoding/json"
	"math/big"
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/workflow/goal"
)

// A draft is refused with its faults, or its plan is within the terms and has each task after its parents.
func FuzzBuild(f *testing.F) {
	f.Add(`{"tasks":[{"name":"a b","description":"A","reward":"0.5","within":"90m","capabilities":["inference"]},
{"name":"a_b","description":"B","after":[{"task":"a b","edge":"proof"}]},{"description":"C","kind":"competitive","workers":2,"review":"24h"}]}`)
	fit := regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)
	f.Fuzz(func(t *testing.T, text string) {
		var d goal.Draft
		if json.Unmarshal([]byte(text), &d) != nil {
			return
		}
		plan, err := goal.Build(d, goal.Terms{Budget: chain.SOL})
		if err != nil {
			require.ErrorIs(t, err, chain.ErrInvalid)
			return
		}
		order, total := plan.Outline.Order, new(big.Int)
		require.Len(t, order, len(d.Tasks))
		for _, n := range plan.Graph.Nodes {
			require.Regexp(t, fit, n.Name)
			total.Add(total, new(big.Int).SetUint64(n.Reward))
		}
		require.True(t, total.IsUint64() && total.Uint64() <= chain.SOL, total)
		for _, l := range plan.Graph.Links {
			require.Contains(t, order[:slices.Index(order, l.To)], l.From)
		}
	})
}
