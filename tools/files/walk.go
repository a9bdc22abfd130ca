package files

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/agenc-go/agenc/tools/internal/confine"
)

// walker visits regular files in the order of their names. It follows no link,
// and leaves out .git and what .gitignore files name.
type walker struct {
	root    *os.Root
	start   string // like every name here, relative to the root and with slashes
	pattern string
	hidden  []string
	all     bool // what is ignored, too
	// visit gets a file's name, and the path by which the model can open it. It returns whether to go on.
	visit func(root *os.Root, name, shown string) bool
	shown string // what comes before a name in such a path
}

func (f *folder) walk(ctx context.Context, start string, w walker) error {
	w.pattern = strings.TrimPrefix(w.pattern, "./")
	if !doublestar.ValidatePattern(w.pattern) || path.IsAbs(w.pattern) || strings.HasPrefix(w.pattern, "../") {
		return fmt.Errorf("%q is not a pattern for names below path: write one such as *.go or src/**/*.{js,ts}", w.pattern)
	}
	at, err := f.roots.Locate(start)
	if err != nil {
		return err
	}
	if working, _ := f.roots.Locate("."); working.Root != at.Root {
		w.shown = filepath.ToSlash(at.Root)
	}
	return at.In("search", func(root *os.Root) error {
		w.root, w.start, w.hidden = root, filepath.ToSlash(at.Name), f.roots.HiddenIn(at.Root)
		info, err := root.Stat(at.Name)
		switch {
		case err != nil:
			return err
		case info.IsDir():
			w.folder(ctx, w.start, w.inherited(w.start))
		case info.Mode().IsRegular():
			w.file(w.start)
		default:
			return confine.IsFile(info.Mode())
		}
		return ctx.Err()
	})
}

func (w *walker) folder(ctx context.Context, dir string, rules []ignoreRule) (more bool) {
	file, err := confine.OpenChecked(w.root, dir, os.O_RDONLY, confine.IsFolder)
	if err != nil {
		return true // what cannot be read is not searched
	}
	entries, _ := file.ReadDir(0)
	_ = file.Close()
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	rules = slices.Concat(rules, w.rulesIn(dir))
	more = true
	for _, entry := range entries {
		switch name := path.Join(dir, entry.Name()); {
		case !more || ctx.Err() != nil:
			return false
		case entry.Name() == ".git" || slices.Contains(w.hidden, filepath.FromSlash(name)) || ignored(rules, name, entry.IsDir()):
		case entry.IsDir():
			more = w.folder(ctx, name, rules)
		case entry.Type().IsRegular():
			more = w.file(name)
		}
	}
	return more
}

func (w *walker) file(name string) (more bool) {
	if w.pattern != "" && !doublestar.MatchUnvalidated(anywhere(w.pattern), strings.TrimPrefix(name, w.start+"/")) {
		return true
	}
	return w.visit(w.root, name, oneLine(path.Join(w.shown, name)))
}

// anywhere lets a pattern without a slash match at any depth.
func anywhere(pattern string) string {
	if strings.Contains(pattern, "/") {
		return strings.TrimPrefix(pattern, "/")
	}
	return "**/" + pattern
}
