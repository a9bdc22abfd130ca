package social_test

import (
	"bytes"
	"crypto/ed25519"
	"encoding/binary"
	"encoding/json"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/social"
)

var ann, bob = newParty(1), newParty(2)

// frame is a message from Ann to Bob, signed as the manual says.
func frame(text, thread string, nonce uint64) []byte {
	signed := slices.Concat(bytes.Repeat([]byte{1}, 32), bytes.Repeat([]byte{2}, 32))
	signed = binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint64(signed, nonce), uint32(len(thread)))
	data, _ := json.Marshal(map[string]any{
		"type": "message", "sender": ann.Address, "recipient": bob.Address, "content": text, "threadId": thread, "nonce": nonce,
		"signature": ed25519.Sign(ann.key, append(signed, thread+text...)),
	})
	return data
}

// twice gives something to a new daemon of Bob's two times, and returns its mailbox.
func twice(t *testing.T, give func(*social.Social) error) (mail []social.Message, refusal error) {
	m := social.New(social.Config{})
	defer boot(m, bob, ann).Close()
	if refusal = errors.Join(give(m), give(m)); refusal != nil && !errors.Is(refusal, run.ErrInvalid) {
		t.Fatal(refusal)
	}
	mail, err := m.Messages(t.Context(), social.Filter{})
	if err != nil {
		t.Fatal(err)
	}
	return mail, refusal
}

func FuzzOnlyWhatWasSignedIsDelivered(f *testing.F) {
	f.Add(frame("Hello.", "job-7", 7))
	f.Add([]byte(`{"type":"message","sender":"1","content":"x"}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		mail, refusal := twice(t, func(m *social.Social) error { return m.Receive(t.Context(), data) })
		if refusal != nil && len(mail) == 0 {
			return
		}
		if refusal != nil || len(mail) != 1 || mail[0].ID != string(ann.Address)+":7" || mail[0].Text != "Hello." || mail[0].Thread != "job-7" {
			t.Fatalf("got %+v and %v", mail, refusal)
		}
	})
}

func FuzzASignedMessageArrivesWholeAndOnce(f *testing.F) {
	f.Add("Hello.", "job-7", uint64(math.MaxUint64))
	f.Add("\x00<\u2028", "", uint64(0))
	f.Add("\xff", strings.Repeat("t", 129), uint64(1))
	f.Add(`{"id":"x"}`, "agenc:collaboration.answer", uint64(1))
	f.Fuzz(func(t *testing.T, text, thread string, nonce uint64) {
		mail, refusal := twice(t, func(m *social.Social) error { return m.Receive(t.Context(), frame(text, thread, nonce)) })
		plain := text != "" && len(text) <= 65_536 && len(thread) <= 128 && utf8.ValidString(text) && utf8.ValidString(thread) && !strings.HasPrefix(thread, "agenc:")
		if !plain && len(mail) > 0 || plain && (len(mail) != 1 || mail[0].Text != text || mail[0].Thread != thread) {
			t.Fatalf("got %+v and %v", mail, refusal)
		}
	})
}

func FuzzANoteIsFiledOnceAsText(f *testing.F) {
	f.Add([]byte("msg\x00"), []byte("Hello."))
	f.Add(bytes.Repeat([]byte{0xff}, 32), []byte("a\x00b\xff"))
	f.Fuzz(func(t *testing.T, key, value []byte) {
		note := chain.Note{Owner: ann.Wallet}
		copy(note.Key[:], key)
		text := strings.TrimRight(string(value[:copy(note.Value[:], value)]), "\x00")
		mail, _ := twice(t, func(m *social.Social) error { return m.TakeNote(t.Context(), note) })
		if len(mail) != 1 || mail[0].Peer != ann.Address || !utf8.ValidString(mail[0].Text) || utf8.ValidString(text) && mail[0].Text != text {
			t.Fatalf("got %+v", mail)
		}
	})
}
