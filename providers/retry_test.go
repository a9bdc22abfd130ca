package providers_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/core/module"
	"github.com/agenc-go/agenc/core/secret"
	"github.com/agenc-go/agenc/providers"
)

var answer = &model.Response{Message: model.Message{Role: model.Assistant, Text: "Hi"}, Finish: model.FinishStop}

// always is a model with one outcome. It notes when it is asked.
type always struct {
	response *model.Response
	err      error
	asked    []time.Time
}

func (a *always) Generate(context.Context, *model.Request, func(model.Delta)) (*model.Response, error) {
	a.asked = append(a.asked, time.Now())
	return a.response, a.err
}

func failing(class model.Class, retryAfter time.Duration) *always {
	return &always{err: fmt.Errorf("wrapped: %w", &model.Error{Class: class, Message: "no", RetryAfter: retryAfter})}
}

func replying(text string, finish model.Finish) *always {
	return &always{response: &model.Response{Message: model.Message{Text: text}, Finish: finish}}
}

func TestRetrySchedules(t *testing.T) {
	const s = time.Second
	for name, c := range map[string]struct {
		model  *always
		config providers.RetryConfig
		waits  []time.Duration
		want   string
	}{
		"rate limited":     {model: failing(model.RateLimited, 0), waits: []time.Duration{s, 2 * s, 4 * s}, want: "no (after 4 attempts)"},
		"timed out":        {model: failing(model.TimedOut, 0), waits: []time.Duration{s, 2 * s}},
		"unavailable":      {model: failing(model.Unavailable, 0), waits: []time.Duration{s / 2, s}},
		"empty":            {model: replying(" \n", model.FinishStop), waits: []time.Duration{s / 2, s}, want: "reply is empty"},
		"no call":          {model: replying("Let me look.", model.FinishCalls), waits: []time.Duration{s / 2, s}, want: "holds no call"},
		"empty at limit":   {model: replying("", model.FinishLength), want: "output limit"},
		"empty, filtered":  {model: replying("", model.FinishFiltered), want: "content filter"},
		"a very long wait": {model: failing(model.RateLimited, 48*time.Hour), want: "a wait of 48h"},
		"quota":            {model: failing(model.QuotaSpent, s)},
		"key":              {model: failing(model.Unauthenticated, 0)},
		"invalid":          {model: failing(model.Invalid, 0)},
		"too long":         {model: failing(model.TooLong, 0)},
		"unknown model":    {model: failing(model.UnknownModel, 0)},
		"another error":    {model: &always{err: errors.New("mine")}, want: "mine"},
		"nothing":          {model: &always{}, want: "neither"},
		"turned off":       {model: failing(model.TimedOut, 0), config: providers.RetryConfig{TimedOut: providers.Backoff{Attempts: 1}}},
		"capped": {
			model: failing(model.Unavailable, 0), config: providers.RetryConfig{Unavailable: providers.Backoff{Attempts: 5, First: 2 * s}},
			waits: []time.Duration{2 * s, 4 * s, 5 * s, 5 * s},
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				_, err := retried(t, c.model, c.config).Generate(t.Context(), ask("Go."), func(model.Delta) { t.Error("a reset with nothing to discard") })

				require.ErrorContains(t, err, c.want)
				if c.model.err != nil {
					assert.ErrorIs(t, err, c.model.err)
				}
				asked := c.model.asked
				require.Len(t, asked, len(c.waits)+1)
				for i, wait := range c.waits {
					assert.WithinRange(t, asked[i+1], asked[i].Add(wait*3/4), asked[i].Add(wait))
				}
				assert.Zero(t, time.Since(asked[len(asked)-1]), "a wait after the last attempt")
			})
		})
	}
}

func TestRetryAfterIsWaitedOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := failing(model.RateLimited, 40*time.Second)
		assert.Error(t, fails(t, retried(t, m, providers.RetryConfig{}), ask("Go."), model.RateLimited))
		assert.WithinRange(t, m.asked[1], m.asked[0].Add(40*time.Second), m.asked[0].Add(44*time.Second))
	})
}

func TestWaitsEndWithTheCaller(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m, start := retried(t, failing(model.RateLimited, 40*time.Second), providers.RetryConfig{}), time.Now()
		ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
		defer cancel()
		_, err := m.Generate(ctx, ask("Go."), ignore)
		assert.ErrorContains(t, err, "no (the deadline leaves no time")
		assert.Zero(t, time.Since(start))

		ctx, cancel = context.WithCancel(t.Context())
		time.AfterFunc(time.Second, cancel)
		_, err = m.Generate(ctx, ask("Go."), ignore)
		assert.Equal(t, context.Canceled, err)
		assert.Equal(t, time.Second, time.Since(start))
	})
}

func TestAFailedAttemptsTextIsWithdrawn(t *testing.T) {
	script := []string{"Hal", "", "Hi"}
	flaky := model.Func(func(_ context.Context, _ *model.Request, emit func(model.Delta)) (*model.Response, error) {
		text := script[0]
		if script = script[1:]; text != "" {
			emit(model.Delta{Text: text})
		}
		if len(script) > 0 {
			return nil, &model.Error{Class: model.Unavailable}
		}
		return answer, nil
	})
	var deltas []model.Delta

	response, err := retried(t, flaky, quickRetries).Generate(t.Context(), ask("Go."), func(d model.Delta) { deltas = append(deltas, d) })

	require.NoError(t, err)
	assert.Same(t, answer, response)
	assert.Equal(t, []model.Delta{{Text: "Hal"}, {Kind: model.ResetDelta}, {Text: "Hi"}}, deltas)
}

type wrapper struct{ model.Model }

func (w wrapper) Unwrap() model.Model { return w.Model }

func TestTheModuleSeesThroughWrappers(t *testing.T) {
	mod := providers.Module(wrapper{providers.Grok(testKey, "")}, providers.RetryConfig{})
	h := hosting(t, mod)

	assert.Equal(t, module.Service, mod.Manifest().Ring)
	assert.Equal(t, secret.Mask, h.Secrets().Redact(testKey))
	provided, err := model.Token.Resolve(h)
	require.NoError(t, err)
	named, ok := model.As[model.Named](provided)
	require.True(t, ok)
	assert.Equal(t, "xai:grok-4.3", named.Name().String())
	assert.ErrorContains(t, problems(wrapper{providers.Grok("", "")}), "XAI_API_KEY")
}
