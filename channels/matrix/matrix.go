// Package matrix puts an agent in Matrix rooms that are not encrypted.
//
//	bot := matrix.New(matrix.Config{HomeserverURL: url, AccessToken: token, AllowedUsers: []string{"@name:example.org"}, AutoJoin: true})
//	builder.Use(chat.New(chat.Config{}), bot)
//
// A room of two is a direct chat.
// Only those who are listed are heard, unless [channels.Options] open it.
package matrix

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"maunium.net/go/mautrix"
	"maunium.net/go/mautrix/id"

	"github.com/agenc-go/agenc/channels"
	"github.com/agenc-go/agenc/channels/internal/adapter"
	"github.com/agenc-go/agenc/channels/internal/markup"
	"github.com/agenc-go/agenc/core/secret"
)

// Name is the channel's, in routing rules and addresses. An address is a room's id, or "ROOM/THREAD".
const Name = "matrix"

// Config describes the agent's account.
type Config struct {
	channels.Options
	HomeserverURL string       `json:"homeserverUrl" validate:"required,http_url"`
	AccessToken   secret.Value `json:"accessToken" validate:"required" hint:"a login to the agent's account gives one"`
	// UserID, if set, must be the token's account.
	UserID string `json:"userId"`
	// AllowedUsers and RoomIDs are who is listed. Everybody in a listed room may talk to the agent there.
	AllowedUsers []string `json:"allowedUsers"`
	RoomIDs      []string `json:"roomIds"`
	// AutoJoin accepts an invitation from a listed user, or to a listed room.
	AutoJoin bool `json:"autoJoin"`
}

// Validate checks what tags cannot.
func (c Config) Validate() error {
	var problems []error
	for _, user := range c.AllowedUsers {
		if _, _, err := id.UserID(user).Parse(); err != nil {
			problems = append(problems, fmt.Errorf("%q is not a user's id, such as @name:example.org", user))
		}
	}
	for _, room := range c.RoomIDs {
		if !strings.HasPrefix(room, "!") {
			problems = append(problems, fmt.Errorf("%q is not a room's id, which begins with ! and is in the room's advanced settings", room))
		}
	}
	return errors.Join(problems...)
}

// New returns the channel's module.
func New(cfg Config) channels.Module {
	token := strings.TrimSpace(string(cfg.AccessToken))
	p := &platform{cfg: cfg}
	if p.client, p.unusable = mautrix.NewClient(cfg.HomeserverURL, "", token); p.unusable == nil {
		p.client.Client = adapter.NewClient()
	}
	return adapter.New(adapter.Spec{
		Name: Name, Config: cfg, Options: cfg.Options, Secrets: []secret.Value{secret.Value(token)},
		Senders: cfg.AllowedUsers, Rooms: cfg.RoomIDs, Format: markup.Matrix, Idempotent: true,
	}, p)
}

type platform struct {
	cfg      Config
	client   *mautrix.Client
	unusable error
	self     atomic.Pointer[account]
}

type account struct {
	id      id.UserID
	started time.Time // when the channel first asked for it
}

func (p *platform) Identify(ctx context.Context) (string, error) {
	if p.unusable != nil {
		return "", fmt.Errorf("%w: homeserverUrl: %w", adapter.ErrRejected, p.unusable)
	}
	asked := time.Now()
	who, err := p.client.Whoami(ctx)
	if err != nil {
		return "", explain(err)
	}
	if p.cfg.UserID != "" && p.cfg.UserID != string(who.UserID) {
		return "", fmt.Errorf("%w: accessToken belongs to %s, and userId is %s", adapter.ErrRejected, who.UserID, p.cfg.UserID)
	}
	p.self.Store(&account{who.UserID, asked})
	return string(who.UserID), nil
}

// explain says what one of the library's errors means.
func explain(err error) error {
	failed, ok := errors.AsType[mautrix.HTTPError](err)
	if !ok || failed.Response == nil {
		return err
	}
	meaning := adapter.Status(failed.Response.StatusCode, failed.Response.Header, failed.Error())
	if throttled, ok := errors.AsType[*adapter.Throttled](meaning); ok && failed.RespError != nil {
		// Servers from before version 1.10 say it only here.
		millis, _ := failed.RespError.ExtraData["retry_after_ms"].(float64)
		throttled.For = cmp.Or(throttled.For, time.Duration(millis)*time.Millisecond)
		throttled.Everywhere = true
	}
	return cmp.Or(meaning, err)
}
