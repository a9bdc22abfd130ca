package farcaster

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/agenc-go/agenc/bridges/internal/web"
	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/store/stored"
	"github.com/agenc-go/agenc/core/tool"
)

const (
	longestText, mostEmbeds, mostInBatch = 320, 2, 25
	retries                              = 4
	longestWait                          = time.Minute
)

// Cast is one to be posted.
type Cast struct {
	Text    string   `json:"text" jsonschema:"1 to 320 bytes of UTF-8"`
	Channel string   `json:"channel,omitempty" jsonschema:"a channel's id"`
	Parent  string   `json:"parent,omitempty" jsonschema:"the hash of the cast that it answers, or a channel's URL"`
	Embeds  []string `json:"embeds,omitempty" jsonschema:"up to 2 URLs"`
	// Key makes it safe to post again. In a tool call, the call's key does.
	Key string `json:"-"`
}

func (c Cast) check() error {
	switch {
	case strings.TrimSpace(c.Text) == "" || len(c.Text) > longestText || !utf8.ValidString(c.Text):
		return run.Invalidf("a cast is 1 to %d bytes of UTF-8, and this one has %d", longestText, len(c.Text))
	case len(c.Embeds) > mostEmbeds:
		return run.Invalidf("a cast has at most %d embeds", mostEmbeds)
	}
	for _, embed := range c.Embeds {
		if _, err := web.Parse(embed); err != nil {
			return run.Invalidf("an embed: %w", err)
		}
	}
	return nil
}

// Error is Neynar's refusal.
type Error struct {
	Status  int
	Message string
}

func (e *Error) Error() string {
	return fmt.Sprintf("Neynar answers with status %d: %s", e.Status, e.Message)
}

// record is what has become of a key.
type record struct {
	Hash    string    `json:"hash,omitempty"`
	Refusal string    `json:"refusal,omitempty"` // of a mirrored post, which is not tried again
	Text    string    `json:"text"`
	Time    time.Time `json:"time"`
}

// Cast returns the hash of the cast.
func (b *Bridge) Cast(ctx context.Context, c Cast) (string, error) {
	s, err := b.live.Get(name)
	if err != nil {
		return "", err
	}
	if call := tool.CallFrom(ctx); c.Key == "" {
		c.Key = fmt.Sprintf("%s/%s/%q", call.Tenant, cmp.Or(call.Key, rand.Text()), c)
	}
	return s.cast(ctx, c)
}

// Result is that of one cast of a batch.
type Result struct {
	Hash  string `json:"hash,omitempty"`
	Error string `json:"error,omitempty"`
}

// CastAll posts in order, a pause apart, and carries on past a failure.
func (b *Bridge) CastAll(ctx context.Context, casts []Cast) ([]Result, error) {
	if len(casts) > mostInBatch {
		return nil, run.Invalidf("a batch has at most %d casts", mostInBatch)
	}
	results := make([]Result, len(casts))
	for i, c := range casts {
		var err error
		if i > 0 {
			err = wait(ctx, b.cfg.Pause)
		}
		if err == nil {
			results[i].Hash, err = b.Cast(ctx, c)
		}
		if err != nil {
			results[i].Error = err.Error()
		}
	}
	return results, nil
}

func wait(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}

func (s *service) recordKey(key string) string {
	return s.space.Key("casts", chain.HashOf([]byte(key)).String())
}

func (s *service) cast(ctx context.Context, c Cast) (string, error) {
	if err := c.check(); err != nil {
		return "", err
	}
	done, err := stored.Get[record](ctx, s.store, s.recordKey(c.Key))
	if err != nil || done.Value.Hash != "" {
		return done.Value.Hash, err
	}
	hash, err := s.send(ctx, c)
	if err != nil {
		return "", err
	}
	return hash, s.remember(ctx, c, record{Hash: hash})
}

func (s *service) remember(ctx context.Context, c Cast, r record) error {
	r.Text, r.Time = c.Text, time.Now().UTC()
	var batch store.Batch
	data, err := stored.Encode(r)
	batch.Append(s.space.Key("latest"), store.AnyVersion, data)
	if err := errors.Join(err, stored.Unread(s.recordKey(c.Key), r).Put(&batch)); err != nil {
		return err
	}
	return s.store.Commit(context.WithoutCancel(ctx), &batch)
}

type embed struct {
	URL string `json:"url"`
}

// send tries again under the one idem key, with which Neynar drops repeats.
func (s *service) send(ctx context.Context, c Cast) (string, error) {
	request := struct {
		Signer  string  `json:"signer_uuid"`
		Text    string  `json:"text"`
		Channel string  `json:"channel_id,omitempty"`
		Parent  string  `json:"parent,omitempty"`
		Embeds  []embed `json:"embeds,omitempty"`
		Idem    string  `json:"idem"`
	}{Signer: string(s.cfg.Signer), Text: c.Text, Channel: c.Channel, Parent: c.Parent, Idem: chain.HashOf([]byte(c.Key)).String()[:16]}
	for _, link := range c.Embeds {
		request.Embeds = append(request.Embeds, embed{strings.TrimSpace(link)})
	}
	body, _ := json.Marshal(request) // strings always encode
	for attempt := 0; ; attempt++ {
		response, err := web.Do(ctx, s.client, http.MethodPost, strings.TrimRight(s.cfg.BaseURL, "/")+"/v2/farcaster/cast", nil, body)
		again := err != nil && !errors.Is(err, tool.ErrPermanent) || response.Status == http.StatusTooManyRequests || response.Status >= http.StatusInternalServerError
		var hash string
		if err == nil {
			hash, err = s.read(response)
		}
		pause := max(s.cfg.Pause<<attempt, retryAfter(response.Header))
		if !again || attempt == retries || pause > longestWait || wait(ctx, pause) != nil {
			return hash, err
		}
	}
}

func (s *service) read(response web.Response) (string, error) {
	var answer struct {
		Message string
		Cast    struct{ Hash string }
	}
	_ = json.Unmarshal(response.Body, &answer) // a proxy's error page is shown as it is
	if response.Status/100 == 2 && answer.Cast.Hash != "" {
		return answer.Cast.Hash, nil
	}
	return "", &Error{response.Status, fmt.Sprintf("%.300s", s.host.Secrets().Redact(cmp.Or(answer.Message, string(response.Body))))}
}

func retryAfter(h http.Header) time.Duration {
	if seconds, err := strconv.ParseUint(h.Get("Retry-After"), 10, 31); err == nil {
		return time.Duration(seconds) * time.Second
	}
	at, _ := http.ParseTime(h.Get("Retry-After")) // without one, it is long past
	return max(0, time.Until(at))
}
