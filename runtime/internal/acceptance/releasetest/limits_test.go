//go:build linux

package releasetest

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/kernel/gateway/api"
	"github.com/agenc-go/agenc/runtime/all"
)

const (
	mebibyte = 1 << 20
	// inSockets is more than the two ends of a connection buffer.
	inSockets = 16 * mebibyte
)

// flood is text without end, which counts how much of it was taken.
type flood struct{ taken atomic.Int64 }

func (f *flood) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = 'a'
	}
	f.taken.Add(int64(len(p)))
	return len(p), nil
}

// capped is a command that runs its arguments with 512 MiB of memory. The race detector cannot live with that, and gets no cap.
func capped() []string {
	if build, _ := debug.ReadBuildInfo(); slices.Contains(build.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		return nil
	}
	return []string{"sh", "-c", `ulimit -d 524288 && exec "$@"`, "sh"}
}

// writeHuge makes a file that begins with text, and has 8 GiB. It takes no room on disk.
func writeHuge(t *testing.T, path, text string) {
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	require.NoError(t, os.Truncate(path, 8<<30))
}

// What has no end is refused after its limit has been read, which is how this test knows that it is quick.
func TestInputBeyondALimitIsRefusedWithinAMemoryCap(t *testing.T) {
	w := newWorld(t, `
models: {endless: {name: "openai:endless", baseURL: SERVICES/endless}}
background: {webhookSecret: a-secret-for-the-webhook-0123456789}
`)
	writeHuge(t, filepath.Join(w.home, "skills", "huge.md"), "---\nname: huge\ndescription: Huge.\n---\n")
	d, ctx := w.start(capped()...), t.Context()
	newSession := func(t *testing.T) string {
		session, err := d.CreateSession(ctx)
		require.NoError(t, err)
		return session.Name
	}
	send := func(session string, m api.Message) (*run.Result, error) {
		receipt, err := d.Send(ctx, session, m)
		if err != nil {
			return nil, err
		}
		return d.Wait(ctx, receipt.Run)
	}
	refusesBody := func(t *testing.T, path string, limit int64) {
		var body flood
		status, _, err := d.post(ctx, path, io.MultiReader(strings.NewReader(`{"text":"`), &body))
		assert.True(t, status == http.StatusRequestEntityTooLarge || errors.Is(err, syscall.EPIPE) || errors.Is(err, syscall.ECONNRESET), "%d, %v", status, err)
		assert.Less(t, body.taken.Load(), limit+inSockets)
	}
	refusesCall := func(t *testing.T, arguments, why string) {
		res, err := send(newSession(t), api.Message{Text: w.script.teach(rand.Text(), errand{calls: []model.ToolCall{{Name: "charge", Arguments: arguments}}, answer: "Oh."})})
		require.NoError(t, err)
		assert.Contains(t, res.Calls[0].Result, why)
		assert.Zero(t, w.bank.charged("7"))
	}

	t.Run("a message", func(t *testing.T) {
		_, err := send(newSession(t), api.Message{Text: strings.Repeat("a", 4*mebibyte+1)})
		require.ErrorIs(t, err, run.ErrTooLarge)
		assert.ErrorContains(t, err, "4194304")
		refusesBody(t, "/v1/sessions/"+url.PathEscape(newSession(t))+"/messages", 40*mebibyte)
	})
	t.Run("an attachment", func(t *testing.T) {
		_, err := send(newSession(t), api.Message{Text: "Look.", Files: []api.Attachment{{MediaType: "image/png", Data: make([]byte, 25*mebibyte+1)}}})
		require.ErrorIs(t, err, run.ErrTooLarge)
		assert.ErrorContains(t, err, "26214400")
	})
	t.Run("a call's arguments", func(t *testing.T) {
		refusesCall(t, `{"order":"7"`+strings.Repeat(" ", 4*mebibyte)+`}`, "4194304")
	})
	t.Run("their depth", func(t *testing.T) {
		refusesCall(t, `{"order":"7","a":`+strings.Repeat("[", 128)+strings.Repeat("]", 128)+`}`, "128")
	})
	t.Run("a stream's event", func(t *testing.T) {
		session := newSession(t)
		_, err := d.Send(ctx, session, api.Message{Text: "/model endless", Chat: true})
		require.NoError(t, err)
		_, err = send(session, api.Message{Text: "Hi", Chat: true})
		assert.ErrorContains(t, err, "over the limit of 16777216 bytes")
		assert.Less(t, w.flood.taken.Load(), int64(16*mebibyte+inSockets))
	})
	t.Run("a webhook", func(t *testing.T) { refusesBody(t, "/webhooks/background-run", mebibyte) })
	t.Run("a skill", func(t *testing.T) {
		assert.Contains(t, fmt.Sprint(d.requireHealth(ctx).Modules.Module("skills").Warnings), "huge.md: it is larger than 1048576 bytes")
	})
	t.Run("the config file", func(t *testing.T) {
		writeHuge(t, filepath.Join(w.home, all.FileName), "agent: {}\n")
		assert.ErrorContains(t, d.frame(ctx, "reload", nil, nil), "it may have 1 MiB")
	})

	res, err := send(newSession(t), api.Message{Text: w.script.teach("last", errand{answer: "Still here."})})
	require.NoError(t, err)
	assert.Equal(t, "Still here.", res.Text)
	var v vitals
	require.NoError(t, d.frame(ctx, "probe.vitals", nil, &v))
	t.Logf("the daemon's peak was %.0f MiB", v.PeakMiB)
	assert.Less(t, v.PeakMiB, 2048.0, "this is the bound under the race detector")
}
