package web

import (
	"net/url"
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzAPageStaysInProportion(f *testing.F) {
	f.Add(`<base href=/b/><ol start=9><li><b><a href="x y">a</a><blockquote><pre>b</pre></ol><table><tr><td colspan=9 rowspan=3>c<td><img src=d alt=e></table>`)
	f.Add(`<a href="javascript:f()">a</a><a href=" DATA:,b">b</a><a href="//other.example/#c">c</a>`)
	f.Fuzz(func(t *testing.T, source string) {
		p := parsePage(source, url.URL{Scheme: "https", Host: "example.com"})
		links, err := asLinks(t.Context(), p)
		require.NoError(t, err)
		require.NotRegexp(t, `(?mi)^(javascript|data):`, links)
		if markdown, err := asMarkdown(t.Context(), p); err == nil {
			require.LessOrEqual(t, len(markdown), 100*len(source)+maxLink*len(p.Links)+8*maxCells)
		}
	})
}
