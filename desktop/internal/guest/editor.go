//go:build unix

package guest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"unicode/utf8"

	"github.com/agenc-go/agenc/desktop/internal/clip"
	"github.com/agenc-go/agenc/desktop/internal/wire"
)

const (
	maxFile = 1 << 20
	maxUndo = 20 // files
)

type editor struct {
	roots []string
	mu    sync.Mutex
	undo  []version // one for each file, the latest last
}

type version struct {
	path, text string
	existed    bool
}

func (e *editor) edit(_ context.Context, in wire.Edit) (string, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	path := filepath.Clean(in.Path)
	if !filepath.IsAbs(path) {
		path = filepath.Join(e.roots[0], path)
	}
	root, name, err := e.rootOf(path)
	if err != nil {
		return "", err
	}
	defer root.Close()
	if in.Command == "undo_edit" {
		return done, e.restore(root, name, path)
	}
	old, err := read(root, name)
	existed := !errors.Is(err, fs.ErrNotExist)
	if err != nil && (existed || in.Command != "create") {
		return "", err
	}
	if in.Command == "view" {
		return numbered(old, in.Line), nil
	}
	text, err := changed(old, in)
	if err != nil {
		return "", err
	}
	if len(text) > maxFile {
		return "", errors.New("the file would be over 1 MiB")
	}
	if err := errors.Join(root.MkdirAll(filepath.Dir(name), 0o755), root.WriteFile(name, []byte(text), 0o644)); err != nil {
		return "", err
	}
	e.undo = append(slices.DeleteFunc(e.undo, func(v version) bool { return v.path == path }), version{path, old, existed})
	e.undo = e.undo[max(len(e.undo)-maxUndo, 0):]
	return done, nil
}

// rootOf opens the root that holds path. An [os.Root] follows no link that leads out of it.
func (e *editor) rootOf(path string) (*os.Root, string, error) {
	for _, dir := range e.roots {
		if name, err := filepath.Rel(dir, path); err == nil && filepath.IsLocal(name) {
			root, err := os.OpenRoot(dir)
			return root, name, err
		}
	}
	return nil, "", fmt.Errorf("%s is outside %s", path, strings.Join(e.roots, ", "))
}

func (e *editor) restore(root *os.Root, name, path string) error {
	i := slices.IndexFunc(e.undo, func(v version) bool { return v.path == path })
	if i < 0 {
		return fmt.Errorf("%s has no edit to undo", path)
	}
	old := e.undo[i]
	e.undo = slices.Delete(e.undo, i, i+1)
	if !old.existed {
		return root.Remove(name)
	}
	return root.WriteFile(name, []byte(old.text), 0o644)
}

func read(root *os.Root, name string) (string, error) {
	file, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0) // or a named pipe would hang it
	if err != nil {
		return "", err
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() || info.Size() > maxFile {
		return "", errors.Join(fmt.Errorf("%s is not a file of 1 MiB or less", name), err)
	}
	text, err := io.ReadAll(io.LimitReader(file, maxFile))
	if err == nil && !utf8.Valid(text) {
		err = fmt.Errorf("%s is not UTF-8 text", name)
	}
	return string(text), err
}

func numbered(text string, from int) string {
	var shown strings.Builder
	for i, line := range slices.Collect(strings.Lines(text)) {
		if shown.Len() > clip.Limit {
			return shown.String() + fmt.Sprintf("[cut: view from line %d for more]", i+1)
		}
		if i+1 >= from {
			fmt.Fprintf(&shown, "%d\t%s", i+1, line)
		}
	}
	return shown.String()
}

func changed(text string, in wire.Edit) (string, error) {
	newline := "\n"
	if strings.Contains(text, "\r\n") && in.Command != "create" { // the model writes bare newlines
		newline = "\r\n"
		asFile := strings.NewReplacer("\r\n", "\r\n", "\n", "\r\n").Replace
		if in.Text = asFile(in.Text); !strings.Contains(text, in.Old) {
			in.Old = asFile(in.Old)
		}
	}
	switch in.Command {
	case "create":
		return in.Text, nil
	case "str_replace":
		if n := strings.Count(text, in.Old); n != 1 || in.Old == "" {
			return "", fmt.Errorf("old must occur exactly once, and occurs %d times", n)
		}
		return strings.Replace(text, in.Old, in.Text, 1), nil
	case "insert":
		lines := slices.Collect(strings.Lines(text))
		if in.Line < 0 || in.Line > len(lines) {
			return "", fmt.Errorf("line must be from 0 to %d", len(lines))
		}
		head := strings.Join(lines[:in.Line], "")
		if head != "" && !strings.HasSuffix(head, "\n") {
			head += newline
		}
		return head + strings.TrimSuffix(in.Text, newline) + newline + strings.Join(lines[in.Line:], ""), nil
	}
	return "", errors.New("command must be view, create, str_replace, insert or undo_edit")
}
