// Package jobspec hashes a job's description as the marketplace's other clients do.
//
// A spec is any JSON object, and [Describe] makes the simplest. The chain holds its [Hash], so
// store its [Canonical] form for workers to check. Package market does both when it posts a task.
package jobspec

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/rawjson"
)

// Describe returns the spec of a job that is only a description.
func Describe(description string) ([]byte, error) {
	if strings.TrimSpace(description) == "" {
		return nil, fmt.Errorf("%w description: it is empty", chain.ErrInvalid)
	}
	return append(rawjson.AppendString([]byte(`{"description":`), description), '}'), nil
}

// Hash returns the SHA-256 of the [Canonical] form of spec.
func Hash(spec []byte) (chain.Hash, error) {
	canonical, err := Canonical(spec)
	if err != nil {
		return chain.Hash{}, err
	}
	return chain.HashOf(canonical), nil
}

// Canonical returns a JSON object as JavaScript prints it once its keys are
// sorted. It refuses an integer that JavaScript would round.
func Canonical(spec []byte) ([]byte, error) {
	var object map[string]any
	decoder := json.NewDecoder(bytes.NewReader(spec))
	decoder.UseNumber()
	if err := decoder.Decode(&object); err != nil {
		return nil, fmt.Errorf("%w job spec: it must be a JSON object: %w", chain.ErrInvalid, err)
	}
	if object == nil || !rawjson.Valid(spec) {
		return nil, fmt.Errorf("%w job spec: it must be one JSON object, at most %d levels deep", chain.ErrInvalid, rawjson.DefaultMaxDepth)
	}
	var p printer
	p.value(object)
	return p.text, p.err
}

type printer struct {
	text []byte
	err  error
}

func (p *printer) value(v any) {
	switch v := v.(type) {
	case map[string]any:
		p.text = append(p.text, '{')
		for i, key := range slices.SortedFunc(maps.Keys(v), compareKeys) {
			p.separate(i)
			p.text = append(rawjson.AppendString(p.text, key), ':')
			p.value(v[key])
		}
		p.text = append(p.text, '}')
	case []any:
		p.text = append(p.text, '[')
		for i, element := range v {
			p.separate(i)
			p.value(element)
		}
		p.text = append(p.text, ']')
	case string:
		p.text = rawjson.AppendString(p.text, v)
	case json.Number:
		p.number(v)
	case bool:
		p.text = strconv.AppendBool(p.text, v)
	default:
		p.text = append(p.text, "null"...)
	}
}

func (p *printer) separate(index int) {
	if index > 0 {
		p.text = append(p.text, ',')
	}
}

func (p *printer) number(n json.Number) {
	f, err := n.Float64()
	if f == 0 {
		f = 0 // JavaScript prints no sign for -0
	}
	printed, _ := json.Marshal(f) // encoding/json prints a float64 as JavaScript does
	if rounded := f != 0 && !strings.ContainsAny(string(n), ".eE") && string(printed) != string(n); rounded || err != nil {
		p.err = fmt.Errorf("%w job spec: other clients would read %.40s as a different number: write it as a string", chain.ErrInvalid, n)
	}
	p.text = append(p.text, printed...)
}

// compareKeys has the order of a JavaScript object whose keys were added sorted: array indexes come first whatever one does.
func compareKeys(a, b string) int {
	return cmp.Or(
		cmp.Compare(arrayIndex(a), arrayIndex(b)),
		slices.Compare(utf16.Encode([]rune(a)), utf16.Encode([]rune(b))),
	)
}

// arrayIndex returns the index that key spells, or MaxUint32, which is none.
func arrayIndex(key string) uint64 {
	if n, err := strconv.ParseUint(key, 10, 32); err == nil && strconv.FormatUint(n, 10) == key {
		return n
	}
	return math.MaxUint32
}
