package telegram

import (
	"strings"
	"testing"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/go-telegram/bot/models"
	"github.com/stretchr/testify/require"
)

func units(text string) int { return len(utf16.Encode([]rune(text))) }

func FuzzOnlyTheMentionIsCutOut(f *testing.F) {
	f.Add("👩‍🌾 /status@orchard_bot ", " é", 6, 19)
	self := &models.User{ID: 1, Username: "Orchard_bot"}
	f.Fuzz(func(t *testing.T, before, after string, offset, length int) {
		if !utf8.ValidString(before + " " + after) {
			return
		}
		text := before + "@orchard_Bot" + after
		got, mentioned := withoutMention(text, []models.MessageEntity{{Type: models.MessageEntityTypeMention, Offset: units(before), Length: 12}}, self)
		require.True(t, mentioned)
		require.Equal(t, strings.TrimSpace(before+after), got)

		got, _ = withoutMention(text, []models.MessageEntity{{Type: models.MessageEntityTypeBotCommand, Offset: offset, Length: length}}, self)
		require.True(t, utf8.ValidString(got), "wherever an entity claims to be")
	})
}
