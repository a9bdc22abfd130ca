package skills

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const (
	mainFile       = "SKILL.md"
	disabledSuffix = ".disabled"
)

//go:embed builtin/*.md
var builtIn embed.FS

// Config says where skills are, and what the agent can offer them.
type Config struct {
	// Dirs are searched in order, and the built-in skills last. The first skill of a name wins.
	Dirs      []string `json:"dirs" validate:"dive,required"`
	NoBuiltIn bool     `json:"noBuiltIn"`
	// Capabilities and Channels are the agent's, which a skill may require. A running agent adds the channels that it has.
	Capabilities uint64   `json:"capabilities"`
	Channels     []string `json:"channels"`
	// Tokens bounds the list of skills in a prompt: 4,000. Refresh is how long the list is cached: 60 s.
	Tokens  int           `json:"tokens" validate:"gte=0"`
	Refresh time.Duration `json:"refresh" validate:"gte=0"`
	// FileBytes bounds each file of a skill in Dirs: 1 MiB.
	FileBytes int `json:"fileBytes" validate:"gte=0"`

	hasTool, hasChannel func(name string) bool // nil outside an agent
}

// Entry is a skill where it was found.
type Entry struct {
	Skill
	File     string   `json:"file,omitempty"`   // empty if the skill is built in
	Folder   string   `json:"folder,omitempty"` // that holds its other files; empty if it is one file alone
	Disabled bool     `json:"disabled,omitempty"`
	Unmet    []string `json:"unmet,omitempty"` // why it is unavailable
}

// Usable reports whether the model may have the skill.
func (e *Entry) Usable() bool { return !e.Disabled && len(e.Unmet) == 0 }

// Catalogue is what [Discover] found.
type Catalogue struct {
	Entries   []*Entry // by name
	Broken    []error  // each names a file that was skipped
	dirs      []string
	fileBytes int
}

// Find returns the skill of that name, in whatever case, or nil.
func (c *Catalogue) Find(name string) *Entry {
	if i := slices.IndexFunc(c.Entries, func(e *Entry) bool { return strings.EqualFold(e.Name, name) }); i >= 0 {
		return c.Entries[i]
	}
	return nil
}

// Discover reads the skills that cfg points to. A folder that does not exist has none.
func Discover(cfg Config) *Catalogue {
	c := &Catalogue{dirs: cfg.Dirs, fileBytes: cfg.FileBytes}
	for _, dir := range cfg.Dirs {
		dir, _ = filepath.Abs(dir) // which fails only where reading will
		c.scan(os.DirFS(dir), ".", func(name string) string { return filepath.Join(dir, name) })
	}
	if c.fileBytes = 0; !cfg.NoBuiltIn {
		c.scan(builtIn, "builtin", func(string) string { return "" })
	}
	for _, e := range c.Entries {
		e.Unmet = e.Requires.unmet(cfg)
		e.Disabled = slices.ContainsFunc(c.markers(e), func(marker string) bool {
			_, err := os.Lstat(marker)
			return err == nil
		})
	}
	slices.SortFunc(c.Entries, func(a, b *Entry) int { return strings.Compare(a.Name, b.Name) })
	return c
}

// markers are the files that turn e off. A built-in skill's may be in any of the folders.
func (c *Catalogue) markers(e *Entry) (paths []string) {
	if e.File != "" {
		return []string{e.File + disabledSuffix}
	}
	for _, dir := range c.dirs {
		paths = append(paths, filepath.Join(dir, e.Name+".md"+disabledSuffix))
	}
	return paths
}

func (c *Catalogue) scan(fsys fs.FS, dir string, locate func(name string) string) {
	skip := func(name string, err error) {
		if !errors.Is(err, fs.ErrNotExist) {
			c.Broken = append(c.Broken, fmt.Errorf("%s: %w", locate(name), err))
		}
	}
	children, err := fs.ReadDir(fsys, dir)
	if err != nil {
		skip(dir, err)
	}
	for _, child := range children {
		name := path.Join(dir, child.Name())
		switch info, err := fs.Stat(fsys, name); { // through a link
		case strings.HasPrefix(child.Name(), ".") || strings.EqualFold(child.Name(), "README.md"):
			continue
		case err == nil && info.IsDir():
			name = path.Join(name, mainFile)
		case !strings.EqualFold(path.Ext(name), ".md"):
			continue
		}
		if s, err := parseFile(fsys, name, c.fileBytes); err != nil {
			skip(name, err)
		} else if c.Find(s.Name) == nil {
			e := &Entry{Skill: *s, File: locate(name)}
			if path.Dir(name) != dir {
				e.Folder = filepath.Dir(e.File)
			}
			c.Entries = append(c.Entries, e)
		}
	}
}

func parseFile(fsys fs.FS, name string, limit int) (*Skill, error) {
	f, err := openRegular(fsys, name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return parse(f, limit)
}

// openRegular refuses a pipe, which would block.
func openRegular(fsys fs.FS, name string) (fs.File, error) {
	if info, err := fs.Stat(fsys, name); err == nil && !info.Mode().IsRegular() {
		return nil, errors.New("it is not a regular file")
	}
	return fsys.Open(name)
}
