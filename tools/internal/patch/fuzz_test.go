package patch_test

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"
	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/tools/internal/patch"
)

// plain reports whether text has nothing that an edit treats apart: other line endings, marks and encodings.
func plain(text string) bool {
	return utf8.ValidString(text) && !strings.ContainsAny(text, "\r\x00\ufeff")
}

func FuzzADiffOfTheLibrarysTurnsOneTextIntoTheOther(f *testing.F) {
	f.Add("a\nb\nc\n", "a\nB\nc")
	f.Add("", "-- \n++ x\n@@\n")
	f.Add("x\n1\n2\n3\n4\n5\n6\n7\nx", "1\n2\n3\n4\n5\n6\n7\n")
	f.Fuzz(func(t *testing.T, before, after string) {
		if before == after || !plain(before+"\n"+after) {
			return
		}
		diff := udiff.Unified("a/f", "b/f", before, after)
		got, err := apply(t, diff, before)
		require.NoError(t, err, diff)
		require.Equal(t, after, got, diff)
	})
}

func FuzzAnyPatchAddsNoMoreThanItHolds(f *testing.F) {
	f.Add("--- a/f\n+++ b/f\n@@ -1,2 +1,2 @@\n a\n-b\n+c\n\\ No newline at end of file\n", "a\r\nb\r\n")
	f.Add("*** Begin Patch\n*** Update File: f\n*** Move to: g\n@@ a\n+b\n*** End of File\n*** End Patch", "\xff\xfea\x00\n\x00")
	f.Add("diff --git a/f b/f\nnew file mode 100755\n--- /dev/null\n+++ b/f\n@@ -0,0 +1 @@\n+a\n", "")
	f.Fuzz(func(t *testing.T, diff, content string) {
		files, _ := patch.Parse(diff)
		for _, file := range files {
			require.NotEmpty(t, file.From+file.To)
			if changed, err := file.Apply(t.Context(), []byte(content)); err == nil {
				require.LessOrEqual(t, len(changed), len(content)+4*len(diff)) // a line ending may take four bytes
			}
		}
	})
}

func FuzzAReplacementIsTheSameWithEitherLineEnding(f *testing.F) {
	f.Add("a\nb\na\n", "a\n", "c\nd")
	f.Fuzz(func(t *testing.T, text, old, replacement string) {
		if !plain(text+"\n"+old+"\n"+replacement) || old == "" || !strings.Contains(text, old) || !strings.Contains(text, "\n") {
			return
		}
		for _, ending := range []string{"\n", "\r\n"} {
			saved := strings.NewReplacer("\n", ending).Replace
			got, _, err := patch.Replacement{Old: old, New: replacement, All: true, MaxGrowth: 1 << 30}.Apply([]byte(saved(text)))
			require.NoError(t, err)
			require.Equal(t, saved(strings.ReplaceAll(text, old, replacement)), string(got))
		}
	})
}
