// Package sqlite is the [store.Store] in one SQLite file. A commit is on disk
// when it returns, and the processes of one machine may share the file.
//
//	builder.Store(sqlite.File("agent.db"))
//
// [Backup] copies it while agents use it, and [Restore] puts a copy back.
//
// It needs cgo. Without, it compiles, and Open says so.
package sqlite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/memory/internal/watch"
)

// File describes the Store in the file at path. Open creates the file and its
// folder if they are missing, for their owner alone.
func File(path string, opts ...Option) store.Opener {
	cfg := config{Path: path}
	for _, opt := range opts {
		opt(&cfg)
	}
	return cfg
}

// Option is a setting of [File].
type Option func(*config)

// BusyTimeout sets how long a write waits while another process writes. The default is 5 s.
func BusyTimeout(d time.Duration) Option { return func(c *config) { c.BusyTimeout = d } }

// MaxSize refuses writes that would grow the database beyond so many bytes, as
// a full disk would. The write-ahead log does not count. By default there is no limit.
func MaxSize(bytes int64) Option { return func(c *config) { c.MaxSize = bytes } }

type config struct {
	Path        string        `json:"path"`
	BusyTimeout time.Duration `json:"busyTimeout"`
	MaxSize     int64         `json:"maxSize"`
}

// Config lets the agent report a wrong setting together with all others.
func (c config) Config() any { return c }

// Validate is also called by Open, for those who use the Store without an agent.
func (c config) Validate() error {
	var errs []error
	switch {
	case !haveCgo:
		errs = append(errs, errors.New("SQLite needs cgo, and this program was built without: install a C compiler and build with CGO_ENABLED=1, or use the Redis store"))
	case c.Path == "":
		errs = append(errs, errors.New(`the SQLite path is missing: name a file, such as "agent.db"`))
	case c.Path == ":memory:" || strings.HasPrefix(c.Path, "file:"):
		errs = append(errs, fmt.Errorf("the SQLite path %q does not name a file: give a plain path, or use memory.InProcess() to keep nothing on disk", c.Path))
	}
	if c.BusyTimeout < 0 || c.MaxSize < 0 {
		errs = append(errs, errors.New("SQLite's BusyTimeout and MaxSize cannot be negative: leave them out for the defaults"))
	}
	return errors.Join(errs...)
}

func (c config) Open(ctx context.Context) (store.Store, error) {
	if err := c.Validate(); err != nil {
		return nil, err
	}
	c.BusyTimeout = cmp.Or(c.BusyTimeout, 5*time.Second)
	db := &database{config: c, closed: make(chan struct{}), readers: newReaders()}
	if err := db.open(ctx); err != nil {
		return nil, db.explain(err)
	}
	return db, nil
}

type database struct {
	config
	file    os.FileInfo
	closed  chan struct{}
	readers readers
	queue   queue
	hub     watch.Hub
	poller  poller

	mu     sync.Mutex // guards the rest, and orders what watchers are told
	writer *conn      // nil once closed
	swept  time.Time  // when expired documents were last deleted
	seen   sighting
}

func (db *database) Guarantees() store.Guarantees { return store.Guarantees{Durable: true} }

func (db *database) Check(ctx context.Context) (warnings []string, err error) {
	err = db.read(ctx, func(c *conn) error {
		now, err := os.Stat(db.Path)
		if err != nil || !os.SameFile(now, db.file) {
			return errors.New("the file was removed or replaced while in use, so what is written now will be lost: restart the program")
		}
		if runtime.GOOS != "windows" && now.Mode()&0o007 != 0 {
			warnings = append(warnings, fmt.Sprintf("every user of this machine has access to %s: chmod it to 600", db.Path))
		}
		_, err = identify(c)
		return err
	})
	return warnings, err
}

// Close waits for the operations that are under way.
func (db *database) Close() error {
	db.mu.Lock()
	defer db.mu.Unlock()
	if db.writer == nil {
		return nil
	}
	close(db.closed)
	db.poller.stop()
	// The writer goes last, as the last connection folds the log into the file.
	err := errors.Join(db.readers.close(), db.writer.close())
	db.writer = nil
	return db.explain(err)
}
