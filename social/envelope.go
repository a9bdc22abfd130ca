package social

import (
	"context"
	"crypto/ed25519"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/mr-tron/base58"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/peer"
)

// The limits of a message, in bytes.
const (
	longestContent = 65_536
	longestThread  = 128
	longestFrame   = 6*longestContent + 4096 // JSON may spend six bytes on one
	longestAnswer  = 4 << 20
)

// The types of frame. Only the first two are signed.
const (
	messageType = "message"
	ackType     = "ack"
	errorType   = "error"
	retryType   = "retry"
)

// A frame's type is not signed, so the thread is what says that a message is a request or an answer.
const (
	requestThread = "agenc:" // before the kind of request
	ackThread     = requestThread + "ack"
)

// envelope is a frame on the wire. Sender and Recipient are agents, and the sender's wallet signs.
type envelope struct {
	Type      string        `json:"type"`
	Sender    chain.Address `json:"sender,omitempty"`
	Recipient chain.Address `json:"recipient,omitempty"`
	Content   string        `json:"content"`
	Thread    string        `json:"threadId,omitempty"`
	Nonce     uint64        `json:"nonce,omitempty"`
	Timestamp int64         `json:"timestamp,omitempty"` // not signed
	Signature []byte        `json:"signature,omitempty"`
}

// answer is the content of an acknowledgement.
type answer struct {
	Result  json.RawMessage `json:"result,omitempty"`
	Refusal *peer.Refusal   `json:"refusal,omitempty"`
}

func messageID(sender chain.Address, nonce uint64) string { return fmt.Sprintf("%s:%d", sender, nonce) }

func (e envelope) id() string { return messageID(e.Sender, e.Nonce) }

func (e envelope) checkSize() error {
	switch {
	case e.Content == "" || len(e.Content) > longestContent:
		return ErrValidation.Because("a message has 1 to %d bytes, and this one has %d", longestContent, len(e.Content))
	case len(e.Thread) > longestThread:
		return ErrValidation.Because("a thread's id has at most %d bytes, and this one has %d", longestThread, len(e.Thread))
	case !utf8.ValidString(e.Content) || !utf8.ValidString(e.Thread):
		return ErrValidation.Because("a message must be UTF-8")
	}
	return nil
}

// rawKey returns the 32 bytes of an address, or nil.
func rawKey(address chain.Address) []byte {
	if !address.Plausible() {
		return nil
	}
	if key, _ := base58.Decode(string(address)); len(key) == ed25519.PublicKeySize {
		return key
	}
	return nil
}

func (e envelope) signedBytes() []byte {
	data := binary.BigEndian.AppendUint64(slices.Concat(rawKey(e.Sender), rawKey(e.Recipient)), e.Nonce)
	data = binary.BigEndian.AppendUint32(data, uint32(len(e.Thread)))
	return append(append(data, e.Thread...), e.Content...)
}

func (e envelope) signedBy(a chain.Agent) bool {
	wallet := rawKey(a.Wallet)
	return e.Sender == a.Address && wallet != nil && ed25519.Verify(wallet, e.signedBytes(), e.Signature)
}

func (s *service) sign(ctx context.Context, e envelope) (_ envelope, err error) {
	e.Timestamp = time.Now().Unix()
	e.Signature, err = s.wallet.SignMessage(ctx, e.signedBytes())
	return e, err
}
