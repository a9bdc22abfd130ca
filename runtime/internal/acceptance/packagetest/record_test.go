//go:build linux

package packagetest

import (
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var update = flag.Bool("update", false, "add what is new to the records in api/, and write the config's reference")

// holdRecord fails if a recorded line is gone, which would break somebody's program, or if a new one is not recorded yet.
func holdRecord(t *testing.T, name string, now []string) {
	t.Helper()
	path := filepath.Join(root, "api", name)
	text, err := os.ReadFile(path)
	if !*update {
		require.NoError(t, err)
	}
	recorded := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' })
	if *update {
		recorded = slices.Compact(slices.Sorted(slices.Values(slices.Concat(recorded, now))))
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o750))
		require.NoError(t, os.WriteFile(path, []byte(strings.Join(recorded, "\n")+"\n"), 0o600))
	}
	assert.Empty(t, strings.Join(without(recorded, now), "\n"), "programs rely on these lines of api/%s, which are gone or changed", name)
	assert.Empty(t, strings.Join(without(now, recorded), "\n"), `these are new: if they are to be kept for ever, run "make api"`)
}

func without(lines, others []string) []string {
	others = slices.Sorted(slices.Values(others))
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool {
		_, found := slices.BinarySearch(others, line)
		return found
	})
}
