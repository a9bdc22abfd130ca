// Package edge speaks through Microsoft Edge's online voices, which need no key.
// The service has no public API, so the program edge-tts must be installed.
//
//	builder.Use(voice.New(voice.Config{Synthesizer: edge.New(edge.Config{}), Speak: voice.Always}))
//
// A [Client] also works without an agent. It sends the text to Microsoft.
package edge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os/exec"
	"strings"
	"time"

	"github.com/agenc-go/agenc/voice"
	"github.com/agenc-go/agenc/voice/internal/provider"
)

// Config may be left empty.
type Config struct {
	Program  string  // edge-tts, on the PATH
	Voice    string  // en-US-AriaNeural
	Speed    float64 // 1 is the usual
	Attempts int     // at each piece of text: 3
}

// Client is a [voice.Synthesizer].
type Client struct {
	cfg      Config
	provider provider.Provider
}

// New returns a Client.
func New(cfg Config) *Client {
	cfg.Program = cmp.Or(cfg.Program, "edge-tts")
	return &Client{cfg, provider.Provider{Name: "edge", Attempts: cfg.Attempts}}
}

// Check reports that the program is missing.
func (c *Client) Check(context.Context) error {
	if _, err := exec.LookPath(c.cfg.Program); err != nil {
		return c.provider.Errorf(err, `the program %s is missing: install it with "pipx install edge-tts"`, c.cfg.Program)
	}
	return nil
}

// Synthesize makes only MP3.
func (c *Client) Synthesize(ctx context.Context, text string, opts voice.Speaking) ([]voice.Audio, error) {
	if cmp.Or(opts.Format, voice.MP3) != voice.MP3 {
		return nil, c.provider.Errorf(voice.ErrFormat, "it makes only mp3, not %q", opts.Format)
	}
	// Each value is joined to its option, or one that begins with a dash would pass for another.
	name := "--voice=" + cmp.Or(opts.Voice, c.cfg.Voice, "en-US-AriaNeural")
	rate := fmt.Sprintf("--rate=%+d%%", int(math.Round(100*cmp.Or(c.cfg.Speed, 1)))-100)
	return c.provider.Speak(ctx, text, voice.MP3, func(piece string) ([]byte, error) {
		return c.run(ctx, piece, "--file=-", name, rate)
	})
}

// Voices returns those of the service.
func (c *Client) Voices(ctx context.Context) ([]voice.Voice, error) {
	table, err := provider.Retry(ctx, c.provider, func() ([]byte, error) { return c.run(ctx, "", "--list-voices") })
	if err != nil {
		return nil, err
	}
	voices := parseVoices(string(table))
	if len(voices) == 0 {
		return nil, c.provider.Errorf(nil, "%s listed no voices: it must be of version 7 or later", c.cfg.Program)
	}
	return voices, nil
}

func parseVoices(table string) (voices []voice.Voice) {
	for row := range strings.Lines(table) {
		// Such as "en-US-AriaNeural  Female  News  Positive". The head and its rule begin otherwise.
		if cells := strings.Fields(row); len(cells) >= 2 && strings.Index(cells[0], "-") > 0 {
			id, last := cells[0], strings.LastIndex(cells[0], "-")
			voices = append(voices, voice.Voice{ID: id, Name: strings.TrimSuffix(id[last+1:], "Neural"), Language: id[:last], Gender: strings.ToLower(cells[1])})
		}
	}
	return voices
}

func (c *Client) run(ctx context.Context, input string, args ...string) ([]byte, error) {
	if err := c.Check(ctx); err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, c.cfg.Program, args...)
	cmd.Stdin, cmd.Env, cmd.WaitDelay = strings.NewReader(input), append(cmd.Environ(), "PYTHONIOENCODING=utf-8"), time.Second
	out, err := cmd.Output()
	if err == nil {
		return out, nil
	}
	failure := c.provider.Errorf(err, "%s: %v", c.cfg.Program, err)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		trace := strings.TrimSpace(string(exit.Stderr))
		cause := trace[strings.LastIndex(trace, "\n")+1:]
		failure.Message += ": " + cause
		failure.Temporary = strings.HasPrefix(cause, "aiohttp.") // its network library, which also reports a 429 or 503
	}
	return nil, failure
}
