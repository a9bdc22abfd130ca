package social

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/public"
)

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
