package evidence_test

import (
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/eval/evidence"
	"github.com/agenc-go/agenc/eval/trajectory"
)

// Whatever was said, a sealed pack names no actor and verifies, and no other manifest passes for its own.
func FuzzPack(f *testing.F) {
	const owner = "7xKXtg2CW87d97TXJSDpbD5jBkheTqA83TZRuJosgAsU"
	f.Add("to ", `"\n`, []byte(`{"format":"agenc-evidence","version":1,"files":{}}`))
	f.Fuzz(func(t *testing.T, before, after string, manifest []byte) {
		session := &trajectory.Trace{Header: trajectory.Header{Owner: owner}}
		session.Add(trajectory.Event{Type: trajectory.Reply, Payload: trajectory.Payload{Text: before + owner + after}})
		dir, pack := filepath.Join(t.TempDir(), "pack"), fstest.MapFS{}
		written, err := evidence.OfRun(session).Write(dir, &evidence.Seal{})
		require.NoError(t, err)
		for _, name := range []string{"manifest.json", "incident-case.jsonl", "events.jsonl"} {
			data, err := os.ReadFile(filepath.Join(dir, name))
			require.NoError(t, err)
			require.NotContains(t, string(data), owner)
			pack[name] = &fstest.MapFile{Data: data}
		}
		_, err = evidence.Verify(pack)
		require.NoError(t, err)

		pack["manifest.json"].Data = manifest
		if other, err := evidence.Verify(pack); err == nil {
			require.Equal(t, written, other)
		}
	})
}
