package skills

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/relevance"
	"github.com/agenc-go/agenc/core/tool"
	"github.com/agenc-go/agenc/tools/internal/confine"
	"github.com/agenc-go/agenc/tools/internal/excerpt"
)

const (
	loadTool       = "load_skill"
	maxListedFiles = 50
)

type loadArgs struct {
	Name string `json:"name" jsonschema:"the skill's name, or a few words to search by"`
	File string `json:"file,omitempty" jsonschema:"one of the skill's other files"`
	excerpt.Range
}

func (l *library) load(ctx context.Context, in loadArgs) (string, error) {
	e, err := l.open(ctx, tool.CallFrom(ctx).Scope, strings.TrimSpace(in.Name))
	if err != nil {
		return "", err
	}
	if in.File == "" {
		return excerpt.Of(instructions(e), in.Range)
	}
	if e.Folder == "" {
		return "", fmt.Errorf("the skill %s has no other files", e.Name)
	}
	f, err := confine.New(e.Folder).Open(in.File)
	if err != nil {
		return "", err
	}
	defer f.Close()
	text, err := readText(f, l.cfg.FileBytes)
	if err != nil {
		return "", fmt.Errorf("%s: %w", in.File, err)
	}
	return excerpt.Of(text, in.Range)
}

// open returns the named skill, if scope's run may read it.
func (l *library) open(ctx context.Context, scope identity.Scope, name string) (*Entry, error) {
	e, err := l.catalogue().usable(name)
	if err != nil {
		return nil, err
	}
	return e, Loading.Fire(ctx, l.hooks, &Use{scope, e.Name})
}

// usable returns the named skill, or says why there is none and which come nearest.
func (c *Catalogue) usable(name string) (*Entry, error) {
	switch e := c.Find(name); {
	case e == nil:
	case e.Disabled:
		return nil, fmt.Errorf("the skill %s is turned off", e.Name)
	case len(e.Unmet) > 0:
		return nil, fmt.Errorf("the skill %s is unavailable: %s", e.Name, strings.Join(e.Unmet, "; "))
	default:
		return e, nil
	}
	var nearest strings.Builder
	for i, e := range relevance.Rank(c.listable(), name, describe) {
		if i == 0 {
			nearest.WriteString("; these come nearest:\n")
		}
		if i < perMessage {
			nearest.WriteString(line(e))
		}
	}
	return nil, fmt.Errorf("there is no skill named %q%s", excerpt.Clip(name, 100), &nearest)
}

// instructions returns e's body, and where its other files are.
func instructions(e *Entry) string {
	if e.Folder == "" {
		return e.Body
	}
	var files []string
	_ = fs.WalkDir(os.DirFS(e.Folder), ".", func(name string, d fs.DirEntry, err error) error { // what cannot be read is not listed
		hidden := name != "." && strings.HasPrefix(filepath.Base(name), ".")
		switch {
		case len(files) == maxListedFiles:
			return fs.SkipAll
		case err != nil:
		case d.IsDir() && hidden:
			return fs.SkipDir
		case !d.IsDir() && !hidden && name != mainFile:
			files = append(files, name)
		}
		return nil
	})
	if len(files) == 0 {
		return e.Body
	}
	return fmt.Sprintf("%s\n\nThe skill's folder is %s, and %s reads its files: %s", e.Body, e.Folder, loadTool, strings.Join(files, ", "))
}
