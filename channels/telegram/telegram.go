// Package telegram puts an agent on Telegram, as a bot.
//
//	bot := telegram.New(telegram.Config{BotToken: token, AllowedUsers: []string{"1234"}})
//	builder.Use(chat.New(chat.Config{}), bot)
//
// It polls, and needs no public address, unless it has a [Webhook].
// Only those who are listed are heard, unless [channels.Options] open it.
package telegram

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"

	"github.com/agenc-go/agenc/channels"
	"github.com/agenc-go/agenc/channels/internal/adapter"
	"github.com/agenc-go/agenc/channels/internal/markup"
	"github.com/agenc-go/agenc/core/secret"
)

// Name is the channel's, in routing rules and addresses. An address is a chat's id, or "CHAT/TOPIC".
const Name = "telegram"

// Config describes the bot.
type Config struct {
	channels.Options
	BotToken secret.Value `json:"botToken" validate:"required" hint:"@BotFather gives one"`
	// AllowedUsers and AllowedChats hold ids. Everybody in a listed group may talk to the agent there.
	AllowedUsers []string `json:"allowedUsers"`
	AllowedChats []string `json:"allowedChats"`
	// Webhook has Telegram call the gateway. Without it the channel polls.
	Webhook *Webhook `json:"webhook"`
	// APIURL is https://api.telegram.org, unless you run a Bot API server.
	APIURL string `json:"apiUrl" validate:"omitempty,http_url"`
	// PerSecond is how many messages are sent to all chats together: 30, unless Telegram has granted more.
	PerSecond int `json:"perSecond" validate:"gte=0"`
}

// Webhook is how Telegram reaches the gateway.
type Webhook struct {
	// URL leads to the gateway's /webhooks/telegram/update.
	URL string `json:"url" validate:"required,http_url"`
	// SecretToken proves that a request is Telegram's.
	SecretToken secret.Value `json:"secretToken"`
}

var (
	botToken    = regexp.MustCompile(`^\d+:[\w-]+$`)
	secretToken = regexp.MustCompile(`^[\w-]{16,256}$`)
)

// Validate checks what tags cannot.
func (c Config) Validate() error {
	var problems []error
	if c.BotToken != "" && !botToken.MatchString(c.token()) {
		problems = append(problems, errors.New("botToken is not in the form 123456:ABC-xyz: copy the whole of it from @BotFather"))
	}
	for _, id := range slices.Concat(c.AllowedUsers, c.AllowedChats) {
		if n, err := strconv.ParseInt(id, 10, 64); err != nil || strconv.FormatInt(n, 10) != id {
			problems = append(problems, fmt.Errorf("%q is not an id, and a name can change hands: write to the bot, and the log shows the number", id))
		}
	}
	if c.Webhook != nil && !secretToken.MatchString(string(c.Webhook.SecretToken)) {
		problems = append(problems, errors.New(`webhook.secretToken must be 16 to 256 letters, digits, _ or -: "openssl rand -hex 32" makes one`))
	}
	return errors.Join(problems...)
}

func (c Config) token() string { return strings.TrimSpace(string(c.BotToken)) }

// New returns the channel's module.
func New(cfg Config) channels.Module {
	cfg.APIURL = strings.TrimSuffix(cmp.Or(cfg.APIURL, "https://api.telegram.org"), "/")
	p := &platform{cfg: cfg, client: adapter.NewClient()}
	// It refuses only an empty token, which is a config error.
	p.bot, _ = bot.New(cmp.Or(cfg.token(), "none"), bot.WithSkipGetMe(), bot.WithServerURL(cfg.APIURL), bot.WithHTTPClient(0, p))
	spec := adapter.Spec{
		Name: Name, Config: cfg, Options: cfg.Options, Secrets: []secret.Value{secret.Value(cfg.token())},
		Senders: cfg.AllowedUsers, Rooms: cfg.AllowedChats,
		Format: markup.Telegram, Pace: adapter.Pace{Chat: time.Second, PerSecond: cmp.Or(cfg.PerSecond, 30)},
	}
	if cfg.Webhook != nil {
		spec.Secrets = append(spec.Secrets, cfg.Webhook.SecretToken)
	}
	return adapter.New(spec, p)
}

type platform struct {
	cfg    Config
	client *http.Client
	bot    *bot.Bot
	self   atomic.Pointer[models.User]
}

func (p *platform) Identify(ctx context.Context) (string, error) {
	self, err := p.bot.GetMe(ctx)
	if err != nil {
		return "", explain(err)
	}
	p.self.Store(self)
	return "@" + self.Username, nil
}

// Do sends the library's requests, and judges the server errors that it would not tell apart.
func (p *platform) Do(req *http.Request) (*http.Response, error) {
	return adapter.Do(p.client, req, http.StatusInternalServerError)
}
