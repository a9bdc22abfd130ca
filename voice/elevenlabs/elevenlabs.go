// Package elevenlabs speaks through ElevenLabs.
//
//	speech := elevenlabs.New(elevenlabs.Config{APIKey: key, Voice: "George"})
//	builder.Use(voice.New(voice.Config{Synthesizer: speech, Speak: voice.Always}))
//
// A [Client] also works without an agent.
package elevenlabs

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync"

	"github.com/agenc-go/agenc/core/secret"
	"github.com/agenc-go/agenc/voice"
	"github.com/agenc-go/agenc/voice/internal/provider"
)

// Config needs an APIKey.
type Config struct {
	APIKey  secret.Value
	BaseURL string // without a /v1

	Model    string // eleven_multilingual_v2
	Voice    string // a name or an id; by default the first of the account's
	Settings Settings

	Attempts   int // at each request: 3
	HTTPClient *http.Client
}

// Settings override those stored with a voice.
type Settings struct {
	Stability       *float64 `json:"stability,omitempty"`        // from 0 to 1
	SimilarityBoost *float64 `json:"similarity_boost,omitempty"` // from 0 to 1
	Style           *float64 `json:"style,omitempty"`            // from 0 to 1
	SpeakerBoost    *bool    `json:"use_speaker_boost,omitempty"`
	Speed           float64  `json:"speed,omitempty"` // 1 is the usual
}

// Client is a [voice.Synthesizer].
type Client struct {
	cfg     Config
	service *provider.Service
	ids     sync.Map // of the names that have been found
}

// New returns a Client. It does not dial.
func New(cfg Config) *Client {
	p := provider.Provider{Name: "elevenlabs", Attempts: cfg.Attempts}
	return &Client{cfg: cfg, service: provider.NewService(p, cfg.APIKey, cfg.BaseURL, "https://api.elevenlabs.io", cfg.HTTPClient)}
}

// Secrets implements [secret.Holder].
func (c *Client) Secrets() []secret.Value { return []secret.Value{c.service.Key} }

// Check reports a setting that cannot work. It makes no request.
func (c *Client) Check(context.Context) error { return c.service.Check() }

var outputFormats = map[voice.Format]string{voice.MP3: "mp3_44100_128", voice.Opus: "opus_48000_64", voice.WAV: "wav_24000", voice.PCM: "pcm_24000"}

// Synthesize makes MP3, Opus, WAV and PCM.
func (c *Client) Synthesize(ctx context.Context, text string, opts voice.Speaking) ([]voice.Audio, error) {
	format := cmp.Or(opts.Format, voice.MP3)
	if outputFormats[format] == "" {
		return nil, c.service.Errorf(voice.ErrFormat, "it makes mp3, opus, wav or pcm, not %q", format)
	}
	id, err := c.voiceID(ctx, strings.TrimSpace(cmp.Or(opts.Voice, c.cfg.Voice)))
	if err != nil {
		return nil, err
	}
	return c.service.Speak(ctx, text, format, func(piece string) ([]byte, error) {
		body, err := json.Marshal(struct {
			Text     string   `json:"text"`
			Model    string   `json:"model_id"`
			Settings Settings `json:"voice_settings,omitzero"`
		}{piece, cmp.Or(c.cfg.Model, "eleven_multilingual_v2"), c.cfg.Settings})
		if err != nil {
			return nil, c.service.Errorf(err, "the voice's settings: %v", err)
		}
		return c.fetch(ctx, http.MethodPost, "/v1/text-to-speech/"+url.PathEscape(id)+"?output_format="+outputFormats[format], body)
	})
}

// Voices returns those of the account.
func (c *Client) Voices(ctx context.Context) ([]voice.Voice, error) {
	return provider.Retry(ctx, c.service.Provider, func() (voices []voice.Voice, _ error) {
		body, err := c.fetch(ctx, http.MethodGet, "/v1/voices", nil)
		if err != nil {
			return nil, err
		}
		var list struct {
			Voices []struct {
				ID     string `json:"voice_id"`
				Name   string
				Labels struct{ Language, Gender string }
			}
		}
		if err := json.Unmarshal(body, &list); err != nil {
			return nil, err
		}
		for _, v := range list.Voices {
			voices = append(voices, voice.Voice{ID: v.ID, Name: v.Name, Language: v.Labels.Language, Gender: strings.ToLower(v.Labels.Gender)})
		}
		return voices, nil
	})
}

// anID needs no lookup, which a key may have no permission for.
var anID = regexp.MustCompile(`^[A-Za-z0-9]{20}$`)

func (c *Client) voiceID(ctx context.Context, name string) (string, error) {
	if anID.MatchString(name) {
		return name, nil
	}
	if id, ok := c.ids.Load(name); ok {
		return id.(string), nil
	}
	voices, err := c.Voices(ctx)
	if err != nil {
		return "", err
	}
	var names []string
	for _, v := range voices {
		short, _, _ := strings.Cut(v.Name, " - ") // as in "George - Warm storyteller"
		if name == "" || name == v.ID || strings.EqualFold(name, v.Name) || strings.EqualFold(name, short) {
			c.ids.Store(name, v.ID)
			return v.ID, nil
		}
		names = append(names, short)
	}
	return "", c.service.Errorf(nil, "the account has no voice named %q, but these: %.500s", name, strings.Join(names, ", "))
}

func (c *Client) fetch(ctx context.Context, method, path string, body []byte) ([]byte, error) {
	req, err := http.NewRequestWithContext(ctx, method, c.service.BaseURL+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("xi-api-key", string(c.service.Key))
	if body != nil {
		req.Header.Set("Content-Type", "application/json")
	}
	return c.service.Fetch(req)
}
