package timeline

import (
	"context"
	"errors"
	"time"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/store/stored"
)

// Retention says what to keep: the newest, within each limit that is not zero.
type Retention struct {
	Age        time.Duration `json:"age" validate:"gte=0"`
	Events     int           `json:"events" validate:"gte=0"`
	PerTask    int           `json:"perTask" validate:"gte=0"`
	PerDispute int           `json:"perDispute" validate:"gte=0"`
	// CompactAfter is the age at which an entry loses its data, and keeps what queries and checks need.
	CompactAfter time.Duration `json:"compactAfter" validate:"gte=0"`
}

// Prune applies r to what the backfills have passed, and returns how many entries it has deleted.
func (t *Timeline) Prune(ctx context.Context, r Retention) (deleted int, _ error) {
	at, err := t.Progress(ctx)
	if err != nil || r == (Retention{}) || at.Cursor.Slot < 2 {
		return 0, err
	}
	passed, total, left := Query{ToSlot: at.Cursor.Slot - 1}, 0, map[chain.Address]int{}
	for e, err := range t.Query(ctx, Query{}) {
		if err != nil {
			return 0, err
		}
		total, left[e.Task], left[e.Dispute] = total+1, left[e.Task]+1, left[e.Dispute]+1
	}
	over := func(address chain.Address, limit int) bool {
		return address != "" && limit > 0 && left[address] > limit
	}
	var gone, compacted []Entry
	for e, err := range t.Query(ctx, passed) {
		older := func(age time.Duration) bool { return age > 0 && !e.Time.IsZero() && time.Since(e.Time) > age }
		switch {
		case err != nil:
		case older(r.Age) || r.Events > 0 && total > r.Events || over(e.Task, r.PerTask) || over(e.Dispute, r.PerDispute):
			gone, deleted = append(gone, e), deleted+1
		case older(r.CompactAfter) && string(e.Data) != "null":
			compacted = append(compacted, e)
		}
		if total, left[e.Task], left[e.Dispute] = total-1, left[e.Task]-1, left[e.Dispute]-1; err == nil && len(gone)+len(compacted) >= pageSize {
			err, gone, compacted = t.shrink(ctx, gone, compacted), nil, nil
		}
		if err != nil {
			return deleted, err
		}
	}
	return deleted, t.shrink(ctx, gone, compacted)
}

func (t *Timeline) shrink(ctx context.Context, gone, compacted []Entry) error {
	return t.write(ctx, func(w *writing) (err error) {
		for _, e := range gone {
			err = errors.Join(err, w.remove(ctx, e))
		}
		for _, e := range compacted {
			e.Data = nil
			e.Hash = e.sum()
			err = errors.Join(err, stored.Unread(t.entries.Key(id(e.Position)), e).Put(w.batch))
		}
		return err
	})
}
