// Package yamltree parses YAML or JSON for package strict. Modules policy and
// kernel each have a copy, since core can import no parser.
package yamltree

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/agenc-go/agenc/core/strict"
)

// MaxBytes is the usual bound on a file.
const MaxBytes = 1 << 20

// The parser's cost grows with the square of the depth, and of the keys in a mapping without braces.
const maxDepth, maxKeys = 64, 2000

// Text returns a file's text, with plain line ends.
func Text(data []byte, maxBytes int) (string, error) {
	if len(data) > maxBytes {
		return "", fmt.Errorf("it may have %.3g MiB, and is larger", float64(maxBytes)/(1<<20))
	}
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	// A NUL is no text either, and the parser would stop at it.
	if before, _, found := bytes.Cut(bytes.ToValidUTF8(data, []byte{0}), []byte{0}); found {
		return "", fmt.Errorf("line %d: it is not UTF-8: save the file as UTF-8", 1+bytes.Count(before, []byte("\n")))
	}
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data)), err
}

// Parse returns text's one document, or nil if it has none.
func Parse(text string) (*strict.Node, error) {
	tokens := lexer.Tokenize(text)
	if err := checkShape(tokens); err != nil {
		return nil, err
	}
	file, err := parser.Parse(tokens, 0)
	if syntax, ok := errors.AsType[yaml.Error](err); ok && syntax.GetToken() != nil {
		return nil, explain(text, syntax)
	} else if err != nil {
		return nil, err
	}
	docs := slices.DeleteFunc(file.Docs, func(doc *ast.DocumentNode) bool {
		return doc.Body == nil || doc.Body.Type() == ast.DirectiveType
	})
	switch len(docs) {
	case 0:
		return nil, nil
	case 1:
		return anchors{}.convert(docs[0].Body), nil
	}
	return nil, fmt.Errorf("line %d: a second document begins here: remove the --- before it", docs[1].Body.GetToken().Position.Line)
}

// explain names the causes that nobody can see in an editor.
func explain(text string, syntax yaml.Error) error {
	line, why := syntax.GetToken().Position.Line, syntax.GetMessage()
	if lines := strings.Split(text, "\n"); line >= 1 && line <= len(lines) {
		switch written := strings.TrimLeft(lines[line-1], " "); {
		case strings.HasPrefix(written, "\t"):
			why = "it is indented with a tab: use spaces"
		case strings.Contains(written, ":\u00a0"), strings.HasPrefix(written, "\u00a0"):
			why = "it has a no-break space, as text from a web page often does: type a plain one"
		case strings.HasPrefix(written, "```"):
			why = "``` is Markdown: remove the line"
		}
	}
	return fmt.Errorf("line %d: %s", line, why)
}

func checkShape(tokens token.Tokens) error {
	depth, dashes := 0, 0
	var keys []int // so far in the open mappings, by their column
	for _, t := range tokens {
		if dashes++; t.Type != token.SequenceEntryType {
			dashes = 0
		}
		switch t.Type {
		case token.SequenceStartType, token.MappingStartType:
			depth++
		case token.SequenceEndType, token.MappingEndType:
			depth--
		case token.SequenceEntryType:
			keys = keys[:min(len(keys), t.Position.Column+1)]
		case token.MappingValueType:
			if depth > 0 || t.Prev == nil {
				break
			}
			column := min(max(t.Prev.Position.Column, 0), 4*maxDepth)
			keys = append(keys, make([]int, column+1)...)[:column+1]
			if keys[column]++; keys[column] > maxKeys {
				return fmt.Errorf("line %d: more than %d keys stand side by side: put them in braces, as in JSON", t.Position.Line, maxKeys)
			}
		}
		if depth+dashes > maxDepth {
			return fmt.Errorf("line %d: it is nested more than %d deep", t.Position.Line, maxDepth)
		}
	}
	return nil
}

type anchors map[string]*strict.Node

func (a anchors) convert(from ast.Node) *strict.Node {
	n := &strict.Node{Kind: strict.Scalar, Line: from.GetToken().Position.Line}
	switch from := from.(type) {
	case *ast.NullNode:
		n.Kind = strict.Null
	case *ast.StringNode:
		n.Text = from.Value
	case *ast.LiteralNode:
		n.Text = strings.TrimSpace(from.Value.Value)
	case *ast.IntegerNode, *ast.FloatNode, *ast.BoolNode:
		n.Text, n.Bare = from.GetToken().Value, true
	case *ast.AnchorNode:
		n = a.convert(from.Value)
		a[from.Name.GetToken().Value] = n // only now, so that it cannot hold itself
	case *ast.AliasNode:
		name := from.Value.GetToken().Value
		if a[name] != nil {
			return a[name]
		}
		n.Kind, n.Text = strict.Invalid, fmt.Sprintf("there is no anchor %q: put a pattern that begins with * in quotes", name)
	case *ast.SequenceNode:
		n.Kind = strict.List
		for _, item := range from.Values {
			if from.IsFlowStyle {
				item = rejoined(item)
			}
			n.Items = append(n.Items, a.convert(item))
		}
	case *ast.MappingNode:
		n.Kind = strict.Mapping
		for _, pair := range from.Values {
			switch key, value := a.convert(pair.Key), a.convert(pair.Value); {
			case pair.Key.IsMergeKey():
				n.Merge(value)
			case key.Kind != strict.Scalar:
				n.Merge(&strict.Node{Kind: strict.Invalid, Line: key.Line, Text: "a key must be plain text: put one that begins with * in quotes"})
			default:
				n.Pairs = append(n.Pairs, strict.Pair{Key: key.Text, Line: key.Line, Column: pair.Key.GetToken().Position.Column, Value: value})
			}
		}
	default:
		n.Kind, n.Text = strict.Invalid, "it is not plain text, a number, a list or keys with values: put it in quotes"
	}
	return n
}

// rejoined mends the parser, which takes the item in {a: [host:80]} for a key with a value.
func rejoined(item ast.Node) ast.Node {
	m, ok := item.(*ast.MappingNode)
	if !ok || len(m.Values) != 1 || m.Start.Type == token.MappingStartType {
		return item
	}
	key, value := m.Values[0].Key.GetToken(), m.Values[0].Value.GetToken()
	if key.Indicator != token.NotIndicator || value.Indicator != token.NotIndicator ||
		value.Type == token.ImplicitNullType || !strings.HasPrefix(value.Origin, value.Value) {
		return item
	}
	whole := ast.String(key)
	whole.Value += ":" + value.Value
	return whole
}
