package social

import (
	"context"
	"crypto/rand"
	"time"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/schedule"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/store/stored"
)

const (
	noticeJob  = "social-notice"
	noticeLife = 24 * time.Hour
)

// notice is a letter that another module's batch has left to be sent.
type notice struct {
	Letter
	Queued time.Time `json:"queued"`
}

func (s *service) Tell(batch *store.Batch, to chain.Address, thread, text string) error {
	id := rand.Text()
	s.scheduler.Put(batch, schedule.Job{Kind: noticeJob, ID: id})
	return stored.Unread(s.space.Key("notices", id), notice{Letter{To: string(to), Text: text, Thread: thread, Mode: Direct}, time.Now()}).PutFor(batch, noticeLife)
}

// sendNotice tries more and more rarely, until the notice has expired.
func (s *service) sendNotice(ctx context.Context, id string) (again time.Time, _ error) {
	doc, err := stored.Get[notice](ctx, s.store, s.space.Key("notices", id))
	if err != nil || !doc.Exists() {
		return again, err
	}
	doc.Value.Key = "notice/" + id
	if _, err := s.send(ctx, doc.Value.Letter); err != nil {
		s.host.Logger().InfoContext(ctx, "a notice has not reached its peer yet", "peer", doc.Value.To, "error", err)
		return time.Now().Add(s.cfg.Backoff + time.Since(doc.Value.Queued)/4), nil
	}
	var batch store.Batch
	doc.Delete(&batch)
	return again, s.store.Commit(ctx, &batch)
}
