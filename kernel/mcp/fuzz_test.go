package mcp

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func FuzzAFileGivesClientsOrOneFault(f *testing.F) {
	f.Add(`{"mcpServers": {"git": {"command": "uvx", "args": ["a", 1], "env": {"KEY": "${NONE:-x}"}},}} // the end`)
	f.Add(`"web": {"type": "http", "url": "https://example.com/mcp", "headers": {"a": "b"}, "disabled": false}`)
	f.Fuzz(func(t *testing.T, text string) {
		modules := JSON(text)
		for _, m := range modules {
			assert.NotEmpty(t, m.Manifest().Name)
			if wrong, isFault := m.(fault); isFault {
				require.Error(t, wrong.Validate())
				assert.Len(t, modules, 1, "no server of a faulty file is started")
			}
		}
	})
}
