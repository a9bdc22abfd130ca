package team_test

import (
	"encoding/json"
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/core/store/memstore"
	"github.com/agenc-go/agenc/team"
)

func FuzzATemplateThatIsTakenDividesAnyTotal(f *testing.F) {
	seed, err := json.Marshal(threeRoles())
	require.NoError(f, err)
	f.Add(seed, uint64(1000))
	f.Add([]byte(`{"payout":"milestone","roles":[{"id":" A ","min":0}],"checkpoints":[{"id":"x","label":"X","role":"a","share":9000}]}`), uint64(math.MaxUint64))
	f.Fuzz(func(t *testing.T, text []byte, total uint64) {
		var template team.Template
		if json.Unmarshal(text, &template) != nil {
			return
		}
		c, err := team.Open(memstore.New()).As("lead").Create(t.Context(), "job", template)
		if err != nil {
			require.ErrorIs(t, err, team.ErrValidation)
			return
		}
		require.NoError(t, c.Template.Validate())
		require.Equal(t, total, c.Divide(total).Unallocated, "nobody has joined")
	})
}
