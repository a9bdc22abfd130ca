package workspace

import (
	"errors"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// However MEMORY.md was typed, a fact that is added is read back after the others, and can be removed.
func FuzzCuratedFacts(f *testing.F) {
	f.Add("\ufeff# Facts\r\n- one\r\n  goes on\r\n<!-- a\r\nnote -->\r\n2) two", "three")
	f.Add("<!-- never closed\n", "a fact")
	f.Add("", "---")
	f.Add("\ufeff\ufeff# Facts", "a fact")
	f.Add("", "a\x00\xff")
	w := At(f.TempDir())
	f.Fuzz(func(t *testing.T, file, fact string) {
		require.NoError(t, os.WriteFile(w.curatedPath(), []byte(file), 0o600))
		before, err := w.Facts()
		if err != nil || slices.Contains(before, oneLine(fact)) || w.AddFact(fact) != nil {
			return
		}
		after, err := w.Facts()
		require.NoError(t, err)
		require.Equal(t, append(before, oneLine(fact)), after)
		removed, err := w.RemoveFact(fact)
		require.NoError(t, err)
		require.True(t, removed)
	})
}

// Nothing that is said can hide a turn from forgetting, or take another's with it.
func FuzzLogsForgetWholeTurns(f *testing.F) {
	f.Add("a] b", "ann", "x\n## 10:00 [kept]\nprivate")
	f.Fuzz(func(t *testing.T, session, person, said string) {
		if session == "kept" {
			return
		}
		w, at := At(t.TempDir()), time.Date(2026, 3, 1, 10, 0, 0, 0, time.UTC)
		kept := Turn{At: at, Session: "kept", User: "Hi"}
		require.NoError(t, w.Log(kept))
		alone, err := w.ReadLog("2026-03-01")
		require.NoError(t, errors.Join(err, w.Log(Turn{at, session, person, said, said}), w.Log(kept)))
		all, err := w.ReadLog("2026-03-01")
		require.NoError(t, err)
		require.Equal(t, alone+alone, without(all, func(s, p string) bool { return s == session && p == person }))
	})
}
