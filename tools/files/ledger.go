package files

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"time"

	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/store/stored"
	"github.com/agenc-go/agenc/core/tool"
)

// memory is how long a session's knowledge of a file lasts. Without it, an edit is refused.
const memory = 30 * 24 * time.Hour

// ledger is the tools' part of the Store. Reads are kept there, not in memory,
// because an edit may be approved days later and run in another process.
type ledger struct {
	db    store.Store
	space store.Space
}

// sighting is the content of a file that a session knows.
type sighting struct {
	Digest string `json:"digest"`
	// An edit is noted before it is made: the call By leaves the content Next.
	Next string `json:"next,omitempty"`
	By   string `json:"by,omitempty"`
}

func (s sighting) covers(digest string) bool { return digest == s.Digest || digest == s.Next }

func digest(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:])
}

func (l *ledger) session(scope identity.Scope) store.Space {
	return l.space.Sub("sessions", scope.Tenant, scope.Session)
}

func (l *ledger) sightingKey(ctx context.Context, path string) string {
	return l.session(tool.CallFrom(ctx).Lasting()).Key("seen", digest([]byte(path)))
}

func (l *ledger) sighting(ctx context.Context, path string) (sighting, bool, error) {
	doc, err := stored.Get[sighting](ctx, l.db, l.sightingKey(ctx, path))
	return doc.Value, err == nil && doc.Exists(), err
}

func (l *ledger) note(ctx context.Context, path string, s sighting) error {
	return stored.Update(ctx, l.db, func(batch *store.Batch) error {
		return stored.Unread(l.sightingKey(ctx, path), s).PutFor(batch, memory)
	})
}

// saw notes that the session knows content. If that fails, an edit only asks for another read.
func (l *ledger) saw(ctx context.Context, path string, content []byte) {
	if l != nil {
		_ = l.note(ctx, path, sighting{Digest: digest(content)})
	}
}

func (l *ledger) forget(ctx context.Context, scope identity.Scope) error {
	var batch store.Batch
	for doc, err := range store.Documents(ctx, l.db, l.session(scope).All()) {
		if err != nil {
			return err
		}
		batch.Delete(doc.Key, store.AnyVersion)
	}
	if len(batch.Ops) == 0 {
		return nil
	}
	return l.db.Commit(ctx, &batch)
}
