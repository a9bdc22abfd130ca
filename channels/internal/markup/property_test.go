package markup

import (
	"fmt"
	"html"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
)

// seen drops the white space, and what cannot be seen.
func seen(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || unicode.IsControl(r) || strings.ContainsRune("\u200b\u00ad\ufffe\uffff", r) || r != '\u200d' && unicode.Is(unicode.Cf, r) {
			return -1
		}
		return r
	}, text)
}

// requireInOrder fails unless all of want is in got, in its order.
func requireInOrder(t *testing.T, want []string, got, markdown string) {
	t.Helper()
	for _, part := range want {
		_, rest, found := strings.Cut(got, part)
		if !found {
			t.Fatalf("%q is lost from %q", part, markdown)
		}
		got = rest
	}
}

// check has the platform read every piece, and returns all that it showed of either form.
func (p platform) check(t *testing.T, limit int, markdown string) (marked, plain string) {
	t.Helper()
	f := Format{p.format.dialect, limit}
	for _, piece := range f.Split(markdown) {
		text, err := p.read(piece, limit)
		require.NoError(t, err, "%s at %d: %q from %q", p.name, limit, piece, markdown)
		require.True(t, utf8.ValidString(piece.Marked) && utf8.ValidString(piece.Plain), "%q", piece)
		require.NotEmpty(t, strings.TrimSpace(text), "%q from %q", piece, markdown)
		require.NotEmpty(t, strings.TrimSpace(piece.Plain), "%q from %q", piece, markdown)
		marked, plain = marked+seen(text), plain+seen(piece.Plain)
	}
	if p.name == "slack" {
		plain = html.UnescapeString(plain)
	}
	whole := strings.Split(strings.ReplaceAll(seen(f.parse(markdown).text), "\u200d", ""), "")
	requireInOrder(t, whole, marked, markdown)
	requireInOrder(t, whole, plain, markdown)
	return marked, plain
}

// author writes random Markdown, and remembers the words that a reader must find in it.
type author struct {
	*rand.Rand
	words []string
}

func (a *author) pick(from ...string) string { return from[a.IntN(len(from))] }

func (a *author) some(most int, between string, write func() string) string {
	parts := make([]string, 1+a.IntN(most))
	for i := range parts {
		parts[i] = write()
	}
	return strings.Join(parts, between)
}

func (a *author) word() string {
	word := a.pick("word", "naïve", "你好世界", "こんにちは。", "😀", "👩‍👩‍👧", "🇯🇵", "e\u0301", "שלום") + fmt.Sprint(len(a.words))
	a.words = append(a.words, word)
	return word
}

func (a *author) noise() string {
	return a.pick("*", "**", "_", "~", "~~", "`", "``", "\\", "<", ">", "&", "&amp;", "&#10;", "<b>", "List<T>", "#", "-", "[", "]", "\"", "||",
		"@everyone", "@here", "@room", "<!channel>", "<@123>", "@ann", "a_b", "https://e.com/a_b?c=1&d=@here", "<mailto:a@b.co>")
}

func (a *author) inline(depth int) string {
	return a.some(6, a.pick(" ", " ", " ", ""), func() string {
		switch n := a.IntN(12); {
		case n < 2 && depth < 3:
			mark := a.pick("*", "**", "***", "_", "~~", "`", "``")
			return mark + a.inline(depth+1) + mark
		case n == 2:
			return "[" + a.word() + "](" + a.pick("https://e.com/a_(b)", "mailto:a@b.co", "tg://user?id=1", "http://e.com/"+strings.Repeat("x", 150)) + ")"
		case n < 5:
			return " " + a.noise() + " "
		}
		return a.word()
	})
}

func (a *author) block(depth int) string {
	line := func() string { return a.word() + a.inline(0) }
	switch n := a.IntN(9); {
	case n == 0:
		return "## " + line()
	case n == 1:
		return "````" + a.pick("", "go", "c++", `"><x`) + "\n" + a.some(12, "\n", func() string { return a.pick("", "\t", "x```") + line() }) + "\n````"
	case n == 2 && depth < 3:
		return "> " + strings.ReplaceAll(a.block(depth+1), "\n", "\n> ")
	case n == 3 && depth < 3:
		marker := a.pick("-  ", "1. ")
		return a.some(3, "\n", func() string { return marker + strings.ReplaceAll(a.block(depth+1), "\n", "\n   ") })
	case n == 4:
		return "| a | b |\n|---|--:|\n" + a.some(4, "\n", func() string { return "| " + a.word() + " | " + a.some(3, " | ", a.word) + " |" })
	case n == 6:
		return "[" + a.word() + "]: https://e.com/unused"
	case n == 5:
		return a.some(60, "", a.word)
	}
	return a.some(4, "\n", line)
}

func TestAnyMarkdownGivesValidPiecesAndLosesNothing(t *testing.T) {
	for i, p := range platforms {
		t.Run(p.name, func(t *testing.T) {
			t.Parallel()
			for seed := range uint64(30) {
				a := author{Rand: rand.New(rand.NewPCG(seed, uint64(i)))}
				write := func() string { return a.block(0) }
				// Small limits make many cuts out of little text.
				markdown, limit := a.some(4, "\n\n", write), smallest+a.IntN(200)
				if seed == 0 {
					for limit = p.format.limit; len(markdown) < 2*limit; {
						markdown += "\n\n" + write()
					}
				}
				marked, plain := p.check(t, limit, markdown)
				for _, shown := range []string{marked, plain} {
					requireInOrder(t, a.words, reopened.Replace(shown), markdown)
				}
			}
		})
	}
}

// reopened drops the marks that a cut inside a word puts between its halves.
var reopened = strings.NewReplacer(">", "", "~", "", `\`, "")

// smallest is a limit that holds one character in every style, as Matrix counts.
const smallest = 200

func FuzzSplit(f *testing.F) {
	for seed := range uint64(5) {
		a := author{Rand: rand.New(rand.NewPCG(seed, 0))}
		f.Add(a.block(0), uint8(seed))
	}
	f.Add("> - **a _b_**`c`\n>\n> ```\n> d\n\n[e][f] <http://g.h> ![](i)\n\n[f]: http://j.k\n\na|b\n-|-\n`\\|`|@room", uint8(0))
	f.Add("@\x16name", uint8(0)) // a control character parts them
	f.Fuzz(func(t *testing.T, markdown string, extra uint8) {
		for _, p := range platforms {
			p.check(t, smallest+int(extra), markdown)
		}
	})
}
