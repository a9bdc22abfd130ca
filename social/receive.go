package social

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
	"golang.org/x/time/rate"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/peer"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/store/stored"
)

const (
	mostVisitors     = 256
	lookupsPerSecond = 20
	pacedSenders     = 2000
	// window is how many of a sender's nonces are remembered. An older one cannot be told from a replay.
	window     = 512
	answerLife = 7 * 24 * time.Hour
)

var errBusy = errors.New("too many messages: slow down")

// ServeHTTP takes messages by WebSocket, and serves the text of our posts as ?body=HASH.
func (m *Social) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s, err := m.live.Get(name)
	if err != nil {
		http.Error(w, "the agent is not running", http.StatusServiceUnavailable)
		return
	}
	select {
	case s.visitors <- struct{}{}:
		defer func() { <-s.visitors }()
	default:
		http.Error(w, "too many peers are connected", http.StatusTooManyRequests)
		return
	}
	if r.URL.Query().Has(bodyParameter) {
		s.serveBody(w, r)
		return
	}
	conn, err := websocket.Accept(w, r, nil)
	if err != nil {
		return // it has answered
	}
	defer conn.CloseNow() //nolint:errcheck // the visit is over either way
	conn.SetReadLimit(longestFrame)
	for s.converse(r.Context(), conn) {
	}
}

// converse answers one frame, and reports whether the peer may send another.
func (s *service) converse(ctx context.Context, conn *websocket.Conn) bool {
	waiting, arrived := context.WithTimeout(ctx, connectTime)
	defer arrived()
	_, frame, err := conn.Read(waiting)
	if err != nil {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, exchangeTime)
	defer cancel()
	reply, err := s.receive(ctx, frame)
	switch refusal, refused := errors.AsType[*peer.Refusal](err); {
	case refused:
		reply = envelope{Type: errorType, Content: refusal.Reason}
	case errors.Is(err, errBusy):
		reply = envelope{Type: retryType, Content: errBusy.Error()}
	case err != nil:
		s.host.Logger().WarnContext(ctx, "a peer's message could not be taken", "error", err)
		reply = envelope{Type: retryType, Content: "the agent has failed to take it"}
	}
	return wsjson.Write(ctx, conn, reply) == nil && err == nil
}

// receive returns the signed acknowledgement of a frame, once all that it does is stored.
func (s *service) receive(ctx context.Context, frame []byte) (envelope, error) {
	var e envelope
	if err := json.Unmarshal(frame, &e); err != nil || e.Type != messageType {
		return e, ErrValidation.Because("the frame is not a message")
	}
	from, err := s.authenticate(ctx, e)
	if err != nil {
		return e, err
	}
	var a answer
	if kind, isRequest := strings.CutPrefix(e.Thread, requestThread); isRequest {
		a, err = s.takeRequest(ctx, from, kind, e)
	} else {
		err = s.takeMessage(ctx, e)
	}
	if err != nil {
		return e, err
	}
	content, err := json.Marshal(a)
	if err != nil {
		return e, err
	}
	return s.sign(ctx, envelope{Type: ackType, Sender: e.Recipient, Recipient: e.Sender, Content: string(content), Thread: ackThread, Nonce: e.Nonce})
}

func (s *service) authenticate(ctx context.Context, e envelope) (from chain.Agent, _ error) {
	if err := e.checkSize(); err != nil {
		return from, err
	}
	self, err := s.self(ctx)
	_, known := s.cached(e.Sender)
	switch {
	case err != nil:
		return from, err
	case e.Recipient != self.Address:
		return from, ErrAuthorization.Because("the message is for another agent")
	case rawKey(e.Sender) == nil || e.Thread == ackThread:
		return from, ErrValidation.Because("the frame is not a message")
	case !known && !s.lookups.Allow():
		return from, errBusy
	}
	switch from, err = s.agent(ctx, e.Sender); {
	case errors.Is(err, chain.ErrNotFound):
		return from, ErrAuthorization.Because("the sender is not a registered agent")
	case err == nil && !e.signedBy(from):
		return from, ErrAuthorization.Because("the signature is not the sender's")
	}
	return from, err
}

// pace is asked only of what is signed and new, so that nobody can use up another's allowance.
func (s *service) pace(sender chain.Address) error {
	limiter := rate.NewLimiter(rate.Limit(s.cfg.Rate)/60, s.cfg.Rate)
	if earlier, found, _ := s.paces.PeekOrAdd(sender, limiter); found {
		limiter = earlier
	}
	if !limiter.Allow() {
		return errBusy
	}
	return nil
}

// nonces are the latest of one sender's, in order.
type nonces []uint64

// add reports whether nonce is new.
func (n *nonces) add(nonce uint64) (bool, error) {
	i, seen := slices.BinarySearch(*n, nonce)
	switch {
	case seen:
		return false, nil
	case i == 0 && len(*n) >= window:
		return false, ErrState.Because("the message is too old to be told from a replay")
	}
	*n = slices.Insert(*n, i, nonce)
	*n = (*n)[max(0, len(*n)-window):]
	return true, nil
}

// once commits what fill adds together with e's nonce, unless that has been seen.
func (s *service) once(ctx context.Context, e envelope, fill func(*store.Batch, *acquaintance) error) (fresh bool, _ error) {
	paced := false
	err := stored.Update(ctx, s.store, func(batch *store.Batch) error {
		known, err := s.acquaintance(ctx, e.Sender)
		if err != nil {
			return err
		}
		if fresh, err = known.Value.Nonces.add(e.Nonce); !fresh {
			return err
		}
		if !paced {
			if paced, err = true, s.pace(e.Sender); err != nil {
				return err
			}
		}
		if err := fill(batch, &known.Value); err != nil {
			return err
		}
		return known.Put(batch)
	})
	return fresh && err == nil, err
}

func (s *service) takeMessage(ctx context.Context, e envelope) error {
	m := Message{ID: e.id(), Direction: In, Peer: e.Sender, Text: e.Content, Thread: e.Thread, Mode: Direct, Time: time.Now().UTC()}
	fresh, err := s.once(ctx, e, func(batch *store.Batch, known *acquaintance) error {
		known.In.count()
		return s.file(ctx, batch, m)
	})
	if fresh {
		Received.Notify(ctx, s.host.Hooks(), m)
	}
	return err
}

// takeRequest gives a repeat the first answer, even if that was a refusal.
func (s *service) takeRequest(ctx context.Context, from chain.Agent, kind string, e envelope) (answer, error) {
	service, found := peer.Services.Of(s.host).Find(kind)
	if !found || service.ReadOnly {
		if err := s.pace(e.Sender); err != nil {
			return answer{}, err
		}
		if !found {
			return answer{Refusal: &peer.Refusal{Code: "unsupported", Reason: fmt.Sprintf("this agent does not answer %q", kind)}}, nil
		}
		return ask(ctx, service, from, e)
	}
	first := stored.Unread(s.space.Key("answers", e.id()), answer{})
	asked := false
	fresh, err := s.once(ctx, e, func(batch *store.Batch, _ *acquaintance) (err error) {
		if !asked {
			if first.Value, err = ask(ctx, service, from, e); err != nil {
				return err
			}
		}
		asked = true
		return first.PutFor(batch, answerLife)
	})
	if fresh || err != nil {
		return first.Value, err
	}
	if first, err = stored.Get[answer](ctx, s.store, first.Key); err == nil && !first.Exists() {
		err = ErrState.Because("the request was answered long ago")
	}
	return first.Value, err
}

func ask(ctx context.Context, service peer.Service, from chain.Agent, e envelope) (a answer, err error) {
	defer func() {
		if value := recover(); value != nil {
			err = fmt.Errorf("the service %s panicked: %v", service.Kind, value)
		}
	}()
	result, err := service.Handle(ctx, peer.Sender{Agent: from, Key: e.id()}, json.RawMessage(e.Content))
	if refusal, refused := errors.AsType[*peer.Refusal](err); refused {
		return answer{Refusal: refusal}, nil
	} else if err != nil {
		return a, err
	}
	a.Result, err = json.Marshal(result)
	return a, err
}
