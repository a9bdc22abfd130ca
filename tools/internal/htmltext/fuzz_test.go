package htmltext_test

import (
	"html"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/tools/internal/htmltext"
)

func FuzzTextSurvivesAndMarkupDoesNotGrow(f *testing.F) {
	f.Add(`<title>T</title><base href=/b><table><td><a href=x><img alt=y></a><td>1 &lt; 2</table><pre> a</pre><script>b`)
	f.Fuzz(func(t *testing.T, source string) {
		page := htmltext.Parse(source)
		size := len(page.Title) + len(page.Text)
		for _, link := range page.Links {
			size += len(link.Text) + len(link.URL)
		}
		require.LessOrEqual(t, size, 6*len(source)) // a NUL becomes three bytes, and a link's text stands twice

		words := strings.FieldsFunc(source, func(r rune) bool { return strings.ContainsRune(" \t\r\n\f", r) })
		require.Equal(t, strings.Join(words, " "), htmltext.Parse("<p>"+html.EscapeString(source)+"</p>").Text)
	})
}
