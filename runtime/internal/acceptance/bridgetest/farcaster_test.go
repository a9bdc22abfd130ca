package bridgetest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/bridges/farcaster"
	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/module"
	"github.com/agenc-go/agenc/protocol"
	"github.com/agenc-go/agenc/protocol/ledger"
	"github.com/agenc-go/agenc/protocol/node"
	"github.com/agenc-go/agenc/protocol/wallet"
	agenc "github.com/agenc-go/agenc/runtime"
	"github.com/agenc-go/agenc/social"
)

const neynarKey, neynarSigner = "neynar-api-key-1234", "19d0c5fd-9b33-4a48-a0e2-bc7b0555baec"

// neynar is a stand-in. It takes only the documented fields, and drops a repeat of an idem key.
type neynar struct {
	mu           sync.Mutex
	mishaps      []int // statuses to answer first; 0 posts the cast and drops the connection
	times        []time.Time
	idems, texts []string
}

func (n *neynar) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.times = append(n.times, time.Now())
	var cast struct {
		Signer             string `json:"signer_uuid"`
		Channel            string `json:"channel_id"`
		Text, Parent, Idem string
		Embeds             []struct{ URL string }
	}
	decoder := json.NewDecoder(r.Body)
	decoder.DisallowUnknownFields()
	mishap := -1
	if len(n.mishaps) > 0 {
		mishap, n.mishaps = n.mishaps[0], n.mishaps[1:]
	}
	switch {
	case r.Method+" "+r.URL.Path != "POST /v2/farcaster/cast" || r.Header.Get("X-Api-Key") != neynarKey || r.Header.Get("Content-Type") != "application/json":
		http.Error(w, `{"message":"Wrong request."}`, http.StatusNotFound)
	case decoder.Decode(&cast) != nil || cast.Signer != neynarSigner || cast.Idem == "" || len(cast.Text) > 320 || cast.Channel == "nowhere":
		http.Error(w, `{"message":"Invalid cast, from `+neynarKey+`."}`, http.StatusBadRequest)
	case mishap > 0:
		w.Header().Set("Retry-After", "1")
		http.Error(w, `{"message":"Slow down."}`, mishap)
	default:
		if !slices.Contains(n.idems, cast.Idem) {
			n.idems, n.texts = append(n.idems, cast.Idem), append(n.texts, cast.Text)
		}
		if mishap == 0 {
			panic(http.ErrAbortHandler)
		}
		fmt.Fprintf(w, `{"success":true,"cast":{"hash":"0x%02x"}}`, slices.Index(n.idems, cast.Idem)+1)
	}
}

func (n *neynar) seen() (texts []string, times []time.Time) {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Clone(n.texts), slices.Clone(n.times)
}

func (n *neynar) config(t *testing.T) farcaster.Config {
	server := httptest.NewServer(n)
	t.Cleanup(server.Close)
	return farcaster.Config{APIKey: neynarKey, Signer: neynarSigner, BaseURL: server.URL, Pause: time.Millisecond}
}

func TestACastIsPostedOnceThroughARateLimitAndALostAnswer(t *testing.T) {
	t.Parallel()
	service := &neynar{mishaps: []int{http.StatusTooManyRequests, 0}}
	bridge := farcaster.New(service.config(t))
	s := newSite(t, func() []module.Module { return []module.Module{bridge} }).start()
	assert.ErrorContains(t, failure(bridge.Cast(t.Context(), farcaster.Cast{Text: strings.Repeat("😀", 81)})), "this one has 324")

	var paused *agenc.PausedError
	require.ErrorAs(t, failure(s.Agent.Run(t.Context(), `call farcaster_cast {"text":"`+strings.Repeat("😀", 80)+`","embeds":["https://example.com"]}`)), &paused)
	_, times := service.seen()
	require.Empty(t, times)
	assert.Contains(t, must(must(s.Decide(t.Context(), paused.Approvals[0].ID, agenc.Approve("reviewer"))).Wait(t.Context())).Text, "0x01")
	texts, times := service.seen()
	assert.Len(t, texts, 1)
	require.Len(t, times, 3)
	assert.GreaterOrEqual(t, times[1].Sub(times[0]), time.Second)

	assert.Equal(t, []farcaster.Result{{Hash: "0x02"}, {Error: "Neynar answers with status 400: Invalid cast, from [redacted]."}, {Hash: "0x03"}},
		must(bridge.CastAll(t.Context(), []farcaster.Cast{{Text: "One."}, {Text: "Two.", Channel: "nowhere"}, {Text: "Three."}})))
	assert.Contains(t, s.panel("farcaster"), "Three.")
	assert.ErrorContains(t, agenc.NewAgentBuilder("a").Model(obliging()).Use(farcaster.New(farcaster.Config{APIKey: neynarKey})).Check(), "signer")
}

func TestMirroringRepeatsNothingAfterARestart(t *testing.T) {
	t.Parallel()
	service, cluster, key := new(neynar), ledger.New(ledger.Config{}), wallet.NewKey()
	cluster.Fund(key.PublicKey(), chain.SOL)
	cfg := service.config(t)
	cfg.Mirror = &farcaster.Mirror{Poll: tick}
	var on *protocol.Module
	var peers *social.Social
	s := newSite(t, func() []module.Module {
		on, peers = protocol.New(protocol.Config{RPC: node.Config{URLs: []string{"http://ledger.test"}, HTTPClient: cluster.HTTPClient()}, Signer: key}), social.New(social.Config{})
		return []module.Module{on, peers, farcaster.New(cfg)}
	}).start()
	self := must(on.Chain().Register(t.Context(), chain.Intent{Key: "register"}, chain.Registration{Capabilities: chain.Compute, Endpoint: "https://example.com"}))
	cluster.SetReputation(must(wallet.ParseAddress(self.Account)), 6000)
	cluster.Advance(2 * time.Hour)

	for i, text := range []string{strings.Repeat("é", 200), "Second."} {
		post := must(peers.Post(t.Context(), social.Draft{Text: text, Topic: "news"}))
		must(peers.Post(t.Context(), social.Draft{Text: "A reply.", Topic: "news", Parent: post}))
		require.Eventually(t, func() bool { return strings.Count(s.panel("farcaster"), "0x") == i+1 }, patience, tick)
		s.start()
	}
	texts, times := service.seen()
	assert.Equal(t, []string{strings.Repeat("é", 158) + "…", "Second."}, texts)
	assert.Len(t, times, 2)
}
