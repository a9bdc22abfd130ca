package trajectory_test

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/core/trace"
	"github.com/agenc-go/agenc/eval/trajectory"
)

func steps(types ...trajectory.Type) *trajectory.Trace {
	t := &trajectory.Trace{Header: trajectory.Header{ID: "a"}}
	for _, kind := range types {
		t.Add(trajectory.Event{Type: kind, Task: "T", Payload: trajectory.Payload{Text: "<ü>\u2028", Lamports: 1<<64 - 1}})
	}
	return t
}

func written(t testing.TB, trace *trajectory.Trace) string {
	var file bytes.Buffer
	_, err := trace.WriteTo(&file)
	require.NoError(t, err)
	return file.String()
}

func TestAFileIsReadWholeOrRefused(t *testing.T) {
	whole := steps(trace.Discovered, trace.Claimed, trace.Executed)
	text := written(t, whole)
	assert.Contains(t, text, `"rewardLamports":"18446744073709551615"`)
	got, err := trajectory.Read(strings.NewReader("\ufeff" + strings.ReplaceAll(text, "\n", "\r\n\r\n")))
	require.NoError(t, err)
	assert.Equal(t, whole, got)

	lines := slices.Collect(strings.Lines(text))
	for want, damaged := range map[string]string{
		"event 2 (failed) has been changed":   strings.Replace(text, "claimed", "failed", 1),
		"event 3 of 3 cannot be read":         text[:len(text)-9],
		"event 3 stands where event 2 should": lines[0] + lines[1] + lines[3] + lines[2],
		"something follows its 3 events":      text + lines[3],
		"its first line has been changed":     strings.Replace(strings.Join(lines[:3], ""), `"events":3`, `"events":2`, 1),
		"has version 2":                       strings.Replace(text, `"version":1`, `"version":2,"more":"of a kind"`, 1),
		"this is not a trace":                 "",
	} {
		_, err := trajectory.Read(strings.NewReader(damaged))
		assert.ErrorContains(t, err, want)
	}
}

func TestReplayIsStrictUnlessAsked(t *testing.T) {
	retried, err := steps(trace.Discovered, trace.Claimed, trace.Escalated, trace.Discovered, "weather", trace.Claimed, trace.Executed, trace.Completed).Replay()
	require.NoError(t, err)
	assert.Equal(t, trace.Completed, retried.Tasks["T"])
	assert.Equal(t, []string{`event 5 has the unknown type "weather"`}, retried.Warnings)

	nameless := steps(trace.Discovered)
	nameless.Events[0].Task = ""
	_, err = nameless.Replay()
	require.EqualError(t, err, "event 1 (discovered): it names no task")
	assert.Equal(t, []string{err.Error()}, nameless.ReplayLeniently().Warnings)
}

func FuzzRead(f *testing.F) {
	f.Add(written(f, steps(trace.Discovered, trajectory.Result)))
	f.Fuzz(func(t *testing.T, text string) {
		if read, err := trajectory.Read(strings.NewReader(text)); err == nil {
			again, err := trajectory.Read(strings.NewReader(written(t, read)))
			require.NoError(t, err)
			assert.Equal(t, read.ReplayLeniently().Hash, again.ReplayLeniently().Hash)
		}
	})
}
