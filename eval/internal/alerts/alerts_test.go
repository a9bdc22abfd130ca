package alerts_test

import (
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/agenc-go/agenc/core/secret"
	"github.com/agenc-go/agenc/eval/internal/alerts"
	"github.com/agenc-go/agenc/eval/timeline"
)

func TestTenLikeAnomaliesReachAWebhookOnceBesideADeadOne(t *testing.T) {
	heard, revive := make(chan timeline.Alert, 64), make(chan struct{})
	alive := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var alert timeline.Alert
		assert.NoError(t, json.NewDecoder(r.Body).Decode(&alert))
		heard <- alert
	}))
	defer alive.Close()
	dead := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(io.Discard, r.Body); <-revive }))
	defer dead.Close()
	sender := alerts.New(timeline.AlertConfig{Webhooks: []secret.Value{secret.Value(dead.URL), secret.Value(alive.URL)}}, slog.New(slog.DiscardHandler))
	ctx, stop := context.WithCancel(t.Context())
	var delivering sync.WaitGroup
	delivering.Go(func() { assert.NoError(t, sender.Deliver(ctx)) })

	for range 10 {
		sender.Raise(timeline.Anomaly{Code: timeline.TransitionInvalid, Task: "T"})
	}
	sender.Raise(timeline.Anomaly{Code: timeline.Stalled})
	first, second := <-heard, <-heard
	assert.Equal(t, []timeline.Kind{timeline.BadTransition, timeline.IngestionLag}, []timeline.Kind{first.Kind, second.Kind})
	assert.Equal(t, timeline.Error, first.Severity)
	close(revive)
	stop()
	delivering.Wait()
	assert.Empty(t, heard)
}

type logLines int

func (n *logLines) Write(p []byte) (int, error) { *n++; return len(p), nil }

func TestAnAnomalyIsSentAgainAfterAMinute(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var lines logLines
		sender := alerts.New(timeline.AlertConfig{}, slog.New(slog.NewTextHandler(&lines, nil)))
		for range 25 {
			sender.Raise(timeline.Anomaly{Code: timeline.Stalled})
			time.Sleep(6 * time.Second)
		}
		assert.EqualValues(t, 3, lines)
	})
}
