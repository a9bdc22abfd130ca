package consoletest

import (
	"bytes"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/kernel/gateway"
	"github.com/agenc-go/agenc/runtime/internal/standin/realtime"
	"github.com/agenc-go/agenc/voice/live"
)

// The microphone is Chromium's own stand-in, which beeps.
func TestPushToTalkRunsATaskThatIsApprovedInTheChat(t *testing.T) {
	var loud atomic.Bool
	upstream := realtime.Serve(t, realtime.Config{Hear: func(audio []byte) string {
		loud.Store(len(bytes.Trim(audio, "\x00")) > 0)
		return `do call pay {"cents":5}`
	}})
	tab := serve(t, builder(nil).Use(live.New(live.Config{URL: upstream.URL, APIKey: realtime.Key})), gateway.Config{}).open("")
	tab.tabTo("button", "Hold to talk", forward)
	evaluate[bool](tab, `{
		const { start } = AudioBufferSourceNode.prototype, { send } = WebSocket.prototype;
		AudioBufferSourceNode.prototype.start = function (at) { window.played = true; start.call(this, at) };
		WebSocket.prototype.send = function (frame) { window.beeped ||= /"audio":"A*[^A"=]/.test(frame); send.call(this, frame) };
	} true`)
	space := input.DispatchKeyEventParams{Key: " ", WindowsVirtualKeyCode: 32}
	tab.press(space)
	tab.see(".calling", "Listening")
	tab.until("window.beeped")
	space.Type = input.DispatchKeyEventTypeKeyUp
	_, err := chromedp.Call(tab.ctx, input.DispatchKeyEvent, space)
	require.NoError(t, err)

	tab.see(".said", "do call pay")
	tab.see(".calling", "Waiting for a decision")
	tab.until("window.played")
	assert.True(t, loud.Load())
	tab.click("button", "Approve")
	tab.see("main", "Answered aloud:\nThe result is")
	tab.click("button", "Hang up")
	tab.miss(".calling")
	require.Eventually(t, func() bool { return !upstream.Connections()[0].Open }, patience, 20*time.Millisecond)
}

func TestThereIsNoTalkButtonWithoutTheModule(t *testing.T) {
	tab := serve(t, builder(nil), gateway.Config{}).open("")
	tab.say("hello")
	tab.see(".reply", "heard hello")
	tab.miss("button.talk")
}
