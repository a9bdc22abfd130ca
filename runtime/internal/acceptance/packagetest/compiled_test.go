//go:build linux

package packagetest

import (
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

// workspace is the checkout's packages and all that they import, as the compiler sees them.
type workspace struct {
	types.Importer
	public []*types.Package
	dirs   map[*types.Package]string
}

var listed struct {
	sync.Once
	lines string
}

// compiled returns a workspace for one test, since an importer serves one goroutine.
func compiled(t *testing.T) workspace {
	listed.Do(func() {
		listed.lines = folder{t: t, dir: root}.run("go", "list", "-export", "-deps", "-f", "{{.ImportPath}}\t{{.Name}}\t{{.Export}}\t{{.Dir}}", "work")
	})
	exports := map[string]string{}
	w := workspace{dirs: map[*types.Package]string{}}
	w.Importer = importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) })
	for line := range strings.Lines(listed.lines) {
		fields := strings.Split(strings.TrimSpace(line), "\t")
		if len(fields) != 4 {
			continue
		}
		path := fields[0]
		if exports[path] = fields[2]; strings.HasPrefix(path, project+"/") && fields[1] != "main" && !strings.Contains(path+"/", "/internal/") {
			pkg, err := w.Import(path)
			require.NoError(t, err)
			w.public, w.dirs[pkg] = append(w.public, pkg), fields[3]
		}
	}
	require.NotEmpty(t, w.public)
	return w
}
