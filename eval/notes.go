package eval

import (
	"context"
	"crypto/rand"
	"fmt"
	"time"

	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/store/stored"
	"github.com/agenc-go/agenc/core/trace"
	"github.com/agenc-go/agenc/eval/internal/journal"
	"github.com/agenc-go/agenc/eval/internal/lifecycle"
	"github.com/agenc-go/agenc/eval/trajectory"
)

func (s *service) notesOf(scope identity.Scope, task string) store.Space {
	if task != "" {
		return s.notes.Sub("task", task)
	}
	return s.notes.Sub("session", scope.Tenant, scope.Session)
}

// note leaves out a step that does not move its task on, as when work is taken up again after a crash.
func (s *service) note(ctx context.Context, n trace.Note) error {
	if n.Task == "" && n.Session == "" {
		return nil
	}
	space, now := s.notesOf(n.Scope, n.Task), time.Now()
	order := rand.Text()[:8]
	if n.Task != "" {
		earlier, err := stored.List[trajectory.Event](ctx, s.db, space)
		var last trajectory.Type
		for _, doc := range earlier {
			if lifecycle.IsStep(doc.Value.Type) {
				last = doc.Value.Type
			}
		}
		if again := n; n.Type == trace.Claimed && (last == trace.Failed || last == trace.Escalated) { // a retry goes on from its claim
			again.Type = trace.Discovered
			if err := s.note(ctx, again); err != nil {
				return err
			}
			return s.note(ctx, n)
		}
		if order = fmt.Sprintf("%06d", len(earlier)); err != nil || lifecycle.Repeats(last, n.Type) {
			return err
		}
	}
	n.Detail = s.host.Secrets().Redact(n.Detail)
	return stored.Update(ctx, s.db, func(batch *store.Batch) error {
		return stored.Unread(space.Key(fmt.Sprintf("%020d.%s", now.UnixNano(), order)), journal.Note(n, now)).PutFor(batch, s.cfg.KeepNotes)
	})
}

func (s *service) forget(ctx context.Context, scope identity.Scope) error {
	return stored.Update(ctx, s.db, func(batch *store.Batch) error {
		for doc, err := range store.Documents(ctx, s.db, s.notesOf(scope, "").All()) {
			if err != nil {
				return err
			}
			batch.Delete(doc.Key, store.AnyVersion)
		}
		return nil
	})
}
