package matrix

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"maunium.net/go/mautrix/event"

	"github.com/agenc-go/agenc/channels/internal/adapter"
)

func FuzzAnyMembersContentAddressesTheAgentOnlyByName(f *testing.F) {
	f.Add(`{"msgtype":"m.text","body":"Bot: hi","formatted_body":"<a href=\"https://matrix.to/#/%40agent:example.org\">Bot</a>: hi"}`)
	f.Add(`{"msgtype":"m.image","body":"> <@ann:a> b\n\nc","filename":"d","m.relates_to":{"rel_type":"m.thread","event_id":"$e","m.in_reply_to":{"event_id":"$f"}}}`)
	const self = "@agent:example.org"
	f.Fuzz(func(t *testing.T, raw string) {
		var content event.MessageEventContent
		if json.Unmarshal([]byte(raw), &content) != nil {
			return
		}
		named := content.Mentions.Has(self) || strings.Contains(content.Body, self) || strings.Contains(content.FormattedBody, "matrix.to")
		body, e := content.Body, adapter.Event{Chat: "!room"}
		(&listener{account: &account{id: self}}).fill(&e, &content)
		require.True(t, named || !e.Addressed)
		require.True(t, e.Chat == "!room" || strings.HasPrefix(e.Chat, "!room/"), "the answer stays in the room")
		if content.GeoURI == "" {
			require.Contains(t, body, e.Text)
		}
	})
}
