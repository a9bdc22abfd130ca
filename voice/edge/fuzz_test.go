package edge

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzEachVoiceComesFromARow(f *testing.F) {
	f.Add("Name  Gender\n----  ------\nen-US-AriaNeural  Female  News\r\nzh-CN-liaoning-XiaobeiNeural Female\na- b")
	f.Fuzz(func(t *testing.T, table string) {
		voices := parseVoices(table)
		require.LessOrEqual(t, len(voices), strings.Count(table, "\n")+1)
		for _, v := range voices {
			require.Contains(t, strings.Fields(table), v.ID)
			require.NotEmpty(t, v.Language)
			require.Equal(t, strings.TrimSuffix(v.ID, "Neural"), v.Language+"-"+v.Name)
		}
	})
}
