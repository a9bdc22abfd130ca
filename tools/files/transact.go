package files

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/store/stored"
	"github.com/agenc-go/agenc/core/tool"
	"github.com/agenc-go/agenc/tools/internal/confine"
	"github.com/agenc-go/agenc/tools/internal/proc"
)

// undoLog is in the Store for as long as a patch is half applied. In the
// working folder, a forged one would write files without passing the gate.
type undoLog struct {
	Scope   identity.Scope `json:"scope"`
	Call    string         `json:"call"`
	Host    string         `json:"host"`
	Owner   proc.ID        `json:"owner"`
	Changes []*change      `json:"changes"`
}

// change is what happens to one file. A nil version is a file that does not exist.
type change struct {
	Path       string   `json:"path"`
	Before     *version `json:"before,omitempty"`
	After      string   `json:"after,omitempty"`       // the digest of after
	NewFolders int      `json:"new_folders,omitempty"` // how many of its parents did not exist

	at    confine.Place
	after *version
}

type version struct {
	Content []byte      `json:"content"`
	Mode    fs.FileMode `json:"mode"` // 0 for a new file's default
}

func (l *ledger) undoLogs() store.Space { return l.space.Sub("undo") }

func (l *ledger) outcomeKey(scope identity.Scope, call string) string {
	return l.session(scope).Key("patch", call)
}

// settle replaces the undo log with the outcome, for the call to find if it runs again.
func (l *ledger) settle(ctx context.Context, log undoLog, applied bool) error {
	return stored.Update(ctx, l.db, func(batch *store.Batch) error {
		batch.Delete(l.undoLogs().Key(log.Call), store.AnyVersion)
		return stored.Unread(l.outcomeKey(log.Scope, log.Call), applied).PutFor(batch, memory)
	})
}

// transact makes all of the changes or none.
func (f *folder) transact(ctx context.Context, changes []*change) error {
	call := tool.CallFrom(ctx)
	log := undoLog{identity.Scope{Tenant: call.Tenant, Session: call.Session, Workdir: call.Workdir}, call.Key, proc.Machine(f.ledger.db), proc.Identify(os.Getpid()), changes}
	for _, c := range changes {
		if c.after != nil {
			c.After = digest(c.after.Content)
		}
	}
	if err := stored.Update(ctx, f.ledger.db, stored.Unread(f.ledger.undoLogs().Key(call.Key), log).Put); err != nil {
		return fmt.Errorf("saving how to undo the patch: %w. No file is changed", err)
	}
	for _, c := range changes {
		if err := put(ctx, c.at, c.after); err != nil {
			if undoErr := f.undo(context.WithoutCancel(ctx), log); undoErr != nil {
				return fmt.Errorf("%w: %w, and undoing the patch failed: %w", tool.ErrOutcomeUnknown, err, undoErr)
			}
			return fmt.Errorf("%w. No file is changed", err)
		}
	}
	if err := f.ledger.settle(context.WithoutCancel(ctx), log, true); err != nil {
		return fmt.Errorf("%w: recording the patch: %w", tool.ErrOutcomeUnknown, err)
	}
	for _, c := range changes {
		// Whoever knew a file, and patched it, still knows it.
		if known, _, _ := f.ledger.sighting(ctx, c.Path); c.after != nil && (c.Before == nil || known.covers(digest(c.Before.Content))) {
			f.ledger.saw(ctx, c.Path, c.after.Content)
		}
	}
	return nil
}

func put(ctx context.Context, at confine.Place, v *version) error {
	if v != nil {
		return at.WriteAs(ctx, bytes.NewReader(v.Content), v.Mode)
	}
	return at.In("delete", func(root *os.Root) error {
		if err := root.Remove(at.Name); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		confine.SyncFolders(root, filepath.Dir(at.Name))
		return nil
	})
}

// undo puts back each file that is as the patch left it. One that somebody has changed since is theirs.
func (f *folder) undo(ctx context.Context, log undoLog) error {
	ctx = tool.WithCall(ctx, &tool.Call{Key: log.Call}) // which names the drafts
	if log.Scope.Workdir != "" {
		f = f.in(log.Scope.Workdir)
	}
	for _, c := range slices.Backward(log.Changes) {
		at, err := f.roots.Locate(c.Path)
		if err != nil {
			return err
		}
		at.DropDraft(ctx)
		now, err := digestAt(at)
		if err == nil && now == c.After {
			err = put(ctx, at, c.Before)
		}
		if err != nil {
			return err
		}
		_ = at.In("delete", func(root *os.Root) error { // only empty folders go
			for dir, n := filepath.Dir(at.Name), c.NewFolders; n > 0; dir, n = filepath.Dir(dir), n-1 {
				if info, err := root.Lstat(dir); err == nil && info.IsDir() {
					_ = root.Remove(dir)
				}
			}
			return nil
		})
	}
	return f.ledger.settle(ctx, log, false)
}

// earlierOutcome says what became of an earlier run of call, once it has undone one that was left half way.
func (f *folder) earlierOutcome(ctx context.Context, call tool.Call) (applied, begun bool, err error) {
	doc, err := stored.Get[undoLog](ctx, f.ledger.db, f.ledger.undoLogs().Key(call.Key))
	switch log, open := doc.Value, doc.Exists(); {
	case err != nil:
		return false, false, err
	case open && log.Host != proc.Machine(f.ledger.db):
		return false, true, fmt.Errorf("its files are on the host %s", log.Host)
	case open:
		return false, true, f.undo(ctx, log)
	}
	outcome, err := stored.Get[bool](ctx, f.ledger.db, f.ledger.outcomeKey(call.Scope, call.Key))
	return outcome.Value, err == nil && outcome.Exists(), err
}

// undoOrphans undoes the patches in these roots whose process has died, since their runs may never be resumed.
func (f *folder) undoOrphans(ctx context.Context) error {
	foreign := func(c *change) bool {
		_, err := f.roots.Locate(c.Path)
		return err != nil
	}
	var errs []error
	for doc, err := range store.Documents(ctx, f.ledger.db, f.ledger.undoLogs().All()) {
		if err != nil {
			return err
		}
		log, err := stored.Decode[undoLog](doc.Key, doc.Value)
		if err == nil && log.Host == proc.Machine(f.ledger.db) && !log.Owner.Alive() && !slices.ContainsFunc(log.Changes, foreign) {
			err = f.undo(ctx, log)
		}
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

func missingFolders(at confine.Place) (n int) {
	_ = at.In("read", func(root *os.Root) error {
		for dir := filepath.Dir(at.Name); dir != "."; dir = filepath.Dir(dir) {
			if _, err := root.Lstat(dir); !errors.Is(err, fs.ErrNotExist) {
				break
			}
			n++
		}
		return nil
	})
	return n
}
