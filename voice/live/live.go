// Package live holds spoken conversations between the gateway's clients and
// xAI's realtime voice model, which can put the agent to work. What is said
// joins the session's history, and the audio is not kept.
//
//	builder.Use(gw, live.New(live.Config{APIKey: key}))
//
// docs/voice-live.md lists the frames.
package live

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"os"
	"sync/atomic"
	"time"

	"github.com/agenc-go/agenc/core/gateway"
	"github.com/agenc-go/agenc/core/module"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/core/secret"
	"github.com/agenc-go/agenc/core/tool"
)

const (
	name       = "liveVoice"
	defaultURL = "wss://api.x.ai/v1/realtime"

	// Audio is 16-bit little-endian mono PCM, both ways.
	sampleRate     = 24_000
	bytesPerSecond = 2 * sampleRate
)

// Config describes the calls. A zero field takes its default.
type Config struct {
	// APIKey is XAI_API_KEY by default, unless the URL is another than xAI's.
	APIKey secret.Value `json:"apiKey"`
	// URL is the realtime server's: wss://api.x.ai/v1/realtime.
	URL string `json:"url"`
	// Model is grok-voice-latest.
	Model string `json:"model"`
	// Voice is ara. A client may choose another for its call.
	Voice string `json:"voice"`
	// Instructions follow the voice model's own, which say when to hand a task to the agent.
	Instructions string `json:"instructions"`
	// Detection tells when a turn ends, in calls that are not push-to-talk.
	Detection Detection `json:"detection"`

	// Calls bounds those in this process: 10.
	Calls int `json:"calls" validate:"gte=0"`
	// MaxDuration ends a call: 1 hour.
	MaxDuration time.Duration `json:"maxDuration" validate:"gte=0"`
	// QueuedAudio bounds what waits to be sent, each way: 30 s.
	QueuedAudio time.Duration `json:"queuedAudio" validate:"omitempty,gte=1s,lte=1h"`
	// History is how many of the session's messages the voice model is given: 20.
	History int `json:"history" validate:"gte=0"`
	// ToolRounds bounds the replies of the agent's model in a task: 15.
	ToolRounds int `json:"toolRounds" validate:"gte=0"`
	// Retries is how often a link is tried again: 5.
	Retries int `json:"retries" validate:"gte=0"`
	// RetryWait comes before the first retry, and doubles up to 16 times as much: 1 s.
	RetryWait time.Duration `json:"retryWait" validate:"gte=0"`
}

// Detection is how the server tells speech from silence.
type Detection struct {
	// Threshold is how loud speech is: 0.5.
	Threshold float64 `json:"threshold" validate:"omitempty,gte=0.1,lte=0.9"`
	// Silence ends a turn: 800 ms.
	Silence time.Duration `json:"silence" validate:"gte=0,lte=10s"`
	// LeadIn is kept from before the speech began: 300 ms.
	LeadIn time.Duration `json:"leadIn" validate:"gte=0,lte=10s"`
}

func (c Config) withDefaults() Config {
	if c.URL = cmp.Or(c.URL, defaultURL); c.URL == defaultURL {
		c.APIKey = cmp.Or(c.APIKey, secret.Value(os.Getenv("XAI_API_KEY")))
	}
	c.Model, c.Voice = cmp.Or(c.Model, "grok-voice-latest"), cmp.Or(c.Voice, "ara")
	d := c.Detection
	c.Detection = Detection{cmp.Or(d.Threshold, 0.5), cmp.Or(d.Silence, 800*time.Millisecond), cmp.Or(d.LeadIn, 300*time.Millisecond)}
	c.Calls, c.MaxDuration, c.QueuedAudio = cmp.Or(c.Calls, 10), cmp.Or(c.MaxDuration, time.Hour), cmp.Or(c.QueuedAudio, 30*time.Second)
	c.History, c.ToolRounds = cmp.Or(c.History, 20), cmp.Or(c.ToolRounds, 15)
	c.Retries, c.RetryWait = cmp.Or(c.Retries, 5), cmp.Or(c.RetryWait, time.Second)
	return c
}

// Validate checks the URL.
func (c Config) Validate() error {
	u, err := url.Parse(cmp.Or(c.URL, defaultURL))
	if err != nil || u.Host == "" || u.Scheme != "ws" && u.Scheme != "wss" {
		return errors.New("the url must begin with wss:// or ws://, as in " + defaultURL)
	}
	return nil
}

// wait returns the pause before a retry, counted from 1.
func (c Config) wait(retry int) time.Duration { return c.RetryWait << min(retry-1, 4) }

func (c Config) queuedBytes() int { return int(c.QueuedAudio.Seconds() * bytesPerSecond) }

// New returns the module. It adds its frames to the gateway's WebSocket, and so needs a gateway.
func New(cfg Config) module.Module { return &exchange{cfg: cfg.withDefaults()} }

// exchange puts the calls through.
type exchange struct {
	cfg    Config
	host   module.Host
	engine run.Engine
	tools  tool.Registry

	seats chan struct{}          // one for each call
	fault atomic.Pointer[string] // why the server was last given up on, until it is reached again
}

func (x *exchange) Manifest() module.Manifest {
	return module.Manifest{Name: name, Requires: []module.Key{run.Token, tool.RegistryToken}, Config: x.cfg}
}

func (x *exchange) Register(_ context.Context, host module.Host) error {
	if x.cfg.APIKey == "" && x.cfg.URL == defaultURL {
		return errors.New("there is no key: set XAI_API_KEY, or give an apiKey")
	}
	if err := errors.Join(run.Token.Into(host, &x.engine), tool.RegistryToken.Into(host, &x.tools)); err != nil {
		return err
	}
	x.host, x.seats = host, make(chan struct{}, x.cfg.Calls)
	host.Secrets().Add(x.cfg.APIKey)
	return gateway.Frames.Add(host,
		on(x, "voice.start", (*client).start),
		on(x, "voice.audio", (*client).audio),
		on(x, "voice.commit", (*client).commit),
		on(x, "voice.stop", (*client).stop),
	)
}

// Check makes no request, for a connection is paid for.
func (x *exchange) Check(context.Context) (warnings []string, _ error) {
	if fault := x.fault.Load(); fault != nil {
		warnings = append(warnings, "the last call failed: "+*fault)
	}
	return warnings, nil
}
