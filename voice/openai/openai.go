// Package openai transcribes and speaks through OpenAI, or any server with its audio API.
//
//	speech := openai.New(openai.Config{APIKey: key})
//	builder.Use(voice.New(voice.Config{Transcriber: speech, Synthesizer: speech, Speak: voice.InKind}))
//
// A [Client] also works without an agent.
package openai

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"math"
	"net/http"
	"strings"
	"time"

	"github.com/gabriel-vasile/mimetype"
	api "github.com/sashabaranov/go-openai"

	"github.com/agenc-go/agenc/core/secret"
	"github.com/agenc-go/agenc/voice"
	"github.com/agenc-go/agenc/voice/internal/provider"
)

// Config needs an APIKey for OpenAI, or the BaseURL of another server.
type Config struct {
	APIKey  secret.Value
	BaseURL string // with its /v1

	TranscriptionModel string  // whisper-1
	SpeechModel        string  // tts-1
	Voice              string  // alloy
	Speed              float64 // from 0.25 to 4

	Attempts   int // at each request: 3
	HTTPClient *http.Client
}

// Client is a [voice.Transcriber] and a [voice.Synthesizer].
type Client struct {
	cfg     Config
	service *provider.Service
	api     *api.Client
}

// New returns a Client. It does not dial.
func New(cfg Config) *Client {
	service := provider.NewService(provider.Provider{Name: "openai", Attempts: cfg.Attempts}, cfg.APIKey, cfg.BaseURL, "https://api.openai.com/v1", cfg.HTTPClient)
	settings := api.DefaultConfig(string(service.Key))
	settings.BaseURL, settings.HTTPClient = service.BaseURL, service
	return &Client{cfg, service, api.NewClientWithConfig(settings)}
}

// Secrets implements [secret.Holder].
func (c *Client) Secrets() []secret.Value { return []secret.Value{c.service.Key} }

// Check reports a setting that cannot work. It makes no request.
func (c *Client) Check(context.Context) error {
	if speed := c.cfg.Speed; speed != 0 && (speed < 0.25 || speed > 4) {
		return c.service.Errorf(nil, "the speed is %v, and must be from 0.25 to 4", speed)
	}
	return c.service.Check()
}

// extensions are by what the bytes say. An MP4 or WebM with only sound in it looks like a video.
var extensions = map[string]string{
	"audio/ogg": ".ogg", "audio/mpeg": ".mp3", "audio/wav": ".wav", "audio/flac": ".flac", "video/webm": ".webm",
	"audio/x-m4a": ".m4a", "audio/mp4": ".m4a", "video/mp4": ".m4a",
}

// Transcribe takes Ogg, MP3, M4A, WAV, WebM and FLAC. It goes by the bytes, so audio needs no MediaType.
func (c *Client) Transcribe(ctx context.Context, audio voice.Audio, opts voice.Listening) (voice.Transcript, error) {
	found := mimetype.Detect(audio.Data).String()
	if extensions[found] == "" {
		return voice.Transcript{}, c.service.Errorf(voice.ErrFormat, "it takes Ogg, MP3, M4A, WAV, WebM or FLAC, and these %d bytes are %s", len(audio.Data), found)
	}
	req := api.AudioRequest{
		Model: cmp.Or(c.cfg.TranscriptionModel, api.Whisper1), FilePath: "audio" + extensions[found], Language: opts.Language, Prompt: opts.Prompt,
	}
	if opts.Timestamps {
		req.Format = api.AudioResponseFormatVerboseJSON
	}
	res, err := provider.Retry(ctx, c.service.Provider, func() (api.AudioResponse, error) {
		req.Reader = bytes.NewReader(audio.Data)
		return c.api.CreateTranscription(ctx, req)
	})
	if err != nil {
		return voice.Transcript{}, err
	}
	heard := voice.Transcript{Text: strings.TrimSpace(res.Text), Language: res.Language, Duration: seconds(res.Duration)}
	for _, s := range res.Segments {
		heard.Segments = append(heard.Segments, voice.Segment{Start: seconds(s.Start), End: seconds(s.End), Text: strings.TrimSpace(s.Text)})
	}
	return heard, nil
}

func seconds(s float64) time.Duration { return time.Duration(math.Round(s*1000)) * time.Millisecond }

// Synthesize makes every [voice.Format].
func (c *Client) Synthesize(ctx context.Context, text string, opts voice.Speaking) ([]voice.Audio, error) {
	format := cmp.Or(opts.Format, voice.MP3)
	if format.MediaType() == "" {
		return nil, c.service.Errorf(voice.ErrFormat, "it makes mp3, opus, aac, flac, wav or pcm, not %q", format)
	}
	if err := c.Check(ctx); err != nil {
		return nil, err
	}
	return c.service.Speak(ctx, text, format, func(piece string) ([]byte, error) {
		res, err := c.api.CreateSpeech(ctx, api.CreateSpeechRequest{
			Model: cmp.Or(api.SpeechModel(c.cfg.SpeechModel), api.TTSModel1), Voice: api.SpeechVoice(cmp.Or(opts.Voice, c.cfg.Voice, "alloy")),
			Input: piece, ResponseFormat: api.SpeechResponseFormat(format), Speed: c.cfg.Speed,
		})
		if err != nil {
			return nil, err
		}
		defer res.Close()
		return io.ReadAll(res)
	})
}

// Voices returns those that OpenAI documents for the model, since the API has no way
// to ask. They speak any language, and have no stated gender. Another server may take other names.
func (c *Client) Voices(context.Context) (voices []voice.Voice, _ error) {
	names := "Alloy Ash Coral Echo Fable Nova Onyx Sage Shimmer"
	if strings.HasPrefix(c.cfg.SpeechModel, "gpt-") {
		names += " Ballad Cedar Marin Verse"
	}
	for name := range strings.FieldsSeq(names) {
		voices = append(voices, voice.Voice{ID: strings.ToLower(name), Name: name})
	}
	return voices, nil
}
