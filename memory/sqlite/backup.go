package sqlite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// Backup copies the Store at path, as it is at one moment, to a new file. Agents may go on using it meanwhile.
func Backup(ctx context.Context, path, to string) error {
	if _, err := os.Lstat(to); err == nil {
		return fmt.Errorf("%s exists: a backup never replaces a file", to)
	}
	copied, err := snapshot(ctx, path, to)
	if err != nil {
		return err
	}
	return settle(copied, to)
}

// Restore puts a backup in the place of the Store at path, which nothing may have open.
// It returns the new name of the file that was there, if one was.
//
// The agent then knows nothing of what it did after the backup. A run that was
// unfinished in it goes on, and may repeat calls that it had made since.
func Restore(ctx context.Context, from, path string) (kept string, _ error) {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	}
	copied, err := snapshot(ctx, from, path)
	if err != nil {
		return "", err
	}
	defer os.Remove(copied)
	if _, err := os.Stat(path); err == nil {
		if inUse(path) {
			return "", fmt.Errorf("%s is in use: stop every agent that has it open", path)
		}
		kept = path + time.Now().Format(".before-20060102-150405.000")
	}
	// A log that stayed would be applied to the restored file.
	aside := cmp.Or(kept, copied+".old")
	if err = move(path, aside); err == nil {
		err = settle(copied, path)
	}
	if err != nil {
		return "", errors.Join(err, move(aside, path))
	}
	return kept, nil
}

// move renames a database with those of its companions that exist.
func move(from, to string) error {
	for _, suffix := range []string{"", "-wal", "-shm"} {
		if err := os.Rename(from+suffix, to+suffix); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// inUse asks for the lock that SQLite grants only to the sole connection. Nothing uses a file that cannot be read.
func inUse(path string) bool {
	whole, _ := filepath.Abs(path) // or it cannot be opened
	c, err := connect(whole, "rw", 0)
	if err == nil {
		defer c.close()
		if _, err = c.number("PRAGMA locking_mode = EXCLUSIVE"); err == nil {
			err = c.exec("BEGIN EXCLUSIVE")
		}
	}
	return err != nil && codeOf(err) == codeBusy
}

// snapshot writes a checked copy of the Store at path beside another name, and returns the copy's.
func snapshot(ctx context.Context, path, beside string) (_ string, err error) {
	if err := errors.Join(ctx.Err(), config{Path: path}.Validate()); err != nil {
		return "", err
	}
	if _, err := os.Stat(path); err != nil {
		return "", err
	}
	if err := os.MkdirAll(filepath.Dir(beside), 0o700); err != nil {
		return "", err
	}
	file, err := os.CreateTemp(filepath.Dir(beside), filepath.Base(beside)+".partial-")
	if err != nil {
		return "", err
	}
	if err = errors.Join(file.Close(), copyInto(path, file.Name())); err == nil {
		err = errors.Join(syncFile(file.Name()), ctx.Err())
	}
	if err != nil {
		return "", errors.Join(fmt.Errorf("copying %s: %w", path, err), os.Remove(file.Name()))
	}
	return file.Name(), nil
}

func copyInto(path, to string) error {
	path, badPath := filepath.Abs(path)
	to, err := filepath.Abs(to)
	if err = errors.Join(badPath, err); err != nil {
		return err
	}
	c, err := connect(path, "ro", 5*time.Second)
	if err != nil {
		return err
	}
	defer c.close()
	if blank, err := identify(c); blank || err != nil {
		return cmp.Or(err, errors.New("it holds no Store"))
	}
	var verdict string
	if err := c.query("PRAGMA integrity_check(1)", func(r row) { verdict = r.text(0) }); err != nil || verdict != "ok" {
		return cmp.Or(err, fmt.Errorf("%w (%s)", errDamaged, strings.Join(strings.Fields(verdict), " ")))
	}
	return c.exec("VACUUM INTO ?", to)
}

func syncFile(path string) error {
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

// settle gives a finished copy its name.
func settle(copied, name string) error {
	if err := os.Rename(copied, name); err != nil {
		return errors.Join(err, os.Remove(copied))
	}
	if folder, err := os.Open(filepath.Dir(name)); err == nil {
		_ = folder.Sync() // Windows cannot, and need not
		folder.Close()
	}
	return nil
}
