//go:build linux

package packagetest

import (
	"encoding"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/core/strict"
	"github.com/agenc-go/agenc/runtime/all"
)

const referenceHead = `# Config reference

Every key of [config.yaml](config.md). This page is written by ` + "`make api`" + ` from the code, whose comments name keys as Go does. A value after a colon is the default.
`

func TestRecordOfTheConfig(t *testing.T) {
	t.Parallel()
	r := reference{t: t, seen: map[reflect.Type]string{}, comments: map[string]string{}, parsed: map[string]bool{}}
	r.page.WriteString(referenceHead)
	r.section(reflect.TypeFor[all.Config](), "")
	holdRecord(t, "config.txt", r.keys)
	if *update {
		require.NoError(t, os.WriteFile(filepath.Join(root, "docs/config-reference.md"), []byte(r.page.String()), 0o600))
	}
	require.True(t, r.page.String() == read(t, "docs/config-reference.md"), `docs/config-reference.md is out of date: run "make api"`) //nolint:testifylint // the diff would be pages long
}

type reference struct {
	t        *testing.T
	page     strings.Builder
	keys     []string
	seen     map[reflect.Type]string // where each struct is spelt out
	comments map[string]string       // by package, type and field
	parsed   map[string]bool
}

func (r *reference) section(t reflect.Type, path string) {
	fields := strict.Fields(t)
	for _, key := range slices.SortedFunc(maps.Keys(fields), func(a, b string) int { return slices.Compare(fields[a], fields[b]) }) {
		index, owner := fields[key], t
		if len(index) > 1 {
			owner = t.FieldByIndex(index[:len(index)-1]).Type
		}
		field, at := t.FieldByIndex(index), strict.Join(path, key)
		if path == "" {
			fmt.Fprintf(&r.page, "\n## %s\n\n| Key | Takes | Notes |\n|---|---|---|\n", key)
		}
		takes, inner, below := shapeOf(field.Type, at)
		if first := r.seen[inner]; first != "" {
			takes, inner = takes+" like `"+first+"`", nil
		}
		r.keys = append(r.keys, at+": "+strings.SplitN(takes, " like ", 2)[0])
		for rule := range strings.SplitSeq(field.Tag.Get("validate"), ",") {
			if choices, ok := strings.CutPrefix(rule, "oneof="); ok {
				takes += ": " + strings.ReplaceAll(choices, " ", ", ")
			} else if rule == "required" {
				takes += ", required"
			}
		}
		fmt.Fprintf(&r.page, "| `%s` | %s | %s |\n", at, takes, r.comment(owner, field.Name))
		if inner != nil {
			r.seen[inner] = below
			r.section(inner, below)
		}
	}
}

// shapeOf says what a key takes, and returns the struct within it, if there is one, with the path of that one's keys.
func shapeOf(t reflect.Type, path string) (takes string, inner reflect.Type, below string) {
	switch zero := reflect.New(t); {
	case t == reflect.TypeFor[time.Duration]():
		return "duration", nil, ""
	case t.Kind() == reflect.Pointer:
		return shapeOf(t.Elem(), path)
	case t.Kind() == reflect.Struct && len(strict.Fields(t)) > 0:
		return "section", t, path
	case zero.Type().Implements(reflect.TypeFor[encoding.TextUnmarshaler]()) || t.Kind() == reflect.String:
		return "text", nil, ""
	case t.Kind() == reflect.Slice:
		takes, inner, below = shapeOf(t.Elem(), path+"[]")
		return "list of " + takes, inner, below
	case t.Kind() == reflect.Map:
		takes, inner, below = shapeOf(t.Elem(), path+".NAME")
		return "map of " + takes, inner, below
	case t.Kind() == reflect.Bool:
		return "true or false", nil, ""
	case zero.Elem().CanInt() || zero.Elem().CanUint() || zero.Elem().CanFloat():
		return "number", nil, ""
	}
	return "any value", nil, ""
}

func (r *reference) comment(owner reflect.Type, field string) string {
	if owner.Kind() == reflect.Pointer {
		owner = owner.Elem()
	}
	if dir := strings.TrimPrefix(owner.PkgPath(), project); !r.parsed[dir] {
		r.parsed[dir] = true
		paths, _ := filepath.Glob(filepath.Join(root, dir, "*.go")) // the pattern is sound
		for _, path := range paths {
			file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ParseComments|parser.SkipObjectResolution)
			require.NoError(r.t, err)
			r.collect(owner.PkgPath(), file)
		}
	}
	return r.comments[owner.PkgPath()+"."+owner.Name()+"."+field]
}

func (r *reference) collect(pkg string, file *ast.File) {
	for node := range ast.Preorder(file) {
		spec, _ := node.(*ast.TypeSpec)
		if spec == nil {
			continue
		}
		of, _ := spec.Type.(*ast.StructType)
		for i := 0; of != nil && i < len(of.Fields.List); i++ {
			field := of.Fields.List[i]
			text := strings.NewReplacer("|", `\|`, "[", "", "]", "", "<", `\<`).Replace(field.Doc.Text() + " " + field.Comment.Text())
			for _, name := range field.Names {
				r.comments[pkg+"."+spec.Name.Name+"."+name.Name] = strings.Join(strings.Fields(text), " ")
			}
		}
	}
}
