package ledger_test

import (
	"context"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
	"github.com/gagliardetto/solana-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/protocol/ledger"
	"github.com/agenc-go/agenc/protocol/ledger/internal/svm"
	"github.com/agenc-go/agenc/protocol/wallet"
)

func funded(l *ledger.Ledger) *wallet.Key {
	key := wallet.NewKey()
	l.Fund(key.PublicKey(), 100*chain.SOL)
	return key
}

func by(keys ...*wallet.Key) []*wallet.Key { return keys }

type heard struct {
	Result any
	Error  *struct{ Code int }
	Params struct {
		Result struct {
			Value struct {
				Signature solana.Signature
				Logs      []string
			}
		}
	}
}

// listener is a WebSocket, subscribed to the logs that mention an address.
type listener struct {
	t    *testing.T
	conn *websocket.Conn
}

func listen(t *testing.T, l *ledger.Ledger, address solana.PublicKey) listener {
	conn, _, err := websocket.Dial(t.Context(), "wss://ledger.invalid", &websocket.DialOptions{HTTPClient: l.HTTPClient()}) //nolint:bodyclose // the socket owns it
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.CloseNow() })
	s := listener{t, conn}
	require.Nil(t, s.ask("logsSubscribe", object{"mentions": []solana.PublicKey{address}}).Error)
	return s
}

type object = map[string]any

func (s listener) ask(method string, params ...any) heard {
	require.NoError(s.t, wsjson.Write(s.t.Context(), s.conn, object{"jsonrpc": "2.0", "id": 1, "method": method, "params": params}))
	h, err := s.next()
	require.NoError(s.t, err)
	return h
}

func (s listener) next() (h heard, _ error) {
	ctx, cancel := context.WithTimeout(s.t.Context(), time.Minute)
	defer cancel()
	err := wsjson.Read(ctx, s.conn, &h)
	return h, err
}

func TestASubscriptionHearsWhatMentionsItsAddressUntilItIsCut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := ledger.New(ledger.Config{})
		payer, watched, other := funded(l), funded(l), funded(l)
		pay := func(to *wallet.Key) solana.Signature {
			tx, err := l.Send(by(payer), svm.Transfer(payer.PublicKey(), to.PublicKey(), 1))
			require.NoError(t, err)
			return tx.Signature
		}
		s := listen(t, l, watched.PublicKey())
		pay(other)
		signature := pay(watched)

		h, err := s.next()
		require.NoError(t, err)
		assert.Equal(t, signature, h.Params.Result.Value.Signature)
		assert.Equal(t, []string{
			"Program 11111111111111111111111111111111 invoke [1]",
			"Program 11111111111111111111111111111111 success",
		}, h.Params.Result.Value.Logs)

		assert.Equal(t, true, s.ask("logsUnsubscribe", 1).Result)
		pay(watched)
		assert.Equal(t, -32602, s.ask("logsUnsubscribe", 1).Error.Code, "and no notification came between")
		assert.Equal(t, -32602, s.ask("logsSubscribe", object{"mentions": []string{payer.String(), other.String()}}).Error.Code)

		s.ask("logsSubscribe", "all")
		assert.Equal(t, 1, l.Subscriptions())
		l.CutSubscriptions()
		pay(watched)
		assert.Zero(t, l.Subscriptions())
		_, err = s.next()
		require.Error(t, err)
		assert.NotErrorIs(t, err, context.DeadlineExceeded)
	})
}

func TestASubscriberThatFallsBehindIsDroppedAndHoldsNobodyUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := ledger.New(ledger.Config{})
		payer := funded(l)
		s := listen(t, l, payer.PublicKey())
		for range 127 {
			s.ask("logsSubscribe", "all")
		}
		var sending sync.WaitGroup
		for range 10 {
			sending.Go(func() {
				_, err := l.Send(by(payer), memo("again"))
				assert.NoError(t, err)
			})
		}
		sending.Wait()
		assert.Equal(t, 10, l.Count("memo"))
		assert.Zero(t, l.Subscriptions())
	})
}
