package social

import (
	"cmp"
	"context"
	"time"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/store/stored"
)

const defaultListed, mostListed = 10, 50

// Message is one that we have received, or that has reached its peer or the chain.
type Message struct {
	ID        string        `json:"id"` // its sender and nonce
	Direction Direction     `json:"direction"`
	Peer      chain.Address `json:"peer"`
	Text      string        `json:"text"`
	Thread    string        `json:"thread,omitempty"`
	Mode      Mode          `json:"mode"`
	Time      time.Time     `json:"time"` // by our clock, or the chain's
}

// Direction is which way a message went.
type Direction string

// The directions.
const (
	In  Direction = "in"
	Out Direction = "out"
)

// Filter selects messages. The zero Filter takes the latest 10.
type Filter struct {
	Direction Direction `json:"direction,omitempty" jsonschema:"in or out"`
	Peer      string    `json:"peer,omitempty" jsonschema:"an agent's address, its wallet or an alias"`
	Mode      Mode      `json:"mode,omitempty" jsonschema:"direct or chain"`
	Thread    string    `json:"thread,omitempty"`
	Limit     int       `json:"limit,omitempty" jsonschema:"at most 50"`
}

// Messages lists the mailbox, newest first.
func (m *Social) Messages(ctx context.Context, f Filter) ([]Message, error) {
	return with(m, func(s *service) ([]Message, error) {
		var from chain.Agent
		switch {
		case f.Limit < 0 || f.Limit > mostListed:
			return nil, ErrValidation.Because("the limit must be 1 to %d", mostListed)
		case f.Direction != "" && f.Direction != In && f.Direction != Out, f.Mode != "" && f.Mode != Direct && f.Mode != OnChain:
			return nil, ErrValidation.Because("the direction must be in or out, and the mode direct or chain")
		case f.Peer != "":
			var err error
			if from, err = s.Find(ctx, f.Peer); err != nil {
				return nil, err
			}
		}
		return s.messages(ctx, cmp.Or(f.Limit, defaultListed), func(m Message) bool {
			return fits(f.Direction, m.Direction) && fits(from.Address, m.Peer) && fits(f.Mode, m.Mode) && fits(f.Thread, m.Thread)
		})
	})
}

// fits reports whether a value is the wanted one, if one is wanted.
func fits[T ~string](wanted, value T) bool { return wanted == "" || wanted == value }

func (s *service) mailbox() string { return s.space.Key("mailbox") }

func (s *service) messages(ctx context.Context, limit int, match func(Message) bool) ([]Message, error) {
	found := []Message{}
	for record, err := range store.Records(ctx, s.store, s.mailbox(), store.Span{Backward: true}) {
		var m Message
		if err == nil {
			m, err = stored.Decode[Message](s.mailbox(), record.Data)
		}
		if err != nil {
			return nil, err
		}
		if match(m) {
			if found = append(found, m); len(found) == limit {
				break
			}
		}
	}
	return found, nil
}

// file adds m to the mailbox, and drops the oldest beyond what is kept.
func (s *service) file(ctx context.Context, batch *store.Batch, m Message) error {
	last, err := s.store.Read(ctx, s.mailbox(), store.Span{Backward: true, Limit: 1})
	if err != nil {
		return err
	}
	var version int64
	if len(last) > 0 {
		version = last[0].Seq
	}
	data, err := stored.Encode(m)
	if batch.Append(s.mailbox(), version, data); version >= s.cfg.Keep {
		batch.Trim(s.mailbox(), version+2-s.cfg.Keep)
	}
	return err
}
