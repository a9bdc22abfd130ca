package providers_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/core/module"
	"github.com/agenc-go/agenc/providers"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const testKey = "sk-test/0123456789+abcdef"

var (
	readFile = &model.ToolDef{Name: "read_file", Description: "Read a file.",
		Schema: []byte(`{"type":"object","properties":{"path":{"type":"string"}},"required":["path"]}`)}

	quickly      = providers.Backoff{First: time.Millisecond}
	quickRetries = providers.RetryConfig{RateLimited: quickly, TimedOut: quickly, Unavailable: quickly}
)

// hosting boots a module by itself.
func hosting(t testing.TB, m module.Module) *coretest.Host {
	host := coretest.NewHost()
	t.Cleanup(func() { require.NoError(t, host.Close()) })
	require.NoError(t, host.Boot(t.Context(), m))
	return host
}

// retried returns m as its module provides it.
func retried(t testing.TB, m model.Model, retry providers.RetryConfig) model.Model {
	provided, err := model.Token.Resolve(hosting(t, providers.Module(m, retry)))
	require.NoError(t, err)
	return provided
}

func serve(t testing.TB, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// transport answers requests without a socket.
type transport func(*http.Request) (*http.Response, error)

func (f transport) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func (f transport) option() providers.Option { return providers.HTTPClient(&http.Client{Transport: f}) }

func replyWith(status int, body string) transport {
	return func(*http.Request) (*http.Response, error) {
		return &http.Response{StatusCode: status, Body: io.NopCloser(strings.NewReader(body))}, nil
	}
}

func ask(prompt string) *model.Request {
	return &model.Request{Messages: []*model.Message{{Role: model.User, Text: prompt}}, Memo: new(model.Memo)}
}

func ignore(model.Delta) {}

// screen shows deltas as a user would see them.
type screen struct{ text, thought string }

func (s *screen) emit(d model.Delta) {
	switch d.Kind {
	case model.TextDelta:
		s.text += d.Text
	case model.ReasoningDelta:
		s.thought += d.Text
	case model.ResetDelta:
		*s = screen{}
	}
}

// fails requires that req fails with class, and returns the failure.
func fails(t *testing.T, m model.Model, req *model.Request, class model.Class) *model.Error {
	t.Helper()
	_, err := m.Generate(t.Context(), req, ignore)
	var failure *model.Error
	require.ErrorAs(t, err, &failure)
	require.Equal(t, class, failure.Class, "%v", err)
	return failure
}
