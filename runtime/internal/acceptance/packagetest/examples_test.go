//go:build linux

package packagetest

import (
	"go/ast"
	"go/doc"
	"go/parser"
	"go/token"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// testKits take a *testing.T throughout, which an Example cannot have.
var testKits = []string{"evaltest", "redistest", "storetest", "schedulertest"}

func TestEachPublicPackageHasADocCommentAndAnExampleThatRuns(t *testing.T) {
	t.Parallel()
	for pkg, dir := range compiled(t).dirs {
		names, err := filepath.Glob(filepath.Join(dir, "*.go"))
		require.NoError(t, err)
		var files []*ast.File
		for _, name := range names {
			file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.ParseComments|parser.SkipObjectResolution)
			require.NoError(t, err)
			files = append(files, file)
		}
		assert.True(t, slices.ContainsFunc(files, func(f *ast.File) bool { return strings.HasPrefix(f.Doc.Text(), "Package "+pkg.Name()) }), "%s has no doc comment", pkg.Path())
		assert.True(t, slices.ContainsFunc(doc.Examples(files...), func(e *doc.Example) bool {
			return e.Output != "" || slices.Contains(testKits, pkg.Name())
		}), "%s has no Example with an output", pkg.Path())
	}
}

func TestTheTwoCopiesOfTheYAMLReaderAgree(t *testing.T) {
	assert.Equal(t, read(t, "kernel/internal/yamltree/yamltree.go"), read(t, "policy/internal/yamltree/yamltree.go"))
}
