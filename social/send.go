package social

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/public"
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

// errTurnedAway is a peer's unsigned "no", which trying again would not change.
var errTurnedAway = errors.New("the peer turned it away")

var errUnanswered = errors.New("there was no acknowledgement")

// deliver returns the result that the peer has signed for, or its refusal.
func (s *service) deliver(ctx context.Context, to chain.Agent, e envelope) (json.RawMessage, error) {
	undelivered := ErrUndelivered
	for attempt := 0; ; attempt++ {
		a, err := s.exchange(ctx, to, e)
		if errors.Is(err, errUnanswered) {
			undelivered = fmt.Errorf("%w, as it may have arrived: %w", chain.ErrOutcomeUnknown, ErrUndelivered)
		}
		switch {
		case err == nil && a.Refusal != nil:
			a.Refusal.Reason = fmt.Sprintf("the peer refuses: %.1000s", a.Refusal.Reason)
			return nil, a.Refusal
		case err == nil:
			return a.Result, nil
		case errors.Is(err, public.ErrSpecial):
			return nil, fmt.Errorf("%w to %s: %w, as the peer's endpoint in the directory", undelivered, to.Address, err)
		case attempt == retries || errors.Is(err, errForbidden) || errors.Is(err, errTurnedAway):
			return nil, fmt.Errorf("%w to %s: %w", undelivered, to.Address, err)
		}
		select {
		case <-ctx.Done():
			return nil, fmt.Errorf("%w to %s: %w", undelivered, to.Address, ctx.Err())
		case <-time.After(s.cfg.Backoff << attempt):
		}
	}
}

func (s *service) exchange(ctx context.Context, to chain.Agent, e envelope) (a answer, _ error) {
	target, client, err := s.reach(ctx, to)
	if err != nil {
		return a, err
	}
	ctx, cancel := context.WithTimeout(ctx, exchangeTime)
	defer cancel()
	opening, opened := context.WithTimeout(ctx, connectTime)
	defer opened()
	conn, _, err := websocket.Dial(opening, target.String(), &websocket.DialOptions{HTTPClient: client}) //nolint:bodyclose // the library closes it
	if err != nil {
		return a, err
	}
	defer conn.CloseNow() //nolint:errcheck // the exchange is over either way
	conn.SetReadLimit(longestAnswer)
	var ack envelope
	if err := wsjson.Write(ctx, conn, e); err != nil {
		return a, err
	}
	switch err := wsjson.Read(ctx, conn, &ack); {
	case err != nil:
		return a, fmt.Errorf("%w: %w", errUnanswered, err)
	case ack.Type == retryType:
		return a, fmt.Errorf("the peer cannot take it now: %.300q", ack.Content)
	case ack.Type == errorType:
		return a, fmt.Errorf("%w: %.300q", errTurnedAway, ack.Content)
	case ack.Thread != ackThread || ack.Nonce != e.Nonce || ack.Recipient != e.Sender || !ack.signedBy(to):
		return a, fmt.Errorf("%w that the peer has signed", errUnanswered)
	}
	return a, json.Unmarshal([]byte(ack.Content), &a)
}
