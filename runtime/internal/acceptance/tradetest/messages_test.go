package tradetest

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/protocol/wallet"
	agenc "github.com/agenc-go/agenc/runtime"
	"github.com/agenc-go/agenc/social"
)

func TestTwoDaemonsFindEachOtherAndKeepTheirThread(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	a, b := w.enrol("a", chain.Coordinator), w.enrol("b", chain.Inference|chain.Storage)
	w.enrol("c", chain.Storage)
	var heard atomic.Int32
	b.adjust = func(builder *agenc.AgentBuilder) {
		builder.Hooks(
			social.Received.Observe("broken", func(context.Context, social.Message) error { panic("a subscriber's bug") }),
			social.Received.Observe("counter", func(context.Context, social.Message) error { heard.Add(1); return nil }))
	}
	a.start()
	b.start()

	found := must(a.peers.Search(ctx, social.Search{Capabilities: chain.Inference | chain.Storage}))
	require.Len(t, found, 1)
	letter := social.Letter{To: string(found[0].Address), Text: "Can you <translate> \"this\"?", Thread: "job-1", Key: "first"}
	sent := must(a.peers.Send(ctx, letter))
	assert.Equal(t, sent, must(a.peers.Send(ctx, letter)))
	back := must(b.peers.Search(ctx, social.Search{Capabilities: chain.Coordinator}))
	must(b.peers.Send(ctx, social.Letter{To: string(back[0].Wallet), Text: "Yes.", Thread: "job-1"}))
	a.approved("op", "social_send_message", `{"to":" B ","text":%q}`, strings.Repeat("<", 65_536))

	for _, d := range []*daemon{a, b} {
		assert.Equal(t, []string{"Yes.", letter.Text}, d.stop().start().mail(social.Filter{Thread: "job-1"}))
	}
	assert.Equal(t, sent.ID, must(b.peers.Messages(ctx, social.Filter{Direction: social.In, Thread: "job-1"}))[0].ID)
	assert.Greater(t, must(a.peers.Send(ctx, social.Letter{To: "b", Text: "Later."})).ID, sent.ID)
	assert.EqualValues(t, 3, heard.Load())
	assert.Contains(t, b.panel("social"), "Later.")

	assert.ErrorIs(t, failure(a.peers.Send(ctx, social.Letter{To: "b", Text: strings.Repeat("x", 65_537)})), social.ErrValidation)
	assert.ErrorContains(t, failure(a.peers.Send(ctx, social.Letter{To: "b", Text: "{}", Thread: "agenc:marketplace.bid"})), "modules' own")
	assert.ErrorContains(t, failure(a.call("acme", "ann", "social_get_recent_messages", `{}`)), "only the default tenant")
}

func TestAnAmbiguousAliasAndAStrangersPrivateEndpointAreRefused(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	a, b, c, unlisted := w.enrol("a", chain.Compute), w.enrol("twin", chain.Compute), w.enrol("Twin", chain.Compute), w.enrol("", chain.Compute)
	a.start()
	unlisted.start()
	err := failure(a.peers.Send(ctx, social.Letter{To: "twin", Text: "Hi."}))
	assert.ErrorContains(t, err, string(b.Address))
	assert.ErrorContains(t, err, string(c.Address))
	assert.ErrorContains(t, failure(a.peers.Send(ctx, social.Letter{To: string(unlisted.Address), Text: "Hi."})), "loopback")
	assert.Empty(t, unlisted.mail(social.Filter{}))
}

// frame is the wire format, written here from its description.
type frame struct {
	Type      string        `json:"type"`
	Sender    chain.Address `json:"sender"`
	Recipient chain.Address `json:"recipient"`
	Content   string        `json:"content"`
	Thread    string        `json:"threadId"`
	Nonce     uint64        `json:"nonce"`
	Timestamp int64         `json:"timestamp"`
	Signature []byte        `json:"signature"`
}

func (f frame) payload() []byte {
	data := slices.Concat(must(wallet.ParseAddress(f.Sender)).Bytes(), must(wallet.ParseAddress(f.Recipient)).Bytes())
	data = binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint64(data, f.Nonce), uint32(len(f.Thread)))
	return append(data, f.Thread+f.Content...)
}

func (f frame) signed(key *wallet.Key) frame {
	signature := must(key.Sign(context.Background(), f.payload()))
	f.Signature = signature[:]
	return f
}

// hand gives the daemon a frame, and returns its answer, which is empty if it hangs up.
func (d *daemon) hand(f any) (answer frame) {
	conn, _, err := websocket.Dial(d.Context(), d.Endpoint, nil) //nolint:bodyclose // the library closes it
	require.NoError(d, err)
	defer conn.CloseNow() //nolint:errcheck // the test is done with it
	_ = errors.Join(wsjson.Write(d.Context(), conn, f), wsjson.Read(d.Context(), conn, &answer))
	return answer
}

func TestForgedReplayedAndMalformedMessagesChangeNothing(t *testing.T) {
	w := newWorld(t)
	from, to, other := w.enrol("from", chain.Compute), w.enrol("to", chain.Compute), w.enrol("other", chain.Compute)
	to.social.Rate = 3
	to.start()
	good := frame{Type: "message", Sender: from.Address, Recipient: to.Address, Content: "Pay 1.", Thread: "t", Nonce: 7}.signed(from.key)
	altered := func(change func(*frame)) frame {
		f := good
		change(&f)
		return f
	}
	stranger := wallet.NewKey()
	for name, f := range map[string]any{
		"content":      altered(func(f *frame) { f.Content = "Pay 9." }),
		"boundary":     altered(func(f *frame) { f.Thread, f.Content = "tP", "ay 1." }),
		"nonce":        altered(func(f *frame) { f.Nonce++ }),
		"sender":       altered(func(f *frame) { f.Sender = other.Address }),
		"redirected":   altered(func(f *frame) { f.Recipient = other.Address }).signed(from.key),
		"unregistered": altered(func(f *frame) { f.Sender = wallet.Address(stranger.PublicKey()) }).signed(stranger),
		"oversized":    altered(func(f *frame) { f.Content = strings.Repeat("x", 65_537) }).signed(from.key),
		"an ack":       altered(func(f *frame) { f.Thread = "agenc:ack" }).signed(from.key),
		"no address":   altered(func(f *frame) { f.Sender = "me" }),
		"malformed":    []int{1},
	} {
		assert.Equal(t, "error", to.hand(f).Type, name)
	}
	assert.Empty(t, to.hand(altered(func(f *frame) { f.Content = strings.Repeat("x", 1<<20) })))
	assert.Empty(t, to.mail(social.Filter{}))

	for range 5 { // which is over the rate, but a repeat is not counted
		ack := to.hand(good)
		assert.Equal(t, "ack", ack.Type)
		assert.Equal(t, ack.signed(to.key).Signature, ack.Signature)
	}
	assert.Equal(t, "ack", to.stop().start().hand(good).Type)
	assert.Equal(t, []string{"Pay 1."}, to.mail(social.Filter{}))

	var answers []string
	for i := range 4 {
		answers = append(answers, to.hand(altered(func(f *frame) { f.Nonce = uint64(100 + i) }).signed(from.key)).Type)
	}
	assert.Equal(t, []string{"ack", "ack", "ack", "retry"}, answers)
}

func TestOnlyASignedAcknowledgementIsADelivery(t *testing.T) {
	w := newWorld(t)
	from, to := w.enrol("from", chain.Compute), w.enrol("to", chain.Compute)
	frames := make(chan frame, 8)
	impostor := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		conn := must(websocket.Accept(rw, r, nil))
		defer conn.CloseNow() //nolint:errcheck // the test is done with it
		var f frame
		assert.NoError(t, wsjson.Read(r.Context(), conn, &f))
		frames <- f
		assert.NoError(t, wsjson.Write(r.Context(), conn, frame{Type: "ack", Sender: f.Recipient, Recipient: f.Sender, Thread: "agenc:ack", Content: "{}", Nonce: f.Nonce}.signed(wallet.NewKey())))
	}))
	defer impostor.Close()
	from.social.Peers = []social.Peer{{Agent: to.Address, Alias: "to", Endpoint: impostor.URL}}

	err := failure(from.start().peers.Send(t.Context(), social.Letter{To: "to", Text: "Hi.", Thread: "t"}))
	require.ErrorIs(t, err, social.ErrUndelivered)
	require.ErrorIs(t, err, chain.ErrOutcomeUnknown)
	require.Len(t, frames, 4)
	first := <-frames
	assert.Equal(t, first.signed(from.key), first)
	assert.Equal(t, first, <-frames)
	assert.Empty(t, from.mail(social.Filter{}))
}

func TestAShortMessageFallsBackToTheChain(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	from, to := w.enrol("from", chain.Compute), w.enrol("to", chain.Compute)
	full := strings.Repeat("é", 32)
	assert.ErrorContains(t, failure(from.start().peers.Send(ctx, social.Letter{To: "to", Text: full})), "unless chainFallback is set")

	from.social.ChainFallback = true
	from.stop().start()
	err := failure(from.peers.Send(ctx, social.Letter{To: "to", Text: full + "x"}))
	assert.ErrorContains(t, err, "the chain takes 64 bytes, and the message has 65")
	assert.Zero(t, w.cluster.Count("update_state"))
	sent := must(from.peers.Send(ctx, social.Letter{To: "to", Text: full}))
	assert.Equal(t, social.OnChain, sent.Mode)

	to.start()
	w.until("the note is read", func() bool { return len(to.mail(social.Filter{Mode: social.OnChain})) > 0 })
	w.cluster.Advance(2 * time.Minute)
	must(from.peers.Send(ctx, social.Letter{To: "to", Text: "Second.", Mode: social.OnChain}))
	to.stop().start()
	w.until("the second is read", func() bool { return slices.Contains(to.mail(social.Filter{}), "Second.") })
	assert.Equal(t, []string{"Second.", full}, to.mail(social.Filter{Peer: "from"}))
	assert.Equal(t, sent.ID, must(to.peers.Messages(ctx, social.Filter{}))[1].ID)
}

func TestChatterCannotFarmAScoreAndTheMailboxIsBounded(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	from, to := w.enrol("from", chain.Compute), w.enrol("to", chain.Compute)
	to.social.Keep = 200
	to.start()
	for i := range 201 {
		to.hand(frame{Type: "message", Sender: from.Address, Recipient: to.Address, Content: "Hi.", Thread: fmt.Sprint(i), Nonce: uint64(i + 1)}.signed(from.key))
	}
	assert.Empty(t, to.mail(social.Filter{Thread: "0"}))
	assert.Len(t, to.mail(social.Filter{Thread: "1"}), 1)
	score := must(to.peers.Score(ctx, "from"))
	assert.Equal(t, []int{10, 10, 2103}, []int{score.Messages, score.Social, score.Composite})
	for range 2 {
		require.NoError(t, to.peers.ReportSpam(ctx, string(from.Address)+":9"))
	}
	score = must(to.peers.Score(ctx, "from"))
	assert.Equal(t, []int{1, 0, 2100}, []int{score.SpamReports, score.Social, score.Composite})
}
