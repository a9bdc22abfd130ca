package rpcpool_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/coder/websocket"
	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/protocol/internal/rpcpool"
)

func TestTheSubscriptionAddress(t *testing.T) {
	for _, c := range []struct{ rpc, given, want string }{
		{" https://a/v2?key=1\n", "", "https://a/v2?key=1"},
		{"http://a:8899", "", "http://a:8900"},
		{"http://a:1", "", "http://a:1"},
		{"http://a:8899", "wss://a/socket", "https://a/socket"},
	} {
		n := connect(t, rpcpool.Config{URLs: []string{c.rpc}, SubscriptionURLs: []string{c.given}}, reset, reset)
		_, err := n.Dial(t.Context())
		require.ErrorIs(t, err, chain.ErrUnreachable)
		require.Equal(t, c.want, n.calls["a"][0].URL.String())
	}
}

func TestDialPassesOverANodeWithoutSockets(t *testing.T) {
	long := strings.Repeat("a", 100_000) // over the library's own limit
	without := httptest.NewServer(http.NotFoundHandler())
	defer without.Close()
	with := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if conn, err := websocket.Accept(w, r, nil); err == nil {
			defer conn.CloseNow() //nolint:errcheck // the test has its answer
			_ = conn.Write(r.Context(), websocket.MessageText, []byte(long))
			_, _, _ = conn.Read(r.Context())
		}
	}))
	defer with.Close()
	pool, err := rpcpool.New(rpcpool.Config{URLs: []string{without.URL, with.URL}, UnhealthyAfter: 1})
	require.NoError(t, err)
	conn, err := pool.Dial(t.Context())
	require.NoError(t, err)
	_, message, err := conn.Read(t.Context())
	require.NoError(t, err)
	require.Equal(t, long, string(message))
	require.NoError(t, conn.CloseNow())
	require.True(t, pool.Health()[0].Healthy)
}
