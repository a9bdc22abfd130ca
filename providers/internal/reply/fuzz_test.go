package reply

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Arguments stay as they came, or become one object that was among them.
func FuzzRecoveredArguments(f *testing.F) {
	for _, seed := range []string{`{}{"a":1}`, `{"a":1} {"a": 1}`, `{"a":1}{"a":2}`, `{}{"a":`, `{"a":"{}{}"}`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, sent string) {
		got := recovered(sent)
		if got == sent {
			return
		}
		require.True(t, json.Valid([]byte(got)), got)
		for decoder := json.NewDecoder(strings.NewReader(sent)); decoder.More(); {
			var raw json.RawMessage
			var object bytes.Buffer
			require.NoError(t, decoder.Decode(&raw))
			require.NoError(t, json.Compact(&object, raw))
			require.Contains(t, []string{"{}", got}, object.String())
		}
	})
}
