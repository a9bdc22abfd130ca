package audit_test

import (
	"bytes"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/policy/audit"
)

// Without the key, no export verifies but the one that was signed.
func FuzzVerify(f *testing.F) {
	const key = "a key for the tests alone"
	export, err := os.ReadFile("testdata/format1.jsonl")
	require.NoError(f, err)
	signed, err := audit.Verify(bytes.NewReader(export), key)
	require.NoError(f, err)
	f.Add(export)
	f.Fuzz(func(t *testing.T, data []byte) {
		report, err := audit.Verify(bytes.NewReader(data), key)
		if err == nil {
			require.Equal(t, signed, report)
		} else {
			require.ErrorAs(t, err, new(*audit.BrokenError))
		}
	})
}
