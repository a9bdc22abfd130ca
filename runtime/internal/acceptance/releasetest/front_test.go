//go:build linux

package releasetest

import (
	"context"
	"io"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/core/module"
	"github.com/agenc-go/agenc/kernel/gateway/api"
	"github.com/agenc-go/agenc/kernel/gateway/client"
	"github.com/agenc-go/agenc/kernel/gateway/remote"
)

// front is a daemon as its clients see it.
type front struct {
	*client.Client
	t testing.TB
}

func frontAt(t testing.TB, address string) front { return front{client.New("http://"+address, ""), t} }

// frame asks on a socket of its own.
func (f front) frame(ctx context.Context, frameType string, payload, out any) error {
	socket := remote.Dial(remote.Config{URL: f.URL})
	defer socket.Close()
	return socket.Call(ctx, frameType, payload, out)
}

func (f front) requireHealth(ctx context.Context) api.Health {
	health, err := f.Health(ctx)
	require.NoError(f.t, err)
	for _, status := range health.Modules {
		require.Equal(f.t, module.Active, status.State, "%s: %s", status.Name, status.Error)
	}
	return health
}

func (f front) post(ctx context.Context, path string, body io.Reader) (status int, answer string, _ error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, f.URL+path, body)
	if err != nil {
		return 0, "", err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, "", err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	return response.StatusCode, string(text), err
}
