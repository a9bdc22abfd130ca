package events

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"sync"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
	"github.com/gagliardetto/solana-go"

	"github.com/agenc-go/agenc/core/chain"
)

const (
	// mostHeard bounds the notices that wait. The logs of any more are fetched.
	mostHeard     = 256
	largestNotice = 1 << 20
	firstPause    = 250 * time.Millisecond
)

// notice is a transaction that the subscription has announced. The zero notice is a new subscription.
type notice struct {
	Signature solana.Signature
	Logs      []string
}

// Follow implements [chain.Events]. It ends only with ctx's error, or with [ErrForgotten].
func (r Reader) Follow(ctx context.Context, after chain.Position) iter.Seq2[chain.Event, error] {
	r.Poll, r.Logger = cmp.Or(r.Poll, 15*time.Second), cmp.Or(r.Logger, slog.New(slog.DiscardHandler))
	return func(yield func(chain.Event, error) bool) {
		var listener sync.WaitGroup
		defer listener.Wait()
		ctx, stop := context.WithCancel(ctx)
		defer stop()
		notices := make(chan notice, mostHeard)
		listener.Go(func() { r.listen(ctx, notices) })

		c := cursor{Reader: r, account: r.Program.ID(), at: after, heard: map[solana.Signature][]string{}}
		placed, pause := after != chain.Position{}, firstPause
		for {
			var err error
			more := true
			if placed {
				more, err = c.advance(ctx, yield)
			} else {
				err = c.skipToEnd(ctx)
				placed = err == nil
			}
			switch {
			case !more:
				return
			case ctx.Err() != nil || errors.Is(err, ErrForgotten):
				yield(chain.Event{}, cmp.Or(ctx.Err(), err))
				return
			case err != nil:
				r.Logger.WarnContext(ctx, "the chain's events are delayed", "error", err)
			}
			// What was announced but is not listed yet soon will be, unless it was delivered already.
			if behind := err != nil || len(c.heard) > 0; behind && pause < r.Poll {
				c.wait(ctx, pause, notices)
				pause *= 2
			} else {
				clear(c.heard)
				c.wait(ctx, r.Poll, notices)
				pause = firstPause
			}
		}
	}
}

func (c *cursor) skipToEnd(ctx context.Context) error {
	newest, err := c.page(ctx, solana.Signature{}, 1)
	if len(newest) > 0 {
		c.at = chain.Position{Slot: newest[0].Slot, Signature: newest[0].Signature.String(), Index: pastAll}
	}
	return err
}

// wait returns after d, or once there are notices, which it takes in.
func (c *cursor) wait(ctx context.Context, d time.Duration, notices <-chan notice) {
	hear := func(n notice) {
		if n.Logs != nil && len(c.heard) < mostHeard {
			c.heard[n.Signature] = n.Logs
		}
	}
	select {
	case n := <-notices:
		hear(n)
	case <-time.After(d):
	case <-ctx.Done():
	}
	for range len(notices) {
		hear(<-notices)
	}
}

// listen keeps a subscription open until ctx ends.
func (r Reader) listen(ctx context.Context, notices chan<- notice) {
	for pause := firstPause; ; pause = min(2*pause, r.Poll) {
		began := time.Now()
		err := r.subscribe(ctx, notices)
		if time.Since(began) > r.Poll {
			pause = firstPause
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
			r.Logger.DebugContext(ctx, "subscribing to the chain's events again", "error", err)
		}
	}
}

func (r Reader) subscribe(ctx context.Context, notices chan<- notice) error {
	conn, err := r.Node.Dial(ctx)
	if err != nil {
		return err
	}
	defer conn.CloseNow() //nolint:errcheck // nothing more is wanted of it
	conn.SetReadLimit(largestNotice)
	request := fmt.Appendf(nil, `{"jsonrpc":"2.0","id":1,"method":"logsSubscribe","params":[{"mentions":["%s"]},{"commitment":"confirmed"}]}`, r.Program.ID())
	if err := conn.Write(ctx, websocket.MessageText, request); err != nil {
		return err
	}
	for {
		var message struct {
			Error  *struct{ Message string }
			Params struct{ Result struct{ Value notice } }
		}
		if err := wsjson.Read(ctx, conn, &message); err != nil {
			return err
		}
		if message.Error != nil {
			return errors.New(message.Error.Message)
		}
		select {
		case notices <- message.Params.Result.Value:
		default: // the follower has been woken already
		}
	}
}
