package social

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/store/stored"
)

const (
	retries      = 3
	exchangeTime = 30 * time.Second
	keyLife      = 30 * 24 * time.Hour
)

// Mode is how a message travels.
type Mode string

// The modes.
const (
	Auto    Mode = "auto"   // directly, or else on the chain if Config.ChainFallback is set and the text fits
	Direct  Mode = "direct" // to the peer's endpoint
	OnChain Mode = "chain"  // at most 64 bytes, public and permanent
)

// Letter is a message to be sent.
type Letter struct {
	To     string `json:"to" jsonschema:"an agent's address, its wallet or an alias"`
	Text   string `json:"text"`
	Thread string `json:"thread,omitempty" jsonschema:"an id that related messages share"`
	Mode   Mode   `json:"mode,omitempty" jsonschema:"auto (the default), direct, or chain: at most 64 bytes, public and permanent"`
	// Key makes it safe to send again for 30 days. In a tool call, the call's key does.
	Key string `json:"-"`
}

// Send returns the message once the peer has acknowledged it, or the chain has it.
func (m *Social) Send(ctx context.Context, l Letter) (Message, error) {
	return with(m, func(s *service) (Message, error) { return s.send(ctx, l) })
}

func (s *service) send(ctx context.Context, l Letter) (Message, error) {
	e := envelope{Content: l.Text, Thread: l.Thread}
	l.Mode = cmp.Or(l.Mode, Auto)
	switch err := e.checkSize(); {
	case err != nil:
		return Message{}, err
	case strings.HasPrefix(l.Thread, requestThread):
		return Message{}, ErrValidation.Because("threads that begin with %q are for the modules' own requests", requestThread)
	case l.Mode != Auto && l.Mode != Direct && l.Mode != OnChain:
		return Message{}, ErrValidation.Because("the mode %.80q must be auto, direct or chain", l.Mode)
	}
	to, err := s.Find(ctx, l.To)
	if err != nil {
		return Message{}, err
	}
	in := intentOf(ctx, l.Key, l)
	out, err := s.prepare(ctx, in.Key, to.Address, &e)
	if err != nil || out.Value.Sent != nil {
		return *cmp.Or(out.Value.Sent, &Message{}), err
	}
	sent := Message{Direction: Out, Peer: to.Address, Text: l.Text, Thread: l.Thread, Mode: Direct}
	if l.Mode != OnChain {
		_, err = s.deliver(ctx, to, e)
	}
	if l.Mode == Auto && err != nil && !s.cfg.ChainFallback {
		err = fmt.Errorf("%w; and the chain is no fallback unless chainFallback is set", err)
	} else if l.Mode == OnChain || l.Mode == Auto && err != nil && ctx.Err() == nil {
		undelivered := err
		if sent.Mode, err = OnChain, s.leave(ctx, in, to, &e); err != nil {
			err = errors.Join(undelivered, err)
		}
	}
	if err != nil {
		return Message{}, err
	}
	sent.ID, sent.Time = e.id(), time.Now().UTC()
	return sent, s.keepSent(ctx, out.Key, sent)
}

// outgoing is what a key has been used for.
type outgoing struct {
	Nonce uint64     `json:"nonce"`
	Terms chain.Hash `json:"terms"`
	Sent  *Message   `json:"sent,omitempty"`
}

// prepare addresses and signs e, with the nonce that key had before, or else with a new one.
func (s *service) prepare(ctx context.Context, key string, to chain.Address, e *envelope) (out stored.Doc[outgoing], _ error) {
	self, err := s.self(ctx)
	if err != nil {
		return out, err
	}
	e.Type, e.Sender, e.Recipient = messageType, self.Address, to
	terms := chain.HashOf(e.signedBytes())
	err = stored.Update(ctx, s.store, func(batch *store.Batch) (err error) {
		if out.Value = (outgoing{}); key != "" {
			if out, err = stored.Get[outgoing](ctx, s.store, s.space.Key("keys", key)); err != nil || out.Exists() {
				return err
			}
		}
		if out.Value.Nonce, err = s.nextNonce(ctx, batch); err != nil || key == "" {
			return err
		}
		out.Value.Terms = terms
		return out.PutFor(batch, keyLife)
	})
	switch {
	case err != nil:
		return out, err
	case key != "" && out.Value.Terms != terms:
		return stored.Doc[outgoing]{}, ErrValidation.Because("the key has been used for another message")
	}
	e.Nonce = out.Value.Nonce
	*e, err = s.sign(ctx, *e)
	return out, err
}

// nextNonce follows the clock, and never falls even if that does.
func (s *service) nextNonce(ctx context.Context, batch *store.Batch) (uint64, error) {
	last, err := stored.Get[uint64](ctx, s.store, s.space.Key("nonce"))
	if err != nil {
		return 0, err
	}
	last.Value = max(last.Value+1, uint64(time.Now().UnixMilli()))
	return last.Value, last.Put(batch)
}

func (s *service) keepSent(ctx context.Context, key string, sent Message) error {
	return stored.Update(ctx, s.store, func(batch *store.Batch) error {
		out, err := stored.Get[outgoing](ctx, s.store, key)
		if err != nil || out.Value.Sent != nil {
			return err
		}
		out.Value.Sent = &sent
		known, err := s.acquaintance(ctx, sent.Peer)
		if err != nil {
			return err
		}
		known.Value.Out.count()
		return errors.Join(out.PutFor(batch, keyLife), known.Put(batch), s.file(ctx, batch, sent))
	})
}

func (s *service) Ask(ctx context.Context, key string, to chain.Address, kind string, in, out any) error {
	body, err := json.Marshal(in)
	if err != nil {
		return err
	}
	e := envelope{Content: string(body), Thread: requestThread + kind}
	if err := e.checkSize(); err != nil {
		return err
	}
	recipient, err := s.agent(ctx, to)
	if err != nil {
		return err
	}
	if key != "" {
		key = kind + "/" + key
	}
	if _, err := s.prepare(ctx, key, to, &e); err != nil {
		return err
	}
	result, err := s.deliver(ctx, recipient, e)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(result, out); err != nil {
		return fmt.Errorf("the answer of %s is malformed: %w", to, err)
	}
	return nil
}
