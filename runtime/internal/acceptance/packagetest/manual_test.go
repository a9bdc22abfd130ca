//go:build linux

package packagetest

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	goBlock = regexp.MustCompile("(?s)```go\n(.*?)```")
	// These match what stands at the margin and cannot be in a function's body.
	imports     = regexp.MustCompile(`(?ms)^import (?:\(\n.*?^\)|[^\n]*)$`)
	declaration = regexp.MustCompile(`(?ms)^(?:func|type) [^\n]*?(?:[{(](?: +//[^\n]*)?\n.*?^[})]|[^{(\n])$`)
	qualified   = regexp.MustCompile(`\b([a-z]\w*)\.([A-Z]\w*)`)
)

// A block may use any public package by its name, and what testdata/given.txt declares.
func TestTheCodeInTheManualCompiles(t *testing.T) {
	t.Parallel()
	w, blocks := compiled(t), 0
	given, err := os.ReadFile("testdata/given.txt")
	require.NoError(t, err)
	common, _, _ := strings.Cut(string(given), "\n-- ")
	err = fs.WalkDir(os.DirFS(root+"/docs"), ".", func(page string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(page) != ".md" {
			return err
		}
		_, own, _ := strings.Cut(string(given), "\n-- "+page+" --")
		own, _, _ = strings.Cut(own, "\n-- ")
		for _, block := range goBlock.FindAllStringSubmatch(read(t, "docs/"+page), -1) {
			blocks++
			assert.NoError(t, w.check(common+own, block[1]), "in docs/%s:\n%s", page, block[1])
		}
		return nil
	})
	require.NoError(t, err)
	assert.Greater(t, blocks, 50)
	assert.ErrorContains(t, w.check(common, "builder.Missing(nil)"), "Missing")
}

// check compiles a block as the body of a function, which need not use all that it declares.
func (w workspace) check(given, block string) error {
	stated := strings.Join(imports.FindAllString(given+"\n"+block, -1), "\n")
	given, block = imports.ReplaceAllString(given, ""), imports.ReplaceAllString(block, "")
	source := strings.Join([]string{
		"package manual", stated, w.importsOf(given+"\n"+block, stated), given, strings.Join(declaration.FindAllString(block, -1), "\n"),
		"func _() error {", declaration.ReplaceAllString(block, ""), "return nil }",
	}, "\n")
	set := token.NewFileSet()
	file, err := parser.ParseFile(set, "", source, parser.SkipObjectResolution)
	if err != nil {
		return err
	}
	var faults []error
	config := types.Config{Importer: w, Error: func(err error) {
		if !strings.Contains(err.Error(), " and not used") {
			faults = append(faults, err)
		}
	}}
	_, _ = config.Check("manual", set, []*ast.File{file}, nil) // Error has them all
	return errors.Join(faults...)
}

// importsOf imports each package that code names and does not state. Of two with one name, it takes that which has more of what is used.
func (w workspace) importsOf(code, stated string) (lines string) {
	best, most := map[string]*types.Package{}, map[string]int{}
	uses := qualified.FindAllStringSubmatch(code, -1)
	for _, pkg := range w.public {
		found := 0
		for _, use := range uses {
			if use[1] == pkg.Name() && pkg.Scope().Lookup(use[2]) != nil {
				found++
			}
		}
		if found > most[pkg.Name()] && !regexp.MustCompile(`(?m)(^\t|import |[(;] )"\S*\b`+pkg.Name()+`"`).MatchString(stated) {
			best[pkg.Name()], most[pkg.Name()] = pkg, found
		}
	}
	for _, pkg := range best {
		lines += fmt.Sprintf("import %q\n", pkg.Path())
	}
	return lines
}
