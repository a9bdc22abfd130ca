package skills

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/agenc-go/agenc/tools/internal/confine"
)

const template = `---
name: %q
description: "Say what this skill does, and when to use it."
---

Write the instructions here. The model reads them when it loads the skill.
`

// Load reads the skill at path: a file, or a folder with a SKILL.md.
func Load(path string) (*Entry, error) {
	folder := ""
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		folder, path = path, filepath.Join(path, mainFile)
	}
	s, err := parseFile(os.DirFS(filepath.Dir(path)), filepath.Base(path), maxFile)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return &Entry{Skill: *s, File: path, Folder: folder}, nil
}

// Create begins a new skill in dir.
func Create(dir, name string) (*Entry, error) {
	if err := checkName(name); err != nil {
		return nil, err
	}
	return Import(dir, strings.NewReader(fmt.Sprintf(template, name)))
}

// Import installs the skill that r holds in dir, as it is.
func Import(dir string, r io.Reader) (*Entry, error) {
	var text bytes.Buffer
	s, err := Parse(io.TeeReader(r, &text))
	if err != nil {
		return nil, err
	}
	return place(dir, s.Name, func(draft string) error { return os.WriteFile(filepath.Join(draft, mainFile), text.Bytes(), 0o666) })
}

// Install copies the skill at path into dir. Of a folder it copies all files, but of a file only that one.
func Install(dir, path string) (*Entry, error) {
	e, err := Load(path)
	if err != nil {
		return nil, err
	}
	if e.Folder == "" {
		f, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer f.Close()
		return Import(dir, f)
	}
	return place(dir, e.Name, func(draft string) error {
		if isWithin(path, draft) {
			return fmt.Errorf("%s holds the folder of skills itself: name its %s instead", path, mainFile)
		}
		return os.CopyFS(draft, os.DirFS(path))
	})
}

// isWithin reports whether inner is below outer, however either is spelled.
func isWithin(outer, inner string) bool {
	resolved, err := confine.New(outer, inner).Resolve()
	if err != nil {
		return false
	}
	_, inside := confine.Inside(resolved[0], resolved[1])
	return inside
}

// place has fill write a skill's folder, which then appears in dir whole or not at all.
func place(dir, name string, fill func(draft string) error) (*Entry, error) {
	if e := Discover(Config{Dirs: []string{dir}, NoBuiltIn: true}).Find(name); e != nil {
		return nil, fmt.Errorf("the skill %s is installed already, as %s: uninstall it first", name, e.File)
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	draft, err := os.MkdirTemp(dir, ".draft-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(draft)
	if err := fill(draft); err != nil {
		return nil, err
	}
	if _, err := Load(draft); err != nil { // its SKILL.md may have been a link to somewhere else
		return nil, err
	}
	if err := os.Rename(draft, filepath.Join(dir, name)); err != nil {
		return nil, err
	}
	return Load(filepath.Join(dir, name))
}

// Uninstall removes the named skill from dir. Of one that is a link, it removes only the link.
func Uninstall(dir, name string) error {
	e := Discover(Config{Dirs: []string{dir}, NoBuiltIn: true}).Find(name)
	if e == nil {
		return fmt.Errorf("no skill named %q is installed in %s", name, dir)
	}
	if e.Folder != "" {
		return os.RemoveAll(e.Folder)
	}
	return errors.Join(os.Remove(e.File), removeIfThere(e.File+disabledSuffix))
}

// SetEnabled turns the named skill on or off, from the next discovery.
func (c *Catalogue) SetEnabled(name string, enabled bool) error {
	e := c.Find(name)
	if e == nil {
		return fmt.Errorf("there is no skill named %q", name)
	}
	markers := c.markers(e)
	if enabled {
		return removeIfThere(markers...)
	}
	if len(markers) == 0 {
		return errors.New("a built-in skill is turned off in a folder of skills, and there is none")
	}
	if err := os.MkdirAll(filepath.Dir(markers[0]), 0o700); err != nil {
		return err
	}
	marker, err := os.OpenFile(markers[0], os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return marker.Close()
}

func removeIfThere(paths ...string) error {
	for _, path := range paths {
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}
