package config

import (
	"encoding/json"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/token"

	"github.com/agenc-go/agenc/core/strict"
)

// patched returns s with a patch applied, given what its author was shown of s.
// It replaces only the lines of what changes: printing a syntax tree would lose people's layout.
func (s source) patched(shown, patch Tree) (source, error) {
	old, err := s.tree()
	if err != nil {
		return s, err
	}
	merged, err := merge(old, shown, patch, "")
	if err != nil || same(old, merged) {
		return s, err
	}
	wanted := merged.(Tree)
	e := editor{lines: strings.Split(strings.TrimSuffix(s.text, "\n"), "\n")}
	switch first := slices.IndexFunc(e.lines, holdsValue); {
	case first >= 0 && strings.HasPrefix(strings.TrimSpace(e.lines[first]), "{"):
		data, err := json.MarshalIndent(wanted, "", "  ")
		e.lines, e.err = append(e.lines[:first], string(data)), err
	case len(s.root.Pairs) == 0:
		e.lines = append(e.lines, e.render(wanted, 0)...)
	default:
		e.editMapping(s.root, old, wanted)
	}
	edited, err := parse(strings.TrimLeft(strings.Join(e.lines, "\n"), "\n") + "\n")
	if got, _ := edited.tree(); e.err != nil || err != nil || !same(got, wanted) {
		return s, errors.New("its anchors or its layout keep this change from being made alone: edit the file itself")
	}
	return edited, nil
}

// editor changes lines from the last to the first, so that the syntax tree's numbers hold.
type editor struct {
	lines []string
	err   error
}

func (e *editor) editMapping(n *strict.Node, old, wanted Tree) {
	added := maps.Clone(wanted)
	maps.DeleteFunc(added, func(key string, value any) bool {
		_, own := n.Find(key)
		return own || same(old[key], value)
	})
	ends := make([]int, len(n.Pairs))
	for i, p := range n.Pairs {
		ends[i] = e.end(p)
	}
	if len(added) > 0 {
		e.lines = slices.Insert(e.lines, ends[len(ends)-1], e.render(added, n.Pairs[0].Column-1)...)
	}
	for i, p := range slices.Backward(n.Pairs) {
		value, kept := wanted[p.Key]
		tree, _ := value.(Tree)
		list, _ := value.([]any)
		switch {
		case !kept:
			e.lines = slices.Delete(e.lines, p.Line-1, ends[i])
		case same(old[p.Key], value):
		case len(tree) > 0 && len(p.Value.Pairs) > 0 && e.opensBlock(p):
			e.editMapping(p.Value, old[p.Key].(Tree), tree)
		case len(list) > 0 && p.Value.Kind == strict.List && e.opensBlock(p) && ends[i] > p.Line:
			e.editList(p.Line, ends[i], old[p.Key].([]any), list)
		default:
			lines := e.render(Tree{p.Key: value}, p.Column-1)
			_, comment := cutComment(e.lines[p.Line-1])
			if len(lines) > 0 {
				lines[0] += comment
			}
			e.lines = slices.Replace(e.lines, p.Line-1, ends[i], lines...)
		}
	}
}

// editList keeps the lines of each item that stays, with the comments above it.
func (e *editor) editList(from, to int, old, wanted []any) {
	block := e.lines[from:to]
	depth := indent(block[slices.IndexFunc(block, holdsValue)])
	var items [][]string
	var above []string
	for _, line := range block {
		if above = append(above, line); !holdsValue(line) {
			continue
		}
		if indent(line) == depth {
			items = append(items, nil)
		}
		items[len(items)-1], above = append(items[len(items)-1], above...), nil
	}
	var lines []string
	for _, item := range wanted {
		if at := slices.IndexFunc(old, func(o any) bool { return same(o, item) }); at >= 0 && at < len(items) {
			lines = append(lines, items[at]...)
		} else {
			lines = append(lines, e.render([]any{item}, depth)...)
		}
	}
	e.lines = slices.Replace(e.lines, from, to, lines...)
}

// continuation matches what may stand right under a key and be part of its value.
var continuation = regexp.MustCompile(`^ *(-( |$)|[\]}])`)

// end returns the number of a pair's last line.
func (e *editor) end(p strict.Pair) int {
	end := p.Line
	for i := p.Line; i < len(e.lines); i++ {
		switch line := e.lines[i]; {
		case indent(line) >= p.Column && (holdsValue(line) || p.Value.Kind == strict.Scalar && strings.Contains(p.Value.Text, "#")),
			indent(line) == p.Column-1 && continuation.MatchString(line):
			end = i + 1
		case holdsValue(line):
			return end
		}
	}
	return end
}

// opensBlock reports whether p's value is on the lines below it, and not in brackets.
func (e *editor) opensBlock(p strict.Pair) bool {
	key, _ := cutComment(e.lines[p.Line-1])
	below := e.lines[p.Line:]
	first := slices.IndexFunc(below, holdsValue)
	return strings.HasSuffix(strings.TrimSpace(key), ":") && first >= 0 && !strings.ContainsAny(strings.TrimSpace(below[first])[:1], "[{*&")
}

func (e *editor) render(value any, depth int) (lines []string) {
	text, err := YAML(value)
	e.err = errors.Join(e.err, err)
	for line := range strings.Lines(text) {
		lines = append(lines, strings.Repeat(" ", depth)+strings.TrimSuffix(line, "\n"))
	}
	return lines
}

// YAML writes a [Tree], or a part of one.
func YAML(value any) (string, error) {
	data, err := json.Marshal(value)
	if err == nil {
		data, err = yaml.JSONToYAML(data)
	}
	return string(data), err
}

func indent(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }

func holdsValue(line string) bool {
	line = strings.TrimSpace(line)
	return line != "" && line[0] != '#' && line != "---"
}

// cutComment splits a line before the spaces that lead to its comment.
func cutComment(line string) (before, comment string) {
	tokens := lexer.Tokenize(line)
	if len(tokens) == 0 || tokens[len(tokens)-1].Type != token.CommentType {
		return line, ""
	}
	before = strings.TrimRight(strings.TrimSuffix(line, "#"+tokens[len(tokens)-1].Value), " \t")
	return before, line[len(before):]
}
