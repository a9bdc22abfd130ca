package tape_test

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/eval/tape"
	"github.com/agenc-go/agenc/eval/trajectory"
)

// What was recorded replays after it has been through a file.
func FuzzATapeSurvivesItsFile(f *testing.F) {
	f.Add("two\r\nlines:\n  \u2028", "<an answer>")
	f.Add("cut \xe4\xb8", "\xff")
	f.Fuzz(func(t *testing.T, question, answer string) {
		recording := tape.Record()
		_, err := ask(recording, coretest.Script(coretest.Say(answer)), question)
		require.NoError(t, err)
		var file bytes.Buffer
		_, err = recording.Trace().WriteTo(&file)
		require.NoError(t, err)
		read, err := trajectory.Read(&file)
		require.NoError(t, err)

		got, err := ask(tape.Replay(read), nil, question)
		require.NoError(t, err)
		require.Equal(t, []rune(answer), []rune(got)) // JSON replaces each byte that is not UTF-8
	})
}
