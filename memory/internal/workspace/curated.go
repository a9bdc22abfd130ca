package workspace

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"golang.org/x/text/unicode/norm"
)

const maxCuratedBytes = 1 << 20

var (
	line    = regexp.MustCompile(`[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+`)
	newline = regexp.MustCompile(`\r\n|\r|\n`)
	bullet  = regexp.MustCompile(`^(?:[-*+–—]|\d{1,3}[.)])(?: |$)|^• ?`)
	// layout is a heading, a rule or a fence.
	layout = regexp.MustCompile("^#{1,6}(?: |$)|^[-*_= ]{3,}$|^```")
)

// curated is MEMORY.md taken apart, so that an edit keeps the rest as it was typed.
type curated struct {
	lines []string // with their endings
	facts []fact
}

type fact struct {
	text     string
	from, to int // its lines
}

func (w Workspace) curatedPath() string { return filepath.Join(w.dir, "MEMORY.md") }

func (w Workspace) readCurated() (c curated, err error) {
	path := w.curatedPath()
	file, err := os.Open(path)
	if err != nil {
		return c, unlessMissing(err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxCuratedBytes+1))
	if err != nil {
		return c, err
	}
	if len(data) > maxCuratedBytes {
		return c, fmt.Errorf("%s is over 1 MiB: add long texts as documents instead", path)
	}
	return parseCurated(path, strings.TrimLeft(string(data), "\uFEFF")) // or an edit would change its first line
}

func parseCurated(path, content string) (c curated, _ error) {
	c.lines = line.FindAllString(content, -1)
	inComment := false
	for i, raw := range c.lines {
		if !utf8.ValidString(raw) || strings.ContainsRune(raw, 0) {
			return c, fmt.Errorf("%s, line %d, is not UTF-8 text: save the file as UTF-8", path, i+1)
		}
		text := oneLine(raw)
		if inComment = inComment || strings.HasPrefix(text, "<!--"); inComment {
			_, text, _ = strings.Cut(text, "-->")
			text, inComment = strings.TrimSpace(text), !strings.Contains(raw, "-->")
		}
		last := len(c.facts) - 1
		switch marker := bullet.FindString(text); {
		case text == marker, layout.MatchString(text):
		case marker == "" && strings.ContainsAny(raw[:1], " \t") && last >= 0 && c.facts[last].to == i:
			c.facts[last].text += " " + text
			c.facts[last].to++
		default:
			c.facts = append(c.facts, fact{text[len(marker):], i, i + 1})
		}
	}
	return c, nil
}

func oneLine(text string) string { return strings.Join(strings.Fields(norm.NFC.String(text)), " ") }

// Facts returns the facts in MEMORY.md as it is now. Each line is one, with or
// without a bullet, and an indented line continues it. Headings, rules and
// comments are none. A missing file has no facts.
func (w Workspace) Facts() (facts []string, err error) {
	c, err := w.readCurated()
	if err != nil {
		return nil, err
	}
	for _, f := range c.facts {
		facts = append(facts, f.text)
	}
	return facts, nil
}

// AddFact appends a fact to MEMORY.md, unless it is there.
func (w Workspace) AddFact(text string) error {
	if text = oneLine(text); text == "" {
		return errors.New("the fact is empty")
	}
	w.writing.Lock()
	defer w.writing.Unlock()
	c, err := w.readCurated()
	if err != nil || slices.ContainsFunc(c.facts, func(f fact) bool { return f.text == text }) {
		return err
	}
	content := strings.Join(c.lines, "")
	ending := cmp.Or(newline.FindString(content), "\n")
	if content != "" && strings.TrimRight(content, "\r\n") == content {
		content += ending
	}
	if content += "- " + text + ending; len(content) > maxCuratedBytes {
		return fmt.Errorf("%s would be over 1 MiB: remove some facts", w.curatedPath())
	}
	// Otherwise it would be lost, or spoil the file for every reader.
	if after, err := parseCurated(w.curatedPath(), content); err != nil || len(after.facts) != len(c.facts)+1 {
		return fmt.Errorf("%.80q would not be read back from %s: it must be UTF-8 text, not a rule, and follow no open comment", text, w.curatedPath())
	}
	return replace(w.curatedPath(), content)
}

// RemoveFact takes a fact out of MEMORY.md, and reports whether it was there.
func (w Workspace) RemoveFact(text string) (removed bool, err error) {
	w.writing.Lock()
	defer w.writing.Unlock()
	c, err := w.readCurated()
	if err != nil {
		return false, err
	}
	text = oneLine(text)
	for _, f := range c.facts {
		if f.text == text {
			clear(c.lines[f.from:f.to])
			removed = true
		}
	}
	if !removed {
		return false, nil
	}
	return true, replace(w.curatedPath(), strings.Join(c.lines, ""))
}
