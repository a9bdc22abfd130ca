package voice

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/agenc-go/agenc/core/channel"
	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/core/module"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/core/secret"
	"github.com/agenc-go/agenc/core/store"
)

const (
	name = "voice"
	// early is before the guardrails, which must see what was said.
	early = 10
)

// Config says what an agent hears, sees and speaks with. With the zero Config it
// only leaves a note for each audio attachment.
type Config struct {
	Transcriber Transcriber `json:"-" validate:"-"`
	Listening   Listening   `json:"-"`
	// Vision names one of the agent's further models, whose description then takes
	// each image's place. Without it images go to the agent's own model.
	Vision string `json:"vision"`
	// MaxBytes bounds an attachment: 25 MiB.
	MaxBytes int `json:"maxBytes" validate:"gte=0"`

	Synthesizer Synthesizer `json:"-" validate:"-"`
	// Speak says which replies carry speech: none by default.
	Speak When `json:"speak" validate:"omitempty,oneof=never always inKind"`
	// Format is that of spoken replies. By default it is Opus if the channel and the Synthesizer can, or else MP3.
	Format Format `json:"format" validate:"omitempty,oneof=mp3 opus aac flac wav"`
	// MaxChars bounds what is spoken of a reply, which ends with a whole sentence: 4,000.
	MaxChars int `json:"maxChars" validate:"gte=0"`

	// Timeout bounds the work on each attachment, and on each spoken reply: 30 s.
	Timeout time.Duration `json:"timeout" validate:"gte=0"`
}

// When says which replies are spoken.
type When string

// The choices.
const (
	Never  When = "never"
	Always When = "always"
	InKind When = "inKind" // those that answer a voice note
)

func (c Config) speaks() bool { return c.Speak == Always || c.Speak == InKind }

// Validate checks what spans fields.
func (c Config) Validate() error {
	if c.speaks() && c.Synthesizer == nil {
		return errors.New("replies cannot be spoken without a Synthesizer")
	}
	return nil
}

// Module reads the attachments of an agent's messages, and speaks its replies.
type Module struct {
	cfg Config

	host   module.Host
	store  store.Store
	vision model.Model
	recent recent

	mu      sync.Mutex
	failing [jobs]string // how each last failed, until it succeeds
}

// job is work that a provider may fail at.
type job int

const (
	transcribing job = iota
	describing
	speaking
	jobs
)

func (j job) String() string {
	return [jobs]string{"transcription", "description of an image", "spoken reply"}[j]
}

// New returns the module.
func New(cfg Config) *Module {
	cfg.MaxBytes, cfg.MaxChars, cfg.Timeout = cmp.Or(cfg.MaxBytes, 25<<20), cmp.Or(cfg.MaxChars, 4000), cmp.Or(cfg.Timeout, 30*time.Second)
	return &Module{cfg: cfg}
}

// Manifest implements [module.Module].
func (m *Module) Manifest() module.Manifest {
	requires := []module.Key{store.Token}
	if m.cfg.Vision != "" {
		requires = append(requires, model.TokenFor(m.cfg.Vision))
	}
	return module.Manifest{Name: name, Requires: requires, Config: m.cfg}
}

// Register implements [module.Module].
func (m *Module) Register(_ context.Context, host module.Host) error {
	m.host = host
	err := store.Token.Into(host, &m.store)
	if m.cfg.Vision != "" {
		err = errors.Join(err, model.TokenFor(m.cfg.Vision).Into(host, &m.vision))
	}
	for _, holder := range providersThatAre[secret.Holder](m.cfg) {
		host.Secrets().Add(holder.Secrets()...)
	}
	if m.cfg.speaks() {
		err = errors.Join(err, host.On(channel.Sending.Rewrite(name, m.speak)))
	}
	return errors.Join(err, host.On(run.Inbound.Rewrite(name, m.readAttachments).At(early)))
}

// Check warns of providers that cannot work as they are set up, and of work that
// failed when it was last tried. It makes no request, and needs no agent.
func (m *Module) Check(ctx context.Context) (warnings []string, _ error) {
	for _, checker := range providersThatAre[model.Checker](m.cfg) {
		if err := checker.Check(ctx); err != nil {
			warnings = append(warnings, err.Error())
		}
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	for j := range jobs {
		if m.failing[j] != "" {
			warnings = append(warnings, "the last "+j.String()+" failed: "+m.failing[j])
		}
	}
	return slices.Compact(warnings), nil
}

func providersThatAre[T any](c Config) (found []T) {
	for _, provider := range []any{c.Transcriber, c.Synthesizer} {
		if able, ok := provider.(T); ok {
			found = append(found, able)
		}
	}
	return found
}

// record tells the operator how a job went. The cause of a failure is not for the model or the chat.
func (m *Module) record(ctx context.Context, j job, err error) {
	if errors.Is(err, context.Canceled) {
		return
	}
	var cause string
	if err != nil {
		cause = m.host.Secrets().Redact(err.Error())
		m.host.Logger().WarnContext(ctx, "a "+j.String()+" failed", "error", err)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.failing[j] = cause
}
