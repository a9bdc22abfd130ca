package workspace

import (
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/kernel/internal/vet"
)

// The files that hold work for the agent, and its settings.
const (
	BootFile      = "BOOT.md"
	HeartbeatFile = "HEARTBEAT.md"
	SettingsFile  = "workspace.json"
)

const maxFile = 1 << 20

//go:embed personalities
var personalities embed.FS

var (
	validID    = regexp.MustCompile(`^[a-z][a-z0-9-]{0,63}$`)
	knownFiles = slices.Concat(promptFiles, []string{BootFile, HeartbeatFile, SettingsFile})
)

// Workspace is a folder as it was when it was loaded.
type Workspace struct {
	ID string
	Settings

	files map[string]string
	cfg   *Config
	agent *agent // nil while none runs
}

// CheckID refuses what cannot name a workspace.
func CheckID(id string) error {
	if !validID.MatchString(id) {
		return run.Invalidf("%q cannot name a workspace: use up to 64 of a-z, 0-9 and -, beginning with a letter", id)
	}
	return nil
}

// List returns the ids of the workspaces, the default first.
func (w *Workspaces) List() ([]string, error) {
	dir, ids := w.cfg.Load().Dir, []string{Default}
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return ids, nil
	}
	for _, entry := range entries {
		info, err := os.Stat(filepath.Join(dir, entry.Name())) // through a link
		if err == nil && info.IsDir() && entry.Name() != Default && validID.MatchString(entry.Name()) {
			ids = append(ids, entry.Name())
		}
	}
	return ids, err
}

// Load reads a workspace. A file of its own, even an empty one, wins over the personality's.
// What is wrong with one is a [run.ErrInvalid].
func (w *Workspaces) Load(id string) (*Workspace, error) {
	if err := CheckID(id); err != nil {
		return nil, err
	}
	running, _ := w.running.Get(name) // a workspace can be read without an agent
	space := &Workspace{ID: id, files: map[string]string{}, cfg: w.cfg.Load(), agent: running}
	if err := space.read(); err != nil {
		return nil, run.Invalidf("workspace %s: %w", id, err)
	}
	return space, nil
}

func (w *Workspace) read() error {
	if w.cfg.Personality != "" {
		if err := readFiles(personality(w.cfg.Personality), w.files); err != nil {
			return fmt.Errorf("the personality %s: %w", w.cfg.Personality, err)
		}
	}
	dir := filepath.Join(w.cfg.Dir, w.ID)
	if _, err := os.Stat(dir); w.cfg.Dir == "" || errors.Is(err, fs.ErrNotExist) {
		if w.ID != Default {
			return errors.New("it has no folder: create one of that name among the workspaces")
		}
		return nil
	}
	if err := readFiles(os.DirFS(dir), w.files); err != nil {
		return err
	}
	if err := w.parse(w.ID, w.files[SettingsFile]); err != nil {
		return fmt.Errorf("%s: %w", SettingsFile, err)
	}
	return nil
}

func personality(name string) fs.FS {
	sub, err := fs.Sub(personalities, path.Join("personalities", name))
	if err != nil {
		return embed.FS{}
	}
	return sub
}

// knownName spells a file's name as this package does, so that agent.md counts on every system.
func knownName(name string) (string, bool) {
	i := slices.IndexFunc(knownFiles, func(known string) bool { return strings.EqualFold(known, name) })
	if i < 0 {
		return "", false
	}
	return knownFiles[i], true
}

func readFiles(dir fs.FS, into map[string]string) error {
	entries, err := fs.ReadDir(dir, ".")
	for _, entry := range entries {
		if name, ok := knownName(entry.Name()); ok {
			if into[name], err = readText(dir, entry.Name()); err != nil {
				return fmt.Errorf("%s: %w", entry.Name(), err)
			}
		}
	}
	return err
}

func readText(dir fs.FS, name string) (string, error) {
	if info, err := fs.Stat(dir, name); err == nil && !info.Mode().IsRegular() { // a pipe would block
		return "", errors.New("it is not a regular file")
	}
	f, err := dir.Open(name)
	if err != nil {
		return "", err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(f, unicode.BOMOverride(transform.Nop)), maxFile+1))
	text := string(data)
	switch {
	case err != nil:
		return "", err
	case len(text) > maxFile:
		return "", errors.New("it is larger than 1 MiB")
	case strings.ToValidUTF8(text, "") != text || strings.ContainsRune(text, 0):
		return "", errors.New("it is not UTF-8 text: save it as that")
	}
	return strings.TrimRight(lineEnds.Replace(text), " \t\n"), nil
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// Create makes a workspace's folder, and writes those of a personality's files that it lacks. It returns their paths.
// With no personality it takes the configured one, or else "default".
func (w *Workspaces) Create(id, personalityName string) (written []string, err error) {
	cfg := *w.cfg.Load()
	if personalityName != "" {
		cfg.Personality = personalityName
	} else if cfg.Personality == "" {
		cfg.Personality = "default"
	}
	if err := errors.Join(CheckID(id), vet.Check(name, cfg)); err != nil {
		return nil, err
	}
	if cfg.Dir == "" {
		return nil, errors.New("workspaces have no folder: set the config's Dir")
	}
	dir := filepath.Join(cfg.Dir, id)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	offered := map[string]string{}
	own, err := os.ReadDir(dir)
	if err := errors.Join(err, readFiles(personality(cfg.Personality), offered)); err != nil {
		return nil, err
	}
	for _, entry := range own {
		name, _ := knownName(entry.Name())
		delete(offered, name)
	}
	for _, name := range knownFiles {
		if text, ok := offered[name]; ok {
			if err := writeNew(filepath.Join(dir, name), text+"\n"); err != nil {
				return written, err
			}
			written = append(written, filepath.Join(dir, name))
		}
	}
	return written, nil
}

func writeNew(path, text string) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = f.WriteString(text)
	return errors.Join(err, f.Close())
}
