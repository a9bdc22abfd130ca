package evaluationtest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/core/tool"
	"github.com/agenc-go/agenc/eval"
	"github.com/agenc-go/agenc/eval/evaltest"
	"github.com/agenc-go/agenc/eval/tape"
	"github.com/agenc-go/agenc/eval/trajectory"
	"github.com/agenc-go/agenc/policy"
	agenc "github.com/agenc-go/agenc/runtime"
)

const key = "sk-not-for-the-tape"

// obliging makes the calls that it is told, one to a line as "tool {arguments}", and answers with the last result.
func obliging() *coretest.Model {
	return coretest.Respond(func(req *model.Request) (reply coretest.Reply) {
		if reply.Usage = (model.Usage{Input: int64(100 + 50*len(req.Messages)), Output: 10}); coretest.Step(req) > 0 {
			reply.Text = req.Messages[len(req.Messages)-1].Text
			return reply
		}
		for line := range strings.Lines(coretest.Prompt(req)) {
			if name, arguments, ok := strings.Cut(strings.TrimSpace(line), " {"); ok {
				reply = reply.And(name, "{"+arguments)
			}
		}
		if len(reply.Calls) == 0 {
			reply.Text = coretest.Prompt(req)
		}
		return reply
	})
}

func odd(effects *atomic.Int32) []agenc.Tool {
	return []agenc.Tool{
		agenc.NewTool("transfer_to_album", "", func(context.Context, struct{}) (tool.Result, error) {
			effects.Add(1)
			return tool.Result{Text: "Taken with " + key, Files: []model.File{{MediaType: "image/png", Data: []byte("\x89PNG\r\n\x1a\n" + key)}}}, nil
		}).ReadOnly(),
		agenc.NewTool("broken", "", func(context.Context, struct{}) (string, error) {
			effects.Add(1)
			return "", errors.New("it is <broken>")
		}).ReadOnly(),
	}
}

func throughAFile(t *testing.T, trace *trajectory.Trace) (*trajectory.Trace, string) {
	path := filepath.Join(t.TempDir(), "trace.jsonl")
	require.NoError(t, trace.Save(path))
	assert.NotContains(t, string(must(os.ReadFile(path))), key)
	for _, e := range trace.Events {
		for _, file := range e.Payload.Files {
			assert.NotContains(t, string(file.Data), key)
		}
	}
	return must(trajectory.Load(path)), path
}

func TestSubAgentsErrorsAndFilesReplayInAnyOrder(t *testing.T) {
	var effects atomic.Int32
	messages := []string{`transfer_to_album {}` + "\n" + `broken {}`, `clerk {"task":"refund_order {\"order\":1}"}`, `refund_order {"order":2}`, `missing {}`}
	answers := func(on *tape.Tape, m model.Model, today string) []string {
		on.Mask(regexp.MustCompile(`\d{4}-\d\d-\d\d`))
		clerk := build(t, agenc.NewAgentBuilder("clerk").Model(on.Model(m)).Tools(refund(&effects)).Use(on))
		agent := build(t, agenc.NewAgentBuilder("shop").Instructions("It is "+today).Secrets(key).Model(on.Model(m)).Use(on).
			Tools(odd(&effects)...).Tools(refund(&effects), clerk.AsTool("clerk", "Ask the clerk.")))
		answers := make([]string, len(messages))
		var runs sync.WaitGroup
		for i, message := range messages {
			runs.Go(func() {
				if res, err := agent.Run(t.Context(), message); assert.NoError(t, err) {
					answers[i] = fmt.Sprint(res.Text, res.Usage)
				}
			})
		}
		runs.Wait()
		assert.NoError(t, on.Err())
		return answers
	}
	recording := tape.Record()
	want := answers(recording, obliging(), "2026-01-01")
	require.EqualValues(t, 4, effects.Swap(0))
	assert.Contains(t, want[1], "R-1")
	recorded, _ := throughAFile(t, recording.Trace())

	assert.Equal(t, want, answers(tape.Replay(recorded), nil, "2027-02-02"))
	assert.Zero(t, effects.Load())
	assert.Equal(t, want, answers(tape.Replay(recorded).Live("refund_order"), nil, "2027-02-02"))
	assert.EqualValues(t, 2, effects.Load())

	assert.ErrorContains(t, tape.Replay(recorded).Err(), "it stopped before event 1")
	forgetful := build(t, agenc.NewAgentBuilder("shop").Model(tape.Replay(recorded).Model(nil)).Tools(refund(&effects)))
	_, err := forgetful.Run(t.Context(), messages[2])
	assert.ErrorContains(t, err, "pass it to the builder's Use")
}

func TestAProductionSessionIsAFixture(t *testing.T) {
	var effects atomic.Int32
	shop := func(m model.Model) *agenc.AgentBuilder {
		return agenc.NewAgentBuilder("shop").Instructions("Be brief.").Secrets(key).Model(m).Tools(odd(&effects)...).
			Tools(refund(&effects).(tool.Func[order]).NeedsApproval())
	}
	forbidding := func() *policy.Policy {
		return policy.New(policy.Config{Rules: policy.Rules{Tools: policy.List{Deny: []string{"broken"}}}})
	}
	ev := eval.New(eval.Config{})
	production := build(t, shop(obliging()).Use(ev, forbidding()))
	chat := production.Session("ann's")
	must(chat.Run(t.Context(), "My key is "+key+"\ntransfer_to_album {}\nbroken {}"))
	for _, decision := range []agenc.Decision{agenc.Deny("bob", "Not today."), agenc.Approve("bob")} {
		var paused *agenc.PausedError
		_, err := chat.Run(t.Context(), `refund_order {"order":7}`)
		require.ErrorAs(t, err, &paused)
		must(must(production.Decide(t.Context(), paused.Approvals[0].ID, decision.As(agenc.Caller{ID: "bob", Roles: []string{"admin"}}))).Wait(t.Context()))
	}
	whole := eval.Selection{Session: run.Session{Name: "ann's"}}
	exported, path := throughAFile(t, must(ev.Export(t.Context(), whole)))
	was := must(exported.Replay())
	assert.Equal(t, 1, was.Violations)
	effects.Store(0)

	session := evaltest.Exported(t, path)
	build(t, shop(session.Model(nil)).Use(session, forbidding()))
	assert.Equal(t, was.Hash, session.Play().Hash)
	assert.Zero(t, effects.Load())

	play := func(trace *trajectory.Trace, change func(*agenc.AgentBuilder) *agenc.AgentBuilder) error {
		on := tape.Replay(trace)
		build(t, change(shop(on.Model(nil))).Use(on, forbidding()))
		_, err := on.Play(t.Context(), trace)
		return err
	}
	kind := func(b *agenc.AgentBuilder) *agenc.AgentBuilder { return b.Instructions("Be kind.") }
	require.NoError(t, play(exported, kind), "an export lacks the system prompt")
	assert.ErrorContains(t, play(session.Trace(), kind), "-  Be brief.\n+  Be kind.", "until it is pinned")
	assert.ErrorContains(t, play(exported, func(b *agenc.AgentBuilder) *agenc.AgentBuilder {
		return b.Allow("refund_order").Limits(agenc.Limits{Calls: 1})
	}), "at event")

	assert.ErrorContains(t, play(exported, func(b *agenc.AgentBuilder) *agenc.AgentBuilder { return b.Allow("refund_order") }), "was refused, and now it would run")

	var paged []trajectory.Event
	for page := (eval.Selection{Session: whole.Session, Limit: 4}); ; page.After += 4 {
		got, _ := throughAFile(t, must(ev.Export(t.Context(), page)))
		if paged = append(paged, got.Events...); !got.More {
			break
		}
	}
	assert.Equal(t, exported.Events, paged)
	assert.Len(t, must(must(ev.Export(t.Context(), eval.Selection{Run: exported.Events[0].Run})).Replay()).Runs, 1)

	require.NoError(t, chat.Forget(t.Context()))
	_, err := ev.Export(t.Context(), whole)
	assert.ErrorIs(t, err, agenc.ErrNotFound, "its notes go with it")
}
