package x402

import (
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/store/stored"
)

const (
	mostRepeats = 3
	// holdTime is how long a replica that died keeps a payment from being shown again.
	holdTime = 5 * time.Minute
	saleLife = 30 * 24 * time.Hour
)

var errInHand = errors.New("the payment is in another request's hands")

// sale is a payment that a paywall has verified.
type sale struct {
	Request  chain.Hash `json:"request"` // the one that it buys
	Resource string     `json:"resource"`
	Amount   string     `json:"amount"`
	Time     time.Time  `json:"time"`
	Receipt  Receipt    `json:"receipt"`
	Held     time.Time  `json:"held,omitzero"` // until
	Tries    int        `json:"tries,omitempty"`
	Served   bool       `json:"served,omitempty"`
}

// saleID names a transaction by what is signed, since anyone can change the place of the signature that it lacks. It is empty for no transaction.
func saleID(transaction []byte) string {
	if len(transaction) == 0 || transaction[0] == 0 || transaction[0] > math.MaxInt8 || len(transaction) <= 1+int(transaction[0])*ed25519.SignatureSize {
		return ""
	}
	return chain.HashOf(transaction[1+int(transaction[0])*ed25519.SignatureSize:]).String()
}

type sales struct {
	store store.Store
	space store.Space
}

func (s sales) get(ctx context.Context, id string) (stored.Doc[sale], error) {
	return stored.Get[sale](ctx, s.store, s.space.Key("sales", id))
}

// hold stores a sale as ours to serve, unless another request has it or has just taken it.
func (s sales) hold(ctx context.Context, known stored.Doc[sale], held sale) (err error) {
	now := time.Now().UTC()
	if now.Before(known.Value.Held) {
		return errInHand
	}
	var batch store.Batch
	if !known.Exists() {
		held.Time = now
		err = stored.Unread(s.space.Key("latest", fmt.Sprintf("%019d", math.MaxInt64-now.UnixNano())), known.Key).PutFor(&batch, saleLife)
	}
	held.Held = now.Add(holdTime)
	known.Value = held
	if err := errors.Join(err, known.PutFor(&batch, saleLife)); err != nil {
		return err
	}
	if err = s.store.Commit(ctx, &batch); errors.Is(err, store.ErrConflict) {
		return errInHand
	}
	return err
}

// change goes on if the buyer has left.
func (s sales) change(ctx context.Context, id string, f func(*sale)) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	return stored.Update(ctx, s.store, func(batch *store.Batch) error {
		doc, err := s.get(ctx, id)
		if err != nil {
			return err
		}
		f(&doc.Value)
		return doc.PutFor(batch, saleLife)
	})
}

func (s sales) record(ctx context.Context, id string, receipt Receipt) error {
	return s.change(ctx, id, func(s *sale) { s.Receipt = receipt })
}

func (s sales) release(ctx context.Context, id string, f func(*sale)) error {
	return s.change(ctx, id, func(s *sale) {
		s.Held = time.Time{}
		f(s)
	})
}

func (s sales) latest(ctx context.Context) (list []sale, _ error) {
	for place, err := range stored.All[string](ctx, s.store, s.space.Sub("latest").All()) {
		if err != nil || len(list) == mostListed {
			return list, err
		}
		doc, err := stored.Get[sale](ctx, s.store, place.Value)
		if err != nil {
			return nil, err
		}
		list = append(list, doc.Value)
	}
	return list, nil
}
