package sqlite

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzOnlyASemicolonOutsideQuotesAndCommentsEndsAStatement(f *testing.F) {
	f.Add("a'; -- \" */ ] `\n/* b")
	f.Fuzz(func(t *testing.T, text string) {
		if len(text) > 1000 {
			return
		}
		for _, part := range []string{
			"'" + strings.ReplaceAll(text, "'", "''") + "'", `"` + strings.ReplaceAll(text, `"`, `""`) + `"`,
			"[" + strings.ReplaceAll(text, "]", "") + "]", "/*" + strings.ReplaceAll(text, "*/", "* /") + " */", "--" + strings.ReplaceAll(text, "\n", "") + "\n",
		} {
			require.NoError(t, checkStatement("SELECT 1 "+part+";"))
			require.Error(t, checkStatement("SELECT 1 "+part+"; SELECT 2"))
		}
	})
}
