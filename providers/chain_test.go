package providers_test

import (
	"context"
	"net/http"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/core/secret"
	"github.com/agenc-go/agenc/providers"
)

var (
	once      = providers.Backoff{Attempts: 1}
	noRetries = providers.RetryConfig{RateLimited: once, TimedOut: once, Unavailable: once}
)

func counting(requests *int, server transport) providers.Option {
	return transport(func(r *http.Request) (*http.Response, error) {
		*requests++
		return server(r)
	}).option()
}

func TestAFailingPrimaryIsTriedThriceAndThenRests(t *testing.T) {
	inBubble(t, func(t *testing.T, s standIn) {
		var primary, secondary int
		chain := retried(t, providers.Fallback(
			s.open(nowhere, counting(&primary, replyWith(http.StatusServiceUnavailable, "Down."))),
			ollamaStandIn.open(nowhere, counting(&secondary, replyWith(http.StatusOK, ollamaStandIn.body(hello)))),
		), providers.RetryConfig{})

		response := generate(t, chain, ask("Go."))

		assert.Equal(t, "ollama:m-2026", response.By.String())
		assert.Regexp(t, `^fallback: .*:m failed: .*HTTP 503: Down. \(after 3 attempts\)$`, response.Notes[0])
		for i, minutes := range []int{1, 2, 3, 4, 5, 5} {
			time.Sleep(time.Duration(minutes)*time.Minute - time.Second)
			assert.Contains(t, generate(t, chain, ask("Go.")).Notes[0], "is resting after")
			require.Equal(t, 3*(i+1), primary)
			time.Sleep(time.Second)
			generate(t, chain, ask("Go."))
			require.Equal(t, 3*(i+2), primary)
		}
		assert.Equal(t, 13, secondary)
	})
}

func TestOnlyTheProvidersFaultsFallThrough(t *testing.T) {
	for class, fallsThrough := range map[model.Class]bool{
		model.RateLimited: true, model.TimedOut: true, model.Unavailable: true, model.UnknownModel: true, model.QuotaSpent: true,
		model.Unauthenticated: false, model.Invalid: false, model.TooLong: false,
	} {
		primary, secondary := failing(class, 0), replying("Hi", model.FinishStop)
		chain := retried(t, providers.Fallback(primary, secondary), noRetries)
		for range 2 {
			if fallsThrough {
				generate(t, chain, ask("Go."))
			} else {
				assert.Error(t, fails(t, chain, ask("Go."), class))
			}
		}
		assert.Equal(t, fallsThrough, len(secondary.asked) > 0, class)
		assert.Equal(t, fallsThrough, len(primary.asked) == 1, "%s: resting", class)
	}
	var secondary int
	assert.Error(t, fails(t, providers.Fallback(
		grokStandIn.open(nowhere, replyWith(http.StatusUnauthorized, "").option()), chatStandIn.open(nowhere, counting(&secondary, replyWith(http.StatusOK, ""))),
	), ask("Go."), model.Unauthenticated))
	assert.Zero(t, secondary)
}

func TestSuccessClearsTheCountAndOneOutageCountsOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		healthy := false
		primary := model.Func(func(context.Context, *model.Request, func(model.Delta)) (*model.Response, error) {
			if time.Sleep(time.Second); healthy {
				return answer, nil
			}
			return nil, &model.Error{Class: model.Unavailable}
		})
		secondary := model.Func(func(context.Context, *model.Request, func(model.Delta)) (*model.Response, error) { return answer, nil })
		chain := retried(t, providers.Fallback(primary, secondary), noRetries)
		for range 2 {
			var together sync.WaitGroup
			for range 20 {
				together.Go(func() { generate(t, chain, ask("Go.")) })
			}
			together.Wait()
			healthy = true
			time.Sleep(time.Minute)
			assert.Empty(t, generate(t, chain, ask("Go.")).Notes)
			healthy = false
		}
	})
}

func TestRetryAfterMovesOnAtOnceAndIsWaitedOutAtTheEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		primary, secondary := failing(model.RateLimited, 20*time.Second), replying("Hi", model.FinishStop)
		chain := providers.Fallback(primary, secondary)
		for _, wait := range []time.Duration{0, 19 * time.Second, time.Second} {
			time.Sleep(wait)
			generate(t, chain, ask("Go."))
		}
		assert.Equal(t, []time.Time{secondary.asked[0], secondary.asked[2]}, primary.asked)

		last := failing(model.RateLimited, 20*time.Second)
		assert.Error(t, fails(t, providers.Fallback(failing(model.UnknownModel, 0), last), ask("Go."), model.RateLimited))
		assert.GreaterOrEqual(t, last.asked[1].Sub(last.asked[0]), 20*time.Second)
	})
}

func TestWhenAllFailEveryCauseIsListedAndNothingIsRetriedTwice(t *testing.T) {
	a, b, c := failing(model.Unavailable, 0), failing(model.UnknownModel, 0), failing(model.TimedOut, 0)
	chain := retried(t, wrapper{providers.Fallback(providers.Fallback(a, b), c)}, quickRetries)

	for round := 1; round <= 2; round++ { // in the second, all are resting
		_, err := chain.Generate(t.Context(), ask("Go."), ignore)

		for _, m := range []*always{a, b, c} {
			assert.ErrorIs(t, err, m.err)
		}
		assert.ErrorContains(t, err, "model 2 failed: wrapped: no; model 2 failed: wrapped: no (after 3 attempts)")
		assert.Equal(t, []int{3 * round, round, 3 * round}, []int{len(a.asked), len(b.asked), len(c.asked)})
	}
}

func TestAFailedModelsTextIsWithdrawn(t *testing.T) {
	cut := chatStandIn.open(nowhere, replyWith(http.StatusOK, sse(`{"choices":[{"delta":{"content":"Hal"}}]}`)).option())
	var deltas []model.Delta

	_, err := retried(t, providers.Fallback(cut, chatStandIn.answering(deltasOf("Hi"))), noRetries).
		Generate(t.Context(), ask("Go."), func(d model.Delta) { deltas = append(deltas, d) })

	require.NoError(t, err)
	assert.Equal(t, []model.Delta{{Text: "Hal"}, {Kind: model.ResetDelta}, {Text: "Hi"}}, deltas)
}

func deltasOf(text string) string { return chatStandIn.body(said{Text: []string{text}}) }

func TestCancellingAsksNoFallbackAndRestsNobody(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	secondary := replying("Other", model.FinishStop)
	chain := providers.Fallback(model.Func(func(ctx context.Context, _ *model.Request, _ func(model.Delta)) (*model.Response, error) {
		if cancel(); ctx.Err() != nil {
			return nil, &model.Error{Class: model.Unavailable}
		}
		return answer, nil
	}), secondary)

	_, err := chain.Generate(ctx, ask("Go."), ignore)

	assert.Equal(t, context.Canceled, err)
	assert.Same(t, answer, generate(t, chain, ask("Go.")))
}

func TestSwapLetsRequestsInFlightFinishOnTheOldModels(t *testing.T) {
	const newKey = "sk-new-0123456789"
	price := model.Price{Input: 7}
	var chain *providers.Chain
	swapping := model.Func(func(context.Context, *model.Request, func(model.Delta)) (*model.Response, error) {
		assert.ErrorContains(t, chain.Swap(providers.Grok("", "")), "fallback[0]: the API key")
		assert.ErrorContains(t, chain.Swap(), "has no model")
		assert.NoError(t, chain.Swap(providers.OpenAICompatible(nowhere, newKey, "new", replyWith(http.StatusOK, deltasOf("New")).option())))
		return nil, &model.Error{Class: model.UnknownModel}
	})
	chain = providers.Fallback(swapping, chatStandIn.open(nowhere, replyWith(http.StatusOK, deltasOf("Old")).option(), providers.Price(price)))
	h := hosting(t, providers.Module(chain, noRetries))

	old := generate(t, chain, ask("Go."))

	assert.Equal(t, "Old", old.Message.Text)
	got, _ := chain.Price(old.By)
	assert.Equal(t, price, got)
	assert.Equal(t, "New", generate(t, chain, ask("Go.")).Message.Text)
	assert.Equal(t, "new", chain.Name().Model)
	assert.Equal(t, secret.Mask+secret.Mask, h.Secrets().Redact(testKey+newKey))
}

func TestAChainCanDoWhatAllItsModelsCan(t *testing.T) {
	down, up := replyWith(http.StatusBadGateway, "").option(), replyWith(http.StatusOK, `{"data":[]}`).option()
	grok, local := providers.Grok(testKey, "", providers.BaseURL(nowhere), up), ollamaStandIn.open(nowhere, down)

	assert.Equal(t, model.Profile{ContextWindow: 8192, WindowSource: "default", Tools: true, StructuredOutput: true, Images: true},
		providers.Fallback(grok, local, new(always)).Profile(t.Context()))
	assert.NoError(t, providers.Fallback(local, grok).Check(t.Context()))
	assert.ErrorContains(t, providers.Fallback(local, local).Check(t.Context()), "Bad Gateway; ollama:m failed")

	for _, unusable := range []*providers.Chain{new(providers.Chain), providers.Fallback(), providers.Fallback(grok, nil)} {
		_, err := unusable.Generate(t.Context(), ask("Go."), ignore)
		assert.Regexp(t, `has no model|fallback\[1\] is nil`, err)
		assert.Equal(t, err, problems(unusable))
	}
}
