package plan_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/core/pipeline"
	"github.com/agenc-go/agenc/engine/internal/plan"
)

func FuzzAPipelineIsRefusedOrCanRunInOrder(f *testing.F) {
	f.Add(`{"steps":[{"name":"a","tool":"t"},{"name":"b","tool":"t","dependsOn":["a"],"args":{"x":[{"$step":"a","$path":"y.0"}]}}]}`)
	f.Add(`{"input":1,"steps":[{"name":"a","when":{"$step":""},"block":{"each":2,"steps":[{"name":"c","prompt":"p","dependsOn":["a","b"]}],"else":{"result":{"$step":"b"}}}},{"name":"b","wait":1}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		var p pipeline.Pipeline
		if json.Unmarshal([]byte(text), &p) != nil {
			return
		}
		graph, err := plan.Compile(&p, func(string, json.RawMessage) error { return nil })
		if err != nil {
			return
		}
		order, _ := graph.Order()
		require.Len(t, order, len(p.Steps))
		done := []string{""}
		for _, place := range order {
			require.Subset(t, done, p.Steps[place].DependsOn)
			done = append(done, p.Steps[place].Name)
		}
	})
}
