// Package slack puts an agent on Slack, as an app in Socket Mode.
//
//	bot := slack.New(slack.Config{BotToken: botToken, AppToken: appToken, ChannelIDs: []string{"C012AB3CD"}})
//	builder.Use(chat.New(chat.Config{}), bot)
//
// It needs no public address.
// Only those who are listed are heard, unless [channels.Options] open it.
package slack

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"sync/atomic"
	"time"

	"github.com/slack-go/slack"

	"github.com/agenc-go/agenc/channels"
	"github.com/agenc-go/agenc/channels/internal/adapter"
	"github.com/agenc-go/agenc/channels/internal/markup"
	"github.com/agenc-go/agenc/core/channel"
	"github.com/agenc-go/agenc/core/secret"
)

// Name is the channel's, in routing rules and addresses. An address is a conversation's id, or "CONVERSATION/THREAD_TS".
const Name = "slack"

// sectionLength is the most text that a block takes. A message with buttons has its text in one.
const sectionLength = 3000

// Config describes the app.
type Config struct {
	channels.Options
	BotToken secret.Value `json:"botToken" validate:"required" hint:"it begins with xoxb-, under OAuth & Permissions"`
	AppToken secret.Value `json:"appToken" validate:"required" hint:"it begins with xapp-, under Basic Information"`
	// AllowedUsers and ChannelIDs hold ids. Everybody in a listed channel may talk to the agent there.
	AllowedUsers []string `json:"allowedUsers"`
	ChannelIDs   []string `json:"channelIds"`
	// UseThreads answers a message in a channel in a thread under it.
	UseThreads bool `json:"useThreads"`
	// APIURL is https://slack.com/api.
	APIURL string `json:"apiUrl" validate:"omitempty,http_url"`
}

var (
	userID    = regexp.MustCompile(`^[UW][A-Z0-9]{2,}$`)
	channelID = regexp.MustCompile(`^[CGD][A-Z0-9]{2,}$`)
)

// Validate checks what tags cannot.
func (c Config) Validate() error {
	var problems []error
	if c.BotToken != "" && !strings.HasPrefix(trimmed(c.BotToken), "xoxb-") {
		problems = append(problems, errors.New("botToken must begin with xoxb-: it is the Bot User OAuth Token, under OAuth & Permissions"))
	}
	if c.AppToken != "" && !strings.HasPrefix(trimmed(c.AppToken), "xapp-") {
		problems = append(problems, errors.New("appToken must begin with xapp-: it is an App-Level Token, under Basic Information"))
	}
	for _, id := range c.AllowedUsers {
		if !userID.MatchString(id) {
			problems = append(problems, fmt.Errorf("allowedUsers: %q is not an id such as U012AB3CD: a profile's menu has Copy member ID", id))
		}
	}
	for _, id := range c.ChannelIDs {
		if !channelID.MatchString(id) {
			problems = append(problems, fmt.Errorf("channelIds: %q is not an id such as C012AB3CD: it stands at the foot of the channel's details", id))
		}
	}
	return errors.Join(problems...)
}

func trimmed(token secret.Value) string { return strings.TrimSpace(string(token)) }

// New returns the channel's module.
func New(cfg Config) channels.Module {
	bot, app := trimmed(cfg.BotToken), trimmed(cfg.AppToken)
	p := &platform{cfg: cfg, client: adapter.NewClient()}
	p.api = slack.New(bot, slack.OptionAppLevelToken(app), slack.OptionHTTPClient(p),
		slack.OptionAPIURL(strings.TrimSuffix(cmp.Or(cfg.APIURL, slack.APIURL), "/")+"/"))
	return adapter.New(adapter.Spec{
		Name: Name, Config: cfg, Options: cfg.Options, Secrets: []secret.Value{secret.Value(bot), secret.Value(app)},
		Senders: cfg.AllowedUsers, Rooms: cfg.ChannelIDs,
		Format: markup.Slack, Pace: adapter.Pace{Chat: time.Second}, ButtonRoom: sectionLength,
	}, p)
}

type platform struct {
	cfg    Config
	client *http.Client
	api    *slack.Client
	self   atomic.Pointer[slack.AuthTestResponse]
}

// Identify checks both tokens. A ticket for a connection lapses if it is not used.
func (p *platform) Identify(ctx context.Context) (string, error) {
	self, err := p.api.AuthTestContext(ctx)
	if err != nil {
		return "", fmt.Errorf("botToken: %w", explain(err))
	}
	if _, err := p.ticket(ctx); err != nil {
		return "", err
	}
	p.self.Store(self)
	return "@" + self.User, nil
}

// Do sends the library's requests, and judges their statuses.
func (p *platform) Do(req *http.Request) (*http.Response, error) {
	return adapter.Do(p.client, req, http.StatusMultipleChoices)
}

// explain says what an error means that Slack has sent with the status 200.
func explain(err error) error {
	refusal, ok := errors.AsType[slack.SlackErrorResponse](err)
	if !ok {
		return err
	}
	switch refusal.Err {
	case "invalid_auth", "not_authed", "account_inactive", "token_revoked", "token_expired", "not_allowed_token_type":
		return fmt.Errorf("%w: %w", adapter.ErrRejected, err)
	case "ratelimited", "rate_limited":
		return &adapter.Throttled{}
	case "service_unavailable", "request_timeout", "team_added_to_org", "org_login_required":
		return err
	case "internal_error", "fatal_error":
		return fmt.Errorf("%w: %w", channel.ErrUnclear, err)
	case "missing_scope":
		err = fmt.Errorf("%w: give the app %s, and install it again", err, refusal.Needed)
	case "not_in_channel":
		err = fmt.Errorf("%w: /invite the app there", err)
	}
	return fmt.Errorf("%w: %w", channel.ErrUndeliverable, err)
}
