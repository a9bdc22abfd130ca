package workflow

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
)

// Only the sender who has the secret is let in.
func FuzzWebhookHeaders(f *testing.F) {
	f.Add("Bearer 0123456789abcdef", "msg_1", "v1,AAAA v1,", []byte("{}"))
	f.Add("bearer  0123456789abcdef", "", "", []byte(nil))
	f.Fuzz(func(t *testing.T, authorization, id, signature string, body []byte) {
		const key = "0123456789abcdef"
		header := http.Header{
			"Authorization": {authorization}, "Webhook-Id": {id}, "Webhook-Signature": {signature}, "Webhook-Timestamp": {fmt.Sprint(time.Now().Unix())},
		}
		delivery, proved := (&Webhook{Token: key}).admit(header, body)
		require.NotEmpty(t, delivery)
		scheme, ends := strings.CutSuffix(authorization, " "+key)
		require.Equal(t, ends && strings.EqualFold(scheme, "bearer"), proved)
		_, proved = (&Webhook{Secret: key}).admit(header, body)
		require.False(t, proved)
	})
}

// A command's text reaches the workflow as it was typed, and its JSON as package json reads it.
func FuzzCommandInput(f *testing.F) {
	f.Add(`{"Note":"a “b”","Cents":9007199254740993}`)
	f.Add(`{“Note”:“a”}`)
	type order struct {
		Note  string
		Cents int64
	}
	f.Fuzz(func(t *testing.T, text string) {
		if got, err := typed[string](text); utf8.ValidString(text) {
			require.NoError(t, err)
			require.Equal(t, text, got)
		}
		if got, err := typed[order](text); err == nil && json.Valid([]byte(text)) {
			var want order
			require.NoError(t, json.Unmarshal([]byte(text), &want))
			require.Equal(t, want, got)
		}
	})
}
