// Package discord puts an agent on Discord, as a bot.
//
//	bot := discord.New(discord.Config{BotToken: token, AllowedGuilds: []string{"1234"}})
//	builder.Use(chat.New(chat.Config{}), bot)
//
// It needs no public address.
// Only those who are listed are heard, unless [channels.Options] open it.
package discord

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/bwmarrin/discordgo"

	"github.com/agenc-go/agenc/channels"
	"github.com/agenc-go/agenc/channels/internal/adapter"
	"github.com/agenc-go/agenc/channels/internal/markup"
	"github.com/agenc-go/agenc/core/secret"
)

// Name is the channel's, in routing rules and addresses. An address is the id of a channel, a thread or a direct chat.
const Name = "discord"

const (
	// nonceKept is a cautious reading of Discord's "past few minutes".
	nonceKept = 2 * time.Minute
	// perSecond leaves a fifth of Discord's 50 requests to all that is not a message.
	perSecond = 40
)

// Config describes the bot.
type Config struct {
	channels.Options
	BotToken secret.Value `json:"botToken" validate:"required" hint:"the Developer Portal gives one, under Bot"`
	// ApplicationID is whose commands are registered. Empty means the bot's own application.
	ApplicationID string `json:"applicationId"`
	// These hold ids. Everybody in a listed guild or channel may talk to the agent there, and in its threads.
	AllowedUsers    []string `json:"allowedUsers"`
	AllowedGuilds   []string `json:"allowedGuilds"`
	AllowedChannels []string `json:"allowedChannels"`
	// AllowDMs, if false, ignores direct messages even from listed users.
	AllowDMs *bool `json:"allowDMs"`
	// Intents replaces the gateway intents that the channel asks for.
	Intents int `json:"intents" validate:"gte=0"`
	// APIURL is https://discord.com/api/v10. It names the gateway.
	APIURL string `json:"apiUrl" validate:"omitempty,http_url"`
}

var (
	snowflake = regexp.MustCompile(`^[1-9]\d{0,19}$`)
	botToken  = regexp.MustCompile(`^[\w-]+\.[\w-]+\.[\w-]+$`)
)

// Validate checks what tags cannot.
func (c Config) Validate() error {
	var problems []error
	if c.BotToken != "" && !botToken.MatchString(c.token()) {
		problems = append(problems, errors.New("botToken is not three parts joined by dots: it is under Bot in the Developer Portal, and is not the client secret"))
	}
	ids := slices.Concat(c.AllowedUsers, c.AllowedGuilds, c.AllowedChannels)
	if c.ApplicationID != "" {
		ids = append(ids, c.ApplicationID)
	}
	for _, id := range ids {
		if !snowflake.MatchString(id) {
			problems = append(problems, fmt.Errorf("%q is not an id, and a name can change hands: in Developer Mode, a right click has Copy ID", id))
		}
	}
	return errors.Join(problems...)
}

func (c Config) token() string {
	return strings.TrimPrefix(strings.TrimSpace(string(c.BotToken)), "Bot ")
}

// intents has a privileged one only for AnswerAll: Discord shows any bot the messages that are meant for it.
func (c Config) intents() discordgo.Intent {
	usual := discordgo.IntentGuilds | discordgo.IntentGuildMessages | discordgo.IntentGuildMessageReactions |
		discordgo.IntentDirectMessages | discordgo.IntentDirectMessageReactions
	if c.AnswerAll {
		usual |= discordgo.IntentMessageContent
	}
	return cmp.Or(discordgo.Intent(c.Intents), usual)
}

// New returns the channel's module.
func New(cfg Config) channels.Module {
	p := &platform{cfg: cfg, client: adapter.NewClient()}
	p.rest = &http.Client{Transport: &restTransport{
		base: strings.TrimSuffix(cmp.Or(cfg.APIURL, "https://discord.com/api/v10"), "/") + "/", next: p.client.Transport,
	}}
	return adapter.New(adapter.Spec{
		Name: Name, Config: cfg, Options: cfg.Options, Secrets: []secret.Value{secret.Value(cfg.token())},
		Senders: cfg.AllowedUsers, Rooms: slices.Concat(cfg.AllowedGuilds, cfg.AllowedChannels),
		Format: markup.Discord, Pace: adapter.Pace{PerSecond: perSecond}, Idempotent: true, KeyKept: nonceKept,
	}, p)
}

type platform struct {
	cfg          Config
	client, rest *http.Client
	self         atomic.Pointer[discordgo.User]
	places       places
	// session is what the next Listen may resume.
	session atomic.Pointer[session]
}

func (p *platform) Identify(ctx context.Context) (string, error) {
	self, err := p.api().User("@me", discordgo.WithContext(ctx))
	if err != nil {
		return "", adapter.WithoutURL(err)
	}
	p.self.Store(self)
	return "@" + self.Username, nil
}
