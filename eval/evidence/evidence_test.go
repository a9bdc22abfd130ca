package evidence_test

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/eval/evidence"
	"github.com/agenc-go/agenc/eval/trajectory"
)

func TestASealedRunNamesNobodyAndNoByteCanChange(t *testing.T) {
	run := &trajectory.Trace{Header: trajectory.Header{ID: "chat:ann", Owner: "ann"}}
	run.Add(trajectory.Event{Type: trajectory.Message, Payload: trajectory.Payload{
		Text: `ann is planning to pay 4111-1111 in chat_ann, to "\nann"`, Files: []model.File{{MediaType: "text/plain", Data: []byte("private")}},
	}})
	run.Add(trajectory.Event{Type: trajectory.Approval, Payload: trajectory.Payload{Actor: "bob@example.com", Arguments: `{"iban":"DE00"}`}})
	dir := filepath.Join(t.TempDir(), "pack")
	seal := &evidence.Seal{Drop: []string{"arguments"}, Mask: []*regexp.Regexp{regexp.MustCompile(`4111-\d+`)}}
	written, err := evidence.OfRun(run).Write(dir, seal)
	require.NoError(t, err)
	_, err = evidence.OfRun(run).Write(dir, nil)
	require.ErrorContains(t, err, "needs a new folder")

	pack, text := fstest.MapFS{}, ""
	for _, name := range []string{"manifest.json", "incident-case.jsonl", "events.jsonl"} {
		data, err := os.ReadFile(filepath.Join(dir, name))
		require.NoError(t, err)
		pack[name], text = &fstest.MapFile{Data: data}, text+string(data)
	}
	verified, err := evidence.Verify(pack)
	require.NoError(t, err)
	assert.Equal(t, written, verified)
	assert.NotRegexp(t, `ann\b|bob@|DE00|4111-|cHJpdmF0Z`, text)
	owner := regexp.MustCompile(`"owner":"(actor-\w+)"`).FindStringSubmatch(text)[1]
	assert.Contains(t, text, owner+" is planning to pay [redacted]")

	for name, file := range pack {
		for i := range len(file.Data) - 1 {
			file.Data[i] ^= 1
			_, err := evidence.Verify(pack)
			require.Error(t, err, "byte %d of %s", i, name)
			file.Data[i] ^= 1
		}
	}
}
