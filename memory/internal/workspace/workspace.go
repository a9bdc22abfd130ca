// Package workspace keeps the memory that people read and edit as files: the
// curated facts of MEMORY.md, and daily logs. The files are never encrypted.
package workspace

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"sync"

	"github.com/agenc-go/agenc/core/identity"
)

// Workspace is a folder of such files. It is safe for concurrent use within one process.
type Workspace struct {
	dir     string
	writing *sync.Mutex
}

// At returns the workspace in dir, which is made when something is first written.
func At(dir string) Workspace { return Workspace{dir, new(sync.Mutex)} }

// plainName is a folder name that no file system confuses with another.
var plainName = regexp.MustCompile(`^[a-z0-9][a-z0-9_-]{0,63}$`)

// Tenant returns a tenant's workspace: w itself for the default tenant, and
// otherwise tenants/NAME. A name that is not plain lower case is hashed.
func (w Workspace) Tenant(name string) Workspace {
	if name == identity.DefaultTenant {
		return w
	}
	if !plainName.MatchString(name) {
		name = fmt.Sprintf("_%.16x", sha256.Sum256([]byte(name)))
	}
	return Workspace{filepath.Join(w.dir, "tenants", name), w.writing}
}

// Dir returns the workspace's folder.
func (w Workspace) Dir() string { return w.dir }

// replace writes a file whole or not at all. It keeps the mode, and writes through a symbolic link.
func replace(path, text string) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(path), ".draft-*")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	if info, statErr := os.Stat(path); statErr == nil {
		err = draft.Chmod(info.Mode())
	}
	_, writeErr := draft.WriteString(text)
	if err := errors.Join(err, writeErr, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
}

func unlessMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
