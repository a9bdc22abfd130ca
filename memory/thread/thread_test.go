package thread_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/memory/internal/anystore"
	"github.com/agenc-go/agenc/memory/thread"
)

func said(role model.Role, text string) thread.Entry {
	return thread.Entry{Message: model.Message{Role: role, Text: text}}
}

func spell(entries []thread.Entry, err error) string {
	if err != nil {
		return err.Error()
	}
	var text strings.Builder
	for _, e := range entries {
		text.WriteString(e.Text)
	}
	return text.String()
}

func TestThreads(t *testing.T) {
	anystore.Each(t, func(t *testing.T, s store.Store) {
		ctx, noon := t.Context(), time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
		t.Run("queries, and order within one instant", func(t *testing.T) {
			threads := thread.Open(s, "q/")
			for i, text := range strings.Split("zyxwv", "") {
				e := said([]model.Role{model.User, model.Assistant}[i%2], text)
				e.At, e.Task = noon.Add(time.Duration(i/3)*time.Hour), fmt.Sprint(i/2)
				require.NoError(t, threads.Add(ctx, "a", e))
			}
			other := said(model.User, "-")
			other.At = noon.Add(time.Minute)
			require.NoError(t, threads.Add(ctx, "b", other))
			assert.Equal(t, "xwv", spell(threads.Read(ctx, "a", 3)))
			for want, q := range map[string]thread.Query{
				"zyx-wv": {},
				"zy":     {Session: "a", Limit: 2},
				"vw-":    {NewestFirst: true, Limit: 3},
				"yw":     {Role: model.Assistant},
				"xw":     {Task: "1"},
				"-":      {Since: other.At, Until: noon.Add(time.Hour)},
			} {
				assert.Equal(t, want, spell(threads.Query(ctx, q)))
			}
			require.NoError(t, threads.Delete(ctx, "a"))
			assert.Equal(t, "-", spell(threads.Query(ctx, thread.Query{})))
			require.NoError(t, threads.Clear(ctx))
			assert.Empty(t, spell(threads.Query(ctx, thread.Query{})))
		})
		t.Run("a tool exchange reads back valid or not at all", func(t *testing.T) {
			threads := thread.Open(s, "x/")
			call, first, second := said(model.Assistant, "c"), said(model.Tool, "1"), said(model.Tool, "2")
			call.Calls = []model.ToolCall{{ID: "1", Name: "f", Arguments: "{}"}, {ID: "2", Name: "f", Arguments: "{}"}}
			first.CallID, second.CallID = "1", "2"
			require.NoError(t, threads.Add(ctx, "s", said(model.User, "u"), call, first, second, said(model.Assistant, "a")))
			for last, want := range []string{"uc12a", "a", "a", "a", "c12a"} {
				entries, err := threads.Read(ctx, "s", last)
				assert.Equal(t, want, spell(entries, err))
				var messages []*model.Message
				for _, e := range entries {
					messages = append(messages, &e.Message)
				}
				assert.NoError(t, model.CheckTurns(messages))
			}
			first.TTL = time.Millisecond
			require.NoError(t, threads.Add(ctx, "expiring", call, first, second, said(model.Assistant, "a")))
			assert.Eventually(t, func() bool { return spell(threads.Read(ctx, "expiring", 0)) == "a" }, 10*time.Second, time.Millisecond)
		})
		t.Run("sessions are listed by literal prefix while they have entries", func(t *testing.T) {
			threads, expired := thread.Open(s, "p/"), thread.Entry{TTL: -1}
			for _, name := range []string{"%a", "_a", "*a", "aa"} {
				require.NoError(t, threads.Add(ctx, name, said(model.User, "x")))
				require.NoError(t, threads.Add(ctx, name+"gone", expired))
			}
			for _, prefix := range []string{"%", "_", "*", "a"} {
				sessions, err := threads.Sessions(ctx, prefix)
				require.NoError(t, err)
				assert.Equal(t, []string{prefix + "a"}, sessions)
			}
		})
		t.Run("concurrent writers lose nothing", func(t *testing.T) {
			threads := thread.Open(s, "c/")
			var group sync.WaitGroup
			for range 20 {
				group.Go(func() { assert.NoError(t, threads.Add(ctx, "s", said(model.User, "q"), said(model.Assistant, "a"))) })
			}
			group.Wait()
			assert.Equal(t, strings.Repeat("qa", 20), spell(threads.Read(ctx, "s", 0)))
		})
	})
}
