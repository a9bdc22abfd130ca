package send

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/store/stored"
)

// storeWait bounds the Store's work that goes on after the caller has given up.
const storeWait = 30 * time.Second

// record is a write that is in flight or has landed. One that has landed is
// kept for good, since a key that was forgotten would pay again. One that
// failed or expired is deleted, which frees its key.
type record struct {
	Tenant  string        `json:"tenant"`
	Key     string        `json:"key"`
	Name    string        `json:"name"`
	Terms   chain.Hash    `json:"terms"`
	Payer   chain.Address `json:"payer"`
	Cluster solana.Hash   `json:"cluster"` // its genesis hash
	Signed  time.Time     `json:"signed"`
	Receipt chain.Receipt `json:"receipt"`
	Flight  *flight       `json:"flight,omitempty"`

	at      string // in the Store
	version int64
}

// flight is what it takes to see a write through.
type flight struct {
	Wire []byte `json:"wire"`
	lifetime
	Programs []solana.PublicKey `json:"programs"` // of each instruction, to tell whose error it is
	Spends   []chain.Balance    `json:"spends"`
	Daily    []chain.Balance    `json:"daily,omitempty"` // those of them that a daily cap counted
	Fee      uint64             `json:"fee,string"`
	Charge   charge             `json:"charge"`
	Cheque   *cheque            `json:"cheque,omitempty"`
}

// charge is a reservation with the policy.
type charge struct {
	Scope    identity.Scope `json:"scope"`
	Key      string         `json:"key"`
	Lamports uint64         `json:"lamports,string"`
}

func (w *record) landed() bool { return w.Flight == nil }

func tenantOf(scope identity.Scope) string { return cmp.Or(scope.Tenant, identity.DefaultTenant) }

func (s *Sender) recordKey(tenant, key string) string {
	return s.config.Space.Key("writes", tenant, key)
}

// flights indexes the records that are in flight. Each entry's value is its record's key.
func (s *Sender) flights() store.Space { return s.config.Space.Sub("flights") }

func detach(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), storeWait)
}

// lookUp returns nil if the request's key is free.
func (s *Sender) lookUp(ctx context.Context, r request) (*record, error) {
	ctx, cancel := detach(ctx)
	defer cancel()
	switch w, err := s.load(ctx, s.recordKey(r.Tenant, r.Key)); {
	case err != nil:
		return nil, unknown(r.Key, err)
	case w != nil && (w.Name != r.name || w.Terms != chain.HashOf(r.terms)):
		return nil, fmt.Errorf("%w: %q belongs to the %s signed as %s", chain.ErrKeyReused, r.Key, w.Name, w.Receipt.Signature)
	default:
		return w, nil
	}
}

func (s *Sender) load(ctx context.Context, key string) (*record, error) {
	doc, err := stored.Get[record](ctx, s.config.Store, key)
	if err != nil || !doc.Exists() {
		return nil, err
	}
	doc.Value.at, doc.Value.version = key, doc.Version
	return &doc.Value, nil
}

func (w *record) doc() stored.Doc[*record] {
	return stored.Doc[*record]{Key: w.at, Value: w, Version: w.version}
}

// errOvertaken means that a replica changed the record first.
var errOvertaken = errors.New("another caller used the key meanwhile")

// keep stores a signed write and counts it against the daily caps, both or
// neither. Bytes that are not kept are never sent.
func (s *Sender) keep(ctx context.Context, w *record) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	ctx, cancel := detach(ctx)
	defer cancel()
	return s.commit(ctx, w, func(batch *store.Batch, day *day) error {
		return errors.Join(
			day.add(s.config.Limits, w.Signed, w.Flight.Daily),
			w.doc().Put(batch),
			stored.Unread(s.flights().Key(w.Tenant, w.Key), w.at).Put(batch),
		)
	})
}

// finish records what became of a write.
func (s *Sender) finish(ctx context.Context, w *record, v verdict) error {
	return s.commit(ctx, w, func(batch *store.Batch, day *day) error {
		batch.Delete(s.flights().Key(w.Tenant, w.Key), store.AnyVersion)
		switch {
		case v.expired:
			day.giveBack(w.Signed, w.Flight.Daily, 0)
		case v.failure != nil:
			day.giveBack(w.Signed, w.Flight.Daily, w.Flight.Fee)
		default:
			landed := *w
			landed.Flight, landed.Receipt = nil, v.receipt(w)
			return landed.doc().Put(batch)
		}
		w.doc().Delete(batch)
		return nil
	})
}

// commit changes a record together with its wallet's day, which other writes contend for.
func (s *Sender) commit(ctx context.Context, w *record, fill func(*store.Batch, *day) error) error {
	capped := len(w.Flight.Daily) > 0
	if capped {
		release, err := s.turns.take(ctx, s.dayKey(w.Payer))
		if err != nil {
			return err
		}
		defer release()
	}
	var refusal error // of ours, before a commit, which unlike the Store's own error is certain to have changed nothing
	change := func(batch *store.Batch) error {
		switch now, err := stored.Get[record](ctx, s.config.Store, w.at); {
		case err != nil:
			return err
		case now.Version != w.version:
			return errOvertaken
		case !capped:
			return fill(batch, new(day))
		}
		day, err := s.day(ctx, w.Payer)
		if err != nil {
			return err
		}
		if err := fill(batch, &day.Value); err != nil {
			return err
		}
		return day.Put(batch)
	}
	err := stored.Update(ctx, s.config.Store, func(batch *store.Batch) error {
		refusal = change(batch)
		return refusal
	})
	if err != nil && refusal == nil {
		return unknown(w.Key, fmt.Errorf("storing %s: %w", w.Receipt.Signature, err))
	}
	return err
}
