// Package signal puts an agent on Signal, through the program signal-cli.
//
//	bot := signal.New(signal.Config{PhoneNumber: "+12025550100", AllowedNumbers: []string{"+12025550143"}})
//	builder.Use(chat.New(chat.Config{}), bot)
//
// Register or link the account with signal-cli first.
// Only those who are listed are heard, unless [channels.Options] open it.
package signal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"sync"
	"time"

	"github.com/agenc-go/agenc/channels"
	"github.com/agenc-go/agenc/channels/internal/adapter"
	"github.com/agenc-go/agenc/channels/internal/markup"
)

// Name is the channel's, in routing rules and addresses. An address is a phone number, a UUID or "group:ID".
const Name = "signal"

// Config describes an account that signal-cli has registered or linked.
type Config struct {
	channels.Options
	PhoneNumber string `json:"phoneNumber" validate:"required" hint:"the agent's own, as signal-cli has registered it"`
	// SignalCLIBin is the program: signal-cli.
	SignalCLIBin string `json:"signalCliBin"`
	// DataDir is where signal-cli keeps its accounts, unless that is its usual place.
	DataDir string `json:"dataDir"`
	// TrustMode is which new safety numbers are trusted: on-first-use.
	TrustMode string `json:"trustMode" validate:"omitempty,oneof=on-first-use always never"`
	// AllowedNumbers holds phone numbers, and the UUIDs of people who hide theirs.
	AllowedNumbers []string `json:"allowedNumbers"`
	// AllowedGroups holds ids. Everybody in a listed group may talk to the agent there.
	AllowedGroups []string `json:"allowedGroups"`
}

var isUUID = regexp.MustCompile(`^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$`).MatchString

// Validate checks what tags cannot.
func (c Config) Validate() error {
	var problems []error
	if _, ok := adapter.Number(c.PhoneNumber); !ok && c.PhoneNumber != "" {
		problems = append(problems, errors.New("phoneNumber needs its country's code, as in +12025550143"))
	}
	for _, written := range c.AllowedNumbers {
		if who, ok := adapter.Number(written); !ok && !isUUID(who) {
			problems = append(problems, fmt.Errorf("%q is neither a number with its country's code, such as +12025550143, nor a UUID in lower case", written))
		}
	}
	return errors.Join(problems...)
}

// New returns the channel's module.
func New(cfg Config) channels.Module {
	p := &platform{program: cmp.Or(cfg.SignalCLIBin, "signal-cli"), changed: make(chan struct{})}
	p.number, _ = adapter.Number(cfg.PhoneNumber)
	if cfg.DataDir != "" {
		p.args = []string{"--config", cfg.DataDir}
	}
	// In manual mode it takes no message from Signal until it is asked to, so that Identify loses none.
	p.args = append(p.args, "--trust-new-identities", cmp.Or(cfg.TrustMode, "on-first-use"), "-a", p.number, "jsonRpc", "--receive-mode=manual")
	return adapter.New(adapter.Spec{
		Name: Name, Config: cfg, Options: cfg.Options,
		Senders: adapter.Numbers(cfg.AllowedNumbers), Rooms: cfg.AllowedGroups, Format: markup.Plain(2000),
	}, p)
}

type platform struct {
	number, program string
	args            []string

	mu      sync.Mutex
	child   *child        // the listener's, through which everything goes: an account is held by one process at a time
	changed chan struct{} // closed when child is replaced
}

// Identify starts the program, which checks its account with Signal before it answers anything.
func (p *platform) Identify(ctx context.Context) (string, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	c, err := start(ctx, p.program, p.args)
	if err != nil {
		return "", err
	}
	if err = c.call(ctx, "listGroups", params{}, nil); errors.Is(err, errHeld) {
		err = nil // as by the running agent, when the doctor asks
	}
	cancel()
	<-c.done
	return p.number, err
}

// startTime is how long a request waits for the program, which takes seconds to start.
const startTime = 20 * time.Second

func (p *platform) Ready(ctx context.Context) error {
	_, err := p.running(ctx)
	return err
}

func (p *platform) running(ctx context.Context) (*child, error) {
	for late := time.After(startTime); ; {
		p.mu.Lock()
		c, changed := p.child, p.changed
		p.mu.Unlock()
		if c != nil {
			return c, nil
		}
		select {
		case <-changed:
		case <-late:
			return nil, errors.New("signal-cli is not running")
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (p *platform) use(c *child) {
	p.mu.Lock()
	defer p.mu.Unlock()
	close(p.changed)
	p.child, p.changed = c, make(chan struct{})
}
