package agenttest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/store/memstore"
	agenc "github.com/agenc-go/agenc/runtime"
)

// tokensIn counts a request as a provider might: four bytes to a token, and a few for each message.
func tokensIn(req *model.Request) int {
	bytes := 0
	for _, m := range req.Messages {
		bytes += 16 + len(m.Text)
		for _, c := range m.Calls {
			bytes += 16 + len(c.Name) + len(c.Arguments)
		}
	}
	for _, def := range req.Tools {
		bytes += 16 + len(def.Name) + len(def.Description) + len(def.Schema)
	}
	return bytes / 4
}

func isSummaryRequest(req *model.Request) bool {
	return req.Messages[0].Role == model.System && strings.HasPrefix(req.Messages[0].Text, "You condense")
}

// summarising is a model that answers a request for a summary by itself, and leaves the others to reply.
func summarising(reply func(*model.Request) coretest.Reply) *coretest.Model {
	return coretest.Respond(func(req *model.Request) coretest.Reply {
		if isSummaryRequest(req) {
			return say("They talked.")
		}
		return reply(req)
	})
}

func words(n int) string { return strings.Repeat("lorem ", n/6+1)[:n] }

type sized struct {
	Bytes int    `json:"bytes"`
	JSON  bool   `json:"json,omitempty"`
	Pad   string `json:"pad,omitempty"`
}

var produce = agenc.NewTool("produce", "Produce output.", func(_ context.Context, in sized) (string, error) {
	if in.JSON {
		return fmt.Sprintf(`{"rows":[%s"last"],"status":"ok"}`, strings.Repeat(`"a row",`, in.Bytes/8)), nil
	}
	return words(in.Bytes), nil
}).ReadOnly().Poll()

func TestEveryRequestFitsItsWindow(t *testing.T) {
	for seed := range uint64(12) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			bubble(t, func(t *testing.T, ctx context.Context) {
				random := rand.New(rand.NewPCG(seed, 1))
				window := 2048 << random.IntN(4)
				size := func() int { return 1 + random.IntN([]int{40, 400, window, 12 * window}[random.IntN(4)]) }
				var hung atomic.Bool
				m := coretest.Respond(func(req *model.Request) coretest.Reply {
					switch dice := random.IntN(20); {
					case dice == 0:
						hung.Store(true)
						return coretest.Reply{Text: "and then", Hang: true}
					case isSummaryRequest(req) || dice < 9:
						return say(words(size()))
					}
					var reply coretest.Reply
					for range 1 + random.IntN(4) {
						args, _ := json.Marshal(sized{size(), random.IntN(2) == 0, words(size() / 4)})
						reply = reply.And("produce", string(args))
					}
					return reply
				})
				agent := build(t, with(m, produce).Instructions(words(size())).Limits(agenc.Limits{ContextWindow: window}))

				for range 25 {
					r := start(t, agent.Session("s"), words(size()))
					if synctest.Wait(); hung.Swap(false) {
						require.NoError(t, r.Cancel(ctx))
					}
					// The model refuses a history that does not pair, so this checks that too.
					if _, err := r.Wait(ctx); !errors.Is(err, context.Canceled) {
						require.NoError(t, err)
					}
				}
				summaries := 0
				for i, req := range m.Requests() {
					require.LessOrEqual(t, tokensIn(&req), window-min(2048, window/4), "request %d leaves no room for a reply", i)
					if isSummaryRequest(&req) {
						summaries++
					}
				}
				assert.Positive(t, summaries)
			})
		})
	}
}

func TestEachRequestBeginsWithTheOneBeforeUntilACompaction(t *testing.T) {
	bubble(t, func(t *testing.T, ctx context.Context) {
		m := summarising(func(req *model.Request) coretest.Reply {
			return []coretest.Reply{call("produce", `{"bytes":9000}`), say("Done.")}[coretest.Step(req)]
		})
		hint := run.Preparing.Observe("hint", func(_ context.Context, b run.Briefing) error {
			b.Add("hint", "It is about "+b.Message)
			return nil
		})
		chat := build(t, with(m, produce).Instructions("Be brief.").Hooks(hint).Limits(agenc.Limits{ContextWindow: 16_384})).Session("s")
		for i := range 20 {
			_, err := chat.Run(ctx, fmt.Sprint("turn ", i))
			require.NoError(t, err)
		}

		var before []*model.Message
		restarts := 0
		for i, req := range m.Requests() {
			if isSummaryRequest(&req) {
				before, restarts = nil, restarts+1
				continue
			}
			require.Greater(t, len(req.Messages), len(before))
			require.True(t, slices.EqualFunc(before, req.Messages[:len(before)], func(a, b *model.Message) bool { return assert.ObjectsAreEqual(a, b) }), "request %d", i)
			before = req.Messages
		}
		assert.InDelta(t, 6, restarts, 4, "compaction is neither missing nor constant")
	})
}

func TestCompactionKeepsCallsWithResultsAndSummarisesToolActivity(t *testing.T) {
	bubble(t, func(t *testing.T, ctx context.Context) {
		m := summarising(func(req *model.Request) coretest.Reply {
			many := call("produce", `{"bytes":11}`)
			for i := range 5 {
				many = many.And("produce", fmt.Sprintf(`{"bytes":%d}`, i+1))
			}
			return []coretest.Reply{many, say("Done.")}[coretest.Step(req)]
		})
		var heard []string
		disk := memstore.New()
		b := with(m, produce).Store(store.Borrow(disk)).Hooks(run.SessionCompacted.Observe("test", func(_ context.Context, u run.Utterance) error {
			heard = append(heard, u.Session+": "+u.Text)
			return nil
		}))
		chat := build(t, b).Session("s")
		first, err := chat.Run(ctx, "My name is Ada.")
		require.NoError(t, err)
		_, err = chat.Run(ctx, "Again.")
		require.NoError(t, err)

		res, err := chat.Compact(ctx)

		require.NoError(t, err)
		assert.True(t, res.Compacted)
		assert.Equal(t, run.Compaction, res.Steps[0].Phase)
		assert.Equal(t, []string{"s: They talked."}, heard)
		asked := m.Requests()[4].Messages[1].Text
		assert.Contains(t, asked, "user: My name is Ada.")
		assert.Contains(t, asked, `assistant called produce {"bytes":11}`)
		assert.Contains(t, asked, "produce returned: lorem lorem")
		lines := transcript(t, chat)
		assert.Len(t, lines, 9, "the summary, a call with its six results, and the answer")
		assert.Contains(t, lines[0], "They talked.")

		again := build(t, with(m, produce).Store(store.Borrow(disk))).Session("s")
		assert.Equal(t, lines, transcript(t, again), "another process opens it the same")
		old, err := again.Attach(ctx, first.Run)
		require.NoError(t, err)
		replayed, err := old.Wait(ctx)
		require.NoError(t, err)
		assert.Equal(t, first.Calls, replayed.Calls, "compaction deletes nothing")
	})
}

func TestAFailedSummaryLeavesTheHistoryWhole(t *testing.T) {
	for detail, failure := range map[string]coretest.Reply{
		"reply is empty":   say(" "),
		"the key is wrong": {Err: &model.Error{Class: model.Unauthenticated, Message: "the key is wrong"}},
	} {
		t.Run(detail, func(t *testing.T) {
			bubble(t, func(t *testing.T, ctx context.Context) {
				m := coretest.Respond(func(req *model.Request) coretest.Reply {
					if isSummaryRequest(req) {
						return failure
					}
					return say(words(400))
				})
				chat := build(t, with(m).Limits(agenc.Limits{ContextWindow: 2048})).Session("s")
				var before []string
				var err error
				for turn := 0; err == nil; turn++ {
					require.Less(t, turn, 20)
					before = transcript(t, chat)
					_, err = chat.Run(ctx, "more")
				}

				requireStop(t, err, run.OverBudget, detail)
				assert.Equal(t, append(before, "user: more"), transcript(t, chat))

				failure = say("They talked.")
				res, err := chat.Run(ctx, "and now?")
				require.NoError(t, err)
				assert.True(t, res.Compacted)
			})
		})
	}
}

func TestAPromptThatTheProviderCallsTooLongIsCompacted(t *testing.T) {
	tooLong := coretest.Reply{Err: &model.Error{Class: model.TooLong, Message: "too long"}}
	t.Run("until it fits", func(t *testing.T) {
		bubble(t, func(t *testing.T, ctx context.Context) {
			m := coretest.Respond(func(req *model.Request) coretest.Reply {
				if tokensIn(req) > 1500 {
					return tooLong
				}
				return say(words(600))
			})
			chat, compactions := build(t, with(m)).Session("s"), 0
			for range 30 {
				res, err := chat.Run(ctx, words(600))
				require.NoError(t, err)
				if res.Compacted {
					compactions++
				}
			}
			assert.Positive(t, compactions)
		})
	})
	t.Run("but not for ever", func(t *testing.T) {
		bubble(t, func(t *testing.T, ctx context.Context) {
			m := summarising(func(*model.Request) coretest.Reply { return tooLong })
			_, err := build(t, with(m)).Run(ctx, words(50_000))
			requireStop(t, err, run.OverBudget, "too long")
			assert.Less(t, len(m.Requests()), 12)
		})
	})
}

func TestWhatIsLargerThanTheWindowIsShortenedWithAMark(t *testing.T) {
	bubble(t, func(t *testing.T, ctx context.Context) {
		m := summarising(func(req *model.Request) coretest.Reply {
			if coretest.Prompt(req) == "rows" && coretest.Step(req) == 0 {
				return call("produce", `{"bytes":500000,"json":true}`)
			}
			return say("ok")
		})
		chat := build(t, with(m, produce).Limits(agenc.Limits{ContextWindow: 4096})).Session("s")
		lastSent := func() string {
			requests := m.Requests()
			messages := requests[len(requests)-1].Messages
			return messages[len(messages)-1].Text
		}

		res, err := chat.Run(ctx, "Begin "+words(1<<20)+" end.")
		require.NoError(t, err)
		assert.Regexp(t, `(?s)^Begin lorem.*\[\.\.\. \d+ characters cut \.\.\.\].* end\.$`, lastSent())
		assert.Less(t, res.Steps[0].Prompt.Total(), 2048+1)

		_, err = chat.Run(ctx, "rows")
		require.NoError(t, err)
		var rows struct {
			Rows   []string
			Status string
		}
		require.NoError(t, json.Unmarshal([]byte(lastSent()), &rows))
		assert.Equal(t, "ok", rows.Status)
		assert.Contains(t, rows.Rows[len(rows.Rows)-1], "items cut")
	})
}

func TestToolsThatLeaveNoRoomAreNamedAsTheCause(t *testing.T) {
	bubble(t, func(t *testing.T, ctx context.Context) {
		wordy := agenc.NewTool("wordy", words(9000), func(context.Context, none) (string, error) { return "", nil })
		m := script(say("ok"))
		_, err := build(t, with(m, wordy).Limits(agenc.Limits{ContextWindow: 2048})).Run(ctx, "hi")
		requireStop(t, err, run.OverBudget, "use fewer tools, or a larger window")
		assert.Empty(t, m.Requests())
	})
}

// profiled is a scripted model that says what it can do, and what it costs.
type profiled struct {
	*coretest.Model
	profile model.Profile
}

func (p profiled) Profile(context.Context) model.Profile { return p.profile }

func (profiled) Price(model.Name) (model.Price, bool) {
	return model.Price{Input: 2_000_000, Output: 10_000_000}, true
}

func TestTheWindowComesFromTheProviderAndTheEstimateFromItsCounts(t *testing.T) {
	bubble(t, func(t *testing.T, ctx context.Context) {
		const window, density = 8192, 3
		m := coretest.Respond(func(req *model.Request) coretest.Reply {
			return coretest.Reply{Text: words(500), Usage: model.Usage{Input: int64(density * tokensIn(req))}}
		})
		chat := build(t, with(profiled{m, model.Profile{ContextWindow: window}})).Session("s")
		for range 40 {
			_, err := chat.Run(ctx, words(500))
			require.NoError(t, err)
		}
		for _, req := range m.Requests() {
			require.LessOrEqual(t, density*tokensIn(&req), window)
		}
	})
}
