package skills

import (
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
)

func FuzzASkillIsTheSameHoweverItIsSaved(f *testing.F) {
	f.Add("---\nname: a\ndescription: >\n  b\n  c\nmetadata:\n  openclaw: {tags: 'd, e', requires: {bins: [f]}, install: [{kind: brew, formula: g}]}\n---\nBody\n")
	f.Add("---\nname: ../a\ndescription: b\n---")
	f.Fuzz(func(t *testing.T, text string) {
		skill, err := Parse(strings.NewReader(text))
		if err != nil {
			return
		}
		require.Equal(t, "skills", filepath.Dir(filepath.Join("skills", skill.Name)), "its name becomes a folder's")
		require.NotEmpty(t, skill.Description)
		if !strings.ContainsAny(text, "\r\ufeff") && utf8.ValidString(text) {
			again, err := Parse(strings.NewReader("\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")))
			require.NoError(t, err)
			require.Equal(t, skill, again)
		}
	})
}
