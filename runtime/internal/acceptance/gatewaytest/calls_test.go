package gatewaytest

import (
	"encoding/base64"
	"net/http"
	"runtime/pprof"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	contract "github.com/agenc-go/agenc/core/gateway"
	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/run"
	agenc "github.com/agenc-go/agenc/runtime"
	"github.com/agenc-go/agenc/runtime/internal/standin/realtime"
	"github.com/agenc-go/agenc/voice/live"
)

func withCalls(t *testing.T, b *agenc.AgentBuilder, script realtime.Config) (*site, *realtime.Server) {
	upstream := realtime.Serve(t, script)
	return secured(t, chatting(b).Use(live.New(live.Config{URL: upstream.URL, APIKey: realtime.Key, RetryWait: time.Millisecond}))), upstream
}

const pushToTalk = `{"mode":"push_to_talk"}`

// call returns its session, once the link is up.
func (c *socket) call(settings string) string {
	c.Helper()
	session := field(c, c.ask("voice.start", settings), "sessionId")
	c.nextWith("voice.state", `"connected"`)
	return session
}

func (c *socket) nextWith(frameType, words string) contract.Frame {
	c.Helper()
	return c.await(func(f contract.Frame) bool { return f.Type == frameType && strings.Contains(string(f.Payload), words) })
}

func sound(audio []byte) string {
	return `{"audio":"` + base64.StdEncoding.EncodeToString(audio) + `"}`
}

func (c *socket) speak(text string) {
	c.send("voice.audio", "", sound(realtime.Speech(text)))
	c.send("voice.commit", "", "")
}

// listen returns the words in the audio of the next answer.
func (c *socket) listen() (words string) {
	c.Helper()
	c.await(func(f contract.Frame) bool {
		if f.Type == "voice.audio" {
			var piece struct{ Audio []byte }
			require.NoError(c, f.Decode(&piece))
			words += realtime.Words(piece.Audio)
		}
		return f.Type == "voice.response_done"
	})
	return words
}

func (s *site) said(session string) (texts []string) {
	history, err := s.engine.History(s.Context(), run.Session{Tenant: identity.DefaultTenant, Name: session})
	require.NoError(s, err)
	for _, m := range history {
		texts = append(texts, string(m.Role)+": "+m.Text)
	}
	return texts
}

func TestATypedTurnKnowsWhatWasSpoken(t *testing.T) {
	for name, late := range map[string]bool{"early transcripts": false, "late transcripts": true} {
		t.Run(name, func(t *testing.T) {
			m := obliging()
			s, upstream := withCalls(t, builder().Model(m), realtime.Config{LateTranscripts: late})
			ann := s.connect("ann")
			session := ann.call(`{"voice":"Rex"}`)
			upstream.Emit(`{"type":"some.future.event","delta":{}}`)
			for _, audio := range [][]byte{realtime.Speech("the code "), realtime.Speech("is 42"), realtime.Silence()} {
				ann.send("voice.audio", "", sound(audio))
			}
			assert.Equal(t, "You said the code is 42", ann.listen())
			if late {
				ann.next("voice.user_transcript")
			}
			assert.Subset(t, ann.types(), []string{"voice.speech_started", "voice.speech_stopped", "voice.user_transcript", "voice.transcript"})
			ann.ask("voice.stop", "")

			assert.Equal(t, "heard which code?", answerOf(t, s.as("ann"), sayIn(t, s.as("ann"), session, "which code?").Run))
			messages := m.Requests()[0].Messages
			assert.Equal(t, "the code is 42", messages[len(messages)-3].Text)
			assert.Equal(t, "You said the code is 42", messages[len(messages)-2].Text)
			link := upstream.Connections()[0]
			assert.Equal(t, []any{"grok-voice-latest", "Rex", 0.5, 800, 300},
				[]any{link.Model, link.Setup.Voice, link.Setup.Turns.Threshold, link.Setup.Turns.Silence, link.Setup.Turns.LeadIn})
		})
	}
}

func TestSpeakingOverTheAgentCancelsItsAnswer(t *testing.T) {
	s, upstream := withCalls(t, builder(), realtime.Config{Reply: func(items []realtime.Item) realtime.Reply {
		reply := realtime.Parrot(items)
		reply.Hold = len(items) == 1
		return reply
	}})
	ann := s.connect("ann")
	session := ann.call(pushToTalk)
	ann.speak("one")
	ann.nextWith("voice.transcript", `"one"`)
	ann.speak("two")
	ann.next("voice.speech_started")
	assert.Empty(t, ann.listen(), "what was in flight is dropped")
	assert.Equal(t, "You said two", ann.listen())
	ann.ask("voice.stop", "")
	assert.Equal(t, 1, upstream.Connections()[0].Cancels)
	assert.Equal(t, []string{"user: one", "assistant: You said one …", "user: two", "assistant: You said two"}, s.said(session))
}

func TestALostLinkComesBackWithItsSettingsAndHistory(t *testing.T) {
	s, upstream := withCalls(t, builder(), realtime.Config{})
	ann := s.connect("ann")
	session := ann.call(`{"mode":"push_to_talk","voice":"Eve"}`)
	for i := range 11 {
		ann.speak(strings.Repeat("a", i+1))
		ann.listen()
	}
	ann.send("voice.audio", "", sound(realtime.Speech("do not ")))
	ann.next("voice.speech_started")
	upstream.Cut()
	assert.Equal(t, "audio_lost", field(t, ann.next("voice.error"), "code"))
	ann.nextWith("voice.state", `"connected"`)
	ann.speak("pay") // the second half of a sentence
	ann.speak("again")
	assert.Equal(t, "You said again", ann.listen())

	links := upstream.Connections()
	require.Len(t, links, 2)
	assert.Equal(t, links[0].Setup, links[1].Setup)
	assert.Equal(t, links[0].Items[2:], links[1].Items[:20], "the last twenty")

	sayIn(t, s.as("ann"), session, "typed meanwhile")
	require.Eventually(t, func() bool {
		return slices.Contains(upstream.Connections()[1].Items, realtime.Item{Role: "assistant", Text: "heard typed meanwhile"})
	}, patience, 10*time.Millisecond)
}

func TestALinkIsRetriedFiveTimesAndARefusedKeyNever(t *testing.T) {
	for status, attempts := range map[int]int{http.StatusServiceUnavailable: 6, http.StatusUnauthorized: 1} {
		s, upstream := withCalls(t, builder(), realtime.Config{})
		upstream.Refuse(status)
		ann := s.connect("ann")
		ann.send("voice.start", "", "")
		assert.Contains(t, field(t, ann.next("voice.error"), "message"), http.StatusText(status))
		ann.nextWith("voice.stopped", `"failed":true`)
		assert.Equal(t, attempts, upstream.Attempts())
		assert.Contains(t, s.Health(t.Context()).Module("liveVoice").Warnings[0], http.StatusText(status))
	}
}

func TestAKeyThatTheServerRepeatsReachesNoClient(t *testing.T) {
	const key = "xai-wrong-0123456789abcdef"
	upstream := realtime.Serve(t, realtime.Config{})
	ann := secured(t, builder().Use(live.New(live.Config{URL: upstream.URL, APIKey: key}))).connect("ann")
	ann.send("voice.start", "", "")
	reason := field(t, ann.next("voice.stopped"), "reason")
	assert.Contains(t, reason, "Incorrect API key")
	assert.NotContains(t, reason, key)
}

func TestTheEleventhCallIsRefusedAndNoneLeavesAnythingBehind(t *testing.T) {
	s, upstream := withCalls(t, builder(), realtime.Config{})
	var callers []*socket
	for i := range 10 {
		callers = append(callers, s.connect("ann"))
		callers[i].call("")
	}
	late := s.connect("bob")
	assert.Equal(t, "too_many_calls", field(t, late.ask("voice.start", ""), "code"))
	callers[0].call("")
	assert.Contains(t, callers[0].types(), "voice.stopped", "a new call takes the old one's line")
	callers[1].ask("voice.stop", "")
	late.call("")

	inCalls := func() bool {
		var stacks strings.Builder
		require.NoError(t, pprof.Lookup("goroutine").WriteTo(&stacks, 2))
		return strings.Contains(stacks.String(), "agenc/voice/live.") ||
			slices.ContainsFunc(upstream.Connections(), func(c realtime.Connection) bool { return c.Open })
	}
	require.True(t, inCalls())
	late.ask("voice.stop", "")
	for _, c := range callers {
		require.NoError(t, c.CloseNow())
	}
	require.Eventually(t, func() bool { return !inCalls() }, patience, 20*time.Millisecond)
}

func TestBadFramesLeaveTheCallAlone(t *testing.T) {
	s, _ := withCalls(t, builder(), realtime.Config{})
	ann := s.connect("ann")
	ann.call(pushToTalk)
	assert.Contains(t, ann.ask("voice.audio", sound([]byte{1})).Error, "whole samples")
	assert.NotEmpty(t, ann.ask("voice.audio", `{"audio":"not base64!"}`).Error)
	assert.Contains(t, ann.ask("voice.start", `{"mode":"shout"}`).Error, "push_to_talk")
	ann.send("voice.commit", "", "")
	ann.speak("still here")
	assert.Equal(t, "You said still here", ann.listen())
}

func TestACallIsItsSocketsOwn(t *testing.T) {
	s, _ := withCalls(t, builder(), realtime.Config{})
	ann := s.connect("ann")
	session := ann.call(pushToTalk)
	ann.send("voice.audio", "", sound(realtime.Speech(private)))

	assert.Contains(t, s.connect("op", "admin").ask("voice.start", `{"sessionId":"`+session+`"}`).Error, "not found", "whatever its roles")
	for _, who := range []string{"ann", "bob", "acme/ann"} {
		other := s.connect(who, "admin")
		assert.Contains(t, other.ask("voice.audio", sound(realtime.Speech("and more"))).Error, "there is no call", who)
		assert.Contains(t, other.ask("voice.commit", "").Error, "there is no call", who)
		assert.Equal(t, "there was no call", field(t, other.ask("voice.stop", ""), "reason"), who)
	}
	ann.send("voice.commit", "", "")
	assert.Equal(t, "You said "+private, ann.listen())
}
