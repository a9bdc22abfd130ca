package workspace

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func FuzzSettings(f *testing.F) {
	f.Add(`{"name": "a", "llm": {"temperature": 0.5}, "session": {"reset": "idle", "idleAfter": "90 minutes"}, "toolPermissions": {"deny": "b*",},} // c`)
	f.Fuzz(func(t *testing.T, text string) {
		var s Settings
		if s.parse(Default, text) == nil {
			require.NoError(t, s.Session.Validate())
			assert.True(t, s.LLM.Temperature == nil || 0 <= *s.LLM.Temperature && *s.LLM.Temperature <= 2)
		}
	})
}
