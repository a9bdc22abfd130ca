package rpcpool_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gagliardetto/solana-go"
	"github.com/gagliardetto/solana-go/rpc/jsonrpc"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/protocol/internal/rpcpool"
)

// call is a request as a node in memory sees it.
type call struct {
	*http.Request `json:"-"`
	Method        string
	Params        []json.RawMessage
	at            time.Time
}

type answer func(call) (*http.Response, error)

func status(code int, body string) answer {
	return func(call) (*http.Response, error) {
		return &http.Response{StatusCode: code, Body: io.NopCloser(strings.NewReader(body))}, nil
	}
}

func result(json string) answer { return status(http.StatusOK, `{"result":`+json+`}`) }

func refusal(code int) answer {
	return status(http.StatusOK, fmt.Sprintf(`{"error":{"code":%d,"message":"no"}}`, code))
}

func reset(call) (*http.Response, error) { return nil, io.ErrUnexpectedEOF }

func hang(c call) (*http.Response, error) {
	<-c.Context().Done()
	return nil, c.Context().Err()
}

// network is the nodes "a" and "b".
type network struct {
	*rpcpool.Pool
	answers map[string]answer

	mu    sync.Mutex
	calls map[string][]call
}

func connect(t testing.TB, c rpcpool.Config, a, b answer) *network {
	n := &network{answers: map[string]answer{"a": a, "b": b}, calls: map[string][]call{}}
	if c.HTTPClient = (&http.Client{Transport: n}); c.URLs == nil {
		c.URLs = []string{"http://a", "http://b"}
	}
	var err error
	n.Pool, err = rpcpool.New(c)
	require.NoError(t, err)
	return n
}

func (n *network) RoundTrip(r *http.Request) (*http.Response, error) {
	c := call{Request: r, at: time.Now()}
	if r.Body != nil {
		_ = json.NewDecoder(r.Body).Decode(&c)
	}
	n.mu.Lock()
	n.calls[r.URL.Hostname()] = append(n.calls[r.URL.Hostname()], c)
	n.mu.Unlock()
	return n.answers[r.URL.Hostname()](c)
}

func (n *network) slot(t *testing.T) uint64 {
	t.Helper()
	slot, err := n.RPC().GetSlot(t.Context(), "")
	assert.NoError(t, err)
	return slot
}

func TestWhatIsRetriedAndWhatFailsOver(t *testing.T) {
	for name, c := range map[string]struct {
		answer
		attempts int
	}{
		"reset": {reset, 4}, "timeout": {hang, 4}, "behind": {refusal(-32005), 4}, "slot not reached": {refusal(-32016), 4},
		"429": {status(429, ""), 4}, "502": {status(502, ""), 4}, "503": {status(503, ""), 4}, "504": {status(504, ""), 4},
		"401": {status(401, ""), 1}, "no such method": {refusal(-32601), 1}, "a page": {status(200, "<html>"), 1},
		"no result": {status(200, "{}"), 1}, "null": {result("null"), 1}, "another type": {result(`"1"`), 1},
		"an odd error": {status(200, `{"error":"no"}`), 1}, "too long": {result("1" + strings.Repeat(" ", 100)), 1},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				n := connect(t, rpcpool.Config{MaxReplyBytes: 100}, c.answer, result("2"))
				require.EqualValues(t, 2, n.slot(t))
				require.Len(t, n.calls["a"], c.attempts)
			})
		})
	}
}

func TestARefusalIsAnAnswer(t *testing.T) {
	n := connect(t, rpcpool.Config{}, refusal(-32002), result("2"))
	_, err := n.RPC().GetSlot(t.Context(), "")
	refused, ok := errors.AsType[*jsonrpc.RPCError](err)
	require.True(t, ok)
	require.Equal(t, -32002, refused.Code)
	require.Len(t, n.calls["a"], 1)
	require.Empty(t, n.calls["b"])
}

func TestAnAirdropIsNotRepeated(t *testing.T) {
	n := connect(t, rpcpool.Config{}, reset, reset)
	_, err := n.RPC().RequestAirdrop(t.Context(), solana.PublicKey{}, 1, "")
	require.Error(t, err)
	require.Len(t, n.calls["a"], 1)
	require.Empty(t, n.calls["b"])
}

func TestWaitsDoubleUpToTenSeconds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := connect(t, rpcpool.Config{Retries: 8}, reset, result("2"))
		n.slot(t)
		var jitter time.Duration
		for i, ms := range []int{200, 400, 800, 1600, 3200, 6400, 10000, 10000} {
			want, waited := time.Duration(ms)*time.Millisecond, n.calls["a"][i+1].at.Sub(n.calls["a"][i].at)
			require.GreaterOrEqual(t, waited, want)
			require.LessOrEqual(t, waited, want*6/5)
			jitter += waited - want
		}
		require.NotZero(t, jitter)
	})
}

func TestHealth(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := connect(t, rpcpool.Config{}, reset, result("2"))
		step := func(a answer, wantSlot uint64, wantHealthy bool) {
			t.Helper()
			n.answers["a"] = a
			require.Equal(t, wantSlot, n.slot(t))
			require.Equal(t, wantHealthy, n.Health()[0].Healthy)
		}
		up := result("1")
		step(reset, 2, true)
		step(reset, 2, true)
		step(up, 1, true) // only failures in a row count
		step(reset, 2, true)
		step(reset, 2, true)
		step(reset, 2, false)

		time.Sleep(30*time.Second - 1)
		step(up, 2, false)
		time.Sleep(time.Nanosecond)
		step(up, 1, false)
		step(reset, 2, false) // one failure on probation is enough
		step(up, 2, false)
		time.Sleep(30 * time.Second)
		step(up, 1, false)
		step(up, 1, true)
	})
}

func TestWhenAllAreDown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := connect(t, rpcpool.Config{Retries: -1}, reset, status(503, ""))
		for range 5 {
			_, err := n.Now(t.Context())
			require.ErrorIs(t, err, chain.ErrUnreachable)
			require.ErrorContains(t, err, "HTTP 503")
		}
		require.Len(t, n.calls["b"], 3)
	})
}

func TestIdenticalReadsShareARequest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := connect(t, rpcpool.Config{UnhealthyAfter: 1}, func(c call) (*http.Response, error) {
			select {
			case <-c.Context().Done():
				return nil, c.Context().Err()
			case <-time.After(time.Second):
				return result("1")(c)
			}
		}, reset)
		var readers sync.WaitGroup
		readers.Go(func() { // the first gives up, which is held against neither the rest nor the node
			ctx, cancel := context.WithTimeout(t.Context(), time.Second/2)
			defer cancel()
			_, err := n.RPC().GetSlot(ctx, "")
			assert.ErrorIs(t, err, context.DeadlineExceeded)
		})
		synctest.Wait()
		for range 10 {
			readers.Go(func() { assert.EqualValues(t, 1, n.slot(t)) })
		}
		readers.Wait()
		require.Len(t, n.calls["a"], 2)
		n.slot(t)
		require.Len(t, n.calls["a"], 3, "nothing is cached")
	})
}

func TestAnAPIKeyIsNeverShown(t *testing.T) {
	const address = "https://user-s3cret:pass-s3cret@a/v2/path-s3cret?api-key=query%2Bs3cret"
	for name, a := range map[string]answer{
		"reset":   reset,
		"timeout": hang,
		"quoted":  func(c call) (*http.Response, error) { return nil, fmt.Errorf("proxy refused %s", c.URL) },
		"page":    status(403, address),
		"echoed":  status(200, `{"error":{"code":-1,"message":"bad key query+s3cret","data":"path-s3cret"}}`),
		"redirect": func(call) (*http.Response, error) {
			return &http.Response{StatusCode: http.StatusTemporaryRedirect, Header: http.Header{"Location": {"https://b/"}}, Body: http.NoBody}, nil
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				n := connect(t, rpcpool.Config{URLs: []string{address}}, a, result("1"))
				_, reading := n.RPC().GetSlot(t.Context(), "")
				_, dialing := n.Dial(t.Context())
				require.Error(t, reading)
				require.Error(t, dialing)
				inner, _ := errors.AsType[*jsonrpc.RPCError](reading)
				require.NotContains(t, fmt.Sprintf("%v %v %#v %+v %+v %#v", reading, dialing, inner, n.Health(), n.Pool, n.Endpoints()[0]), "s3cret")
				require.Empty(t, n.calls["b"])
				user, password, _ := n.calls["a"][0].BasicAuth()
				require.Equal(t, "user-s3cret pass-s3cret query+s3cret", user+" "+password+" "+n.calls["a"][0].URL.Query().Get("api-key"))
			})
		})
	}
}

func TestBadSettings(t *testing.T) {
	for _, c := range []rpcpool.Config{
		{}, {URLs: []string{""}}, {URLs: []string{"a/s3cret"}}, {URLs: []string{"wss://a/s3cret"}}, {URLs: []string{"http://a:x/s3cret"}},
		{URLs: []string{"http://a"}, SubscriptionURLs: []string{"http://a/s3cret"}},
		{URLs: []string{"http://a", "http://b"}, SubscriptionURLs: []string{"ws://a"}},
		{URLs: []string{"http://a"}, Backoff: -time.Second},
	} {
		_, err := rpcpool.New(c)
		require.ErrorIs(t, err, chain.ErrInvalid)
		require.NotContains(t, err.Error(), "s3cret")
	}
}
