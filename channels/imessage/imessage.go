// Package imessage puts an agent on the iMessage account of a Mac. It reads the
// database of Messages, for which it needs cgo, and sends through osascript.
//
//	bot := imessage.New(imessage.Config{AllowedContacts: []string{"+12025550143"}})
//	builder.Use(chat.New(chat.Config{}), bot)
//
// The process needs Full Disk Access.
// Only those who are listed are heard, unless [channels.Options] open it.
package imessage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/agenc-go/agenc/channels"
	"github.com/agenc-go/agenc/channels/internal/adapter"
	"github.com/agenc-go/agenc/channels/internal/markup"
)

// Name is the channel's, in routing rules and addresses. An address is a phone number, an email address or a group's id.
const Name = "imessage"

// Config describes who is answered, and where Messages is.
type Config struct {
	channels.Options
	// AllowedContacts holds phone numbers and email addresses.
	AllowedContacts []string `json:"allowedContacts"`
	// AllowedGroups holds ids. Everybody in a listed group may talk to the agent there.
	AllowedGroups []string `json:"allowedGroups"`
	// PollInterval is how often the database is read: 5 s.
	PollInterval time.Duration `json:"pollInterval" validate:"gte=0"`
	// MaxMessagesPerPoll is how many are read at once: 10. A full poll is followed by another without a pause.
	MaxMessagesPerPoll int `json:"maxMessagesPerPoll" validate:"gte=0"`
	// Database is ~/Library/Messages/chat.db, and OsascriptBin is /usr/bin/osascript.
	Database     string `json:"database"`
	OsascriptBin string `json:"osascriptBin"`
}

// Validate checks what tags cannot.
func (c Config) Validate() error {
	var problems []error
	if c.Enabled() && runtime.GOOS != "darwin" && (c.Database == "" || c.OsascriptBin == "") {
		problems = append(problems, fmt.Errorf("iMessage needs macOS, and this is %s: run the agent on a Mac, or set both database and osascriptBin", runtime.GOOS))
	}
	for _, written := range c.AllowedContacts {
		if _, ok := adapter.Number(written); !ok && !strings.Contains(written, "@") {
			problems = append(problems, fmt.Errorf("%q is neither a number with its country's code, such as +12025550143, nor an email address", written))
		}
	}
	return errors.Join(problems...)
}

// New returns the channel's module.
func New(cfg Config) channels.Module {
	spec := adapter.Spec{Name: Name, Config: cfg, Options: cfg.Options, Rooms: cfg.AllowedGroups, Format: markup.Plain(4000)}
	for _, contact := range cfg.AllowedContacts {
		spec.Senders = append(spec.Senders, handle(contact))
	}
	return adapter.New(spec, &platform{
		database:  expand(cmp.Or(cfg.Database, "~/Library/Messages/chat.db")),
		osascript: cmp.Or(cfg.OsascriptBin, "/usr/bin/osascript"),
		interval:  cmp.Or(cfg.PollInterval, 5*time.Second), batch: cmp.Or(cfg.MaxMessagesPerPoll, 10), started: time.Now(),
	})
}

type platform struct {
	database, osascript string
	interval            time.Duration
	batch               int
	started             time.Time
}

// Identify meets both of the permissions that macOS asks for, so that a missing one shows before anybody writes.
func (p *platform) Identify(ctx context.Context) (string, error) {
	db, err := p.open(ctx)
	if err != nil {
		return "", err
	}
	db.Close()
	return p.run(ctx, accountScript)
}

// handle is the one spelling of a person's number or email address.
func handle(written string) string {
	number, _ := adapter.Number(written)
	return strings.ToLower(number)
}

// expand reads ~ as the home directory, as Messages does in its own paths.
func expand(path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		home, _ := os.UserHomeDir() // without one the file is not found, and the error names it
		path = filepath.Join(home, rest)
	}
	absolute, _ := filepath.Abs(path)
	return cmp.Or(absolute, path)
}
