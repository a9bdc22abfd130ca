// Package whatsapp puts an agent on a WhatsApp Business number, through Meta's Cloud API. It needs the gateway.
//
//	bot := whatsapp.New(whatsapp.Config{PhoneNumberID: id, AccessToken: token, WebhookVerifyToken: verify, AppSecret: secret, AllowedNumbers: numbers})
//	builder.Use(gw, chat.New(chat.Config{}), bot)
//
// Meta must be able to reach the gateway's /webhooks/whatsapp.
// Only those who are listed are heard, unless [channels.Options] open it.
package whatsapp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"

	"github.com/agenc-go/agenc/channels"
	"github.com/agenc-go/agenc/channels/internal/adapter"
	"github.com/agenc-go/agenc/channels/internal/markup"
	"github.com/agenc-go/agenc/core/secret"
)

// Name is the channel's, in routing rules and addresses. An address is a phone number, or a user id.
const Name = "whatsapp"

// Config describes the business number and its Meta app.
type Config struct {
	channels.Options
	PhoneNumberID string       `json:"phoneNumberId" validate:"required,number" hint:"it is on the app's API Setup page, and is not the phone number"`
	AccessToken   secret.Value `json:"accessToken" validate:"required" hint:"a system user's lasts"`
	// WebhookVerifyToken is what you have also typed into the app's webhook settings.
	WebhookVerifyToken secret.Value `json:"webhookVerifyToken" validate:"required" hint:"make one up, and give Meta the same"`
	// AppSecret signs the webhooks.
	AppSecret secret.Value `json:"appSecret" validate:"required" hint:"it is in the app's basic settings"`
	// AllowedNumbers holds phone numbers, and the user ids of people who hide theirs.
	AllowedNumbers []string `json:"allowedNumbers"`
	// APIURL is https://graph.facebook.com/v26.0.
	APIURL string `json:"apiUrl" validate:"omitempty,http_url"`
}

// isUserID matches a business-scoped user id, such as US.13491208655302741918.
var isUserID = regexp.MustCompile(`^[A-Z]{2}\.[A-Za-z\d.]+$`).MatchString

// Validate checks what tags cannot.
func (c Config) Validate() error {
	var problems []error
	for _, written := range c.AllowedNumbers {
		if who, ok := adapter.Number(written); !ok && !isUserID(who) {
			problems = append(problems, fmt.Errorf("%q is not a number with its country's code, such as +12025550143", written))
		}
	}
	return errors.Join(problems...)
}

// New returns the channel's module.
func New(cfg Config) channels.Module {
	p := &platform{
		api: strings.TrimSuffix(cmp.Or(cfg.APIURL, "https://graph.facebook.com/v26.0"), "/"), number: cfg.PhoneNumberID, client: adapter.NewClient(),
		token: trimmed(cfg.AccessToken), verifyToken: trimmed(cfg.WebhookVerifyToken), appSecret: trimmed(cfg.AppSecret),
	}
	return adapter.New(adapter.Spec{
		Name: Name, Config: cfg, Options: cfg.Options, Secrets: []secret.Value{p.token, p.verifyToken, p.appSecret},
		Senders: adapter.Numbers(cfg.AllowedNumbers), Format: markup.Plain(4096), Pace: adapter.Pace{PerSecond: 80}, ButtonRoom: 1024,
	}, p)
}

func trimmed(v secret.Value) secret.Value { return secret.Value(strings.TrimSpace(string(v))) }

type platform struct {
	api, number                   string
	token, verifyToken, appSecret secret.Value
	client                        *http.Client
}

func (p *platform) Identify(ctx context.Context) (string, error) {
	var self struct {
		Number string `json:"display_phone_number"`
	}
	err := p.call(ctx, http.MethodGet, p.number+"?fields=display_phone_number", "", nil, &self)
	if refused, ok := errors.AsType[*refusal](err); ok && refused.Code == codeInvalidParameter {
		return "", fmt.Errorf("%w: check phoneNumberId, and that the token's user has been given its account: %w", adapter.ErrRejected, refused)
	}
	number, _ := adapter.Number(self.Number)
	return number, err
}

// Listen has nothing to do, since WhatsApp calls the gateway.
func (*platform) Listen(ctx context.Context, in *adapter.Intake) error {
	in.Connected()
	<-ctx.Done()
	return nil
}
