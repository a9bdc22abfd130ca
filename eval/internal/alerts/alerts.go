// Package alerts logs the timeline's anomalies and posts them to webhooks.
package alerts

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/agenc-go/agenc/eval/internal/canon"
	"github.com/agenc-go/agenc/eval/timeline"
)

const (
	sendWithin = 5 * time.Second
	queued     = 256 // for each webhook
	remembered = 4096
)

// Sender sends anomalies on, without ever keeping the one who raises them waiting.
type Sender struct {
	cfg    timeline.AlertConfig
	logger *slog.Logger
	queues []chan timeline.Alert

	mu   sync.Mutex
	sent map[string]*timeline.Alert
}

// New returns a Sender whose alerts reach the webhooks while [Sender.Deliver] runs.
func New(cfg timeline.AlertConfig, logger *slog.Logger) *Sender {
	cfg.Window = cmp.Or(cfg.Window, time.Minute)
	a := &Sender{cfg: cfg, logger: logger, sent: map[string]*timeline.Alert{}}
	for range cfg.Webhooks {
		a.queues = append(a.queues, make(chan timeline.Alert, queued))
	}
	return a
}

// Raise logs an anomaly and queues it, unless it is a repeat.
func (a *Sender) Raise(anomaly timeline.Anomaly) {
	same := anomaly
	same.Message = ""
	alert := timeline.Alert{ID: canon.Hash(same)[:16], Anomaly: anomaly, Severity: anomaly.Severity(), Kind: anomaly.Kind(), Time: time.Now().UTC()}
	a.mu.Lock()
	defer a.mu.Unlock()
	switch last := a.sent[alert.ID]; {
	case last != nil && time.Since(last.Time) < a.cfg.Window:
		last.Repeats++
		return
	case last != nil && last.Repeats > 0:
		alert.Repeats, alert.Kind = last.Repeats, timeline.RepeatedAnomaly
	case len(a.sent) >= remembered:
		if maps.DeleteFunc(a.sent, func(_ string, old *timeline.Alert) bool { return time.Since(old.Time) >= a.cfg.Window }); len(a.sent) > remembered/2 {
			clear(a.sent)
		}
	}
	a.sent[alert.ID] = &timeline.Alert{Time: alert.Time}
	a.logger.Warn("the timeline has an anomaly", "id", alert.ID, "code", alert.Code, "severity", alert.Severity, "task", alert.Task, "detail", alert.Message)
	for i, queue := range a.queues {
		select {
		case queue <- alert:
		default:
			a.logger.Error("a webhook is too far behind, and misses an alert", "webhook", i+1, "id", alert.ID)
		}
	}
}

// Deliver posts alerts until ctx ends, and then takes up to 5 s for those that wait.
func (a *Sender) Deliver(ctx context.Context) error {
	sending, giveUp := context.WithCancel(context.WithoutCancel(ctx))
	defer giveUp()
	var sinks sync.WaitGroup
	for i, queue := range a.queues {
		sinks.Go(func() {
			for ctx.Err() == nil || len(queue) > 0 {
				select {
				case <-ctx.Done():
				case alert := <-queue:
					if err := post(sending, string(a.cfg.Webhooks[i]), alert); err != nil {
						a.logger.ErrorContext(sending, "a webhook did not take an alert", "webhook", i+1, "id", alert.ID, "error", err)
					}
				}
			}
		})
	}
	<-ctx.Done()
	defer time.AfterFunc(sendWithin, giveUp).Stop()
	sinks.Wait()
	return nil
}

func post(ctx context.Context, address string, alert timeline.Alert) error {
	ctx, cancel := context.WithTimeout(ctx, sendWithin)
	defer cancel()
	body, _ := json.Marshal(alert) // strings, a count and a time
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return errors.New("its address is no URL")
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return failed.Err // without the address, which may hold a token
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		return fmt.Errorf("it answered %s", response.Status)
	}
	return nil
}
