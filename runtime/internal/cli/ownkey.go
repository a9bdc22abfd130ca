package cli

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/store/stored"
)

// underOwnKey makes up a key, and keeps it in the Store until the
// command has succeeded. Whoever saw it fail or die may well give it again.
func underOwnKey(ctx context.Context, term *terminal, db store.Store, agent, command string, do func(key string) error) error {
	place := store.Space("").Sub(agent, "cli", "unfinished").Key(chain.HashOf([]byte(command)).String())
	var key string
	var resumed bool
	if err := stored.Change(ctx, db, place, func(kept *string) {
		resumed, key = *kept != "", cmp.Or(*kept, rand.Text())
		*kept = key
	}); err != nil {
		return err
	}
	if resumed {
		term.notef("This same command did not finish earlier. Going on with that one.")
	}
	err := do(key)
	if err == nil || errors.Is(err, chain.ErrKeyReused) {
		var batch store.Batch
		batch.Delete(place, store.AnyVersion)
		err = errors.Join(err, db.Commit(context.WithoutCancel(ctx), &batch))
	}
	return err
}
