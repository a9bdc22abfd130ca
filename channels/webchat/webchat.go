// Package webchat is the channel for web, mobile and terminal clients. It adds
// its frames to the gateway's WebSocket, and so needs a gateway and the chat hub.
//
//	builder.Use(gw, chat.New(chat.Config{}), webchat.New(webchat.Config{}))
//
// A client reaches only its own sessions. docs/webchat.md lists the frames.
package webchat

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/agenc-go/agenc/core/channel"
	"github.com/agenc-go/agenc/core/gateway"
	"github.com/agenc-go/agenc/core/module"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/tool"
)

// Name is the channel's, in routing rules and addresses. An address is the ID of a caller of the default tenant.
const Name = "webchat"

// Config describes the channel. A zero field takes its default.
type Config struct {
	// MaxAttachmentBytes bounds an attachment, once it is decoded: 20 MiB. A larger one is left out, with a notice.
	MaxAttachmentBytes int64 `json:"maxAttachmentBytes" validate:"gte=0"`
	// RepeatWindow is how long a message's id is remembered: 5 minutes.
	RepeatWindow time.Duration `json:"repeatWindow" validate:"gte=0"`
}

// New returns the channel's module.
func New(cfg Config) module.Module { return &webChat{cfg: cfg} }

type webChat struct {
	cfg     Config
	host    module.Host
	engine  run.Engine
	hub     channel.Hub
	store   store.Store
	tools   tool.Registry
	clients audience
}

func (w *webChat) Manifest() module.Manifest {
	return module.Manifest{
		Name:     channel.ModuleName(Name),
		Requires: []module.Key{run.Token, channel.HubToken, store.Token, tool.RegistryToken},
		Config:   w.cfg,
	}
}

func (w *webChat) Register(_ context.Context, host module.Host) error {
	if err := errors.Join(run.Token.Into(host, &w.engine), channel.HubToken.Into(host, &w.hub), store.Token.Into(host, &w.store), tool.RegistryToken.Into(host, &w.tools)); err != nil {
		return err
	}
	w.host = host
	w.cfg.MaxAttachmentBytes = cmp.Or(w.cfg.MaxAttachmentBytes, 20<<20)
	w.cfg.RepeatWindow = cmp.Or(w.cfg.RepeatWindow, 5*time.Minute)
	return errors.Join(
		channel.Channels.Add(host, &w.clients),
		host.On(w.clients.hooks()...),
		gateway.Frames.Add(host,
			on(w, "chat.message", (*client).message),
			on(w, "chat.new", (*client).begin),
			on(w, "chat.resume", (*client).resume),
			on(w, "chat.cancel", (*client).cancel),
			on(w, "chat.history", (*client).history),
			on(w, "chat.sessions", (*client).sessions),
			on(w, "approval.respond", (*client).respond),
			on(w, "events.subscribe", (*client).subscribe),
			on(w, "events.unsubscribe", (*client).unsubscribe),
			on(w, "status.get", (*client).status),
		),
	)
}

// on makes the handler of a frame whose payload is an In, and may hold an owner's token too.
func on[In any](w *webChat, frameType string, handle func(*client, context.Context, string, In) error) gateway.FrameHandler {
	return gateway.FrameHandler{Type: frameType, Handle: func(ctx context.Context, conn gateway.Conn, frame gateway.Frame) error {
		var in In
		if err := frame.Decode(&in); err != nil {
			return err
		}
		c := conn.State(Name, func() any { return &client{webChat: w, conn: conn} }).(*client)
		if err := c.identify(frame); err != nil {
			return err
		}
		if c.gone.Load() {
			c.release()
			c.chosen = false
		}
		return handle(c, ctx, frame.ID, in)
	}}
}

type none struct{}
